#include "objectives/causal/independence.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include <gtest/gtest.h>

namespace lakelift {
namespace {

constexpr std::size_t kRowCount = 200;

// Four numeric variables with common factors, as in bench/causal.py, then two categorical ones.
struct CausalFixture {
  RowGrouping rows{std::vector<std::uint32_t>(kRowCount), kRowCount};
  std::array<std::vector<std::uint8_t>, 6> bins;
  CausalData data{.row_grouping = &rows, .quadratic = false};

  CausalFixture() {
    std::iota(rows.row_groups.begin(), rows.row_groups.end(), 0);
    rows.first_rows = rows.row_groups;
    for (std::size_t row = 1; row <= kRowCount; ++row) {
      const auto factor = [&](std::size_t multiplier) {
        return row * row * row * multiplier % 1013 % 85;
      };
      const std::array values{3 * factor(3),
                              factor(3) + 2 * factor(7),
                              factor(3) + 2 * factor(11),
                              factor(7) + factor(11) + factor(29),
                              factor(3) % 4,
                              factor(29) % 3};
      for (std::size_t k = 0; k < bins.size(); ++k) bins[k].push_back(1 + values[k]);
    }
    for (std::size_t k = 0; k < bins.size(); ++k)
      data.variables.push_back({bins[k], &rows, k >= 4});
  }
};

// The expected p-values are from causal-learn's Fisher z-test: `bench/causal.py --expected`.
TEST(Independence, MatchesCausalLearnPartialCorrelationsAndPValues) {
  struct Case {
    VariableId x, y;
    VariableIds conditioned_on;
    double p_value;
  };
  const CausalFixture fixture;
  for (const auto& [x, y, conditioned_on, p_value] : {Case{0, 3, {}, 0.428405},
                                                      {1, 2, {}, 0.101614},
                                                      {1, 2, {0}, 0.230523},
                                                      {0, 1, {2}, 2.23924e-10},
                                                      {1, 2, {0, 3}, 1.75193e-13}}) {
    const DependenceResult result = test_independence(fixture.data, x, y, conditioned_on);
    const double z =
        std::atanh(result.correlation) * std::sqrt(kRowCount - conditioned_on.size() - 3);
    EXPECT_NEAR(compute_chi_squared_neg_log_p(z * z, 1), -std::log(p_value), 2e-3);
    // In the far tail, Fisher's approximation overstates -log(p).
    EXPECT_NEAR(result.neg_log_p / -std::log(p_value), 1, p_value > 0.01 ? 0.005 : 0.06);
  }
}

// The expected p-values are from statsmodels' MANOVA, with Wilks' lambda.
TEST(Independence, MatchesManovaForCategoricalVariables) {
  const CausalFixture fixture;
  EXPECT_NEAR(std::exp(-test_independence(fixture.data, 4, 3, VariableIds{1}).neg_log_p), 0.7455,
              1e-3);
  EXPECT_NEAR(std::exp(-test_independence(fixture.data, 4, 5, VariableIds{1}).neg_log_p), 0.7142,
              1e-3);
}

TEST(Independence, DropsMissingRowsAndSkipsSparseConditioningVariable) {
  CausalFixture fixture;
  std::fill_n(fixture.bins[0].begin(), 20, 0);
  std::fill_n(fixture.bins[2].rbegin(), 30, 0);
  std::fill_n(fixture.bins[3].begin(), 170, 0);
  EXPECT_EQ(test_independence(fixture.data, 0, 1, VariableIds{2}).unit_count, 150);
  EXPECT_EQ(test_independence(fixture.data, 0, 1, VariableIds{3}).unit_count, 180);
}

}  // namespace
}  // namespace lakelift
