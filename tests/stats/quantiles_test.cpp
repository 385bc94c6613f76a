#include "stats/quantiles.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <vector>

#include <gtest/gtest.h>

#include "base/random.h"

namespace lakelift {
namespace {

using Values = std::vector<double>;

TEST(MidRankBinner, MatchesRanksCountedByBruteForce) {
  Random random(1);
  for (const std::size_t bin_count : {2, 4, 255}) {
    // Prime, so that only the exact median can lie on a bin edge.
    Values values(701);
    for (double& value : values) value = random.next_index(1 + random.next_index(300));
    MidRankBinner exact(values.size(), bin_count);
    MidRankBinner reciprocal(values.size(), bin_count, MidRankBinner::Division::reciprocal);
    for (const double value : std::set(values.begin(), values.end())) {
      const auto below = std::ranges::count_if(values, [=](double other) { return other < value; });
      const auto tied = std::ranges::count(values, value);
      const auto expected = static_cast<std::size_t>((below + tied / 2.0) * bin_count / 701);
      EXPECT_EQ(exact.assign_next(tied), expected);
      EXPECT_EQ(reciprocal.assign_next(tied), expected);
    }
  }
}

TEST(MidRankBinner, ReciprocalCanRoundDownOnABinEdge) {
  EXPECT_EQ(MidRankBinner(49, 2).assign_next(49), 1);
  EXPECT_EQ(MidRankBinner(49, 2, MidRankBinner::Division::reciprocal).assign_next(49), 0);
}

TEST(ClipMagnitudes, ClampsBothSignsToThePercentile) {
  std::vector<float> values{-9, 1, -2, 3, 8};
  clip_magnitudes(values, 50);
  EXPECT_EQ(values, (std::vector<float>{-3, 1, -2, 3, 3}));
}

TEST(Winsorize, ClampsOnlyOutliers) {
  Values values(100);
  std::iota(values.begin(), values.end(), 0);
  Values expected = values;
  values.back() = 1e9;
  expected.back() = 97 + (97 - 2);
  winsorize(values);
  EXPECT_EQ(values, expected);
}

TEST(Winsorize, KeepsTheOnlyDistinctValue) {
  Values values(100);
  values[0] = 5;
  winsorize(values);
  EXPECT_EQ(values[0], 5);
}

}  // namespace
}  // namespace lakelift
