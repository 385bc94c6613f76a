#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "base/random.h"
#include "selection/metam/profile_clusters.h"

namespace lakelift {

// IDENTIFY-GROUP (Algorithm 1, line 13): Thompson sampling with one arm per cluster. The group size
// t starts at 2, grows by one per draw, and wraps around. Between restarts, each possible group is
// returned exactly once. The clusters must outlive it.
class GroupSampler {
 public:
  GroupSampler(const ProfileClusters& clusters, std::uint64_t seed);

  // Limits later groups to `max_size` members, none of them in `excluded`. Rewards are kept.
  void restart(IdSpan excluded, std::size_t max_size);

  // Returns the next group, or nullopt when all have been returned.
  std::optional<std::vector<CandidateId>> next_group();

  // Records whether `candidate` raised the score, in the arm of its cluster.
  void record_reward(CandidateId candidate, bool gained);

 private:
  // Ascending indices into `pool_`.
  using Combination = std::vector<std::size_t>;

  // The Beta posterior of the probability that a cluster member raises the score.
  struct Arm {
    double successes = 0;
    double failures = 0;
  };

  Combination sample_combination(std::size_t size);

  const ProfileClusters& clusters_;
  Random random_;
  std::vector<Arm> arms_;
  std::vector<CandidateId> pool_;          // eligible candidates, ordered by cluster
  std::vector<std::size_t> pool_offsets_;  // start of each cluster, then the end
  std::set<std::size_t> remaining_sizes_;  // sizes that still have unreturned groups
  std::size_t group_size_ = 0;             // the paper's t
  std::set<Combination> returned_;
};

}  // namespace lakelift
