#include "selection/metam/quality_scores.h"

#include <algorithm>
#include <limits>
#include <utility>

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include "selection/parameters.h"

namespace lakelift {
namespace {

// If `gain_to_beat` is 0, gains outrank all profile scores and keep their relative order.
double normalize_gain(double gain, double gain_to_beat) {
  return gain / std::max<double>(gain_to_beat, std::numeric_limits<float>::min());
}

}  // namespace

ProfileWeights::ProfileWeights(const ProfileMatrix& profiles)
    : means_(profiles.profile_count),
      gram_((profiles.profile_count + 1) * (profiles.profile_count + 1)),
      moments_(profiles.profile_count + 1),
      weights_(profiles.profile_count) {
  const std::size_t width = profiles.profile_count;
  const double count = std::max<std::size_t>(profiles.candidate_count(), 1);
  std::vector<double> squares(width);
  for (std::size_t id = 0; id < profiles.candidate_count(); ++id) {
    for (std::size_t i = 0; i < width; ++i) {
      const double value = profiles.row(id)[i];
      means_[i] += value / count;
      squares[i] += value * value / count;
    }
  }
  for (std::size_t i = 0; i < width; ++i) {
    const double prior_precision =
        kPriorQueryCount * (squares[i] - means_[i] * means_[i] + kMinProfileVariance);
    weights_[i] = 1.0 / width;
    gram_[i * (width + 1) + i] = prior_precision;
    moments_[i] = prior_precision * weights_[i];
  }
  gram_.back() = kPriorQueryCount;
}

void ProfileWeights::update(std::span<const float> profile, double reward) {
  const Eigen::Index width = std::ssize(weights_);
  Eigen::Map<Eigen::MatrixXd> gram(gram_.data(), width + 1, width + 1);
  Eigen::Map<Eigen::VectorXd> moments(moments_.data(), width + 1);
  Eigen::Map<Eigen::VectorXd> weights(weights_.data(), width);

  Eigen::VectorXd row = Eigen::VectorXd::Ones(width + 1);
  row.head(width) = Eigen::Map<const Eigen::VectorXf>(profile.data(), width).cast<double>() -
                    Eigen::Map<const Eigen::VectorXd>(means_.data(), width);
  gram += row * row.transpose();
  moments += reward * row;

  const Eigen::VectorXd fit = gram.llt().solve(moments);
  const double total = fit.head(width).lpNorm<1>();
  if (total == 0) return;
  weights = fit.head(width) / total;
  offset_ = -weights.cwiseMin(0).sum();
}

QualityScores::QualityScores(const ProfileMatrix& profiles, const ProfileClusters& clusters,
                             double cluster_evidence)
    : profiles_(profiles),
      clusters_(clusters),
      cluster_evidence_(cluster_evidence),
      weights_(profiles),
      records_(profiles.candidate_count()),
      cluster_records_(clusters.size()) {}

double QualityScores::get_score(CandidateId candidate, double gain_to_beat) const {
  return compute_profile_score(candidate) + normalize_gain(estimate_gain(candidate), gain_to_beat);
}

std::vector<CandidateId> QualityScores::select_eligible(const std::vector<bool>& is_used,
                                                        double gain_to_beat) const {
  const std::size_t quota =
      records_.size() <= kMaxEligibleCandidates
          ? records_.size()
          : std::max(kMinEligiblePerCluster, kMaxEligibleCandidates / cluster_records_.size());
  std::vector<CandidateId> eligible;
  // For each cluster, a heap of negated qualities with the worst on top.
  std::vector<std::vector<std::pair<double, CandidateId>>> best(cluster_records_.size());
  for (CandidateId id = 0; id < records_.size(); ++id) {
    if (is_used[id]) continue;
    if (records_[id].query_count > 0) {
      eligible.push_back(id);
      continue;
    }
    auto& heap = best[clusters_.labels[id]];
    const std::pair entry(-get_score(id, gain_to_beat), id);
    if (heap.size() == quota) {
      if (entry > heap.front()) continue;
      std::ranges::pop_heap(heap);
      heap.pop_back();
    }
    heap.push_back(entry);
    std::ranges::push_heap(heap);
  }
  for (const auto& heap : best)
    for (const auto& [quality, id] : heap) eligible.push_back(id);
  std::ranges::sort(eligible);
  return eligible;
}

void QualityScores::record_gain(CandidateId candidate, double gain, double gain_to_beat) {
  weights_.update(profiles_.row(candidate), std::min(1.0, normalize_gain(gain, gain_to_beat)));
  records_[candidate].gain = gain;
  ++records_[candidate].query_count;
  ClusterRecord& cluster = cluster_records_[clusters_.labels[candidate]];
  cluster.last_queried = candidate;
  ++cluster.query_count;
}

std::optional<CandidateId> QualityScores::reset_cluster_decay() {
  for (ClusterRecord& cluster : cluster_records_) cluster.query_count = 0;
  std::optional<CandidateId> best;
  for (CandidateId id = 0; id < records_.size(); ++id) {
    if (records_[id].query_count > 0) continue;
    if (!best || profiles_.row(id).back() > profiles_.row(*best).back()) best = id;
  }
  return best;
}

// The profile score is a prior that decays with the query count. Otherwise every round would start
// with the same high-profile candidates, mostly duplicates of columns already selected.
double QualityScores::compute_profile_score(CandidateId candidate) const {
  const ClusterRecord& cluster = cluster_records_[clusters_.labels[candidate]];
  const double evidence = records_[candidate].query_count + cluster_evidence_ * cluster.query_count;
  return weights_.compute_weighted_average(profiles_.row(candidate)) / (1 + evidence);
}

double QualityScores::estimate_gain(CandidateId candidate) const {
  if (const auto gain = last_gain(candidate)) return *gain;
  const ClusterRecord& cluster = cluster_records_[clusters_.labels[candidate]];
  if (cluster.query_count == 0 || cluster.is_heterogeneous) return 0;
  const float distance =
      compute_profile_distance(profiles_.row(candidate), profiles_.row(cluster.last_queried));
  return (1 - distance) * records_[cluster.last_queried].gain;
}

}  // namespace lakelift
