#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/random.h"
#include "selection/search.h"

namespace lakelift {

using ClusterId = std::uint32_t;

// A partition of the candidates. Clusters are numbered in the order their centers were chosen.
struct ProfileClusters {
  std::vector<ClusterId> labels;                  // per candidate
  std::vector<std::vector<CandidateId>> members;  // per cluster, ascending

  std::size_t size() const { return members.size(); }
};

// Returns the paper's d: the largest difference in any profile (Chebyshev distance).
inline float compute_profile_distance(std::span<const float> a, std::span<const float> b) {
  float distance = 0;
  for (std::size_t i = 0; i < a.size(); ++i) distance = std::max(distance, std::abs(a[i] - b[i]));
  return distance;
}

// CLUSTER-PARTITION (Algorithm 1, line 5; Algorithm 2), greedy k-center. Starting from candidate 0,
// the candidate farthest from its nearest center becomes a center, until none is farther than
// `epsilon` (at least 0). Ties go to the earlier candidate and the earlier center.
ProfileClusters cluster_partition(const ProfileMatrix& profiles, double epsilon);

// Returns one cluster per candidate.
ProfileClusters make_singleton_clusters(std::size_t candidate_count);

// The homogeneity test (Section IV-B) checks property P2: a cluster's members have similar gains.

// Returns ceil(log2(n)) of the n `members` to query, sampled without replacement.
std::vector<CandidateId> sample_cluster_members(std::vector<CandidateId> members, Random& random);

// Returns whether most `gains` are within `epsilon` * |mean| + `noise` of their mean.
bool is_homogeneous(std::span<const double> gains, double epsilon, double noise);

}  // namespace lakelift
