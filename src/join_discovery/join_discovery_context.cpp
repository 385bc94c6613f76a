#include "join_discovery/join_discovery_context.h"

#include <algorithm>
#include <utility>

#include "distributed/sharded_calls.h"
#include "distributed/table_projection.h"
#include "execution/plan_tables.h"
#include "execution/table_join.h"
#include "join_discovery/parameters.h"

namespace lakelift {

// Sends only the join columns of the input table.
template <>
struct Serializer<std::shared_ptr<const QueryTable>> {
  static void put(ByteWriter& out, const std::shared_ptr<const QueryTable>& query) {
    const TableProjection projection{query->table, query->list_join_columns()};
    QueryTableMetadata metadata = *query;
    for (std::size_t c = 0; c < metadata.info.columns.size(); ++c)
      if (!std::ranges::binary_search(projection.columns, c)) metadata.info.columns[c] = {};
    serialize(out, projection, metadata);
  }

  static std::shared_ptr<const QueryTable> get(ByteReader& in) {
    const auto table = deserialize<TableProjection>(in).table;
    return std::make_shared<const QueryTable>(table, deserialize<QueryTableMetadata>(in));
  }
};

JoinDiscoveryContext::JoinDiscoveryContext(const IndexShard& shard,
                                           std::shared_ptr<const QueryTable> query,
                                           DiscoveryPurpose purpose)
    : query_(std::move(query)),
      catalog_(shard.index, query_->catalog),
      search_{shard.index, catalog_,           shard.allowed,
              1,           kMaxJoinCandidates, query_->kinds.has(JoinKind::fuzzy)} {
  if (purpose == DiscoveryPurpose::prediction)
    search_.min_matched_rows =
        std::max<std::size_t>(kMinJoinedRowFraction * query_->row_count(), kMinJoinedRows);
}

JoinSearch JoinDiscoveryContext::make_search(std::size_t min_rows) const {
  JoinSearch search = search_;
  search.min_matched_rows = std::max<std::size_t>(min_rows, 1);
  return search;
}

std::shared_ptr<const ProbeSet> JoinDiscoveryContext::get_probes(
    std::span<const JoinPlan> path) const {
  if (path.size() == 1) return query_->probe_side.get_probes(path.front());
  const std::span lookups = path.first(path.size() - 1);
  std::vector<JoinPlan> cache_key(lookups.begin(), lookups.end());
  cache_key.push_back(extract_left_side(path.back()));
  return bridge_probes_.get(cache_key, [&] {
    const JoinPlan& last = lookups.back();
    const auto probes = get_probes(lookups);
    const auto lookup = index().open_table(index().find_table(last.table));
    TableJoin join(query_->probe_side, probes, last.keys, *lookup, make_parent_opener(index()));
    return std::make_shared<const ProbeSet>(join.follow_lookup(last, cache_key.back()));
  });
}

ShardedDiscovery::ShardedDiscovery(const ShardedIndex& sharded_index, TableFilter allowed,
                                   std::shared_ptr<const QueryTable> query_table,
                                   DiscoveryPurpose join_purpose)
    : index(sharded_index.index()),
      query(std::move(query_table)),
      purpose(join_purpose),
      index_shards(sharded_index.filter_tables(std::move(allowed))),
      per_shard(index_shards.construct<JoinDiscoveryContext>(query, purpose)) {}

}  // namespace lakelift
