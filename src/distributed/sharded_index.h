#pragma once

#include <memory>

#include "distributed/sharded.h"
#include "index/index.h"
#include "lakelift/cluster.h"
#include "lakelift/error.h"

namespace lakelift {

// A subset of the index's segments. Key lookups return only its tables, but it can open any table.
struct IndexShard {
  const Index& index;
  TableFilter allowed;
};

// An index whose segments are partitioned among a cluster's workers, or a single local shard. It
// must outlive every Sharded<T> derived from it, and its constructor arguments must outlive it.
// Thread-safe. Calls throw IndexMismatchError if a worker sees a different index.
class ShardedIndex {
 public:
  // Creates a single shard in this process.
  explicit ShardedIndex(const Index& index);
  // Creates one shard per process of `cluster`, or per segment if there are fewer segments.
  ShardedIndex(const Index& index, const IndexSettings& settings, Cluster& cluster);
  ~ShardedIndex();

  const Index& index() const { return index_; }

  // Returns the shards, restricted to the tables for which `allowed` is true.
  Sharded<const IndexShard> filter_tables(TableFilter allowed) const;

  // Throws CorruptSegmentError if a segment was modified while a worker was using it.
  void check_unmodified() const;

 private:
  const Index& index_;
  std::unique_ptr<RpcSession> session_;
  Sharded<const Index> shards_;
};

// Returns `settings` changed so that a refresh reads files on `cluster`, which must outlive them.
IndexSettings with_cluster_reader(Cluster& cluster, IndexSettings settings);

// Returns the error to report when the workers cannot access the driver's index.
InputError make_unshared_index_error(const IndexSettings& settings);

}  // namespace lakelift
