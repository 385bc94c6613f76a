#include <array>
#include <cmath>
#include <numeric>

#include <gmock/gmock.h>

#include "base/random.h"
#include "ml/trees/learners.h"
#include "ml/trees/node_splitter.h"

namespace lakelift {
namespace {

// Returns the squared error around each side's mean, summed over class indicators if classifying.
template <typename GoesLeft>
double compute_impurity(std::span<const BootstrapSample> samples, std::size_t class_count,
                        GoesLeft goes_left) {
  double error = 0;
  for (const bool left : {true, false}) {
    for (std::size_t k = 0; k < std::max<std::size_t>(class_count, 1); ++k) {
      double weight = 0;
      double sum = 0;
      for (const BootstrapSample& sample : samples) {
        if (goes_left(sample.row) != left) continue;
        const double value = class_count == 0 ? sample.target : sample.target == k;
        weight += sample.weight;
        sum += sample.weight * value;
        error += sample.weight * value * value;
      }
      if (weight > 0) error -= sum * sum / weight;
    }
  }
  return error;
}

TEST(NodeSplitter, BestSplitMatchesBruteForce) {
  constexpr unsigned kBins = 7;
  Random random(1);
  for (int iteration = 0; iteration < 120; ++iteration) {
    const std::size_t class_count = std::array{0, 2, 3, 4, 9}[iteration % 5];
    // Covers both paths: there is a fast path for up to 64 bins.
    BinnedColumn column{.bin_count = iteration % 3 == 0 ? kMaxBins : kBins,
                        .categorical = class_count < 3 && iteration % 2 == 0};
    std::vector<BootstrapSample> samples;
    for (std::uint32_t row = 0; row < 20; ++row) {
      column.bins.push_back(random.next_index(kBins));
      samples.push_back({row, 1.0F + random.next_index(3),
                         class_count ? random.next_index(class_count) : random.next_double()});
    }
    double min_impurity = INFINITY;
    for (unsigned left = 0; left < 1U << kBins; ++left) {
      const unsigned non_null_bins = left >> 1;  // nulls may go to either side
      if (!column.categorical && (non_null_bins & (non_null_bins + 1)) != 0) continue;
      min_impurity =
          std::min(min_impurity, compute_impurity(samples, class_count, [&](std::uint32_t row) {
                     return ((left >> column.bins[row]) & 1) != 0;
                   }));
    }

    NodeSplitter splitter(class_count);
    splitter.start_node(samples);
    ASSERT_TRUE(splitter.try_column(column));
    const NodeSplit split = *splitter.get_best_split();
    const auto goes_left = [&](auto row) { return split.left.contains(split.column->bins[row]); };
    EXPECT_NEAR(compute_impurity(samples, class_count, goes_left), min_impurity,
                class_count > 2 ? 1e-4 : 1e-9)
        << "iteration " << iteration;
  }
}

TEST(NodeSplitter, SplitIsPerfectOnlyIfBothSidesArePure) {
  const BinnedColumn mixed{.bins = {1, 1, 2}, .bin_count = 3};
  const BinnedColumn pure{.bins = {1, 2, 2}, .bin_count = 3};
  const std::array<BootstrapSample, 3> samples{{{0, 1, 0}, {1, 2, 1}, {2, 3, 1}}};
  for (const std::size_t class_count : {0, 2, 5}) {
    NodeSplitter splitter(class_count);
    splitter.start_node(samples);
    splitter.try_column(mixed);
    EXPECT_FALSE(splitter.is_perfect());
    splitter.try_column(pure);
    EXPECT_TRUE(splitter.is_perfect());
  }
}

TEST(RandomForest, LearnsInteractionAtAnyScaleAndColumnOrder) {
  std::vector<std::uint32_t> rows(400);
  std::iota(rows.begin(), rows.end(), 0);
  Feature number;
  Feature category{.categorical = true};
  std::vector<double> target;
  for (const std::uint32_t row : rows) {
    number.values.push_back(row % 5 == 0 ? NAN : row % 5);
    category.values.push_back(row % 7);
    target.push_back((row % 5 < 2) != (row % 7 % 2 == 0) ? 1 : 0);
  }
  const BinnedColumn first = bin_column(number, rows);
  const BinnedColumn second = bin_column(category, rows);
  const auto predict = [&](std::vector<const BinnedColumn*> columns, std::size_t class_count) {
    return fit_predict_forest({columns, target, class_count}, std::span(rows).subspan(35),
                              std::span(rows).first(35), 0);
  };

  const std::vector<double> probabilities = predict({&first, &second}, 2);
  EXPECT_EQ(probabilities, predict({&second, &first}, 2));
  for (std::size_t row = 0; row < 35; ++row)
    EXPECT_NEAR(probabilities[2 * row + 1], target[row], 0.02);

  for (double& value : target) value *= 1e200;
  const std::vector<double> values = predict({&first, &second}, 0);
  for (std::size_t row = 0; row < 35; ++row) EXPECT_NEAR(values[row], target[row], 0.02e200);
}

}  // namespace
}  // namespace lakelift
