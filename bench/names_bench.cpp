// The native part of bench/names.py: fuzzy-matches one list of names against another.
//
// usage: names_bench LAKE_NAMES < NAMES
// Both have one name per line. Prints the CPU milliseconds of building the matcher, of the lookups
// and of computing the lake names' index keys, then each name's matching line numbers, from 0.

#include <ctime>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include <fmt/ranges.h>

#include "execution/name_matcher.h"
#include "table/tokenized_name.h"

namespace {

// Returns the mean CPU milliseconds of `job` over about 20 ms of runs.
template <typename Job>
double measure_cpu_ms(Job job) {
  const std::clock_t start = std::clock();
  int run_count = 0;
  for (; run_count == 0 || std::clock() - start < CLOCKS_PER_SEC / 50; ++run_count) job();
  return 1000.0 * (std::clock() - start) / CLOCKS_PER_SEC / run_count;
}

std::vector<std::string> read_lines(std::istream& input) {
  std::vector<std::string> lines;
  for (std::string line; std::getline(input, line);) lines.push_back(line);
  return lines;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: names_bench LAKE_NAMES < NAMES\n";
    return 2;
  }
  std::ifstream file(argv[1]);
  const std::vector<std::string> lines = read_lines(file);
  const std::vector<std::string_view> lake_names(lines.begin(), lines.end());
  const std::vector<std::string> queries = read_lines(std::cin);

  const lakelift::NameMatcher matcher(lake_names);
  const double build_ms = measure_cpu_ms([&] { const lakelift::NameMatcher rebuilt(lake_names); });
  const double lookup_ms = measure_cpu_ms([&] {
    for (const std::string& name : queries) matcher.find(name);
  });
  const double key_ms = measure_cpu_ms([&] {
    for (const std::string_view name : lake_names) lakelift::make_fuzzy_name_key(name);
  });
  fmt::print("{} {} {}\n", build_ms, lookup_ms, key_ms);
  for (const std::string& name : queries) fmt::print("{}\n", fmt::join(matcher.find(name), " "));
}
