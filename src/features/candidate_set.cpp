#include "features/candidate_set.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>

#include "distributed/sharded_calls.h"
#include "features/parameters.h"
#include "features/screening/shape_fit.h"

namespace lakelift {
namespace {

CandidateCoverage classify_coverage(const Candidate& candidate, const GroupWeights& unlabeled,
                                    double unlabeled_count, double row_count) {
  using enum CandidateCoverage;
  if (candidate.match_rate >= 1) return sufficient;
  const double covered =
      unlabeled_count > 0 ? unlabeled_count - sum_shapes(candidate.bins, unlabeled).nulls : 0;
  const double labeled_rate =
      std::min((candidate.match_rate * row_count - covered) / (row_count - unlabeled_count), 1.0);
  if (labeled_rate < kMinLabeledCoverage) return low_labeled;
  const double expected = kMinUnlabeledCoverageRatio * labeled_rate * unlabeled_count;
  const double tolerance = kUnlabeledCoverageTolerance * std::sqrt(expected * (1 - labeled_rate));
  return covered >= expected - tolerance ? sufficient : low_unlabeled;
}

std::vector<CandidateCoverage> classify_all_coverage(
    std::span<const RowGrouping> groupings, std::span<const Candidate> candidates,
    std::span<const std::uint32_t> unlabeled_rows) {
  std::vector<GroupWeights> counts(groupings.size());
  parallel_for(counts.size(), [&](std::size_t g) { counts[g] = {groupings[g], unlabeled_rows}; });
  std::vector<CandidateCoverage> coverage(candidates.size());
  for_each_candidate(candidates.size(), [&](std::size_t i) {
    const std::uint32_t g = candidates[i].grouping;
    coverage[i] = classify_coverage(candidates[i], counts[g], unlabeled_rows.size(),
                                    groupings[g].row_groups.size());
  });
  return coverage;
}

std::vector<CandidateCoverage> classify_shard_coverage(
    const CandidateShard& shard, const std::vector<std::uint32_t>& unlabeled_rows) {
  return classify_all_coverage(shard.groupings, shard.candidates, unlabeled_rows);
}

}  // namespace

CandidateSet::CandidateSet(std::span<const RowGrouping> groupings,
                           std::span<const Candidate> candidates,
                           std::span<const std::uint32_t> unlabeled_rows)
    : CandidateSet(groupings, candidates) {
  select_members(classify_all_coverage(groupings, candidates, unlabeled_rows),
                 [](std::size_t /*index*/) { return true; });
}

CandidateSet::CandidateSet(const CandidateStore& store,
                           const std::vector<std::uint32_t>& unlabeled_rows,
                           const std::function<bool(std::size_t)>& is_allowed)
    : store_(&store), groupings_(store.groupings()), all_(store.candidates_) {
  const auto per_shard = store.shards().call_all<&classify_shard_coverage>(unlabeled_rows);
  std::vector<CandidateCoverage> coverage(store.size());
  for (std::size_t shard = 0; shard < per_shard.size(); ++shard) {
    for (std::uint32_t i = 0; i < per_shard[shard].size(); ++i)
      coverage[store.to_global_index(shard, i)] = per_shard[shard][i];
  }
  select_members(coverage, is_allowed);
  if (store.shards().local()) return;

  std::vector<Role> global_roles(store.size(), Role::none);
  for (const std::uint32_t index : usable_) global_roles[index] = Role::duplicate;
  for (const std::uint32_t index : members_) global_roles[index] = Role::member;
  std::vector<std::vector<Role>> roles(per_shard.size());
  for (std::size_t shard = 0; shard < per_shard.size(); ++shard) {
    for (std::uint32_t i = 0; i < per_shard[shard].size(); ++i)
      roles[shard].push_back(global_roles[store.to_global_index(shard, i)]);
  }
  remote_ = std::make_shared<const Sharded<const CandidateSet>>(
      store.shards().derive_per_shard<&make_shard_subset>(roles, critical_values_));
}

CandidateSet CandidateSet::make_shard_subset(const CandidateShard& shard,
                                             const std::vector<Role>& roles,
                                             const std::vector<float>& critical_values) {
  CandidateSet subset(shard.groupings, shard.candidates);
  for (std::uint32_t index = 0; index < roles.size(); ++index) {
    if (roles[index] != Role::none) subset.usable_.push_back(index);
    if (roles[index] == Role::member) subset.members_.push_back(index);
  }
  subset.critical_values_ = critical_values;
  return subset;
}

void CandidateSet::select_members(std::span<const CandidateCoverage> coverage,
                                  const std::function<bool(std::size_t)>& is_allowed) {
  const auto get_priority = [&](std::uint32_t i) {
    return std::pair(all_[i].complexity, all_[i].plan_hash);
  };
  boost::unordered_flat_map<std::uint64_t, std::uint32_t> simplest;
  for (std::uint32_t i = 0; i < all_.size(); ++i) {
    if (!is_allowed(i)) continue;
    low_unlabeled_coverage_count_ += coverage[i] == CandidateCoverage::low_unlabeled;
    if (coverage[i] != CandidateCoverage::sufficient) continue;
    usable_.push_back(i);
    std::uint32_t& kept = simplest.emplace(all_[i].fingerprint, i).first->second;
    if (get_priority(i) < get_priority(kept)) kept = i;
  }
  for (const auto& [fingerprint, index] : simplest) members_.push_back(index);
  std::ranges::sort(members_);
  compute_critical_values();
}

// Weighted Bonferroni correction: each complexity tier gets a fraction of the previous tier's error
// rate, divided by the number of candidates that are at most as complex.
void CandidateSet::compute_critical_values() {
  std::vector<std::size_t> counts(kMaxComplexityTier + 1);
  for (const std::uint32_t i : members_) ++counts[std::min(all_[i].complexity, kMaxComplexityTier)];
  double test_count = 0;
  double alpha_fraction = 1;
  for (const std::size_t count : counts) {
    test_count += count;
    if (count > 0) alpha_fraction *= kTierErrorRateRatio;
    // The squared normal quantile, by the usual tail approximation.
    const double neg_log_p_value =
        std::log(std::max(test_count, 1.0) / (alpha_fraction * kFamilyWiseErrorRate));
    critical_values_.push_back(2 * neg_log_p_value - std::log(std::numbers::pi * neg_log_p_value));
  }
}

float CandidateSet::critical_value(std::size_t id, float train_fraction) const {
  return train_fraction * critical_values_[std::min((*this)[id].complexity, kMaxComplexityTier)];
}

std::vector<FeaturePlan> CandidateSet::load_plans(std::span<const CandidateId> ids) const {
  std::vector<FeaturePlan> plans;
  plans.reserve(ids.size());
  for (const CandidateId id : ids) plans.push_back(load_plan(id));
  return plans;
}

void CandidateSet::prefetch(std::span<const CandidateId> ids) const {
  if (remote_) store_->prefetch(gather(members_, ids));
}

CandidateId CandidateSet::to_id(std::uint32_t store_index) const {
  return std::ranges::lower_bound(members_, store_index) - members_.begin();
}

Sharded<const CandidateSet> CandidateSet::shards() const {
  return remote_ ? *remote_ : Sharded(make_non_owning(*this));
}

std::uint32_t CandidateSet::to_global_index(std::size_t shard, std::uint32_t local_index) const {
  return remote_ ? store_->to_global_index(shard, local_index) : local_index;
}

}  // namespace lakelift
