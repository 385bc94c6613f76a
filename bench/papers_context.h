#pragma once

#include <algorithm>
#include <ctime>
#include <functional>
#include <span>
#include <string>

#include "api/lake_context.h"
#include "features/filter_candidates.h"
#include "join_discovery/discover_joins.h"
#include "objectives/objective.h"

namespace lakelift {

inline double get_process_cpu_seconds() {
  return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

template <typename Job>
double measure_cpu_seconds(Job job) {
  const double start = get_process_cpu_seconds();
  job();
  return get_process_cpu_seconds() - start;
}

// Gives rare, small gains that never reach theta, so that a search uses its whole query budget.
class TrivialScorer : public Scorer {
 public:
  double score(std::span<const CandidateId> added) const override {
    return 0.01 * std::ranges::count_if(added, [](CandidateId id) { return id % 200 == 199; });
  }
};

// Generates candidates and runs `job` on one thread. `arguments` are LAKE INDEX TABLE [EXCLUDE]...
inline void with_candidates(
    std::span<const std::string> arguments, const DiscoverOptions& options,
    const std::function<void(const ObjectiveInput&, const CandidateSet&)>& job) {
  Monitor monitor;
  const Lake::Context lake{.settings = {open_lake(arguments[0]), open_index_store(arguments[1])},
                           .exclude = {arguments.begin() + 3, arguments.end()},
                           .threads = 1,
                           .monitor = monitor};
  const Table table = Table::read(arguments[2]);
  const Dataset dataset = prepare_dataset(table.data().input, options, monitor);
  const ObjectiveInput input{table, dataset, options, lake.make_table_filter(table)};
  const JoinDiscoveryOptions join_options{.excluded_columns = dataset.excluded_columns,
                                          .group = dataset.group_column};
  lake.with_index([&](const Index& index) {
    const ShardedIndex shards(index);
    const ShardedDiscovery discovery(
        shards, input.allowed_tables,
        std::make_shared<const QueryTable>(dataset.table, join_options),
        DiscoveryPurpose::prediction);
    const CandidateStore store = generate_features(discovery, discover_joins(discovery), monitor);
    job(input, filter_candidates(store, *discovery.query, dataset, options, shards).candidates);
  });
}

}  // namespace lakelift
