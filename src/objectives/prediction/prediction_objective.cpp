#include <algorithm>
#include <cmath>
#include <utility>

#include "base/parallel.h"
#include "execution/augment.h"
#include "objectives/cross_fit.h"
#include "objectives/objective.h"
#include "objectives/parameters.h"
#include "objectives/prediction/prediction_scorer.h"
#include "objectives/prediction/target_formula.h"
#include "objectives/prediction/unions/unions.h"
#include "selection/forward/forward_selection_state.h"

namespace lakelift {
namespace {

std::vector<Fold> choose_outer_folds(const PredictionTask& task, const RowList& rows, bool slow) {
  const std::size_t group_count = group_rows(rows, task.groups).size();
  if (group_count >= (slow ? kMinSlowHoldoutGroups : kMinHoldoutGroups))
    return {make_outer_folds(task, rows, kHoldoutDivisor).front()};
  const bool is_small = !slow && rows.size() < kSmallTableOuterRowLimit;
  return make_outer_folds(task, rows, is_small ? kSmallTableOuterFolds : kOuterFolds);
}

void to_metric_units(const ScoringMetric& scoring, Holdout& scores) {
  scores = {scoring.to_metric_value(scores.before), scoring.to_metric_value(scores.after),
            scoring.to_metric_gain(scores.gain_low), scoring.to_metric_gain(scores.gain_high)};
}

void to_metric_units(const ScoringMetric& scoring, DiscoverResult& result) {
  result.lower_is_better = scoring.lower_is_better();
  to_metric_units(scoring, result.holdout);
  if (result.without_entities) to_metric_units(scoring, *result.without_entities);
  if (result.unconfirmed) to_metric_units(scoring, *result.unconfirmed);
  if (result.unions && result.unions->holdout) to_metric_units(scoring, *result.unions->holdout);
  for (DiscoveredSource& column : result.columns) column.gain = scoring.to_metric_gain(column.gain);
  result.search_score = scoring.to_metric_value(result.search_score);
  for (double& score : result.query_scores) score = scoring.to_metric_value(score);
}

// Among thousands of candidates, some fit any target. So require a held-out gain, and either a
// confidence interval above 0 or a column that is significant after multiple-testing correction.
bool is_confirmed(const Holdout& scores, std::span<const CandidateId> selected,
                  const ForwardSelectionState& state) {
  const auto is_significant = [&](CandidateId id) {
    const SignificanceResult significance = state.test_significance(id);
    return significance.z_squared >= significance.critical_value;
  };
  return scores.after > scores.before &&
         (scores.gain_low > 0 || std::ranges::any_of(selected, is_significant));
}

// Returns the candidates that came closest to significance, for a result with no columns.
std::vector<Miss> list_near_misses(const CandidateSet& candidates, ForwardSelectionState& state) {
  std::vector<Miss> misses;
  for (const auto& [id, z_squared, critical_value] : state.find_most_significant(kMaxNearMisses))
    misses.push_back({to_lake_column(candidates.load_plan(id)), std::sqrt(z_squared),
                      std::sqrt(critical_value)});
  return misses;
}

// Divides `gain` among `columns` in proportion to the score that each adds, in selection order.
void attribute_gains(std::span<DiscoveredSource> columns, std::span<const CandidateId> selected,
                     const Scorer& scorer, double gain) {
  std::vector<double> scores(selected.size() + 1);
  parallel_for(scores.size(), [&](std::size_t count) {
    scores[count] = scorer.score(get_sorted_prefix(selected, count));
  });
  double total = 0;
  for (std::size_t k = 0; k < columns.size(); ++k) {
    total += columns[k].gain = std::max(scores[k + 1] - scores[k], 0.0);
    columns[k].very_strong = scores[k + 1] >= kVeryStrongScore &&
                             columns[k].gain >= kVeryStrongErrorFraction * (1 - scores[0]);
  }
  for (DiscoveredSource& column : columns) column.gain *= total > 0 ? gain / total : 0;
}

// Marks the `columns` that give the target by a formula, alone or with base features. Each of them
// may explain too little to be very strong by its own gain.
void mark_formula_operands(std::span<DiscoveredSource> columns,
                           std::span<const CandidateId> selected, const CandidateSet& candidates,
                           const PredictionTask& task) {
  std::vector<Feature> features(selected.size());
  parallel_for(selected.size(),
               [&](std::size_t k) { features[k] = candidates.load_exact_feature(selected[k]); });
  for (const Feature& feature : task.base_features)
    if (!feature.categorical && features.size() < selected.size() + kMaxFormulaBaseFeatures)
      features.push_back(feature);
  for (const std::size_t operand : find_formula_operands(task.target, features))
    if (operand < columns.size()) columns[operand].very_strong = true;
}

// The out-of-sample evaluation of a cross-fitted search. `candidates` must outlive it.
class PredictionOutcome {
 public:
  PredictionOutcome(PredictionTask task, CrossFitResult fit, const CandidateSet& candidates)
      : task_(std::move(task)),
        fit_(std::move(fit)),
        candidates_(candidates),
        scorer_(task_, fit_.searched_rows),
        state_(candidates, scorer_.observations(), scorer_.evaluate({}).residuals),
        unencoded_(estimate_gain(task_, fit_.outer_folds, TargetEncoding::disabled)),
        scores_(task_.target_encoded.empty()
                    ? unencoded_
                    : estimate_gain(task_, fit_.outer_folds, TargetEncoding::enabled)) {
    if (is_confirmed(unencoded_, fit_.search.selected, state_)) selected_ = fit_.search.selected;
  }

  const CrossFitResult& fit() const { return fit_; }
  // The search's columns, or none if their gain is not confirmed.
  const std::vector<CandidateId>& selected() const { return selected_; }

  void annotate(const ObjectiveInput& input, DeadlineMonitor& deadline, DiscoverResult& result) {
    add_search_metadata(input.dataset, result);
    add_scores(result);
    if (input.options.unions)
      add_unions(input, candidates_, task_, fit_.outer_folds, selected_, deadline, result);
    to_metric_units(task_.scoring, result);
  }

 private:
  void add_search_metadata(const Dataset& dataset, DiscoverResult& result) const {
    result.purpose = "to predict " + result.target;
    result.task = task_.target.class_count > 0 ? Task::classification : Task::regression;
    result.metric = task_.scoring.name(task_.target);
    result.entities = dataset.encoded_column_names;
    result.split = dataset.split;
    result.folds = fit_.outer_folds.size();
    result.searched_rows = fit_.searched_rows.size();
    for (const auto& outer : fit_.outer_folds) result.held_out_rows += outer.fold.test.size();
    result.holdout_queries = fit_.fold_query_count;
  }

  void add_scores(DiscoverResult& result) {
    if (selected_.empty()) {
      result.holdout = {scores_.before, scores_.before};
      if (!fit_.search.selected.empty()) result.unconfirmed = unencoded_;
      result.misses = list_near_misses(candidates_, state_);
    } else {
      result.holdout = scores_;
      if (!task_.target_encoded.empty()) result.without_entities = unencoded_;
      attribute_gains(result.columns, selected_, scorer_, scores_.after - scores_.before);
      const double min_score = task_.target.class_count > 0 ? kMinFormulaClassificationScore
                                                            : kMinFormulaRegressionScore;
      if (fit_.search.final_score >= min_score)
        mark_formula_operands(result.columns, selected_, candidates_, task_);
    }
  }

  PredictionTask task_;
  CrossFitResult fit_;
  const CandidateSet& candidates_;
  PredictionScorer scorer_;  // on the rows of the final search
  ForwardSelectionState state_;
  Holdout unencoded_;  // of models without target encoding
  Holdout scores_;
  std::vector<CandidateId> selected_;
};

class PredictionObjective : public Objective {
 public:
  explicit PredictionObjective(ObjectiveInput input) : input_(std::move(input)) {}

  Selection select(const CandidateSet& candidates, const Selector& selector,
                   DeadlineMonitor& deadline) const override {
    PredictionTask task = input_.dataset.task;
    task.load_candidate = [&candidates, exact = task.model.needs_raw_values()](CandidateId id) {
      return exact ? candidates.load_exact_feature(id) : candidates.load_binned_feature(id);
    };
    const SearchBudget budget = make_search_budget(input_.options, task.scoring);
    const auto search = [&](const RowList& rows, double train_fraction, Monitor& monitor) {
      const PredictionScorer scorer(task, rows);
      return selector.select({scorer, candidates, budget, rows, train_fraction, &scorer}, monitor);
    };
    const RowList& rows = input_.dataset.labeled_rows;
    CrossFitResult fit =
        run_cross_fit(search, choose_outer_folds(task, rows, selector.is_slow()), rows, deadline);
    const auto outcome = std::make_shared<PredictionOutcome>(task, std::move(fit), candidates);

    const auto annotate = [this, outcome, &deadline](DiscoverResult& result) {
      outcome->annotate(input_, deadline, result);
    };
    Selection selection{outcome->fit().search, outcome->selected(), annotate};
    if (input_.options.prediction.sensitive)
      selection.predictions =
          predict_held_out(task, outcome->fit().outer_folds, TargetEncoding::enabled);
    return selection;
  }

 private:
  ObjectiveInput input_;
};

}  // namespace

std::unique_ptr<Objective> make_prediction_objective(const ObjectiveInput& input) {
  return std::make_unique<PredictionObjective>(input);
}

}  // namespace lakelift
