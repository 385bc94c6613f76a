#include "stats/rank_correlation.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include <gmock/gmock.h>

#include "base/random.h"
#include "support/simd_targets.h"

namespace lakelift {
namespace {

using Numbers = std::vector<double>;
using RowMatches = std::vector<std::uint32_t>;
constexpr std::uint32_t kUnmatched = JoinedTarget::kNoMatch;

RowMatches make_identity_matches(std::size_t row_count) {
  RowMatches matches(row_count);
  std::iota(matches.begin(), matches.end(), 0);
  return matches;
}

template <typename Coefficient>
auto correlate_after_join(Coefficient coefficient, const Numbers& column, const Numbers& target,
                          const RowMatches& matches) {
  const OwnedOrderIndex order = OwnedOrderIndex::build(column);
  JoinedTarget joined(OwnedOrderIndex::build(target).view(), matches, column.size());
  return coefficient(order.view(), joined.get_ranks(order.view()));
}

std::optional<double> compute_aligned_spearman(const Numbers& column, const Numbers& target) {
  return correlate_after_join(compute_spearman, column, target,
                              make_identity_matches(target.size()));
}

TEST(Spearman, IgnoresTheOutlierOfThePapersTable1) {
  EXPECT_NEAR(*compute_aligned_spearman({0.29, 0.3, 3.8, 0.5, 600}, {56, 90, 1, 51, 9800}), 0.1,
              1e-15);
}

TEST(Spearman, RanksAreConsecutiveAfterThePartialJoinOfThePapersFigure3) {
  const Numbers area{0.29, 0.01, 0.5, 1, 0.14, 2, 3, 0.17, 0.3};
  EXPECT_EQ(correlate_after_join(compute_spearman, area, {5, 3, 1, 2, 4}, {6, 8, 1, 7, 5}), 1);
}

TEST(RankBiserial, HasTheValuesOfThePapersFigure5) {
  const Numbers target{1.1, 9.6, 0.08, 0.3, 1.2, 0.1, 3.2, 0.75};
  const Numbers continent{0, 1, 1, 0, 2, 2, 2, 1};  // Asia, Europe, South_America
  EXPECT_NEAR(*compute_aligned_spearman({1, 0, 0, 1, 0, 0, 0, 0}, target), -0.125988, 1e-6);
  EXPECT_NEAR(*compute_aligned_spearman({0, 1, 1, 0, 0, 0, 0, 1}, target), -0.056344, 1e-6);

  const auto best =
      correlate_after_join(compute_rank_biserial, continent, target, make_identity_matches(8));
  EXPECT_NEAR(best->coefficient, 0.169031, 1e-6);
  EXPECT_EQ(best->code, 2);
}

TEST(RankBiserial, ReturnsPositivelyCorrelatedOfTwoCategories) {
  EXPECT_EQ(correlate_after_join(compute_rank_biserial, {0, 0, 1}, {1, 2, 3}, {0, 1, 2})->code, 1);
  EXPECT_EQ(correlate_after_join(compute_rank_biserial, {0, 0, 1}, {3, 2, 1}, {0, 1, 2})->code, 0);
}

TEST(Spearman, ReturnsNulloptIfEitherSideIsConstantOnNonNullRows) {
  EXPECT_FALSE(correlate_after_join(compute_spearman, {7, 7, 8}, {1, 2, 3}, {0, 1, kUnmatched}));
  EXPECT_FALSE(compute_aligned_spearman({1, 2, NAN}, {5, 5, 6}));
  EXPECT_FALSE(compute_aligned_spearman({NAN, NAN}, {1, 2}));
  EXPECT_FALSE(correlate_after_join(compute_spearman, {}, {1, 2}, {kUnmatched, kUnmatched}));
}

TEST(Spearman, IsCorrectAtAndAbovePackedRankLimit) {
  const RowMatches all = make_identity_matches(kMaxPackedRanks + 64);
  const std::vector<std::uint64_t> all_distinct(all.size() / 64, UINT64_MAX);
  for (const std::size_t row_count : {kMaxPackedRanks, all.size()}) {
    const OrderIndex ascending{std::span(all).first(row_count),
                               std::span(all_distinct).first(row_count / 64)};
    JoinedTarget joined(ascending, all, row_count);
    EXPECT_NEAR(*compute_spearman(ascending, joined.get_ranks(ascending)), 1, 1e-10);
  }
}

// Each lake row matches `rows_per_key` consecutive input rows, and both sides are ascending.
TEST(Spearman, IsCorrectAroundPackedRowCountLimit) {
  for (const auto& size :
       {std::pair{511, 16}, {511, 17}, {512, 4}, {513, 4}, {40, 2621}, {40, 2700}}) {
    const std::size_t rows_per_key = size.first;
    const std::size_t lake_row_count = size.second;
    const RowMatches all = make_identity_matches(rows_per_key * lake_row_count);
    RowMatches matches = all;
    for (std::uint32_t& match : matches) match /= rows_per_key;
    OwnedOrderIndex target;
    OwnedOrderIndex column;
    for (const std::uint32_t row : all) target.add(row, true);
    for (const std::uint32_t row : make_identity_matches(lake_row_count)) column.add(row, true);
    JoinedTarget joined(target.view(), matches, lake_row_count);
    const double squared = std::pow(all.size(), 2);
    for_each_simd_target([&] {
      EXPECT_NEAR(*compute_spearman(column.view(), joined.get_ranks(column.view())),
                  std::sqrt((squared - std::pow(rows_per_key, 2)) / (squared - 1)), 1e-12);
    });
  }
}

// The reference implementation: materializes the join, drops null rows, sorts and correlates ranks.
class NaiveJoin {
 public:
  NaiveJoin(const Numbers& column, const Numbers& target, const RowMatches& matches) {
    for (std::size_t row = 0; row < target.size(); ++row) {
      if (matches[row] == kUnmatched || std::isnan(target[row] + column[matches[row]])) continue;
      values_.push_back(column[matches[row]]);
      target_ranks_.push_back(target[row]);
    }
    target_ranks_ = compute_centered_ranks(target_ranks_);
  }

  std::size_t row_count() const { return values_.size(); }
  std::set<double> list_categories() const { return {values_.begin(), values_.end()}; }

  // Both return NaN if either side is constant.
  double compute_spearman() const { return compute_pearson(compute_centered_ranks(values_)); }
  double compute_indicator_spearman(double category) const {
    const double fraction =
        static_cast<double>(std::ranges::count(values_, category)) / row_count();
    Numbers indicator = values_;
    for (double& value : indicator) value = (value == category) - fraction;
    return compute_pearson(indicator);
  }

 private:
  static Numbers compute_centered_ranks(Numbers values) {
    Numbers sorted = values;
    std::ranges::sort(sorted);
    for (double& value : values) {
      const auto tie = std::ranges::equal_range(sorted, value);
      value = (tie.begin() - sorted.begin()) + tie.size() / 2.0 - sorted.size() / 2.0;
    }
    return values;
  }

  double compute_pearson(const Numbers& centered) const {
    const auto dot = [](const Numbers& a, const Numbers& b) {
      return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
    };
    return dot(centered, target_ranks_) /
           std::sqrt(dot(centered, centered) * dot(target_ranks_, target_ranks_));
  }

  Numbers values_;
  Numbers target_ranks_;
};

// Returns a column with a random rate of ties and of nulls, each from none to many.
Numbers make_random_column(Random& random, std::size_t row_count, std::size_t max_distinct) {
  const std::size_t distinct_count =
      std::min(max_distinct, std::size_t{1} << (4 * random.next_index(5)));
  const double null_rate = std::array{0.0, 0.0, 0.1, 0.8}[random.next_index(4)];
  Numbers column(row_count);
  for (double& value : column)
    value = random.next_double() < null_rate
                ? NAN
                : static_cast<double>(random.next_index(distinct_count + 1));
  return column;
}

RowMatches make_random_matches(Random& random, std::size_t row_count, std::size_t lake_row_count) {
  RowMatches matches = make_identity_matches(std::max(row_count, lake_row_count));
  random.shuffle(matches);
  matches.resize(row_count);
  const bool keys_repeat = random.next_index(2);
  // Its RankTotal may be too large to pack.
  const double hot_key_rate = random.next_index(2) * 0.95;
  const double unmatched_rate = std::array{0.0, 0.2, 0.9}[random.next_index(3)];
  for (std::uint32_t& match : matches) {
    if (keys_repeat)
      match = random.next_double() < hot_key_rate ? 0 : random.next_index(lake_row_count);
    if (match >= lake_row_count || random.next_double() < unmatched_rate) match = kUnmatched;
  }
  return matches;
}

// Calls `check(column, order, ranks, naive)` on many random joins. The sizes straddle the 64-bit
// word and batch boundaries, and one JoinedTarget is reused for several columns.
template <typename Check>
void for_each_random_join(std::size_t max_distinct, Check check) {
  for (int seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const auto sample_size = [&] {
      return std::array{3, 9, 64, 65, 511, 512, 513, 700}[random.next_index(8)];
    };
    const std::size_t lake_row_count = sample_size();
    const Numbers target = make_random_column(random, sample_size(), SIZE_MAX);
    const RowMatches matches = make_random_matches(random, target.size(), lake_row_count);
    JoinedTarget joined(OwnedOrderIndex::build(target).view(), matches, lake_row_count);
    for (int c = 0; c < 4; ++c) {
      const Numbers column = make_random_column(random, lake_row_count, max_distinct);
      const OwnedOrderIndex order = OwnedOrderIndex::build(column);
      const TargetRanks& ranks = joined.get_ranks(order.view());
      const NaiveJoin naive(column, target, matches);
      EXPECT_EQ(ranks.row_count, naive.row_count());
      for_each_simd_target([&] { check(column, order.view(), ranks, naive); });
    }
  }
}

TEST(Spearman, MatchesNaiveWithTiesNullsRepeatedKeysAndPartialJoins) {
  for_each_random_join(SIZE_MAX, [](auto&, const OrderIndex& order, auto& ranks, auto& naive) {
    EXPECT_THAT(compute_spearman(order, ranks).value_or(NAN),
                testing::NanSensitiveDoubleNear(naive.compute_spearman(), 1e-12));
  });
}

TEST(RankBiserial, MatchesNaiveWithTiesNullsRepeatedKeysAndPartialJoins) {
  for_each_random_join(9, [](auto& column, const OrderIndex& order, auto& ranks, auto& naive) {
    double largest = NAN;
    for (const double category : naive.list_categories()) {
      largest = std::fmax(largest, std::abs(naive.compute_indicator_spearman(category)));
    }
    const auto best = compute_rank_biserial(order, ranks);
    ASSERT_EQ(best.has_value(), !std::isnan(largest));
    if (!best) return;
    double best_category = NAN;
    order.for_each([&](auto row, auto code) {
      best_category = code == best->code ? column[row] : best_category;
    });
    EXPECT_NEAR(std::abs(best->coefficient), largest, 1e-12);
    EXPECT_NEAR(best->coefficient, naive.compute_indicator_spearman(best_category), 1e-12);
  });
}

// With this many rows the sums are not exact in a double, so the summation order matters.
TEST(Spearman, IsBitIdenticalOnEverySimdTarget) {
  Random random(0);
  Numbers target(500'000);
  for (double& value : target) value = random.next_double();
  Numbers column = target;
  for (double& value : column) value += random.next_double();
  const OwnedOrderIndex order = OwnedOrderIndex::build(column);
  JoinedTarget joined(OwnedOrderIndex::build(target).view(), make_identity_matches(target.size()),
                      column.size());

  const auto compute_coefficient = [&] {
    return compute_spearman(order.view(), joined.get_ranks(order.view()));
  };
  const auto expected = compute_coefficient();
  EXPECT_NEAR(*expected, 0.7, 0.01);
  for_each_simd_target([&] { EXPECT_EQ(compute_coefficient(), expected); });
}

}  // namespace
}  // namespace lakelift
