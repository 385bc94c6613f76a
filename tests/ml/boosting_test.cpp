#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include <gmock/gmock.h>

#include "base/random.h"
#include "ml/trees/learners.h"

namespace lakelift {
namespace {

using Values = std::vector<double>;

template <typename Generator>
Values generate_values(std::size_t row_count, Generator generator) {
  Values values(row_count);
  for (std::size_t row = 0; row < row_count; ++row) values[row] = generator(row);
  return values;
}

Feature make_uniform(std::size_t row_count, Random& random) {
  return {generate_values(row_count, [&](auto) { return random.next_double(); })};
}

Feature make_categorical(std::size_t row_count, std::size_t category_count, Random& random) {
  return {generate_values(row_count, [&](auto) { return random.next_index(category_count); }),
          true};
}

struct BinnedTable {
  BinnedTable(const std::vector<Feature>& features, std::size_t row_count) : rows(row_count) {
    std::iota(rows.begin(), rows.end(), 0);
    for (const Feature& feature : features) binned.push_back(bin_column(feature, rows));
    for (const BinnedColumn& column : binned) columns.push_back(&column);
  }

  std::vector<std::uint32_t> rows;
  std::vector<BinnedColumn> binned;
  std::vector<const BinnedColumn*> columns;
};

// Trains on the first half of the rows, and predicts the second.
Values predict(const std::vector<Feature>& features, const Values& target,
               std::size_t class_count = 0) {
  const BinnedTable table(features, target.size());
  const std::size_t half = target.size() / 2;
  return fit_predict_boosting(
      {table.columns, target, class_count}, std::span(table.rows).first(half),
      std::span(table.rows).subspan(half), choose_boosting_params(half, class_count), 1);
}

double compute_test_rmse(const std::vector<Feature>& features, const Values& target) {
  const Values predicted = predict(features, target);
  double squares = 0;
  for (std::size_t i = 0; i < predicted.size(); ++i)
    squares += std::pow(predicted[i] - target[target.size() / 2 + i], 2);
  return std::sqrt(squares / predicted.size());
}

// Computes the gain of the partition `leaves` directly from the rows.
double compute_partition_gain(std::span<const int> leaves, std::span<const GradientPair> gradients,
                              double l2_penalty) {
  std::map<int, std::pair<double, double>> sums;
  for (std::size_t row = 0; row < gradients.size(); ++row) {
    sums[leaves[row]].first += gradients[row].gradient;
    sums[leaves[row]].second += gradients[row].hessian;
  }
  double gain = 0;
  for (const auto& [leaf, sum] : sums) gain += sum.first * sum.first / (sum.second + l2_penalty);
  return gain;
}

// Returns the best gain from applying one split to every leaf, by brute force.
double find_best_gain(const BinnedTable& table, std::span<const int> leaves,
                      std::span<const GradientPair> gradients) {
  double best = 0;
  for (const BinnedColumn& column : table.binned) {
    for (std::size_t threshold = 0; threshold < column.bin_count; ++threshold) {
      for (const bool nulls_high : {false, true}) {
        std::vector<int> split(leaves.size());
        for (std::size_t row = 0; row < split.size(); ++row) {
          const bool high =
              column.bins[row] == kNullBin ? nulls_high : column.bins[row] > threshold;
          split[row] = 2 * leaves[row] + (high ? 1 : 0);
        }
        best = std::max(best, compute_partition_gain(split, gradients, 1));
      }
    }
  }
  return best;
}

TEST(TreeGrower, GainAtEachDepthMatchesBruteForce) {
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    Random random(seed);
    std::vector features{make_uniform(150, random), make_uniform(150, random),
                         make_uniform(150, random)};
    for (double& value : features[0].values) value = random.next_double() < 0.3 ? NAN : value;
    std::vector<GradientPair> gradients(150);
    for (GradientPair& pair : gradients) pair = {static_cast<float>(random.next_double() - 0.5), 1};
    const BinnedTable table(features, 150);

    TreeGrower grower(table.columns, table.rows, 150,
                      {.depth = 4, .l2_penalty = 1, .min_gain_factor = 0});
    ASSERT_EQ(grower.grow(0, gradients), 16);

    std::vector<int> leaves(150);
    for (int depth = 0; depth < 4; ++depth) {
      const double best = find_best_gain(table, leaves, gradients);
      for (int row = 0; row < 150; ++row) leaves[row] = grower.leaves()[row] % (2 << depth);
      EXPECT_NEAR(compute_partition_gain(leaves, gradients, 1), best, 1e-4) << seed << ' ' << depth;
    }
  }
}

TEST(Boosting, PredictsMeanOrClassPriorsWithoutSplits) {
  using testing::DoubleNear;
  EXPECT_THAT(predict({}, {1, 5, NAN, NAN}), testing::ElementsAre(3, 3));
  EXPECT_THAT(predict({{Values(4, NAN)}, {Values(4, 2), true}}, {1, 5, NAN, NAN}),
              testing::Each(DoubleNear(3, 1e-6)));
  EXPECT_THAT(predict({{{1, 2, 3, 4}}}, {7, 7, NAN, NAN}), testing::Each(7));
  EXPECT_THAT(predict({}, {0, 1, NAN, NAN}, 2), testing::Each(DoubleNear(0.5, 1e-6)));
}

TEST(Boosting, LearnsAnInteractionWithNoMainEffect) {
  Random random(1);
  const std::vector x{make_uniform(3000, random), make_uniform(3000, random),
                      make_uniform(3000, random)};
  const Values y = generate_values(
      3000, [&](auto row) { return (x[0].values[row] - 0.5) * (x[1].values[row] - 0.5); });
  EXPECT_LT(compute_test_rmse(x, y), 0.25 / 12);  // the target's standard deviation is 1 / 12
}

TEST(Boosting, IsInvariantToTargetScaleAndOffset) {
  Random random(1);
  const Feature x = make_uniform(400, random);
  for (const double scale : {1e-100, 1e100}) {
    const Values y = generate_values(400, [&](auto row) { return (1e9 + x.values[row]) * scale; });
    EXPECT_LT(compute_test_rmse({x}, y) / scale, 0.03);
  }
}

TEST(Boosting, LearnsAnyTargetValueForNulls) {
  Random random(1);
  const Feature complete = make_uniform(600, random);
  for (const double hidden : {0.0, 0.5, 1.0}) {
    Feature x = complete;
    Values y = complete.values;
    for (std::size_t row = 0; row < 600; row += 4) {
      x.values[row] = NAN;
      y[row] = hidden;
    }
    EXPECT_LT(compute_test_rmse({x}, y), 0.03) << hidden;
  }
}

TEST(Boosting, CategoriesAreLearnedInAnyOrder) {
  Random random(1);
  const Feature x = make_categorical(4000, 200, random);
  const Feature effects = make_uniform(200, random);
  const Values y = generate_values(
      4000, [&](auto row) { return effects.values[static_cast<int>(x.values[row])]; });
  EXPECT_LT(compute_test_rmse({x}, y), 0.03);
}

TEST(Boosting, HighCardinalityNoiseDoesNotIncreaseError) {
  Random random(1);
  const Feature x = make_uniform(1200, random);
  const Values y =
      generate_values(1200, [&](auto row) { return x.values[row] + random.next_double(); });
  EXPECT_LT(compute_test_rmse({x, make_categorical(1200, 150, random)}, y),
            1.03 * compute_test_rmse({x}, y));
}

TEST(Boosting, IsIndependentOfColumnOrder) {
  Random random(1);
  const Feature a = make_uniform(200, random);
  const Feature b = make_categorical(200, 5, random);
  Feature duplicate = a;  // ties with `a` on every training row
  std::reverse(duplicate.values.begin() + 100, duplicate.values.end());
  const Values y = generate_values(200, [&](auto row) { return a.values[row] * b.values[row]; });
  EXPECT_EQ(predict({a, b, duplicate}, y), predict({duplicate, b, a}, y));
}

TEST(Boosting, SeparatesFewOrManyClasses) {
  for (const std::size_t class_count : {2, 5, 100}) {
    Random random(1);
    const std::vector x{make_categorical(2000, 10, random),
                        Feature{make_categorical(2000, 10, random).values}};
    const Values y = generate_values(2000, [&](auto row) {
      return static_cast<std::size_t>(10 * x[0].values[row] + x[1].values[row]) * class_count / 100;
    });
    const Values predicted = predict(x, y, class_count);
    int correct_count = 0;
    for (std::size_t row = 0; row < 1000; ++row) {
      const auto probabilities = std::span(predicted).subspan(row * class_count, class_count);
      ASSERT_NEAR(std::accumulate(probabilities.begin(), probabilities.end(), 0.0), 1, 1e-4);
      correct_count +=
          std::ranges::max_element(probabilities) - probabilities.begin() == y[1000 + row] ? 1 : 0;
    }
    EXPECT_GT(correct_count, 970) << class_count;
  }
}

}  // namespace
}  // namespace lakelift
