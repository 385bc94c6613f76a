#include "selection/metam/group_sampler.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <boost/random/beta_distribution.hpp>
#include <boost/random/discrete_distribution.hpp>

namespace lakelift {
namespace {

// Advances `combination` of integers below `count` in lexicographic order, wrapping at the end.
void advance_combination(std::vector<std::size_t>& combination, std::size_t count) {
  std::size_t movable = combination.size();
  while (movable > 0 && combination[movable - 1] == count - 1 - (combination.size() - movable)) {
    --movable;
  }
  const auto tail = combination.begin() + (movable > 0 ? movable - 1 : 0);
  std::iota(tail, combination.end(), movable > 0 ? *tail + 1 : 0);
}

}  // namespace

GroupSampler::GroupSampler(const ProfileClusters& clusters, std::uint64_t seed)
    : clusters_(clusters),
      random_(seed),
      // A prior mean of 1 / |C|, as in the paper.
      arms_(clusters.size(), {.successes = 1, .failures = std::max(1.0, clusters.size() - 1.0)}) {}

void GroupSampler::restart(IdSpan excluded, std::size_t max_size) {
  pool_.clear();
  pool_offsets_.assign(1, 0);
  for (const auto& members : clusters_.members) {
    for (const CandidateId member : members)
      if (std::ranges::find(excluded, member) == excluded.end()) pool_.push_back(member);
    pool_offsets_.push_back(pool_.size());
  }
  remaining_sizes_.clear();
  for (std::size_t size = 2; size <= std::min(max_size, pool_.size()); ++size)
    remaining_sizes_.insert(size);
  group_size_ = 0;
  returned_.clear();
}

std::optional<std::vector<CandidateId>> GroupSampler::next_group() {
  while (!remaining_sizes_.empty()) {
    const auto larger = remaining_sizes_.upper_bound(group_size_);
    group_size_ = larger == remaining_sizes_.end() ? *remaining_sizes_.begin() : *larger;

    // A duplicate is replaced by the next unused combination, so unlikely groups are reached too.
    const Combination sampled = sample_combination(group_size_);
    Combination combination = sampled;
    do {
      if (returned_.insert(combination).second) {
        std::vector<CandidateId> group(group_size_);
        for (std::size_t i = 0; i < group_size_; ++i) group[i] = pool_[combination[i]];
        return group;
      }
      advance_combination(combination, pool_.size());
    } while (combination != sampled);
    remaining_sizes_.erase(group_size_);
  }
  return std::nullopt;
}

void GroupSampler::record_reward(CandidateId candidate, bool gained) {
  Arm& arm = arms_[clusters_.labels[candidate]];
  ++(gained ? arm.successes : arm.failures);
}

GroupSampler::Combination GroupSampler::sample_combination(std::size_t size) {
  const auto count_members = [&](std::size_t arm) {
    return pool_offsets_[arm + 1] - pool_offsets_[arm];
  };

  // The square root favors large clusters sublinearly, because their members are similar. Boost's
  // distributions, unlike the standard library's, give the same values with every compiler.
  std::vector<double> weights(arms_.size());
  for (std::size_t arm = 0; arm < arms_.size(); ++arm) {
    const auto [successes, failures] = arms_[arm];
    weights[arm] = boost::random::beta_distribution(successes, failures)(random_) *
                   std::sqrt(count_members(arm));
  }
  const boost::random::discrete_distribution<std::size_t> sample_arm(weights);

  std::set<std::size_t> positions;
  while (positions.size() < size) {
    const std::size_t arm = sample_arm(random_);
    std::size_t position = pool_offsets_[arm] + random_.next_index(count_members(arm));
    while (!positions.insert(position).second) position = random_.next_index(pool_.size());
  }
  return {positions.begin(), positions.end()};
}

}  // namespace lakelift
