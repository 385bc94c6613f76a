#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "base/cache.h"
#include "join_discovery/key_joins.h"
#include "join_discovery/query_table.h"

namespace lakelift {

// Determines which join candidates are kept.
enum class DiscoveryPurpose {
  listing,     // every join that is not spurious
  prediction,  // joins that match enough rows and can add information beyond the key itself
};

// The state for discovering joins in one index shard, which must outlive it. Thread-safe.
class JoinDiscoveryContext {
 public:
  JoinDiscoveryContext(const IndexShard& shard, std::shared_ptr<const QueryTable> query,
                       DiscoveryPurpose purpose);

  const QueryTable& query() const { return *query_; }
  const Index& index() const { return search_.index; }
  const Catalog& catalog() const { return catalog_; }
  const JoinSearch& search() const { return search_; }

  // Returns a copy of search() limited to tables that match at least `min_rows` input rows.
  JoinSearch make_search(std::size_t min_rows) const;

  // Returns the left side of the last join of `path`, whose lookup tables may be in any shard.
  std::shared_ptr<const ProbeSet> get_probes(std::span<const JoinPlan> path) const;

 private:
  std::shared_ptr<const QueryTable> query_;
  Catalog catalog_;
  JoinSearch search_;
  mutable ConcurrentCache<std::vector<JoinPlan>, std::shared_ptr<const ProbeSet>> bridge_probes_;
};

// The driver's handle to one JoinDiscoveryContext per shard. `sharded_index` must outlive it.
struct ShardedDiscovery {
  ShardedDiscovery(const ShardedIndex& sharded_index, TableFilter allowed,
                   std::shared_ptr<const QueryTable> query_table, DiscoveryPurpose join_purpose);

  const Index& index;
  std::shared_ptr<const QueryTable> query;
  DiscoveryPurpose purpose;
  Sharded<const IndexShard> index_shards;
  Sharded<const JoinDiscoveryContext> per_shard;
};

}  // namespace lakelift
