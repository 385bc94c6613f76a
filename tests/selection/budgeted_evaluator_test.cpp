#include "selection/budgeted_evaluator.h"

#include <gmock/gmock.h>

#include "lakelift/error.h"
#include "selection/fake_scorers.h"

namespace lakelift {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Ids = std::vector<CandidateId>;

struct RecordingMonitor : Monitor {
  void progress(std::string_view stage, std::size_t done, std::size_t total) override {
    reports.push_back(std::string(stage) + " " + std::to_string(done) + "/" +
                      std::to_string(total));
  }
  bool stop_requested() override { return should_stop; }

  std::vector<std::string> reports;
  bool should_stop = false;
};

ScoredSet make_scored_set(BudgetedEvaluator& evaluator, const Ids& columns) {
  return {columns, evaluator.score(columns).value()};
}

TEST(BudgetedEvaluator, RepeatedSetIsNotANewQuery) {
  const auto scorer = make_additive_scorer({1, 2});
  RecordingMonitor monitor;
  BudgetedEvaluator evaluator(scorer, {}, monitor);

  EXPECT_EQ(evaluator.score(Ids{1, 0}), 3);
  EXPECT_EQ(evaluator.score(Ids{0, 1}), 3);

  EXPECT_THAT(scorer.queried_sets, ElementsAre(IsEmpty(), ElementsAre(0, 1)));
  EXPECT_THAT(evaluator.best().columns, ElementsAre(1, 0));
  EXPECT_THAT(monitor.reports, ElementsAre("Searching 1/1000", "Searching 2/1000"));
}

TEST(BudgetedEvaluator, BestSetIsPenalizedByMinGainPerColumn) {
  const auto scorer = make_additive_scorer({1, 0.125, 0.5}, 0.25);
  RecordingMonitor monitor;
  BudgetedEvaluator evaluator(scorer, {}, monitor);

  evaluator.score(Ids{0});
  evaluator.score(Ids{0, 1});
  EXPECT_THAT(evaluator.best().columns, ElementsAre(0));
  evaluator.score(Ids{0, 1, 2});
  evaluator.score(Ids{0, 2});
  EXPECT_THAT(evaluator.best().columns, ElementsAre(0, 2));
}

TEST(BudgetedEvaluator, ReservesQueriesForMinimalityCheck) {
  const auto scorer = make_additive_scorer({1, 0, 1});
  RecordingMonitor monitor;
  BudgetedEvaluator evaluator(scorer, {.max_queries = 5}, monitor);

  EXPECT_EQ(evaluator.score(Ids{0, 1, 2}), 2);
  EXPECT_EQ(evaluator.score(Ids{3}), std::nullopt);
  const auto result = evaluator.make_result(identify_minimal(evaluator, evaluator.best()));

  EXPECT_THAT(result.selected, ElementsAre(0, 2));
  EXPECT_EQ(result.query_count, 5);
  EXPECT_EQ(result.stop_reason, StopReason::query_budget);
}

TEST(BudgetedEvaluator, InterruptBlocksReservedQueries) {
  const auto scorer = make_additive_scorer({1});
  RecordingMonitor monitor;
  BudgetedEvaluator interrupted(scorer, {}, monitor);
  monitor.should_stop = true;
  EXPECT_EQ(interrupted.score(Ids{0}), std::nullopt);
  monitor.should_stop = false;
  EXPECT_EQ(interrupted.score_from_reserve(Ids{0}), std::nullopt);
  EXPECT_EQ(interrupted.make_result(interrupted.best()).stop_reason, StopReason::interrupted);
}

TEST(BudgetedEvaluator, BaselineMayAlreadyReachTheta) {
  const auto scorer = make_additive_scorer({1});
  RecordingMonitor monitor;
  BudgetedEvaluator evaluator(scorer, {.target_score = 0}, monitor);

  EXPECT_EQ(evaluator.score(Ids{0}), std::nullopt);
  EXPECT_EQ(evaluator.make_result(evaluator.best()).stop_reason, StopReason::reached_score);
}

TEST(BudgetedEvaluator, RejectsZeroQueryBudget) {
  RecordingMonitor monitor;
  EXPECT_THROW(BudgetedEvaluator(make_additive_scorer({}), {.max_queries = 0}, monitor),
               InputError);
}

TEST(CertifyMonotone, DropsHarmfulAndNoiseColumnsButNotFixedColumns) {
  const auto scorer = make_additive_scorer({-1, 2, -1, 0.125, 1}, 0.25);
  RecordingMonitor monitor;
  BudgetedEvaluator evaluator(scorer, {}, monitor);

  const auto set = certify_monotone(evaluator, make_scored_set(evaluator, {0, 4, 3, 2, 1}), 1);

  EXPECT_THAT(set.columns, ElementsAre(0, 4, 1));
  EXPECT_EQ(set.score, 2);
}

TEST(IdentifyMinimal, DropsEvenUsefulColumnsWhileThetaHolds) {
  const auto scorer = make_additive_scorer({1, 4, 2});
  RecordingMonitor monitor;
  BudgetedEvaluator evaluator(scorer, {.target_score = 6}, monitor);

  EXPECT_THAT(identify_minimal(evaluator, make_scored_set(evaluator, {0, 1, 2})).columns,
              ElementsAre(1, 2));
}

TEST(IdentifyMinimal, BelowThetaLosesAtMostMinGainInTotal) {
  const auto scorer = make_additive_scorer({1, 0.125, 0.125, 0.125}, 0.25);
  RecordingMonitor monitor;
  for (const SearchBudget& budget : {SearchBudget{}, SearchBudget{.target_score = 9}}) {
    BudgetedEvaluator evaluator(scorer, budget, monitor);

    EXPECT_THAT(identify_minimal(evaluator, make_scored_set(evaluator, {0, 1, 2, 3})).columns,
                ElementsAre(0, 1));
  }
}

TEST(IdentifyMinimal, DropsAColumnThatOnlyOffsetAnother) {
  const RecordingScorer scorer([](CandidateIds set) {
    return contains_id(set, 0) - (contains_id(set, 1) && !contains_id(set, 2));
  });
  RecordingMonitor monitor;
  BudgetedEvaluator evaluator(scorer, {}, monitor);

  EXPECT_THAT(identify_minimal(evaluator, make_scored_set(evaluator, {0, 1, 2})).columns,
              ElementsAre(0));
}

}  // namespace
}  // namespace lakelift
