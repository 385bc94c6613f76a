#include "objectives/prediction/prediction_scorer.h"

#include <algorithm>
#include <cmath>

#include <gmock/gmock.h>

#include "base/parallel.h"
#include "base/random.h"
#include "ml/gain_estimate.h"

namespace lakelift {
namespace {

Feature make_uniform_feature(std::size_t row_count, std::uint64_t seed) {
  Random random(seed);
  Feature feature;
  for (std::size_t row = 0; row < row_count; ++row) feature.values.push_back(random.next_double());
  return feature;
}

// The target is a function of candidates 0 and 1 and a hidden term. Other candidates are noise.
template <typename TargetFunction>
PredictionTask make_task(std::size_t row_count, std::size_t class_count,
                         TargetFunction compute_target) {
  PredictionTask task{.target = {.class_count = class_count},
                      .load_candidate = [row_count](CandidateId id) {
                        return make_uniform_feature(row_count, id);
                      }};
  const Feature a = task.load_candidate(0);
  const Feature b = task.load_candidate(1);
  const Feature hidden = make_uniform_feature(row_count, 999);
  for (std::size_t row = 0; row < row_count; ++row)
    task.target.values.push_back(compute_target(a.values[row], b.values[row], hidden.values[row]));
  return task;
}

// Candidate 0 explains 4 / 6 of the variance, and candidate 1 another 1 / 6.
PredictionTask make_linear_task(std::size_t row_count) {
  return make_task(row_count, 0,
                   [](double a, double b, double hidden) { return 2 * a + b + hidden; });
}

PredictionScorer make_scorer(const PredictionTask& task) {
  return {task, make_row_range(0, task.target.values.size())};
}

// Returns how many of 20 noise columns gain more than min_gain().
int count_false_positives(const PredictionScorer& scorer) {
  int count = 0;
  for (CandidateId id = 2; id < 22; ++id)
    count += scorer.score(IdList{id}) - scorer.score({}) > scorer.min_gain() ? 1 : 0;
  return count;
}

TEST(PredictionScorer, ScoresFractionOfVarianceExplained) {
  const PredictionScorer scorer = make_scorer(make_linear_task(1000));
  EXPECT_NEAR(scorer.score({}), 0, 0.01);
  EXPECT_NEAR(scorer.score(IdList{0}), 4.0 / 6, 0.04);
  EXPECT_NEAR(scorer.score(IdList{0, 1}), 5.0 / 6, 0.04);
  EXPECT_NEAR(scorer.score(IdList{0, 1, 2}), scorer.score(IdList{0, 1}), 0.005);
}

TEST(PredictionScorer, NoiseRarelyExceedsMinGain) {
  PredictionTask task = make_linear_task(120);
  task.base_features = {task.load_candidate(0)};
  const PredictionScorer scorer = make_scorer(task);
  EXPECT_LE(count_false_positives(scorer), 1);
  EXPECT_GT(scorer.score(IdList{1}) - scorer.score({}), scorer.min_gain());
}

TEST(PredictionScorer, UsesOnlyGivenRowsAndIsIndependentOfThreadCount) {
  PredictionTask task = make_linear_task(200);
  const double score = PredictionScorer(task, make_row_range(50, 150)).score(IdList{0, 1});
  std::fill_n(task.target.values.begin(), 50, NAN);
  run_with_threads(1, [&] {
    EXPECT_EQ(PredictionScorer(task, make_row_range(50, 150)).score(IdList{0, 1}), score);
  });
}

TEST(PredictionScorer, TargetOutlierDoesNotHideGain) {
  PredictionTask task = make_linear_task(300);
  task.target.values[7] = 1e9;
  EXPECT_GT(make_scorer(task).score(IdList{0, 1}), 0.6);
}

TEST(PredictionScorer, NullModelScoresAsRandomGuessAndRareClassIsDetected) {
  const PredictionScorer scorer = make_scorer(
      make_task(2500, 2, [](double a, double, double hidden) { return a > 0.85 && hidden < 0.4; }));
  EXPECT_NEAR(scorer.score({}), 0.5, 0.01);
  EXPECT_LE(count_false_positives(scorer), 2);
  EXPECT_GT(scorer.score(IdList{0}), 0.62);
}

TEST(PredictionScorer, GroupIdColumnHasNoGainUnderGroupSplit) {
  PredictionTask task{.load_candidate = [](CandidateId) {
    Feature group_id{.categorical = true};
    for (int row = 0; row < 400; ++row) group_id.values.push_back(row % 40);
    return group_id;
  }};
  const Feature group_effects = make_uniform_feature(40, 1);
  for (int row = 0; row < 400; ++row) task.target.values.push_back(group_effects.values[row % 40]);
  const PredictionScorer by_row = make_scorer(task);
  for (int row = 0; row < 400; ++row) task.groups.push_back(row % 40);
  const PredictionScorer by_group = make_scorer(task);

  EXPECT_GT(by_row.score(IdList{0}), 0.95);
  EXPECT_LT(by_group.score(IdList{0}) - by_group.score({}), by_group.min_gain());
  EXPECT_GT(by_group.min_gain(), 3 * by_row.min_gain());
}

TEST(PredictionScorer, LargeTableIsScoredOnSample) {
  PredictionTask task = make_linear_task(20000);
  EXPECT_NEAR(make_scorer(task).score(IdList{0}), 4.0 / 6, 0.02);
}

TEST(ColumnCache, EvictsLeastRecentlyUsedColumn) {
  IdList loaded;
  ColumnCache cache(
      [&](CandidateId id) {
        loaded.push_back(id);
        return BinnedColumn{.fingerprint = id};
      },
      2);
  for (const CandidateId id : {1, 2, 1, 3, 1, 2}) EXPECT_EQ(cache.get(id)->fingerprint, id);
  EXPECT_EQ(loaded, (IdList{1, 2, 3, 2}));
}

Holdout estimate_on_half_split(const PredictionTask& task, const IdList& selected) {
  const std::size_t half = task.target.values.size() / 2;
  const OuterFoldResult outer_fold{{make_row_range(0, half), make_row_range(half, half)}, selected};
  return estimate_gain(task, {&outer_fold, 1}, TargetEncoding::enabled);
}

TEST(Holdout, ReportsScoresBeforeAndAfterWithConfidenceInterval) {
  const Holdout scores = estimate_on_half_split(make_linear_task(800), {1, 0});
  EXPECT_NEAR(scores.before, 0, 0.02);
  EXPECT_NEAR(scores.after, 5.0 / 6, 0.05);
  EXPECT_NEAR(scores.gain_low, scores.after - scores.before - 0.06, 0.02);
  EXPECT_NEAR(scores.gain_high, scores.after - scores.before + 0.1, 0.02);
}

TEST(Holdout, EmptySelectionHasZeroGain) {
  const Holdout scores = estimate_on_half_split(make_linear_task(100), {});
  EXPECT_THAT(scores, testing::FieldsAre(scores.after, scores.before, 0, 0));
}

TEST(Holdout, NoiseHasNoGainOverNullClassifier) {
  const PredictionTask task =
      make_task(600, 3, [](double a, double, double) { return std::floor(3 * a); });
  EXPECT_LE(estimate_on_half_split(task, {2, 3}).gain_low, 0);
  EXPECT_GT(estimate_on_half_split(task, {0}).gain_low, 0.5);
}

TEST(Holdout, DuplicateRowsWithinGroupDoNotNarrowInterval) {
  const PredictionTask small = make_linear_task(60);
  const auto repeat = [](const std::vector<double>& values) {
    std::vector<double> copies;
    for (const double value : values) copies.insert(copies.end(), 9, value);
    return copies;
  };
  PredictionTask task{.target = {repeat(small.target.values)},
                      .load_candidate = [&](CandidateId id) {
                        return Feature{repeat(small.load_candidate(id).values)};
                      }};
  const Holdout by_row = estimate_on_half_split(task, {0});
  for (std::uint32_t row = 0; row < 540; ++row) task.groups.push_back(row / 9);
  const Holdout by_group = estimate_on_half_split(task, {0});
  EXPECT_GT(by_group.gain_high - by_group.gain_low, 2 * (by_row.gain_high - by_row.gain_low));
}

TEST(Prediction, DegenerateTablesGiveFiniteScores) {
  for (const std::size_t row_count : {0, 1, 2, 3, 20}) {
    for (const std::size_t class_count : {0, 1, 4}) {
      // No groups, or a single one.
      for (const std::size_t group_id_count : {std::size_t{0}, row_count}) {
        PredictionTask task =
            make_task(row_count, class_count, [](double, double, double) { return 0; });
        if (row_count > 0 && class_count != 1) task.target.values[0] = 3;
        task.groups.resize(group_id_count);
        const PredictionScorer scorer = make_scorer(task);
        const Holdout holdout = estimate_on_half_split(task, {0});
        for (const double value :
             {scorer.score({}), scorer.score(IdList{0}), scorer.min_gain(), holdout.before,
              holdout.after, holdout.gain_low, holdout.gain_high})
          EXPECT_TRUE(std::isfinite(value))
              << row_count << ' ' << class_count << ' ' << group_id_count;
      }
    }
  }
}

}  // namespace
}  // namespace lakelift
