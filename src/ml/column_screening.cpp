#include "ml/column_screening.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "ml/parameters.h"

namespace lakelift {
namespace {

// The target on the training rows, scaled so that a bin's squared sums over its row count add up to
// a chi-squared statistic. A class is one-hot encoded, so each row adds to one output.
struct ScreeningTarget {
  std::size_t output_count = 1;
  std::vector<std::size_t> outputs;
  std::vector<double> weights;
};

ScreeningTarget make_screening_target(const TrainingData& data, RowSpan train) {
  ScreeningTarget target{std::max<std::size_t>(data.class_count, 1),
                         std::vector<std::size_t>(train.size()), std::vector<double>(train.size())};
  const auto row_count = static_cast<double>(train.size());
  double mean = 0;
  for (const std::uint32_t row : train) mean += data.target[row] / row_count;
  std::vector<double> mean_squares(target.output_count);
  for (std::size_t i = 0; i < train.size(); ++i) {
    const double value = data.target[train[i]];
    target.outputs[i] = data.class_count > 0 ? static_cast<std::size_t>(value) : 0;
    target.weights[i] = data.class_count > 0 ? 1 : value - mean;
    mean_squares[target.outputs[i]] += target.weights[i] * target.weights[i] / row_count;
  }
  for (std::size_t i = 0; i < train.size(); ++i) {
    const double scale = std::sqrt(mean_squares[target.outputs[i]]);
    target.weights[i] = std::isnormal(scale) ? target.weights[i] / scale : 0;
  }
  return target;
}

// Returns the chi-squared statistic as a z-score, so that columns with few and many bins compare.
double compute_bin_association(const BinnedColumn& column, const ScreeningTarget& target,
                               RowSpan train) {
  std::vector<double> counts(column.bin_count);
  std::vector<double> sums(column.bin_count * target.output_count);
  for (std::size_t i = 0; i < train.size(); ++i) {
    const std::size_t bin = column.bins[train[i]];
    ++counts[bin];
    sums[bin * target.output_count + target.outputs[i]] += target.weights[i];
  }
  // Classes are not centered, which adds one for each row.
  double statistic = target.output_count > 1 ? -static_cast<double>(train.size()) : 0;
  for (std::size_t i = 0; i < sums.size(); ++i)
    statistic += sums[i] * sums[i] / std::max(counts[i / target.output_count], 1.0);
  const auto used_bin_count = std::ranges::count_if(counts, [](double n) { return n > 0; });
  const double degrees_of_freedom = static_cast<double>(used_bin_count - 1) *
                                    std::max(static_cast<double>(target.output_count) - 1, 1.0);
  if (degrees_of_freedom <= 0) return -INFINITY;
  return (statistic - degrees_of_freedom) / std::sqrt(2 * degrees_of_freedom);
}

}  // namespace

std::vector<const BinnedColumn*> screen_base_columns(const TrainingData& data, RowSpan train) {
  std::vector<const BinnedColumn*> columns(data.columns.begin(), data.columns.end());
  if (data.base_column_count <= kMaxModelBaseColumns) return columns;
  const ScreeningTarget target = make_screening_target(data, train);
  std::vector<double> scores(data.base_column_count);
  for (std::size_t i = 0; i < scores.size(); ++i)
    scores[i] = compute_bin_association(*columns[i], target, train);
  std::vector<std::size_t> ranked(scores.size());
  std::iota(ranked.begin(), ranked.end(), 0);
  std::ranges::sort(ranked, {},
                    [&](std::size_t i) { return std::pair(-scores[i], columns[i]->fingerprint); });
  for (const std::size_t i : std::span(ranked).subspan(kMaxModelBaseColumns)) columns[i] = nullptr;
  std::erase(columns, nullptr);
  return columns;
}

}  // namespace lakelift
