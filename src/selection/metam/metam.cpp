#include "selection/metam/metam.h"

#include <algorithm>
#include <deque>
#include <utility>

#include <fmt/format.h>

#include "lakelift/error.h"
#include "selection/budgeted_evaluator.h"
#include "selection/metam/group_sampler.h"
#include "selection/metam/profile_clusters.h"
#include "selection/metam/quality_scores.h"
#include "selection/parameters.h"

namespace lakelift {
namespace {

using Group = std::vector<CandidateId>;

// Budgets one round per column, plus a final round with no gain.
std::size_t compute_default_tau(const SearchBudget& budget, std::size_t cluster_count) {
  const std::size_t round_count = std::min(budget.max_columns, budget.max_queries) + 1;
  const std::size_t max_tau = budget.max_queries / round_count / 3 * kTauThirdsOfRound;
  return std::max<std::size_t>(1, std::min(cluster_count, max_tau));
}

// Returns the step count after which a round with no gain ends: twice `tau`, or a fixed fraction of
// the query budget if `tau` is small.
std::size_t compute_max_steps(const SearchBudget& budget, std::size_t tau,
                              std::size_t candidate_count) {
  if (budget.target_score) return SIZE_MAX;
  return 2 * std::min(kMaxStepsPerCandidate / 2 * candidate_count,
                      std::max(tau, budget.max_queries / kStallBudgetDivisor / 2));
}

template <typename T>
std::optional<T> try_pop_front(std::deque<T>& queue) {
  if (queue.empty()) return std::nullopt;
  T first = std::move(queue.front());
  queue.pop_front();
  return first;
}

// Lines 3 to 22 of Algorithm 1. The result is the evaluator's best set.
class MetamLoop {
 public:
  MetamLoop(BudgetedEvaluator& evaluator, ShuffledSpace& space, const MetamOptions& options)
      : evaluator_(evaluator),
        space_(space),
        epsilon_(options.epsilon),
        is_guided_(!options.equal_importance),
        clusters_(options.no_clusters ? make_singleton_clusters(space.profiles().candidate_count())
                                      : cluster_partition(space.profiles(), options.epsilon)),
        tau_(options.tau.value_or(compute_default_tau(evaluator.budget(), clusters_.size()))),
        is_eager_(evaluator.budget().target_score && !options.tau),
        constant_profiles_{1, std::vector<float>(is_guided_ ? 0 : clusters_.labels.size(), 1)},
        quality_(is_guided_ ? space.profiles() : constant_profiles_, clusters_,
                 is_eager_ ? kEagerClusterEvidence : 1),
        random_(options.seed),
        sampler_(clusters_, random_()),
        is_cluster_tested_(clusters_.size()),
        solution_{.score = evaluator.baseline()} {}

  // Line 6.
  void run() {
    while (!evaluator_.is_stopped() && prune_to_column_budget(evaluator_, solution_)) {
      run_round();
      if (round_.incumbent) {
        solution_ = *round_.incumbent;  // lines 17 to 20
      } else {
        if (evaluator_.budget().target_score) query_replacement_groups();
        evaluator_.stop(StopReason::no_gain);
      }
    }
  }

 private:
  struct RoundState {
    std::vector<bool> is_used;             // per candidate: in the solution, or queried (Q)
    std::vector<bool> is_cluster_queried;  // per cluster (X)
    std::optional<ScoredSet> incumbent;    // the solution plus the best addition so far
    double gain_to_beat = 0;               // the incumbent's gain per column, or the minimum gain
    std::vector<CandidateId> eligible;
    std::optional<CandidateId> first_candidate;  // queried first, regardless of quality
    // Additions whose scores were prefetched, but not yet processed.
    std::deque<Group> pending_singles;
    std::deque<Group> pending_groups;
  };

  std::size_t count_remaining_columns() const {
    return evaluator_.budget().max_columns - solution_.columns.size();
  }

  // Lines 7 to 16.
  void run_round() {
    round_ = {.is_used = std::vector<bool>(clusters_.labels.size()),
              .is_cluster_queried = std::vector<bool>(clusters_.size()),
              .gain_to_beat = evaluator_.min_gain()};
    for (const CandidateId column : solution_.columns) round_.is_used[column] = true;
    if (is_guided_ && !solution_.columns.empty() &&
        space_.update_dynamic_profile(solution_.columns))
      round_.first_candidate = quality_.reset_cluster_decay();
    round_.eligible = quality_.select_eligible(round_.is_used, round_.gain_to_beat);
    sampler_.restart(solution_.columns, count_remaining_columns());
    for (const auto& members : std::exchange(retry_groups_, {})) query_group(members);

    const auto max_steps = compute_max_steps(evaluator_.budget(), tau_, clusters_.labels.size());
    for (std::size_t step = 1; step <= max_steps && !evaluator_.is_stopped(); ++step) {
      if (round_.incumbent && (step > tau_ || is_gain_sufficient())) break;
      const auto candidate = next_candidate(step);
      if (candidate) {
        query_single(*candidate);
      } else if (round_.incumbent) {
        break;
      }
      const bool is_group_step = !candidate || step > tau_ || step % kStepsPerGroupQuery == 0;
      if (!is_group_step) continue;
      if (const auto group = next_group(step)) {
        query_group(*group);
      } else if (!candidate) {
        break;
      }
    }
    for (const auto& single : round_.pending_singles) query_single(single.front());
    for (const auto& group : round_.pending_groups) query_group(group);
    // In eager mode a cluster stays queryable after a failure, so the test would add little.
    if (round_.incumbent && !is_eager_) test_homogeneity(round_.incumbent->columns.back());
  }

  // Returns whether half the remaining columns, each with the incumbent's gain, would reach theta.
  bool is_gain_sufficient() const {
    return is_eager_ && round_.gain_to_beat * (count_remaining_columns() + 1) / 2 >=
                            *evaluator_.budget().target_score - solution_.score;
  }

  // Line 9, one batch at a time. If every cluster has been queried and none gained, all clusters
  // become queryable again.
  std::optional<CandidateId> next_candidate(std::size_t step) {
    if (round_.pending_singles.empty()) {
      const std::size_t count =
          std::min(evaluator_.batch_size(), step > tau_ ? SIZE_MAX : tau_ - step + 1);
      queue_candidates(count);
      if (round_.pending_singles.empty() && !round_.incumbent) {
        round_.is_cluster_queried.assign(clusters_.size(), false);
        if (!find_best_candidate())
          round_.eligible = quality_.select_eligible(round_.is_used, round_.gain_to_beat);
        queue_candidates(count);
      }
      prefetch_scores(round_.pending_singles);
    }
    const auto single = try_pop_front(round_.pending_singles);
    return single ? std::optional(single->front()) : std::nullopt;
  }

  // Queues up to `count` candidates, each the best one assuming the earlier ones were queried.
  void queue_candidates(std::size_t count) {
    while (round_.pending_singles.size() < count) {
      const auto candidate = find_best_candidate();
      if (!candidate) break;
      round_.pending_singles.push_back({*candidate});
      round_.is_used[*candidate] = true;
      round_.is_cluster_queried[clusters_.labels[*candidate]] = true;
    }
    for (const auto& single : round_.pending_singles) round_.is_used[single.front()] = false;
  }

  std::optional<Group> next_group(std::size_t step) {
    if (round_.pending_groups.empty()) {
      const auto group_steps = step > tau_ ? SIZE_MAX : 1 + (tau_ - step) / kStepsPerGroupQuery;
      while (round_.pending_groups.size() < std::min(evaluator_.batch_size(), group_steps)) {
        auto group = sampler_.next_group();
        if (!group) break;
        round_.pending_groups.push_back(std::move(*group));
      }
      prefetch_scores(round_.pending_groups);
    }
    return try_pop_front(round_.pending_groups);
  }

  void prefetch_scores(const std::deque<Group>& additions) {
    std::vector sets(additions.size(), solution_.columns);
    for (std::size_t i = 0; i < sets.size(); ++i)
      sets[i].insert(sets[i].end(), additions[i].begin(), additions[i].end());
    evaluator_.prefetch_scores(sets);
  }

  std::optional<CandidateId> find_best_candidate() const {
    if (const auto first = round_.first_candidate; first && !round_.is_used[*first]) return first;
    std::optional<CandidateId> best;
    double best_quality = 0;
    for (const CandidateId candidate : round_.eligible) {
      if (!is_queryable(candidate)) continue;
      const double quality = quality_.get_score(candidate, round_.gain_to_beat);
      if (best && quality <= best_quality) continue;
      best = candidate;
      best_quality = quality;
    }
    return best;
  }

  // Gains mostly shrink as the solution grows. So a candidate whose last gain exceeds the
  // incumbent's is always queryable, and one with a lower gain only while there is no incumbent.
  bool is_queryable(CandidateId candidate) const {
    if (round_.is_used[candidate]) return false;
    if (const auto gain = quality_.last_gain(candidate)) {
      if (*gain > round_.gain_to_beat) return true;
      if (round_.incumbent) return false;
    }
    const ClusterId cluster = clusters_.labels[candidate];
    return (is_eager_ && !round_.incumbent) || !round_.is_cluster_queried[cluster] ||
           quality_.is_heterogeneous(cluster);
  }

  // Lines 10 to 12. A negative gain is recorded as 0, which makes the utility monotone.
  void query_single(CandidateId candidate) {
    if (round_.is_used[candidate]) return;
    const auto scored = score_addition({candidate});
    if (!scored) return;
    const double gain = scored->score - solution_.score;
    const bool gained = gain > evaluator_.min_gain();
    round_.is_used[candidate] = true;
    round_.is_cluster_queried[clusters_.labels[candidate]] = true;
    quality_.record_gain(candidate, gained ? gain : 0, round_.gain_to_beat);
    record_reward(candidate, gained);
    update_incumbent(*scored);
  }

  // Lines 13 to 15. A group that beats the incumbent is pruned to the members that contribute.
  void query_group(Group group) {
    std::erase_if(group, [&](CandidateId member) { return is_selected(member); });
    if (group.size() > count_remaining_columns()) return;
    auto scored = score_addition(group);
    if (!scored) return;
    const double best_score = round_.incumbent ? round_.incumbent->score : solution_.score;
    if (scored->score - best_score <= evaluator_.min_gain()) {
      for (const CandidateId member : group) record_reward(member, false);
      return;
    }

    const std::size_t fixed_count = solution_.columns.size();
    scored = certify_monotone(evaluator_, *scored, fixed_count);
    const Group members(scored->columns.begin() + fixed_count, scored->columns.end());
    for (const CandidateId member : members) query_single(member);
    if (members.size() < 2) return;
    for (const CandidateId member : members) record_reward(member, true);
    update_incumbent(*scored);
    retry_groups_.push_back(members);
  }

  // Queries groups as replacements for the solution, as the paper does. This is the fallback when
  // no addition helps, because an early selection may prevent reaching theta.
  void query_replacement_groups() {
    sampler_.restart({}, evaluator_.budget().max_columns);
    for (CandidateId single = 0; !evaluator_.is_stopped();) {
      std::vector<Group> batch;
      while (batch.size() < evaluator_.batch_size()) {
        auto group = single < clusters_.labels.size() ? Group{single++} : sampler_.next_group();
        if (!group) break;
        batch.push_back(std::move(*group));
      }
      if (batch.empty()) break;
      evaluator_.prefetch_scores(batch);
    }
  }

  // Tests the cluster of `winner`, once per cluster. A sampled member may become the incumbent.
  void test_homogeneity(CandidateId winner) {
    const ClusterId id = clusters_.labels[winner];
    if (is_cluster_tested_[id]) return;
    is_cluster_tested_[id] = true;

    auto members = clusters_.members[id];
    std::erase_if(members, [&](CandidateId member) { return is_selected(member); });
    auto sample = sample_cluster_members(std::move(members), random_);
    if (std::ranges::find(sample, winner) == sample.end()) sample.push_back(winner);
    std::vector<double> gains;
    for (const CandidateId member : sample) {
      query_single(member);
      gains.push_back(quality_.last_gain(member).value_or(0));
    }
    if (!is_homogeneous(gains, epsilon_, evaluator_.min_gain())) quality_.mark_heterogeneous(id);
  }

  void record_reward(CandidateId candidate, bool gained) {
    if (is_guided_) sampler_.record_reward(candidate, gained);
  }

  bool is_selected(CandidateId candidate) const {
    return std::ranges::find(solution_.columns, candidate) != solution_.columns.end();
  }

  std::optional<ScoredSet> score_addition(const Group& additions) {
    auto columns = solution_.columns;
    columns.insert(columns.end(), additions.begin(), additions.end());
    if (const auto score = evaluator_.score(columns)) return ScoredSet{std::move(columns), *score};
    return std::nullopt;
  }

  void update_incumbent(const ScoredSet& scored) {
    const std::size_t added_count = scored.columns.size() - solution_.columns.size();
    const double gain_per_column = (scored.score - solution_.score) / added_count;
    if (gain_per_column > round_.gain_to_beat) {
      round_.incumbent = scored;
      round_.gain_to_beat = gain_per_column;
    }
  }

  BudgetedEvaluator& evaluator_;
  ShuffledSpace& space_;
  double epsilon_;
  bool is_guided_;  // by profiles and rewards
  ProfileClusters clusters_;
  std::size_t tau_;
  bool is_eager_;  // aims to reach theta quickly, not to find each round's best column
  ProfileMatrix constant_profiles_;  // replaces the profiles under `equal_importance`
  QualityScores quality_;
  Random random_;
  GroupSampler sampler_;
  std::vector<bool> is_cluster_tested_;  // for homogeneity
  std::vector<Group> retry_groups_;      // groups that gained, to retry in the next round
  ScoredSet solution_;                   // T*
  RoundState round_;
};

}  // namespace

Metam::Metam(const MetamOptions& options) : options_(options) {
  if (!(options.epsilon >= 0 && options.epsilon <= 1)) {
    throw InputError(
        fmt::format("cannot cluster with epsilon {}: it must be between 0 and 1", options.epsilon),
        {"try: --epsilon 0.05"});
  }
  if (options.tau == 0U) {
    throw InputError("cannot search with tau 0: a round needs at least one query",
                     {"try: --tau 1, or leave it out"});
  }
}

SearchResult Metam::search(const Scorer& scorer, const SearchSpace& space,
                           const SearchBudget& budget, Monitor& monitor) const {
  ShuffledSpace shuffled(scorer, space, options_.seed);
  BudgetedEvaluator evaluator(shuffled, budget, monitor);
  MetamLoop(evaluator, shuffled, options_).run();
  ScoredSet minimal = identify_minimal(evaluator, evaluator.best());  // lines 23, 24
  return shuffled.restore_ids(evaluator.make_result(std::move(minimal)));
}

}  // namespace lakelift
