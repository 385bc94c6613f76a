#include "selection/baselines/baselines.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include <boost/random/discrete_distribution.hpp>

#include "base/random.h"
#include "selection/budgeted_evaluator.h"
#include "selection/parameters.h"

namespace lakelift {
namespace {

// Returns the ids below `count` by descending `get_value(id)`, with ties going to the lower id.
template <typename GetValue>
std::vector<CandidateId> argsort_descending(std::size_t count, GetValue get_value) {
  std::vector<std::pair<float, CandidateId>> keyed(count);
  for (CandidateId id = 0; id < count; ++id) keyed[id] = {-get_value(id), id};
  std::ranges::sort(keyed);
  std::vector<CandidateId> order(count);
  std::ranges::transform(keyed, order.begin(), [](const auto& entry) { return entry.second; });
  return order;
}

struct ExpertProposal {
  CandidateId candidate = 0;
  std::size_t expert = 0;
};

class ExpertEnsemble {
 public:
  ExpertEnsemble(const ProfileMatrix& profiles, std::uint64_t seed)
      : cursors_(profiles.profile_count),
        weights_(profiles.profile_count, 1),
        is_proposed_(profiles.candidate_count()),
        remaining_count_(profiles.candidate_count()),
        random_(seed) {
    for (std::size_t expert = 0; expert < profiles.profile_count; ++expert)
      orders_.push_back(
          argsort_descending(remaining_count_, [&](auto id) { return profiles.row(id)[expert]; }));
  }

  // Returns nullopt once every candidate has been proposed.
  std::optional<ExpertProposal> next_proposal() {
    if (remaining_count_ == 0) return std::nullopt;
    --remaining_count_;
    const std::size_t expert = boost::random::discrete_distribution<std::size_t>(weights_)(random_);
    std::size_t& cursor = cursors_[expert];
    while (is_proposed_[orders_[expert][cursor]]) ++cursor;
    is_proposed_[orders_[expert][cursor]] = true;
    return ExpertProposal{orders_[expert][cursor], expert};
  }

  void penalize(std::size_t expert) {
    weights_[expert] *= 1 - kExpertPenalty;
    const double max_weight = std::ranges::max(weights_);
    for (double& weight : weights_) weight /= max_weight;
  }

 private:
  std::vector<std::vector<CandidateId>> orders_;
  std::vector<std::size_t> cursors_;  // per order: all earlier entries have been proposed
  std::vector<double> weights_;
  std::vector<bool> is_proposed_;
  std::size_t remaining_count_;
  Random random_;
};

// Scores each proposal in `batch` added to `solution`, and keeps the best if it improves the score.
// Returns the other improving proposals, which must be retested against the new `solution`.
std::vector<ExpertProposal> evaluate_proposals(std::span<const ExpertProposal> batch,
                                               ScoredSet& solution, ExpertEnsemble& experts,
                                               BudgetedEvaluator& evaluator) {
  std::vector sets(batch.size(), solution.columns);
  for (std::size_t i = 0; i < batch.size(); ++i) sets[i].push_back(batch[i].candidate);
  evaluator.prefetch_scores(sets);

  const double score_to_beat = solution.score + evaluator.min_gain();
  std::vector<ExpertProposal> improving;
  for (std::size_t i = 0; i < batch.size(); ++i) {
    const auto score = evaluator.score(sets[i]);
    if (!score || *score <= score_to_beat) {
      experts.penalize(batch[i].expert);
      continue;
    }
    if (improving.empty() || *score > solution.score) solution = {sets[i], *score};
    improving.push_back(batch[i]);
  }
  std::erase_if(improving, [&](ExpertProposal proposal) {
    return proposal.candidate == solution.columns.back();
  });
  return improving;
}

void run_expert_loop(ExpertEnsemble& experts, BudgetedEvaluator& evaluator) {
  const SearchBudget& budget = evaluator.budget();
  // Without a target score, stops after about as many failed queries as a METAM round does.
  const auto stall_limit = std::max(budget.max_queries / kStallBudgetDivisor, kMinExpertFailures);
  const std::size_t max_failures = budget.target_score ? SIZE_MAX : stall_limit;
  ScoredSet solution{.score = evaluator.baseline()};
  std::vector<ExpertProposal> batch;
  for (std::size_t failure_count = 0; !evaluator.is_stopped() && failure_count < max_failures;) {
    if (!prune_to_column_budget(evaluator, solution)) return;
    while (batch.size() < evaluator.batch_size()) {
      const auto proposal = experts.next_proposal();
      if (!proposal) break;
      batch.push_back(*proposal);
    }
    if (batch.empty()) return;
    const std::size_t previous_size = solution.columns.size();
    failure_count += batch.size();
    batch = evaluate_proposals(batch, solution, experts, evaluator);
    if (solution.columns.size() > previous_size) failure_count = 0;
  }
}

}  // namespace

SearchResult MultiplicativeWeights::search(const Scorer& scorer, const SearchSpace& space,
                                           const SearchBudget& budget, Monitor& monitor) const {
  const ShuffledSpace shuffled(scorer, space, seed_);
  BudgetedEvaluator evaluator(shuffled, budget, monitor);
  ExpertEnsemble experts(shuffled.profiles(), seed_);
  run_expert_loop(experts, evaluator);
  return shuffled.restore_ids(evaluator.make_result(identify_minimal(evaluator, evaluator.best())));
}

SearchResult JoinAll::search(const Scorer& scorer, const SearchSpace& space,
                             const SearchBudget& budget, Monitor& monitor) const {
  const ShuffledSpace shuffled(scorer, space, seed_);
  BudgetedEvaluator evaluator(shuffled, budget, monitor);
  const ProfileMatrix& profiles = shuffled.profiles();
  auto columns = argsort_descending(profiles.candidate_count(), [&](CandidateId id) {
    return std::accumulate(profiles.row(id).begin(), profiles.row(id).end(), 0.0F);
  });
  columns.resize(std::min(columns.size(), budget.max_columns));

  ScoredSet selection = evaluator.best();
  if (evaluator.is_stopped()) return evaluator.make_result(selection);
  // Nothing is pruned, so the reserved queries may be used.
  const auto score = evaluator.score_from_reserve(columns);
  if (!score) {
    evaluator.stop(monitor.stop_requested() ? StopReason::interrupted : StopReason::query_budget);
  } else if (*score - selection.score > evaluator.min_gain() || evaluator.reaches_target(*score)) {
    if (columns.size() < profiles.candidate_count()) evaluator.stop(StopReason::column_budget);
    selection = {std::move(columns), *score};
  }
  return shuffled.restore_ids(evaluator.make_result(selection));
}

}  // namespace lakelift
