#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "features/candidate_store.h"

namespace lakelift {

// Whether a candidate is non-null on enough of the labeled and unlabeled rows.
enum class CandidateCoverage : std::uint8_t { sufficient, low_labeled, low_unlabeled };

// The candidates that a selector may choose from, with ids from 0. Excludes those that cover too
// few labeled or unlabeled rows, and all but the simplest of each set of duplicates (equal bins in
// every row). A view: what it is built from must outlive it. Thread-safe.
class CandidateSet {
 public:
  // Draws from the candidates of `store` for whose index `is_allowed` returns true.
  CandidateSet(const CandidateStore& store, const std::vector<std::uint32_t>& unlabeled_rows,
               const std::function<bool(std::size_t)>& is_allowed);
  // Draws from `candidates` in memory. Such a set has no store, and so no plans or exact values.
  CandidateSet(std::span<const RowGrouping> groupings, std::span<const Candidate> candidates,
               std::span<const std::uint32_t> unlabeled_rows);

  std::size_t size() const { return members_.size(); }
  const CandidateMetadata& operator[](std::size_t id) const { return all_[members_[id]]; }
  std::span<const RowGrouping> groupings() const { return groupings_; }
  const CandidateStore& store() const { return *store_; }
  // The number of candidates excluded only because they cover too few unlabeled rows.
  std::size_t low_unlabeled_coverage_count() const { return low_unlabeled_coverage_count_; }

  // Returns the squared z-score that candidate `id` must reach, corrected for multiple testing. It
  // is lower for simple candidates, so that the many complex ones do not mask them. Statistics
  // grow with the row count, so it is scaled by the fraction of the labeled rows that are tested.
  float critical_value(std::size_t id, float train_fraction = 1) const;

  // These are CandidateStore's methods, by candidate id.
  const Candidate& load(std::size_t id) const { return load_stored(members_[id]); }
  const FeaturePlan& load_plan(std::size_t id) const { return store_->load_plan(members_[id]); }
  std::vector<FeaturePlan> load_plans(std::span<const CandidateId> ids) const;
  Feature load_binned_feature(std::size_t id) const {
    return store_->load_binned_feature(members_[id]);
  }
  Feature load_exact_feature(std::size_t id) const {
    return store_->load_exact_feature(members_[id]);
  }
  bool is_loaded(std::size_t id) const { return !remote_ || store_->is_loaded(members_[id]); }
  void prefetch(std::span<const CandidateId> ids) const;

  // The rest is for scans in features/, which address candidates by their index in the store.

  std::uint32_t to_store_index(std::size_t id) const { return members_[id]; }
  CandidateId to_id(std::uint32_t store_index) const;
  // The store indices of the members and of their duplicates.
  std::span<const std::uint32_t> usable_indices() const { return usable_; }
  const CandidateMetadata& get_stored(std::size_t store_index) const { return all_[store_index]; }
  const Candidate& load_stored(std::size_t store_index) const {
    return remote_ ? store_->load(store_index) : all_[store_index];
  }
  // Returns each shard's members, with their bins and the critical values of the whole set.
  Sharded<const CandidateSet> shards() const;
  std::uint32_t to_global_index(std::size_t shard, std::uint32_t local_index) const;

 private:
  enum class Role : std::uint8_t { none, duplicate, member };

  CandidateSet(std::span<const RowGrouping> groupings, std::span<const Candidate> candidates)
      : groupings_(groupings), all_(candidates) {}
  static CandidateSet make_shard_subset(const CandidateShard& shard, const std::vector<Role>& roles,
                                        const std::vector<float>& critical_values);

  void select_members(std::span<const CandidateCoverage> coverage,
                      const std::function<bool(std::size_t)>& is_allowed);
  void compute_critical_values();

  const CandidateStore* store_ = nullptr;
  std::span<const RowGrouping> groupings_;
  std::span<const Candidate> all_;
  std::vector<std::uint32_t> usable_;
  std::vector<std::uint32_t> members_;
  std::size_t low_unlabeled_coverage_count_ = 0;
  std::vector<float> critical_values_;                         // by complexity
  std::shared_ptr<const Sharded<const CandidateSet>> remote_;  // null unless on a cluster
};

}  // namespace lakelift
