#pragma once

#include <cstddef>
#include <ctime>
#include <iostream>
#include <vector>

#include "table/feature.h"

namespace lakelift {

// Returns the mean CPU milliseconds of `job` over about `seconds` of runs. The run count doubles
// between clock reads, which would otherwise be a large part of a short run.
template <typename Job>
double measure_cpu_ms(Job job, double seconds = 0.2) {
  const std::clock_t start = std::clock();
  std::size_t run_count = 0;
  for (std::size_t target_count = 1;
       run_count == 0 || std::clock() - start < CLOCKS_PER_SEC * seconds; target_count *= 2) {
    for (; run_count < target_count; ++run_count) job();
  }
  return 1000.0 * (std::clock() - start) / CLOCKS_PER_SEC / run_count;
}

// Reads raw doubles from standard input, in column-major order.
inline std::vector<Feature> read_columns(std::size_t row_count) {
  std::vector<Feature> columns;
  std::vector<double> values(row_count);
  while (std::cin.read(reinterpret_cast<char*>(values.data()), row_count * sizeof(double)))
    columns.push_back({values});
  return columns;
}

}  // namespace lakelift
