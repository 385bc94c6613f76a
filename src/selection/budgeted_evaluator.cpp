#include "selection/budgeted_evaluator.h"

#include <algorithm>
#include <cassert>
#include <utility>

#include "lakelift/error.h"

namespace lakelift {
namespace {

// `try_smaller(set, columns)` returns the score of `columns` if they may replace `set`.
template <typename TrySmaller>
ScoredSet drop_columns(ScoredSet set, std::size_t fixed_count, TrySmaller try_smaller) {
  // Repeats until stable, as a column may have been needed only to offset one that was dropped.
  for (bool dropped = true; dropped;) {
    dropped = false;
    for (std::size_t i = set.columns.size(); i-- > fixed_count;) {
      auto rest = set.columns;
      rest.erase(rest.begin() + i);
      if (const auto score = try_smaller(set, rest)) {
        set = {std::move(rest), *score};
        dropped = true;
      }
    }
  }
  return set;
}

}  // namespace

BudgetedEvaluator::BudgetedEvaluator(const Scorer& scorer, const SearchBudget& budget,
                                     Monitor& monitor)
    : scorer_(scorer), budget_(budget), monitor_(monitor), min_gain_(scorer.min_gain()) {
  if (budget.max_queries == 0) {
    throw InputError("cannot search with no queries: scoring the table as it is takes one",
                     {"try: --max-queries 1000"});
  }
  try {
    baseline_ = best_.score = score_cache_[{}] = scorer.score({});
    history_.push_back(baseline_);
  } catch (const ScorerError& error) {
    throw InputError(error.what());
  }
  monitor_.progress("Searching", ++query_count_, budget_.max_queries);
  if (reaches_target(baseline_)) stop(StopReason::reached_score);
}

std::optional<double> BudgetedEvaluator::score(IdSpan columns) {
  if (const auto cached = lookup_score(columns)) return cached;
  const std::vector<CandidateId> set(columns.begin(), columns.end());
  prefetch_scores({&set, 1});
  return lookup_score(columns);
}

void BudgetedEvaluator::prefetch_scores(QueryBatch sets) {
  std::vector<std::vector<CandidateId>> uncached;
  std::size_t max_size = best_.columns.size();
  for (const std::vector<CandidateId>& set : sets) {
    const auto is_same = [&](const auto& other) { return std::ranges::is_permutation(set, other); };
    if (is_stopped() || lookup_score(set) || std::ranges::any_of(uncached, is_same)) continue;
    // Pruning takes one query per column, or none for one column, as the baseline is cached.
    max_size = std::max(max_size, set.size());
    if (const auto reason = check_budget(uncached.size() + (max_size > 1 ? max_size : 0))) {
      if (uncached.empty()) stop(*reason);
      break;
    }
    uncached.push_back(set);
  }
  if (uncached.empty()) return;
  const auto utilities = run_queries(uncached);
  for (std::size_t i = 0; i < uncached.size(); ++i)
    if (utilities[i]) update_best(uncached[i], *utilities[i]);
}

void BudgetedEvaluator::update_best(const std::vector<CandidateId>& columns, double utility) {
  const double extra_columns = static_cast<double>(columns.size()) - best_.columns.size();
  const bool is_better = utility - best_.score > min_gain() * extra_columns;
  const bool is_at_target = reaches_target(utility);
  if (reaches_target(best_.score) ? is_better && is_at_target : is_better || is_at_target)
    best_ = {columns, utility};
  if (is_at_target) stop(StopReason::reached_score);
}

std::optional<double> BudgetedEvaluator::score_from_reserve(IdSpan columns) {
  if (const auto cached = lookup_score(columns)) return cached;
  if (stop_reason_ == StopReason::interrupted || !error_message_.empty() || check_budget(0))
    return std::nullopt;
  const std::vector<CandidateId> set(columns.begin(), columns.end());
  return run_queries({&set, 1}).front();
}

double BudgetedEvaluator::min_gain() const {
  return std::max(min_gain_, budget_.min_gain_fraction * (best_.score - baseline_));
}

void BudgetedEvaluator::stop(StopReason reason) {
  if (!is_stopped()) stop_reason_ = reason;
}

SearchResult BudgetedEvaluator::make_result(ScoredSet selection) const {
  return {.selected = std::move(selection.columns),
          .baseline_score = baseline_,
          .final_score = selection.score,
          .query_count = query_count_,
          .stop_reason = reaches_target(selection.score) && error_message_.empty()
                             ? StopReason::reached_score
                             : stop_reason_.value_or(StopReason::no_gain),
          .score_history = history_,
          .error_message = error_message_};
}

std::optional<double> BudgetedEvaluator::lookup_score(IdSpan columns) const {
  const auto found = score_cache_.find(to_sorted_ids(columns));
  return found == score_cache_.end() ? std::nullopt : std::optional(found->second);
}

// Returns why one more query is not allowed, if `reserve` queries must remain after it.
std::optional<StopReason> BudgetedEvaluator::check_budget(std::size_t reserve) const {
  if (monitor_.stop_requested()) return StopReason::interrupted;
  if (query_count_ + reserve >= budget_.max_queries) return StopReason::query_budget;
  return std::nullopt;
}

std::vector<std::optional<double>> BudgetedEvaluator::run_queries(QueryBatch sets) {
  std::vector<std::vector<CandidateId>> sorted_sets;
  for (const std::vector<CandidateId>& set : sets) {
    assert(set.size() <= budget_.max_columns);
    sorted_sets.push_back(to_sorted_ids(set));
  }
  std::vector<std::optional<double>> utilities;
  for (const QueryOutcome& outcome : scorer_.score_batch(sorted_sets)) {
    if (outcome.score) {
      score_cache_.emplace(sorted_sets[utilities.size()], *outcome.score);
      history_.push_back(*outcome.score);
    } else if (error_message_.empty()) {
      error_message_ = outcome.error_message;
      stop_reason_ = error_message_.empty() ? StopReason::interrupted : StopReason::scorer_failed;
    }
    utilities.push_back(outcome.score);
  }
  monitor_.progress("Searching", query_count_ += sets.size(), budget_.max_queries);
  return utilities;
}

ScoredSet certify_monotone(BudgetedEvaluator& evaluator, ScoredSet set, std::size_t fixed_count) {
  return drop_columns(std::move(set), fixed_count, [&](const ScoredSet& current, const auto& rest) {
    const auto score = evaluator.score(rest);
    return score && current.score - *score <= evaluator.min_gain() ? score : std::nullopt;
  });
}

bool prune_to_column_budget(BudgetedEvaluator& evaluator, ScoredSet& set) {
  const auto is_full = [&] { return set.columns.size() >= evaluator.budget().max_columns; };
  if (is_full()) set = certify_monotone(evaluator, set, 0);
  if (is_full()) evaluator.stop(StopReason::column_budget);
  return !is_full();
}

ScoredSet identify_minimal(BudgetedEvaluator& evaluator, ScoredSet set) {
  const double tolerated_score = set.score - evaluator.min_gain();
  return drop_columns(std::move(set), 0, [&](const ScoredSet& current, const auto& rest) {
    const bool is_at_target = evaluator.reaches_target(current.score);
    const double min_score = is_at_target ? *evaluator.budget().target_score : tolerated_score;
    const auto score = evaluator.score_from_reserve(rest);
    return score && *score >= min_score ? score : std::nullopt;
  });
}

}  // namespace lakelift
