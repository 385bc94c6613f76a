#include "selection/baselines/baselines.h"

#include <gmock/gmock.h>

#include "selection/fake_scorers.h"
#include "selection/metam/metam.h"

namespace lakelift {
namespace {

using Sets = std::vector<std::vector<CandidateId>>;

SearchSpace make_descending_space(std::size_t candidate_count) {
  SearchSpace space = make_random_space(candidate_count, 1);
  std::ranges::sort(space.profiles.values, std::greater());
  return space;
}

TEST(MultiplicativeWeights, OneProfileIsQueriedInOrderAndOnlyGainsAreKept) {
  const auto scorer = make_additive_scorer({0.5, -1, 0.001, 0.25}, 0.01);

  const auto result =
      run_search(MultiplicativeWeights(), scorer, make_descending_space(9), {.target_score = 0.75});

  EXPECT_EQ(scorer.queried_sets, (Sets{{}, {0}, {0, 1}, {0, 2}, {0, 3}, {3}}));
  EXPECT_EQ(result.selected, (std::vector<CandidateId>{0, 3}));
  EXPECT_EQ(result.stop_reason, StopReason::reached_score);
}

TEST(MultiplicativeWeights, LearnsWhichProfileToFollow) {
  SearchSpace space = make_random_space(5000, 10);
  for (std::size_t id = 0; id < 100; ++id) space.profiles.values[id * 10] = 2;
  const auto scorer = make_additive_scorer(std::vector<double>(100, 1));

  const auto result =
      run_search(MultiplicativeWeights(), scorer, space, {.max_columns = 60, .target_score = 60});

  EXPECT_EQ(result.final_score, 60);
  EXPECT_LT(result.query_count - 60, 300);  // excludes pruning; equal weights would need about 500
}

TEST(MultiplicativeWeights, StopsWithoutTargetScoreAndRespectsEveryBudget) {
  const auto space = make_random_space(2000);
  const auto all_useful = make_additive_scorer(std::vector<double>(2000, 1));

  EXPECT_EQ(run_search(MultiplicativeWeights(), make_additive_scorer({}), space).query_count, 126);
  EXPECT_EQ(run_search(MultiplicativeWeights(), make_additive_scorer({}), {}).query_count, 1);
  EXPECT_EQ(run_search(MultiplicativeWeights(), all_useful, space, {.max_columns = 3}).final_score,
            3);
  EXPECT_LE(run_search(MultiplicativeWeights(), all_useful, space, {.max_queries = 7}).query_count,
            7);
}

TEST(JoinAll, AddsAllThatFitInOneQueryUnlessTheyGainNothing) {
  const auto scorer = make_additive_scorer({1, -0.5, 1, -2});
  const auto three = run_search(JoinAll(), scorer, make_descending_space(4), {.max_columns = 3});
  const auto all = run_search(JoinAll(), scorer, make_descending_space(4));

  EXPECT_EQ(scorer.queried_sets, (Sets{{}, {0, 1, 2}, {}, {0, 1, 2, 3}}));
  EXPECT_EQ(three.final_score, 1.5);
  EXPECT_EQ(three.stop_reason, StopReason::column_budget);
  EXPECT_TRUE(all.selected.empty());
}

TEST(Arda, RanksLinearAndNonlinearSignalsAboveNoise) {
  Random random(1);
  std::vector<Feature> columns(150, {std::vector<double>(300)});
  for (Feature& column : columns)
    for (double& value : column.values) value = random.next_double() - 0.5;
  Feature target = columns[7];
  for (std::size_t row = 0; row < 300; ++row)
    target.values[row] += 2 * std::abs(columns[120].values[row]);
  columns[0].values.assign(300, NAN);

  auto scores =
      compute_arda_ranking(150, [&](CandidateId id) { return columns[id]; }, {}, {&target, 1}, 0);

  const float weaker = std::min(scores.values[7], scores.values[120]);
  EXPECT_EQ(std::ranges::count_if(scores.values, [&](float s) { return !(s < weaker); }), 2);
}

TEST(Arda, RanksDuplicateOfBaseFeatureBelowWeakerNewSignal) {
  Random random(1);
  std::vector<Feature> columns(50, {std::vector<double>(300)});
  for (Feature& column : columns)
    for (double& value : column.values) value = random.next_double() - 0.5;
  const Feature base_feature = columns[49];
  Feature target = base_feature;
  for (std::size_t row = 0; row < 300; ++row) {
    target.values[row] += 0.4 * columns[0].values[row];
    columns[1].values[row] = base_feature.values[row] + columns[1].values[row];
  }

  const auto ranking = compute_arda_ranking(
      49, [&](CandidateId id) { return columns[id]; }, {&base_feature, 1}, {&target, 1}, 0);

  EXPECT_GT(ranking.values[0], ranking.values[1]);
}

TEST(Metam, NeedsFewerQueriesThanItsAblationsWithoutRanking) {
  const SyntheticScorer scorer({.candidate_count = 500, .signal_count = 3, .copy_count = 0});
  const auto count_queries = [&](const MetamOptions& options) {
    const SearchBudget budget{.max_queries = 3000, .target_score = 0.44};
    const auto result = run_search(Metam(options), scorer, scorer.space(), budget);
    EXPECT_EQ(scorer.count_signals(result.selected), 3);
    return result.query_count;
  };

  EXPECT_LT(count_queries({.tau = 5}), count_queries({.tau = 5, .equal_importance = true}));
  EXPECT_LT(count_queries({.tau = 5, .no_clusters = true}),
            count_queries({.tau = 5, .equal_importance = true, .no_clusters = true}));
}

TEST(Metam, FindsTopProfileWhenCandidatesExceedEligibleLimit) {
  SearchSpace space = make_descending_space(20000);
  const auto result = run_search(Metam(), make_additive_scorer({1}), space, {.target_score = 1});

  EXPECT_EQ(result.query_count, 2);
}

}  // namespace
}  // namespace lakelift
