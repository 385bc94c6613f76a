#include "selection/metam/metam.h"

#include <cmath>
#include <numeric>
#include <set>

#include <gmock/gmock.h>

#include "lakelift/error.h"
#include "selection/fake_scorers.h"

namespace lakelift {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::Ge;
using testing::IsEmpty;
using testing::Le;
using testing::UnorderedElementsAre;

SearchResult run_metam(const Scorer& scorer, const SearchSpace& space,
                       const SearchBudget& budget = {}, const MetamOptions& options = {}) {
  return run_search(Metam(options), scorer, space, budget);
}

// Returns a space with one profile, which has the given `values`.
SearchSpace make_1d_space(std::vector<float> values) {
  SearchSpace space = make_random_space(values.size(), 1);
  space.profiles.values = std::move(values);
  return space;
}

TEST(Metam, AddsLargestGainFirstAndSkipsHarmfulAndNoiseColumns) {
  const auto scorer = make_additive_scorer({0.125, -0.5, 0.5, 0.001, 0.25}, 0.01);

  const auto result = run_metam(scorer, make_random_space(30));

  EXPECT_THAT(result.selected, ElementsAre(2, 4, 0));
  EXPECT_EQ(result.baseline_score, 0);
  EXPECT_EQ(result.final_score, 0.875);
  EXPECT_EQ(result.query_count, scorer.queried_sets.size());
  EXPECT_EQ(result.stop_reason, StopReason::no_gain);
}

TEST(Metam, NoCandidatesCostOneQuery) {
  for (const SearchBudget& budget : {SearchBudget{}, SearchBudget{.target_score = 1}}) {
    const auto result = run_metam(make_additive_scorer({}), {}, budget);

    EXPECT_THAT(result.selected, IsEmpty());
    EXPECT_EQ(result.query_count, 1);
    EXPECT_EQ(result.stop_reason, StopReason::no_gain);
  }
}

TEST(Metam, RoundThatGainsNothingEndsASearchWithoutTheta) {
  const auto result = run_metam(make_additive_scorer({}), make_random_space(2000));

  EXPECT_THAT(result.selected, IsEmpty());
  EXPECT_LT(result.query_count, 300);
  EXPECT_EQ(result.stop_reason, StopReason::no_gain);
}

TEST(Metam, ThetaKeepsTheSearchGoingThroughUnqueriedCandidates) {
  std::vector<float> profiles(400, 1);
  profiles[0] = 0.96;  // last in the only cluster
  const auto scorer = make_additive_scorer({1});

  EXPECT_THAT(run_metam(scorer, make_1d_space(profiles), {.max_columns = 1}).selected, IsEmpty());
  EXPECT_THAT(
      run_metam(scorer, make_1d_space(profiles), {.max_columns = 1, .target_score = 1}).selected,
      ElementsAre(0));
}

TEST(Metam, StopsAtThetaWithMinimalSet) {
  const auto result = run_metam(make_additive_scorer({0.125, 0.5, 0.25}), make_random_space(20),
                                {.target_score = 0.75});

  EXPECT_THAT(result.selected, UnorderedElementsAre(1, 2));
  EXPECT_EQ(result.stop_reason, StopReason::reached_score);
}

TEST(Metam, SufficientGainEndsRoundUnlessTauIsGiven) {
  const auto scorer = make_additive_scorer({0.5, 0.5});
  const auto space = make_1d_space({1, 0.9, 0.6, 0.4, 0.2, 0});

  // The last is for pruning.
  EXPECT_EQ(run_metam(scorer, space, {.target_score = 1}).query_count, 4);
  EXPECT_GT(run_metam(scorer, space, {.target_score = 1}, {.tau = 6}).query_count, 8);
}

TEST(Metam, EagerModeRequeriesClusterAfterFailedQuery) {
  const auto space = make_1d_space({0.98, 0.99, 1, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1});

  EXPECT_EQ(run_metam(make_additive_scorer({1}), space, {.target_score = 1}).query_count, 4);
}

TEST(Metam, RecomputesDynamicProfileAfterEachColumn) {
  SearchSpace space = make_1d_space(std::vector(200, 0.5F));
  space.add_dynamic_profile([](CandidateIds selected) {
    std::vector<float> values(200);
    values[selected.size()] = 0.5F / (1 + selected.size());
    return values;
  });
  const auto scorer = make_additive_scorer({0.5, 0.25, 0.25});

  // The last two are for pruning.
  EXPECT_EQ(run_metam(scorer, space, {.target_score = 1}).query_count, 6);
}

TEST(Metam, UnreachableThetaStopsAfterEverySetIsQueried) {
  const auto result =
      run_metam(make_additive_scorer({0.5, 0.25}), make_random_space(6), {.target_score = 1});

  EXPECT_THAT(result.selected, UnorderedElementsAre(0, 1));
  EXPECT_EQ(result.query_count, 64);
  EXPECT_EQ(result.stop_reason, StopReason::no_gain);
}

TEST(Metam, ReachesThetaDespiteGreedyLocalOptimum) {
  const RecordingScorer scorer([](CandidateIds set) {
    if (contains_id(set, 0)) return 0.5;
    return set.size() == 3 && contains_id(set, 1) && contains_id(set, 2) && contains_id(set, 3)
               ? 1.0
               : 0.0;
  });

  EXPECT_THAT(run_metam(scorer, make_random_space(7), {.target_score = 1}).selected,
              UnorderedElementsAre(1, 2, 3));
}

TEST(Metam, GroupQueriesFindInteractingPairDespiteHarmfulColumn) {
  const RecordingScorer scorer([](CandidateIds set) {
    return 0.5 * contains_id(set, 0) + 0.25 * (contains_id(set, 1) && contains_id(set, 2)) -
           1.0 * contains_id(set, 3);
  });

  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    EXPECT_THAT(
        run_metam(scorer, make_random_space(50), {.target_score = 0.75}, {.seed = seed}).selected,
        UnorderedElementsAre(0, 1, 2));
  }
}

TEST(Metam, GroupsAreQueriedWithoutThetaToo) {
  const RecordingScorer scorer(
      [](CandidateIds set) { return contains_id(set, 1) && contains_id(set, 2); });

  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    EXPECT_THAT(run_metam(scorer, make_random_space(16), {}, {.seed = seed}).selected,
                UnorderedElementsAre(1, 2));
  }
}

TEST(Metam, QueriesOneMemberOfEachClusterInOrderOfQuality) {
  const auto scorer = make_additive_scorer({});

  run_metam(scorer, make_1d_space({0.5, 0.89, 0.9, 0.1, 0.51}),
            {.max_columns = 1, .max_queries = 4}, {.tau = 3});

  EXPECT_THAT(scorer.queried_sets,
              ElementsAre(IsEmpty(), ElementsAre(2), ElementsAre(4), ElementsAre(3)));
}

TEST(Metam, IncumbentClusterIsSampledAndRequeriedOnlyIfHeterogeneous) {
  const auto space = make_1d_space(std::vector(64, 0.5F));
  const SearchBudget budget{.max_columns = 2};
  const auto count_queries = [&](const RecordingScorer& scorer, std::size_t size) {
    run_metam(scorer, space, budget, {.tau = 20});
    return std::ranges::count(scorer.queried_sets, size, &std::vector<CandidateId>::size);
  };
  std::vector<double> unequal_gains(64);
  for (std::size_t i = 0; i < unequal_gains.size(); ++i) unequal_gains[i] = std::pow(2, i % 32);

  // Singles: the incumbent, log2(64) samples and one for pruning. Pairs: the second round.
  EXPECT_THAT(count_queries(make_additive_scorer(std::vector(64, 1.0)), 1), AllOf(Ge(6), Le(8)));
  EXPECT_LT(count_queries(make_additive_scorer(std::vector(64, 1.0)), 2), 5);
  EXPECT_GE(count_queries(make_additive_scorer(unequal_gains), 2), 20);
}

TEST(Metam, TauIsQueryCountPerRound) {
  const auto scorer = make_additive_scorer({0.1, 0.2, 0.3});
  const auto space = make_1d_space({0.9, 0.6, 0.3});

  for (const CandidateId tau : {1, 2, 3}) {
    EXPECT_THAT(run_metam(scorer, space, {.max_columns = 1}, {.tau = tau}).selected,
                ElementsAre(tau - 1));
  }
}

TEST(Metam, FindsDistinctColumnsWithEqualProfiles) {
  const auto result =
      run_metam(make_additive_scorer({0.5, 0.25, 0.125}), make_1d_space(std::vector(40, 0.5F)));

  EXPECT_THAT(result.selected, UnorderedElementsAre(0, 1, 2));
}

TEST(Metam, RedundantColumnIsPrunedAtColumnBudget) {
  // Column 0 is a weaker duplicate of column 1, with a higher profile value.
  const RecordingScorer scorer([](CandidateIds set) {
    return std::max(0.25 * contains_id(set, 0), 0.5 * contains_id(set, 1)) +
           0.125 * contains_id(set, 2);
  });

  const auto result =
      run_metam(scorer, make_1d_space({0.9, 0.6, 0.3}), {.max_columns = 2}, {.tau = 1});

  EXPECT_THAT(result.selected, ElementsAre(1, 2));
  EXPECT_EQ(result.stop_reason, StopReason::column_budget);
}

TEST(Metam, FindsSignalsAmongDuplicatesAndNoise) {
  for (const bool misleading : {false, true}) {
    const SyntheticScorer synthetic({.candidate_count = 1000, .misleading = misleading});

    const auto result = run_metam(synthetic, synthetic.space());

    EXPECT_EQ(synthetic.count_signals(result.selected), 5);
    EXPECT_EQ(result.selected.size(), 5);
  }
}

TEST(Metam, RespectsEveryBudgetAndNeverRepeatsAQuery) {
  const SyntheticScorer synthetic({.candidate_count = 60, .copy_count = 8});
  for (const std::size_t max_columns : {0, 1, 3, 10}) {
    for (std::size_t max_queries = 1; max_queries < 120; max_queries += 1 + max_queries / 8) {
      const RecordingScorer scorer([&](CandidateIds set) { return synthetic.score(set); },
                                   synthetic.min_gain());

      const auto result = run_metam(scorer, synthetic.space(), {max_columns, max_queries});

      EXPECT_LE(result.query_count, max_queries);
      EXPECT_EQ(result.query_count, scorer.queried_sets.size());
      EXPECT_EQ(result.query_count,
                std::set(scorer.queried_sets.begin(), scorer.queried_sets.end()).size());
      EXPECT_EQ(result.final_score, synthetic.score(result.selected));
      EXPECT_EQ(result.selected.size(), synthetic.count_signals(result.selected)) << "not minimal";
      for (const auto& set : scorer.queried_sets) {
        ASSERT_LE(set.size(), max_columns);
        ASSERT_EQ(std::ranges::adjacent_find(set, std::greater_equal()), set.end());
      }
    }
  }
}

TEST(Metam, InterruptKeepsTheBestQueryOfAnUnfinishedRound) {
  struct InterruptingMonitor : Monitor {
    void progress(std::string_view /*stage*/, std::size_t done, std::size_t /*total*/) override {
      query_count = done;
    }
    bool stop_requested() override { return query_count == 3; }
    std::size_t query_count = 0;
  } monitor;

  const auto result = Metam().search(make_additive_scorer({0.25, 0.5, 1}),
                                     make_1d_space({0.9, 0.6, 0.3}), {}, monitor);

  EXPECT_THAT(result.selected, ElementsAre(1));
  EXPECT_EQ(result.query_count, 3);
  EXPECT_EQ(result.stop_reason, StopReason::interrupted);
}

TEST(Metam, ResultDependsOnPlanHashesNotCandidateOrder) {
  const SyntheticScorer synthetic({.candidate_count = 300});
  SearchSpace space = synthetic.space();
  for (float& value : space.profiles.values) value = std::round(value * 8) / 8;  // many ties
  std::vector<CandidateId> original_ids(300);
  std::iota(original_ids.begin(), original_ids.end(), 0);
  Random(1).shuffle(original_ids);
  SearchSpace permuted{.profiles = {.profile_count = 4}};
  for (const CandidateId id : original_ids) {
    permuted.plan_hashes.push_back(space.plan_hashes[id]);
    for (const float value : space.profiles.row(id)) permuted.profiles.values.push_back(value);
  }
  const auto to_original_ids = [&](CandidateIds set) {
    std::vector<CandidateId> ids;
    for (const CandidateId id : set) ids.push_back(original_ids[id]);
    return ids;
  };
  const RecordingScorer scorer(
      [&](CandidateIds set) { return synthetic.score(to_original_ids(set)); },
      synthetic.min_gain());

  const auto expected = run_metam(synthetic, space);
  const auto result = run_metam(scorer, permuted);

  EXPECT_EQ(to_original_ids(result.selected), expected.selected);
  EXPECT_EQ(result.query_count, expected.query_count);
  EXPECT_NE(run_metam(synthetic, space, {}, {.seed = 1}).query_count, expected.query_count);
}

TEST(Metam, ResultIsInvariantToScoreUnits) {
  const SyntheticScorer synthetic({.candidate_count = 300});
  const RecordingScorer scaled([&](CandidateIds set) { return 1024 * synthetic.score(set) - 4096; },
                               1024 * synthetic.min_gain());

  const auto expected = run_metam(synthetic, synthetic.space());
  const auto result = run_metam(scaled, synthetic.space());

  EXPECT_EQ(result.selected, expected.selected);
  EXPECT_EQ(result.query_count, expected.query_count);
}

TEST(Metam, RejectsInvalidOptions) {
  EXPECT_THROW(Metam({.epsilon = -0.1}), InputError);
  EXPECT_THROW(Metam({.epsilon = std::nan("")}), InputError);
  EXPECT_THROW(Metam({.tau = 0}), InputError);
}

}  // namespace
}  // namespace lakelift
