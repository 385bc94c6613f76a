#include <algorithm>
#include <atomic>
#include <map>
#include <utility>

#include "distributed/sharded_calls.h"
#include "features/candidate_store.h"
#include "features/generation/feature_generator.h"

namespace lakelift {
namespace {

// Workers have no access to the monitor, so the driver polls it between rounds of this size.
constexpr std::size_t kJoinsPerRound = 1000;

struct GenerationTask {
  std::size_t table = 0;
  std::size_t rank = 0;
  JoinCandidate join;
  GenerationBudget budget;
};

struct GenerationStatus {
  bool has_features = false;
  bool has_ambiguous_dates = false;
};

// Accumulates the feature batches of one shard until all are generated.
class ShardFeatureBuilder {
 public:
  ShardFeatureBuilder(const JoinDiscoveryContext& context, std::size_t join_count)
      : context_(context), generator_(context), batches_(join_count) {}

  // Thread-safe for distinct tasks.
  GenerationStatus generate(const GenerationTask& task) {
    const FeatureBatch& batch = batches_[task.rank] = generator_.generate(task.join, task.budget);
    return {!batch.features.empty(), batch.has_ambiguous_dates};
  }

  // Moves the features of all batches into a shard.
  CandidateShard build_shard() {
    std::map<std::vector<std::size_t>, std::vector<GeneratedFeature*>> grouped;
    std::size_t count = 0;
    for (FeatureBatch& batch : batches_) {
      for (auto& feature : batch.features) grouped[feature.grouping->columns].push_back(&feature);
      count += batch.features.size();
    }
    CandidateShard shard{context_.index(), context_.query().table};
    shard.candidates.reserve(count);
    shard.plans.reserve(count);
    for (auto& [grouping_columns, members] : grouped) {
      std::ranges::stable_sort(members, {}, [](auto* feature) { return feature->candidate.table; });
      for (GeneratedFeature* feature : members) {
        feature->candidate.grouping = shard.groupings.size();
        shard.candidates.push_back(std::move(feature->candidate));
        shard.plans.emplace_back(std::move(feature->plan));
      }
      shard.groupings.push_back(*members.front()->grouping);
    }
    return shard;
  }

 private:
  const JoinDiscoveryContext& context_;
  FeatureGenerator generator_;
  std::vector<FeatureBatch> batches_;
};

std::vector<GenerationStatus> run_generation_tasks(const Sharded<ShardFeatureBuilder>& builders,
                                                   const std::vector<GenerationTask>& tasks,
                                                   Monitor& monitor) {
  std::vector<GenerationStatus> statuses(tasks.size());
  std::atomic<std::size_t> done = 0;
  if (builders.local()) {
    parallel_for(tasks.size(), [&](std::size_t i) {
      if (monitor.stop_requested()) return;
      monitor.progress("Joining", done++, tasks.size());
      statuses[i] = builders.local()->generate(tasks[i]);
    });
    return statuses;
  }
  while (done < tasks.size() && !monitor.stop_requested()) {
    monitor.progress("Joining", done, tasks.size());
    const auto first = tasks.begin() + done;
    const std::vector round(first, first + std::min(tasks.size() - done, kJoinsPerRound));
    for (const auto& status : builders.call_per_item<&ShardFeatureBuilder::generate>(round))
      statuses[done++] = status;
  }
  return statuses;
}

}  // namespace

CandidateStore generate_features(const ShardedDiscovery& discovery, JoinCandidates joins,
                                 Monitor& monitor) {
  std::vector<GenerationTask> tasks;
  for (const GenerationBudget& budget : allocate_budgets(joins, discovery)) {
    JoinCandidate& join = joins[tasks.size()];
    tasks.push_back({join.table, tasks.size(), std::move(join), budget});
  }
  const auto builders = discovery.per_shard.construct<ShardFeatureBuilder>(tasks.size());
  const std::vector<GenerationStatus> statuses = run_generation_tasks(builders, tasks, monitor);

  std::size_t join_count = 0;
  std::vector<std::string> ambiguous_tables;
  for (std::size_t i = 0; i < statuses.size(); ++i) {
    join_count += statuses[i].has_features;
    if (statuses[i].has_ambiguous_dates)
      ambiguous_tables.push_back(tasks[i].join.last_join().table.label());
  }
  warn_of_ambiguous_dates(std::move(ambiguous_tables), monitor);
  return {discovery, builders.derive<&ShardFeatureBuilder::build_shard>(), join_count};
}

}  // namespace lakelift
