// The native part of bench/learner.py: fits on the first half of a table and predicts the second.
//
// usage: learner_bench ROWS CLASSES PREDICTIONS [forest] < TABLE
// TABLE is column-major raw doubles with the target first. PREDICTIONS is written as row-major raw
// doubles. Prints the CPU milliseconds of binning, then of fitting and predicting.

#include <fstream>
#include <iostream>
#include <numeric>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "harness.h"
#include "ml/trees/learners.h"

namespace {

// Measures for only 40 ms, since the script runs many tables.
double measure_short_run_ms(const auto& job) { return lakelift::measure_cpu_ms(job, 0.04); }

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4 && argc != 5) {
    std::cerr << "usage: learner_bench ROWS CLASSES PREDICTIONS [forest] < TABLE\n";
    return 2;
  }
  std::vector<std::uint32_t> rows(std::stoul(argv[1]));
  std::iota(rows.begin(), rows.end(), 0);
  const std::size_t class_count = std::stoul(argv[2]);
  const std::vector<lakelift::Feature> table = lakelift::read_columns(rows.size());

  std::vector<lakelift::BinnedColumn> binned(table.size() - 1);
  std::vector<const lakelift::BinnedColumn*> columns(binned.size());
  const double binning_ms = measure_short_run_ms([&] {
    for (std::size_t i = 0; i < binned.size(); ++i) {
      binned[i] = lakelift::bin_column(table[i + 1], rows);
      columns[i] = &binned[i];
    }
  });

  const std::size_t train_count = rows.size() / 2;
  std::vector<double> predicted;
  const lakelift::TrainingData examples{columns, table.front().values, class_count};
  const auto train = std::span(rows).first(train_count);
  const auto test = std::span(rows).subspan(train_count);
  const double fitting_ms = measure_short_run_ms([&] {
    predicted = argc == 5 ? lakelift::fit_predict_forest(examples, train, test, 0)
                          : lakelift::fit_predict_boosting(
                                examples, train, test,
                                lakelift::choose_boosting_params(train_count, class_count), 0);
  });

  std::ofstream(argv[3], std::ios::binary)
      .write(reinterpret_cast<const char*>(predicted.data()), predicted.size() * sizeof(double));
  fmt::print("{} {}\n", binning_ms, fitting_ms);
}
