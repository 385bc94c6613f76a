#include "selection/forward/forward_selection.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/monitors.h"
#include "selection/budgeted_evaluator.h"
#include "selection/forward/forward_selection_state.h"
#include "selection/parameters.h"

namespace lakelift {
namespace {

// A Scorer adapter that caches the residuals of the last query. Not thread-safe.
class ResidualCachingScorer : public Scorer {
 public:
  explicit ResidualCachingScorer(const ResidualScorer& scorer) : scorer_(scorer) {}

  double score(IdSpan added) const override {
    last_evaluation_ = scorer_.evaluate(added);
    return last_evaluation_.score;
  }

  // Candidates have already passed a significance test, which is more reliable than a query on a
  // small table. There this is negative, so a query rejects only a clearly harmful column.
  double min_gain() const override {
    const double ridge = ForwardSelectionState::compute_ridge(scorer_.observations());
    return scorer_.negligible_gain() - kMaxLossTolerance * scorer_.min_gain() * ridge / (1 + ridge);
  }

  const Residuals& last_residuals() const { return last_evaluation_.residuals; }

 private:
  const ResidualScorer& scorer_;
  mutable Evaluation last_evaluation_;
};

// Adds the first candidate that passes its query. Comparing several gave no gain in benchmarks.
bool try_add_next(ScoredSet& solution, ForwardSelectionState& state, BudgetedEvaluator& evaluator) {
  for (std::size_t attempt = 0; attempt < kMaxConsecutiveRejections; ++attempt) {
    const auto candidate = state.next_candidate();
    if (!candidate) break;
    std::vector<CandidateId> columns = solution.columns;
    columns.push_back(*candidate);
    const auto score = evaluator.score(columns);
    if (!score) break;
    if (*score - solution.score > evaluator.min_gain() || evaluator.reaches_target(*score)) {
      solution = {std::move(columns), *score};
      return true;
    }
    state.exclude(*candidate);
  }
  return false;
}

// Scores `selected` plus each of `ids` until the search stops. Returns the sets, best first.
std::vector<ScoredSet> score_additions(BudgetedEvaluator& evaluator,
                                       const std::vector<CandidateId>& selected, IdSpan ids) {
  std::vector<ScoredSet> scored;
  for (std::size_t next = 0; next < ids.size() && !evaluator.is_stopped();) {
    // Batches start small, because the top candidate may already reach the target score.
    const std::size_t end = next + std::clamp<std::size_t>(next, 1, kMaxGreedyBatchQueries);
    std::vector<std::vector<CandidateId>> sets;
    for (; next < std::min(end, ids.size()); ++next)
      sets.emplace_back(selected).push_back(ids[next]);
    evaluator.prefetch_scores(sets);
    for (const std::vector<CandidateId>& set : sets)
      if (const auto score = evaluator.score(set)) scored.push_back({set, *score});
  }
  std::ranges::stable_sort(scored, std::greater(), &ScoredSet::score);
  return scored;
}

}  // namespace

SearchResult run_forward_selection(const ResidualScorer& scorer, const CandidateSet& candidates,
                                   const SearchBudget& budget, Monitor& monitor,
                                   double train_fraction) {
  const ResidualCachingScorer cached(scorer);
  BudgetedEvaluator evaluator(cached, budget, monitor);
  ForwardSelectionState state(candidates, scorer.observations(), cached.last_residuals(),
                              train_fraction);
  ScoredSet solution{.score = evaluator.baseline()};
  while (!evaluator.is_stopped()) {
    if (solution.columns.size() == budget.max_columns) {
      evaluator.stop(StopReason::column_budget);
    } else if (try_add_next(solution, state, evaluator)) {
      state.accept(solution.columns.back(), cached.last_residuals());
    } else {
      evaluator.stop(StopReason::no_gain);
    }
  }
  // Pruning redundant columns does not change the score, so an outer fold skips those queries.
  const bool should_prune = train_fraction == 1 && evaluator.min_gain() > 0;
  return evaluator.make_result(should_prune ? identify_minimal(evaluator, solution) : solution);
}

SearchResult run_greedy_selection(const Scorer& scorer, std::vector<CandidateId> ranked_candidates,
                                  const SearchBudget& budget, Monitor& monitor) {
  BudgetedEvaluator evaluator(scorer, budget, monitor);
  const std::size_t max_candidates = kFirstRoundQueryFraction * budget.max_queries;
  const bool tries_all = ranked_candidates.size() <= max_candidates;
  if (!tries_all) ranked_candidates.resize(max_candidates);

  ScoredSet selection{{}, evaluator.baseline()};
  while (!evaluator.is_stopped()) {
    const auto scored = score_additions(evaluator, selection.columns, ranked_candidates);
    if (scored.empty() || scored.front().score <= selection.score + evaluator.min_gain()) break;
    selection = scored.front();
    if (selection.columns.size() == budget.max_columns) evaluator.stop(StopReason::column_budget);
    ranked_candidates.clear();
    for (std::size_t k = 1; k < std::min(scored.size(), kLaterRoundCandidateCount + 1); ++k)
      ranked_candidates.push_back(scored[k].columns.back());
  }
  evaluator.stop(tries_all ? StopReason::no_gain : StopReason::query_budget);
  return evaluator.make_result(std::move(selection));
}

SearchResult add_in_order(const Scorer& scorer, IdSpan columns, const SearchBudget& budget) {
  BudgetedEvaluator evaluator(scorer, budget, get_null_monitor());
  ScoredSet selection{{}, evaluator.baseline()};
  for (std::size_t count = 1; count <= columns.size() && !evaluator.is_stopped(); ++count) {
    const auto prefix = columns.first(count);
    if (count > budget.max_columns) {
      evaluator.stop(StopReason::column_budget);
    } else if (const auto score = evaluator.score_from_reserve(prefix)) {
      selection = {{prefix.begin(), prefix.end()}, *score};
      if (evaluator.reaches_target(*score)) evaluator.stop(StopReason::reached_score);
    } else {
      evaluator.stop(StopReason::query_budget);
    }
  }
  return evaluator.make_result(std::move(selection));
}

}  // namespace lakelift
