#include "selection/metam/profile_clusters.h"

#include <bit>
#include <cassert>
#include <limits>
#include <numeric>

namespace lakelift {
namespace {

// A candidate and its nearest center so far.
struct CenterAssignment {
  CandidateId candidate = 0;
  ClusterId cluster = 0;
  float distance = std::numeric_limits<float>::infinity();
};

CenterAssignment select_farther(const CenterAssignment& a, const CenterAssignment& b) {
  if (a.distance != b.distance) return a.distance > b.distance ? a : b;
  return a.candidate < b.candidate ? a : b;
}

// A k-d tree in which each box stores its candidate that is farthest from a center. The root then
// answers CHOOSE-FARTHEST. ASSIGN skips every box that is farther from the new center than that
// candidate is from its current one, so adding a center visits only its neighborhood.
class KCenterTree {
 public:
  explicit KCenterTree(const ProfileMatrix& profiles)
      : profiles_(profiles), assignments_(profiles.candidate_count()) {
    for (CandidateId id = 0; id < assignments_.size(); ++id) assignments_[id].candidate = id;
    build(assignments_);
  }

  CenterAssignment farthest() const { return boxes_.front().farthest; }
  void add_center(CandidateId center, ClusterId id) { assign(0, profiles_.row(center), id); }
  std::span<const CenterAssignment> assignments() const { return assignments_; }

 private:
  static constexpr std::size_t kLeafSize = 32;

  // Stored in preorder: the lower child of an inner box directly follows it.
  struct Box {
    std::span<CenterAssignment> contents;
    std::size_t upper_child = 0;
    CenterAssignment farthest;
  };
  struct Interval {
    float low = std::numeric_limits<float>::infinity();
    float high = -std::numeric_limits<float>::infinity();
  };

  std::span<Interval> get_bounds(std::size_t box) {
    return std::span(bounds_).subspan(box * profiles_.profile_count, profiles_.profile_count);
  }

  std::size_t build(std::span<CenterAssignment> contents) {
    const std::size_t box = boxes_.size();
    boxes_.push_back({.contents = contents});
    bounds_.resize(bounds_.size() + profiles_.profile_count);
    const auto bounds = get_bounds(box);
    for (const CenterAssignment& entry : contents) {
      const auto profile = profiles_.row(entry.candidate);
      for (std::size_t i = 0; i < bounds.size(); ++i)
        bounds[i] = {std::min(bounds[i].low, profile[i]), std::max(bounds[i].high, profile[i])};
    }
    if (contents.size() <= kLeafSize) return box;

    const auto get_length = [](const Interval& interval) { return interval.high - interval.low; };
    const std::size_t longest = std::ranges::max_element(bounds, {}, get_length) - bounds.begin();
    const std::size_t half = contents.size() / 2;
    std::ranges::nth_element(contents, contents.begin() + half, {},
                             [&](auto& entry) { return profiles_.row(entry.candidate)[longest]; });
    build(contents.first(half));
    const std::size_t upper_child = build(contents.subspan(half));
    boxes_[box].upper_child = upper_child;
    return box;
  }

  float compute_box_distance(std::span<const float> point, std::size_t box) {
    const auto bounds = get_bounds(box);
    float distance = 0;
    for (std::size_t i = 0; i < bounds.size(); ++i)
      distance = std::max({distance, bounds[i].low - point[i], point[i] - bounds[i].high});
    return distance;
  }

  void assign(std::size_t index, std::span<const float> center, ClusterId cluster) {
    Box& box = boxes_[index];
    if (compute_box_distance(center, index) >= box.farthest.distance) return;
    if (box.contents.size() > kLeafSize) {
      assign(index + 1, center, cluster);
      assign(box.upper_child, center, cluster);
      box.farthest = select_farther(boxes_[index + 1].farthest, boxes_[box.upper_child].farthest);
      return;
    }
    box.farthest.distance = -1;
    for (CenterAssignment& entry : box.contents) {
      const float distance = compute_profile_distance(profiles_.row(entry.candidate), center);
      if (distance < entry.distance) entry = {entry.candidate, cluster, distance};
      box.farthest = select_farther(box.farthest, entry);
    }
  }

  const ProfileMatrix& profiles_;
  std::vector<CenterAssignment> assignments_;
  std::vector<Box> boxes_;
  std::vector<Interval> bounds_;  // for each box, one interval per profile
};

}  // namespace

ProfileClusters cluster_partition(const ProfileMatrix& profiles, double epsilon) {
  assert(epsilon >= 0);
  if (profiles.candidate_count() == 0) return {};

  KCenterTree tree(profiles);
  ClusterId count = 0;
  tree.add_center(0, count++);
  while (tree.farthest().distance > epsilon) tree.add_center(tree.farthest().candidate, count++);

  ProfileClusters clusters;
  clusters.labels.resize(profiles.candidate_count());
  clusters.members.resize(count);
  for (const auto& entry : tree.assignments()) clusters.labels[entry.candidate] = entry.cluster;
  for (CandidateId id = 0; id < clusters.labels.size(); ++id)
    clusters.members[clusters.labels[id]].push_back(id);
  return clusters;
}

ProfileClusters make_singleton_clusters(std::size_t candidate_count) {
  ProfileClusters clusters;
  for (CandidateId id = 0; id < candidate_count; ++id) {
    clusters.labels.push_back(id);
    clusters.members.push_back({id});
  }
  return clusters;
}

std::vector<CandidateId> sample_cluster_members(std::vector<CandidateId> members, Random& random) {
  random.shuffle(members);
  if (!members.empty()) members.resize(std::bit_width(members.size() - 1));
  return members;
}

bool is_homogeneous(std::span<const double> gains, double epsilon, double noise) {
  if (gains.empty()) return true;
  const double mean = std::accumulate(gains.begin(), gains.end(), 0.0) / gains.size();
  const double tolerance = epsilon * std::abs(mean) + noise;
  const auto is_near = [&](double gain) { return std::abs(gain - mean) <= tolerance; };
  return 2 * std::ranges::count_if(gains, is_near) > std::ssize(gains);
}

}  // namespace lakelift
