#include "distributed/sharded_index.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "distributed/sharded_calls.h"
#include "index/ingest.h"

namespace lakelift {
namespace {

using SegmentIds = std::vector<SegmentId>;

// The serializable settings that a worker needs to open the lake and the index.
struct StorageConfig {
  std::string lake;
  std::string index;
  std::optional<std::size_t> memory_budget;

  static StorageConfig from_settings(const IndexSettings& settings) {
    const auto resolve = [](const auto& storage) {
      return storage.is_remote() ? storage.location() : absolute(storage.location());
    };
    return {resolve(*settings.lake), resolve(*settings.store), settings.memory_budget};
  }
  IndexSettings to_settings() const {
    return {
        .lake = open_lake(lake), .store = open_index_store(index), .memory_budget = memory_budget};
  }
};

// Greedy load balancing: assigns each segment, largest first, to the shard with the fewest bytes.
std::vector<SegmentIds> assign_segments_to_shards(std::vector<Index::SegmentSize> segments,
                                                  std::size_t worker_count) {
  std::ranges::stable_sort(segments, std::greater(), &Index::SegmentSize::bytes);
  std::vector<SegmentIds> shards(std::clamp<std::size_t>(segments.size(), 1, worker_count));
  std::vector<std::uint64_t> loads(shards.size());
  for (const Index::SegmentSize& segment : segments) {
    const auto min_load = std::ranges::min_element(loads);
    *min_load += segment.bytes;
    shards[min_load - loads.begin()].push_back(segment.id);
  }
  return shards;
}

Index open_shard(const SegmentIds& ids, const StorageConfig& config, std::uint64_t fingerprint) {
  return Index::open_existing(config.to_settings(), fingerprint).restrict_to_segments(ids);
}

// Encodes `allowed` as the table indices at which its value flips, starting from true. Tables are
// sorted by path, so the list is short.
std::vector<std::uint32_t> encode_table_filter(const TableFilter& allowed, const Index& index) {
  std::vector<std::uint32_t> flips;
  for (std::uint32_t table = 0; table < index.table_count(); ++table)
    if (allowed(index.table_name(table)) != (flips.size() % 2 == 0)) flips.push_back(table);
  return flips;
}

IndexShard make_filtered_shard(const Index& index, const std::vector<std::uint32_t>& flips) {
  const auto is_allowed = [&index, flips](const TableName& name) {
    const auto next = std::ranges::upper_bound(flips, index.find_table(name));
    return (next - flips.begin()) % 2 == 0;
  };
  return {index, is_allowed};
}

// Returns a value only because every remote call must have a result.
bool check_shard_unmodified(const Index& index) {
  index.run_checked([](const Index& /*unchanged*/) {});
  return true;
}

Bytes ingest_batch_on_worker(const Bytes& batch, const StorageConfig& config) {
  const IndexSettings settings = config.to_settings();
  // The driver has already created the directory, so a missing one is not shared.
  if (!settings.store->is_remote() && !exists(settings.store->directory()))
    throw make_unshared_index_error(settings);
  return ingest_batch(batch, settings);
}

}  // namespace

ShardedIndex::ShardedIndex(const Index& index) : index_(index), shards_(make_non_owning(index)) {}

ShardedIndex::ShardedIndex(const Index& index, const IndexSettings& settings, Cluster& cluster)
    : ShardedIndex(index) {
  const auto shards = assign_segments_to_shards(index.list_segments(), cluster.processes());
  std::map<SegmentId, std::size_t> segment_to_shard;
  for (std::size_t shard = 0; shard < shards.size(); ++shard)
    for (const SegmentId segment : shards[shard]) segment_to_shard[segment] = shard;
  const auto table_to_shard = [&index, segment_to_shard](std::size_t table) {
    return segment_to_shard.at(index.get_segment_id(table));
  };
  session_ = std::make_unique<RpcSession>(cluster, shards.size(), table_to_shard);
  shards_ = create_sharded<&open_shard>(*session_, shards, StorageConfig::from_settings(settings),
                                        index.compute_fingerprint());
}

ShardedIndex::~ShardedIndex() = default;

Sharded<const IndexShard> ShardedIndex::filter_tables(TableFilter allowed) const {
  if (session_) return shards_.derive<&make_filtered_shard>(encode_table_filter(allowed, index_));
  return Sharded(std::make_shared<const IndexShard>(IndexShard{index_, std::move(allowed)}));
}

void ShardedIndex::check_unmodified() const {
  if (session_) shards_.call_all<&check_shard_unmodified>();
}

IndexSettings with_cluster_reader(Cluster& cluster, IndexSettings settings) {
  settings.worker_count = cluster.threads();
  settings.ingest_remotely = [&cluster, config = StorageConfig::from_settings(settings)](
                                 const std::vector<Bytes>& batches) {
    return map_on_cluster<&ingest_batch_on_worker>(cluster, batches, config);
  };
  return settings;
}

InputError make_unshared_index_error(const IndexSettings& settings) {
  return InputError(
      "the workers do not have the index " + StorageConfig::from_settings(settings).index,
      {"try: --index with a directory that every machine has at that path, or with s3://"});
}

}  // namespace lakelift
