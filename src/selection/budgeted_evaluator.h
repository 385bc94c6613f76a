#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "selection/search.h"

namespace lakelift {

// A set of candidates, in the order added, and its score.
struct ScoredSet {
  std::vector<CandidateId> columns;
  double score = 0;
};

// A selector's only access to the scorer. Counts queries, caches scores, tracks the best set,
// reports progress, and refuses queries once the search must stop (CHECK-STOP-CRITERION, line 21 of
// METAM's Algorithm 1). Not thread-safe. The scorer and the monitor must outlive it.
class BudgetedEvaluator {
 public:
  // Scores the empty set. Throws InputError if `budget.max_queries` is 0 or the scorer fails.
  BudgetedEvaluator(const Scorer& scorer, const SearchBudget& budget, Monitor& monitor);

  // Returns the score of at most `max_columns` distinct `columns`, in any order. A cached set costs
  // no query. An uncached set yields nullopt if the search has stopped, or if it would leave too
  // few queries for one pass of identify_minimal(), which stops the search.
  std::optional<double> score(IdSpan columns);

  // Scores the uncached `sets` in parallel, as far as the budget allows, and caches the results for
  // score(). The outcome is independent of the thread count. A selector passes up to batch_size()
  // sets that it is about to request.
  void prefetch_scores(QueryBatch sets);
  std::size_t batch_size() const { return scorer_.batch_size(); }

  // Like score(), but may use the queries reserved for identify_minimal(), and still runs after the
  // search has stopped, unless it was interrupted.
  std::optional<double> score_from_reserve(IdSpan columns);

  // Stops the search. Only the first `reason` is kept.
  void stop(StopReason reason);
  bool is_stopped() const { return stop_reason_.has_value(); }

  // Returns the set that reached the target score or, if none did, the set with the highest score
  // after a penalty of min_gain() per column.
  const ScoredSet& best() const { return best_; }

  bool reaches_target(double score) const {
    return budget_.target_score && score >= *budget_.target_score;
  }
  double baseline() const { return baseline_; }
  double min_gain() const;
  const SearchBudget& budget() const { return budget_; }

  // Returns the result of a search that ends with `selection`.
  SearchResult make_result(ScoredSet selection) const;

 private:
  std::optional<double> lookup_score(IdSpan columns) const;
  std::optional<StopReason> check_budget(std::size_t reserve) const;
  std::vector<std::optional<double>> run_queries(QueryBatch sets);
  void update_best(const std::vector<CandidateId>& columns, double utility);

  const Scorer& scorer_;
  SearchBudget budget_;
  Monitor& monitor_;
  double min_gain_;
  std::map<std::vector<CandidateId>, double> score_cache_;  // keyed by sorted set
  std::vector<double> history_;
  std::size_t query_count_ = 0;
  double baseline_ = 0;
  ScoredSet best_;
  std::optional<StopReason> stop_reason_;
  std::string error_message_;
};

// Backward elimination. Each function tests the most recently added column first, preserves the
// order of the rest, and keeps a column if `evaluator` refuses the query that would test it.

// METAM's monotonicity certification: drops every column that adds no more than the minimum gain to
// the score. The first `fixed_count` columns are not tested.
ScoredSet certify_monotone(BudgetedEvaluator& evaluator, ScoredSet set, std::size_t fixed_count);

// Returns whether another column fits in `set`, after dropping redundant columns if it is full. If
// none fits, stops the search.
bool prune_to_column_budget(BudgetedEvaluator& evaluator, ScoredSet& set);

// METAM's IDENTIFY-MINIMAL (line 24): drops columns while the score still reaches the target score
// or, if it never did, stays within the minimum gain of the initial `set.score`.
ScoredSet identify_minimal(BudgetedEvaluator& evaluator, ScoredSet set);

}  // namespace lakelift
