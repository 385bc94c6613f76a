#include "features/candidate_store.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <numeric>
#include <utility>

#include "distributed/sharded_calls.h"
#include "execution/executor.h"
#include "index/index.h"
#include "join_discovery/join_discovery_context.h"
#include "join_discovery/plan_serialization.h"

namespace lakelift {
namespace {

// The metadata of the contiguous candidates of one table and grouping.
struct MetadataRun {
  std::vector<std::size_t> grouping;  // the grouping's columns
  std::uint32_t table = 0;
  std::vector<std::uint64_t> fingerprints{};
  std::vector<std::uint64_t> plan_hashes{};
  std::vector<float> match_rates{};
  std::vector<std::uint8_t> complexities{};
};

std::vector<MetadataRun> collect_metadata_runs(const CandidateShard& shard) {
  std::vector<MetadataRun> runs;
  for (const Candidate& candidate : shard.candidates) {
    const std::vector<std::size_t>& grouping = shard.groupings[candidate.grouping].columns;
    if (runs.empty() || runs.back().table != candidate.table || runs.back().grouping != grouping)
      runs.push_back({grouping, candidate.table});
    runs.back().fingerprints.push_back(candidate.fingerprint);
    runs.back().plan_hashes.push_back(candidate.plan_hash);
    runs.back().match_rates.push_back(candidate.match_rate);
    runs.back().complexities.push_back(candidate.complexity);
  }
  return runs;
}

struct CandidateRequest {
  std::uint32_t table = 0;
  std::uint32_t local_index = 0;
};

struct CandidatePayload {
  std::vector<std::uint8_t> bins;
  bool categorical = false;
  FeaturePlan plan;
};

CandidatePayload get_payload(const CandidateShard& shard, const CandidateRequest& request) {
  const Candidate& candidate = shard.candidates.at(request.local_index);
  return {candidate.bins, candidate.categorical, *shard.plans[request.local_index]};
}

}  // namespace

Feature CandidateShard::make_binned_feature(std::size_t candidate) const {
  const BinsByRow bins(candidates[candidate], groupings);
  Feature feature{std::vector<double>(table->row_count()), candidates[candidate].categorical};
  for (std::uint32_t i = 0; i < feature.values.size(); ++i) feature.values[i] = bins.get_value(i);
  return feature;
}

Feature CandidateShard::compute_exact_feature(std::size_t candidate) const {
  const std::span plan(&*plans[candidate], 1);
  const AddedColumn column = execute_plans(plan, *table, index).front().column;
  return column.groups.gather(*column.row_groups);
}

// The driver's merged copy of the workers' candidate shards. It starts with only the metadata, and
// fetches bins and plans, which are nearly all the bytes, on demand. Thread-safe.
class RemoteCandidateCache {
 public:
  RemoteCandidateCache(Sharded<const CandidateShard> shards, const ShardedDiscovery& discovery);

  const CandidateShard& merged() const { return merged_; }

  // The index in merged() of each candidate, by shard.
  const std::vector<std::vector<std::uint32_t>>& global_indices() const { return global_indices_; }

  bool is_fetched(std::size_t index) const { return is_fetched_[index]; }
  void fetch(std::span<const std::uint32_t> indices);
  void fetch_all();

 private:
  Sharded<const CandidateShard> shards_;
  CandidateShard merged_;
  std::vector<std::vector<std::uint32_t>> global_indices_;
  std::vector<std::uint32_t> local_indices_;  // by index in `merged_`

  std::mutex fetch_mutex_;
  std::vector<std::atomic<bool>> is_fetched_;
  std::atomic<bool> has_all_ = false;
};

RemoteCandidateCache::RemoteCandidateCache(Sharded<const CandidateShard> shards,
                                           const ShardedDiscovery& discovery)
    : shards_(std::move(shards)), merged_{discovery.index, discovery.query->table} {
  const auto shard_runs = shards_.call_all<&collect_metadata_runs>();
  using GroupingAndTable = std::pair<std::vector<std::size_t>, std::uint32_t>;
  std::map<GroupingAndTable, std::pair<std::size_t, const MetadataRun*>> sorted;
  for (std::size_t shard = 0; shard < shard_runs.size(); ++shard)
    for (const auto& run : shard_runs[shard]) sorted[{run.grouping, run.table}] = {shard, &run};

  global_indices_.resize(shard_runs.size());
  for (const auto& entry : sorted) {
    const auto [shard, run] = entry.second;
    if (merged_.groupings.empty() || merged_.groupings.back().columns != run->grouping)
      merged_.groupings.push_back(discovery.query->probe_side.get_grouping(run->grouping));
    for (std::size_t i = 0; i < run->plan_hashes.size(); ++i) {
      local_indices_.push_back(global_indices_[shard].size());
      global_indices_[shard].push_back(merged_.candidates.size());
      const auto grouping = static_cast<std::uint32_t>(merged_.groupings.size() - 1);
      merged_.candidates.push_back(
          {{run->table, grouping, run->fingerprints[i], run->plan_hashes[i], run->match_rates[i],
            run->complexities[i]}});
    }
  }
  merged_.plans.resize(merged_.candidates.size());
  is_fetched_ = std::vector<std::atomic<bool>>(merged_.candidates.size());
}

void RemoteCandidateCache::fetch(std::span<const std::uint32_t> indices) {
  const std::scoped_lock lock(fetch_mutex_);
  std::vector<std::uint32_t> missing;
  std::vector<CandidateRequest> requests;
  for (const std::uint32_t index : indices) {
    if (is_fetched(index)) continue;
    missing.push_back(index);
    requests.push_back({merged_.candidates[index].table, local_indices_[index]});
  }

  std::vector<CandidatePayload> payloads = shards_.call_per_item<&get_payload>(requests);
  for (std::size_t i = 0; i < missing.size(); ++i) {
    if (is_fetched(missing[i])) continue;  // listed twice, and may already be in use
    merged_.candidates[missing[i]].bins = std::move(payloads[i].bins);
    merged_.candidates[missing[i]].categorical = payloads[i].categorical;
    merged_.plans[missing[i]] = std::move(payloads[i].plan);
    is_fetched_[missing[i]] = true;
  }
}

void RemoteCandidateCache::fetch_all() {
  if (has_all_) return;
  std::vector<std::uint32_t> all(merged_.candidates.size());
  std::iota(all.begin(), all.end(), 0);
  fetch(all);
  has_all_ = true;
}

CandidateStore::CandidateStore(const ShardedDiscovery& discovery,
                               Sharded<const CandidateShard> shards, std::size_t join_count)
    : shards_(std::make_shared<const Sharded<const CandidateShard>>(std::move(shards))),
      remote_(shards_->local() ? nullptr
                               : std::make_shared<RemoteCandidateCache>(*shards_, discovery)),
      merged_(remote_ ? remote_->merged() : *shards_->local()),
      candidates_(merged_.candidates),
      join_count_(join_count) {}

const TableName& CandidateStore::table_name(std::size_t index) const {
  return merged_.index.table_name(candidates_[index].table);
}

const FeaturePlan& CandidateStore::load_plan(std::size_t index) const {
  return *ensure_loaded(index).plans[index];
}

Feature CandidateStore::load_binned_feature(std::size_t index) const {
  return ensure_loaded(index).make_binned_feature(index);
}

Feature CandidateStore::load_exact_feature(std::size_t index) const {
  return ensure_loaded(index).compute_exact_feature(index);
}

bool CandidateStore::is_loaded(std::size_t index) const {
  return !remote_ || remote_->is_fetched(index);
}

void CandidateStore::prefetch(std::span<const std::uint32_t> indices) const {
  if (remote_) remote_->fetch(indices);
}

std::uint32_t CandidateStore::to_global_index(std::size_t shard, std::uint32_t local_index) const {
  return remote_ ? remote_->global_indices()[shard][local_index] : local_index;
}

const CandidateShard& CandidateStore::ensure_loaded(std::size_t index) const {
  if (!is_loaded(index)) remote_->fetch_all();
  return merged_;
}

}  // namespace lakelift
