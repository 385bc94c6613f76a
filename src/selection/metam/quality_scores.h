#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "selection/metam/profile_clusters.h"

namespace lakelift {

// The importance of each profile, learned from the queries: the coefficients of a ridge regression
// of reward on profile values, shrunk towards equal weights.
//
// Few candidates help (METAM's P1), so the prior assigns reward 0 to an average candidate. The
// first gain then shows which profiles distinguish its candidate from the rest.
class ProfileWeights {
 public:
  explicit ProfileWeights(const ProfileMatrix& profiles);

  // Refits the weights after a candidate with values `profile` received `reward`, in [0, 1].
  void update(std::span<const float> profile, double reward);

  // Returns a value in [0, 1]. A profile that is negatively correlated with reward has a negative
  // weight, and contributes 1 minus its value.
  double compute_weighted_average(std::span<const float> profile) const {
    double sum = offset_;
    for (std::size_t i = 0; i < weights_.size(); ++i) sum += weights_[i] * profile[i];
    return sum;
  }

 private:
  std::vector<double> means_;
  // The normal equations, over the centered profiles followed by an intercept.
  std::vector<double> gram_;
  std::vector<double> moments_;
  std::vector<double> weights_;  // their magnitudes sum to 1
  double offset_ = 0;            // the summed magnitude of the negative weights
};

// JPSCORE (Algorithm 1, line 4): the priority of each candidate, from its profiles and the queries
// so far. Gains are in the scorer's units, and 0 if a query gained nothing. The profiles and the
// clusters must outlive it.
class QualityScores {
 public:
  // `cluster_evidence`, from 0 to 1, is how much a query of one member counts for the others.
  QualityScores(const ProfileMatrix& profiles, const ProfileClusters& clusters,
                double cluster_evidence = 1);

  // Returns the profile score plus the utility score. `gain_to_beat` is the gain of the round's
  // incumbent. Dividing by it makes the utility score unitless, and ranks an earlier gain above
  // every profile score exactly when that gain could still win the round.
  double get_score(CandidateId candidate, double gain_to_beat) const;

  // Returns, in ascending order, the unused candidates that a round considers: those queried
  // before, and the best of each cluster. Unless there are many thousands, that is all of them.
  std::vector<CandidateId> select_eligible(const std::vector<bool>& is_used,
                                           double gain_to_beat) const;

  // UPDATE-QUALITY-SCORES (line 12), after a query of `candidate` that gained `gain`.
  void record_gain(CandidateId candidate, double gain, double gain_to_beat);

  // Returns the gain of the last query of `candidate`, if any.
  std::optional<double> last_gain(CandidateId candidate) const {
    const CandidateRecord& record = records_[candidate];
    return record.query_count > 0 ? std::optional(record.gain) : std::nullopt;
  }

  // Resets the clusters' query counts, which decay the profile scores. Call it after recomputing
  // the last profile. Returns the unqueried candidate with the highest value in that profile.
  std::optional<CandidateId> reset_cluster_decay();

  // Stops using the gain of one member of cluster `id` to estimate the gains of the others.
  void mark_heterogeneous(ClusterId id) { cluster_records_[id].is_heterogeneous = true; }
  bool is_heterogeneous(ClusterId id) const { return cluster_records_[id].is_heterogeneous; }

 private:
  struct CandidateRecord {
    double gain = 0;
    std::uint32_t query_count = 0;
  };
  struct ClusterRecord {
    CandidateId last_queried = 0;
    std::uint32_t query_count = 0;
    bool is_heterogeneous = false;
  };

  double compute_profile_score(CandidateId candidate) const;
  double estimate_gain(CandidateId candidate) const;

  const ProfileMatrix& profiles_;
  const ProfileClusters& clusters_;
  double cluster_evidence_;
  ProfileWeights weights_;
  std::vector<CandidateRecord> records_;  // by candidate
  std::vector<ClusterRecord> cluster_records_;
};

}  // namespace lakelift
