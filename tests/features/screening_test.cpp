#include <cmath>
#include <numeric>

#include <gmock/gmock.h>

#include "base/random.h"
#include "features/filters/leakage_checks.h"
#include "features/screening/residual_tester.h"
#include "features/screening/shape_fit.h"
#include "stats/linear_algebra.h"
#include "support/simd_targets.h"

namespace lakelift {
namespace {

using IdVector = std::vector<std::uint32_t>;

IdVector make_sequence(std::size_t row_count, std::size_t repeats = 1) {
  IdVector numbers(row_count);
  for (std::size_t row = 0; row < row_count; ++row) numbers[row] = row / repeats;
  return numbers;
}

TEST(CandidateBinner, BinsAreMidRanksOnEverySimdTarget) {
  constexpr std::size_t kGroupCount = 700;
  const RowGrouping grouping{make_sequence(kGroupCount), kGroupCount, make_sequence(kGroupCount),
                             IdVector(kGroupCount, 1)};
  Random random(1);
  std::vector<double> values(kGroupCount);
  for (double& value : values) value = random.next_index(300) - 99.5;
  std::vector<std::uint8_t> expected;
  expected.reserve(kGroupCount);
  for (const double value : values) {
    const auto below = std::ranges::count_if(values, [=](double other) { return other < value; });
    const auto tied = std::ranges::count(values, value);
    expected.push_back(1 + (2 * below + tied) * (255 / (2.0 * kGroupCount)));
  }
  const std::vector<std::uint64_t> salts = compute_group_salts(grouping);
  const CandidateBinner binner(grouping, salts, grouping.row_groups, kGroupCount);
  for_each_simd_target([&] { EXPECT_EQ(binner.bin_values(values, false, 1)->bins, expected); });
}

TEST(ShapeSums, MatchScalarLoopForAnyLengthOnEverySimdTarget) {
  Random random(1);
  for (const std::size_t group_count : {1, 7, 32, 33, 100, 30000}) {
    const RowGrouping grouping{make_sequence(group_count), group_count};
    std::vector<std::uint8_t> bins(group_count);
    std::vector<float> values(group_count);
    for (std::size_t i = 0; i < group_count; ++i) {
      // Maximizes the sums.
      bins[i] = i % 5 == 3 ? 0 : 255 - random.next_index(group_count < 1000 ? 255 : 2);
      values[i] = static_cast<float>(1e6 * (random.next_double() - 0.1));
    }
    const GroupWeights weights(grouping, grouping.row_groups, values);
    const GroupWeights counts(grouping, grouping.row_groups);
    const ShapeSums sums = sum_shapes(bins, weights);
    const ShapeSums squares = sum_squared_shapes(bins, counts);
    for_each_simd_target([&] {
      EXPECT_EQ(sum_shapes(bins, weights).curves, sums.curves);
      EXPECT_EQ(sum_shapes(bins, weights).nulls, sums.nulls);
      EXPECT_EQ(sum_squared_shapes(bins, counts).curves, squares.curves);
    });
    for (std::size_t curve = 0; curve < kCurveCount; ++curve) {
      double sum = 0;
      double square = 0;
      double null_count = 0;
      for (std::size_t i = 0; i < group_count; ++i) {
        sum += evaluate_curve(curve, bins[i]) * static_cast<double>(values[i]);
        square += std::pow(evaluate_curve(curve, bins[i]), 2);
        null_count += bins[i] == 0;
      }
      EXPECT_NEAR(sums.curves[curve], sum, 1e4 * group_count) << group_count;
      EXPECT_FLOAT_EQ(squares.curves[curve], square) << group_count;
      EXPECT_EQ(squares.nulls, null_count);
    }
  }
}

TEST(LinearSpan, RidgeResidualShrinksWhenColumnIsAddedTwice) {
  const std::vector<float> column{-1, 0, 1};
  LinearSpan span(1);
  for (const float expected : {1.0F / 2, 1.0F / 3}) {
    span.add(column);
    std::vector<float> values = column;
    span.project_out(values);
    EXPECT_NEAR(values[2], expected, 1e-6);
  }
}

// Returns how many of 1000 noise columns exceed a z-score of 2.58; 1% are expected to.
template <typename MakeResidual>
int count_false_positives(std::size_t rows_per_group, double non_null_rate,
                          MakeResidual make_residual) {
  constexpr std::size_t kRowCount = 200;
  const Observations observations{.rows = make_sequence(kRowCount)};
  const ClusterRobustTest test(
      observations, {make_sequence(kRowCount, rows_per_group), kRowCount / rows_per_group});
  Random random(2);
  int count = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    std::vector<float> values;
    std::vector<float> residuals;
    while (values.size() < kRowCount) {
      const bool has_value = random.next_double() < non_null_rate;
      values.insert(values.end(), rows_per_group, has_value ? random.next_double() : 0);
      residuals.insert(residuals.end(), rows_per_group, make_residual(random.next_double()));
    }
    center(values);
    center(residuals);
    if (dot(values, residuals) < 0)
      for (float& value : values) value = -value;
    count += test.test_numeric(values, residuals) > 2.58 * 2.58;
  }
  return count;
}

TEST(ClusterRobustTest, ControlsFalsePositiveRate) {
  const auto uniform = [](double unit) { return unit; };
  EXPECT_THAT(count_false_positives(1, 1, uniform),
              testing::AllOf(testing::Gt(3), testing::Lt(18)));
  EXPECT_LT(count_false_positives(10, 1, uniform), 18);
  EXPECT_LT(count_false_positives(1, 0.05, [](double unit) { return 1 / (unit + 1e-3); }), 18);
  EXPECT_LT(count_false_positives(1, 0.1, [](double unit) { return unit < 0.05; }), 18);
}

TEST(MonotoneTransform, RequiresFunctionalDependencyAndEnoughGroups) {
  Feature number;
  Feature label{.categorical = true};
  Feature subset_flag;
  for (int row = 0; row < 400; ++row) {
    number.values.push_back(row);
    label.values.push_back(row >= 200);
    subset_flag.values.push_back(row >= 360);
  }
  EXPECT_TRUE(is_monotone_transform(label, number, make_sequence(400)));
  EXPECT_TRUE(is_monotone_transform(number, subset_flag, make_sequence(400)));
  EXPECT_FALSE(is_monotone_transform(label, subset_flag, make_sequence(400)));
  // Two groups are always monotone.
  EXPECT_FALSE(is_monotone_transform(number, label, make_sequence(400, 200)));
}

}  // namespace
}  // namespace lakelift
