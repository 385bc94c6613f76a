#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "features/candidate.h"
#include "lakelift/monitor.h"
#include "plan/plan.h"
#include "table/feature.h"

namespace lakelift {

// Only declared, so that the users of a store do not depend on distributed/.
template <typename T>
class Sharded;
class Index;
class RemoteCandidateCache;
struct JoinCandidate;
struct ShardedDiscovery;

// The storage behind a CandidateStore, for use inside features/ only: the candidates of one index
// shard, sorted by grouping and then by table, as in the store. `index` must outlive it.
struct CandidateShard {
  const Index& index;
  std::shared_ptr<const InputTable> table;
  std::vector<RowGrouping> groupings{};  // sorted by their columns
  std::vector<Candidate> candidates{};
  std::vector<std::optional<FeaturePlan>> plans{};

  // See CandidateStore::load_binned_feature() and load_exact_feature().
  Feature make_binned_feature(std::size_t candidate) const;
  Feature compute_exact_feature(std::size_t candidate) const;
};

// All candidate features that the lake provides for the input rows. They do not depend on the
// target, so all folds share one store. The candidates of a grouping are contiguous. Thread-safe.
//
// Metadata is always in memory. On a cluster, bins and plans stay on the workers, and only the
// load_*() methods and prefetch() transfer them. Loading a candidate that was not prefetched
// transfers all of them, so call prefetch() first if only a few are needed.
class CandidateStore {
 public:
  // Wraps the `shards` that were generated for `discovery`, whose index must outlive the store.
  CandidateStore(const ShardedDiscovery& discovery, Sharded<const CandidateShard> shards,
                 std::size_t join_count);

  std::size_t size() const { return candidates_.size(); }
  const CandidateMetadata& operator[](std::size_t index) const { return candidates_[index]; }
  const TableName& table_name(std::size_t index) const;
  std::span<const RowGrouping> groupings() const { return merged_.groupings; }
  const Index& index() const { return merged_.index; }
  // The number of joins that produced at least one candidate.
  std::size_t join_count() const { return join_count_; }

  const Candidate& load(std::size_t index) const { return ensure_loaded(index).candidates[index]; }
  const FeaturePlan& load_plan(std::size_t index) const;
  // Returns the candidate's bin for each row, which suffices for trees and ranks.
  Feature load_binned_feature(std::size_t index) const;
  // Returns the unbinned values. Executes the join again, so use it for a few candidates only.
  Feature load_exact_feature(std::size_t index) const;

  bool is_loaded(std::size_t index) const;
  void prefetch(std::span<const std::uint32_t> indices) const;

  // For features/ only: runs a scan where the data is, and maps a shard's indices to this store's.
  const Sharded<const CandidateShard>& shards() const { return *shards_; }
  std::uint32_t to_global_index(std::size_t shard, std::uint32_t local_index) const;

 private:
  friend class CandidateSet;

  const CandidateShard& ensure_loaded(std::size_t index) const;

  std::shared_ptr<const Sharded<const CandidateShard>> shards_;
  std::shared_ptr<RemoteCandidateCache> remote_;  // null unless on a cluster
  const CandidateShard& merged_;
  std::span<const Candidate> candidates_;
  std::size_t join_count_;
};

// Computes the candidates of `joins`, which are sorted best first, within a fixed budget of work
// and memory (line 1 of METAM's Algorithm 1). Omits constants, keys and text that identifies rows.
// Keeps duplicates from different tables, which may reveal leakage. `monitor` can stop it early.
CandidateStore generate_features(const ShardedDiscovery& discovery,
                                 std::vector<JoinCandidate> joins, Monitor& monitor);

}  // namespace lakelift
