// The native part of bench/kernel.py: correlates each column of a lake table with a target.
//
// usage: kernel_bench spearman|rank-biserial ROWS < TABLE
// TABLE is column-major raw doubles: the target, the lake row that each target row joins (NaN for
// none), then the lake's columns. Prints the CPU milliseconds for all the columns, then their
// coefficients.

#include <cmath>
#include <cstdint>
#include <iostream>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/parallel.h"
#include "harness.h"
#include "stats/rank_correlation.h"

namespace lakelift {
namespace {

void time_kernel(bool is_numeric, std::size_t row_count) {
  const std::vector<Feature> table = read_columns(row_count);

  const OwnedOrderIndex target = OwnedOrderIndex::build(table[0].values);
  std::vector<std::uint32_t> row_matches;
  row_matches.reserve(row_count);
  for (const double row : table[1].values) {
    row_matches.push_back(std::isnan(row) ? JoinedTarget::kNoMatch : std::lround(row));
  }
  std::vector<OwnedOrderIndex> columns(table.size() - 2);
  for (std::size_t c = 0; c < columns.size(); ++c)
    columns[c] = OwnedOrderIndex::build(table[c + 2].values);

  std::vector<double> coefficients(columns.size());
  const double milliseconds = measure_cpu_ms([&] {
    JoinedTarget joined(target.view(), row_matches, row_count);
    for (std::size_t c = 0; c < columns.size(); ++c) {
      const OrderIndex column = columns[c].view();
      const TargetRanks& ranks = joined.get_ranks(column);
      coefficients[c] = is_numeric ? *compute_spearman(column, ranks)
                                   : compute_rank_biserial(column, ranks)->coefficient;
    }
  });
  fmt::print("{} {}\n", milliseconds, fmt::join(coefficients, " "));
}

}  // namespace
}  // namespace lakelift

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: kernel_bench spearman|rank-biserial ROWS < TABLE\n";
    return 2;
  }
  const bool is_numeric = std::string(argv[1]) == "spearman";
  const std::size_t row_count = std::stoul(argv[2]);
  // An idle worker thread would add to the measured CPU time.
  lakelift::run_with_threads(1, [&] { lakelift::time_kernel(is_numeric, row_count); });
}
