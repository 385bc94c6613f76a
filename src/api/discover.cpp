// Lake::discover(): the stages of the pipeline, in order.

#include <optional>

#include "api/discover_result.h"
#include "api/lake_context.h"
#include "api/parameters.h"
#include "base/parallel.h"
#include "execution/augment.h"
#include "join_discovery/discover_joins.h"
#include "lakelift/error.h"
#include "selection/profiles/semantic_similarity.h"

namespace lakelift {
namespace {

std::optional<double> get_join_timeout(const DiscoverOptions& options) {
  if (!options.max_seconds) return std::nullopt;
  return kJoinTimeFraction * *options.max_seconds;
}

JoinDiscoveryOptions make_join_options(const ObjectiveInput& input, const ObjectiveType& type,
                                       CatalogSettings catalog) {
  return {.key = input.options.key,
          .excluded_columns = input.dataset.excluded_columns,
          .group = input.dataset.group_column,
          .kinds = input.options.joins,
          .time = input.options.time,
          .lag = input.options.lag,
          .infer_time = !input.options.no_time,
          .allow_small_keys = type.uses_small_keys,
          .catalog = std::move(catalog)};
}

// The stages up to selection: joins and features, which do not see the target, and then filters.
struct CandidateStages {
  CandidateStages(const ObjectiveInput& input, const JoinDiscoveryOptions& options,
                  const ShardedIndex& index, Monitor& monitor)
      : discovery(index, input.allowed_tables,
                  std::make_shared<const QueryTable>(input.dataset.table, options),
                  DiscoveryPurpose::prediction),
        store(generate_features(discovery, discover_joins(discovery), monitor)),
        filtered(filter_candidates(store, *discovery.query, input.dataset, input.options, index)) {}

  ShardedDiscovery discovery;
  CandidateStore store;
  FilteredCandidates filtered;
};

// Returns the tables of `leaks` that hold the target only because no lag hides the row's own
// period.
std::vector<std::size_t> find_target_histories(const LeaksByTable& leaks) {
  std::vector<std::size_t> tables;
  for (const auto& [table, leak] : leaks)
    if (leak.plan.has_earlier_periods()) tables.push_back(table);
  return tables;
}

// Returns the `first_leaks`, found with no lag, whose tables were then used with one.
std::vector<Suspect> list_lagged_suspects(const LeaksByTable& first_leaks,
                                          const LeaksByTable& leaks) {
  std::vector<Suspect> suspects;
  for (const auto& [table, leak] : first_leaks) {
    if (leaks.contains(table) || !leak.plan.has_earlier_periods()) continue;
    suspects.push_back(
        {to_lake_column(leak.plan), leak.reason + "; only earlier periods are used"});
  }
  return suspects;
}

// Runs the stages that need the index. They are run again if the index has to be repaired.
DiscoverResult search_lake(const Lake::Context& lake, const ShardedIndex& index,
                           const ObjectiveInput& input, const ObjectiveType& type,
                           const Objective& objective) {
  const DiscoverOptions& options = input.options;
  const Dataset& dataset = input.dataset;
  DeadlineMonitor deadline(lake.monitor, options.max_seconds);
  DeadlineMonitor join_deadline(lake.monitor, get_join_timeout(options));

  JoinDiscoveryOptions join_options =
      make_join_options(input, type, input.make_catalog_settings(index.index()));
  std::optional<CandidateStages> stages(std::in_place, input, join_options, index, join_deadline);
  const LeaksByTable first_leaks = stages->filtered.leaks;
  if (stages->discovery.query->lag == Duration{})
    join_options.target_history_tables = find_target_histories(first_leaks);
  if (!join_options.target_history_tables.empty() && !join_deadline.stop_requested())
    stages.emplace(input, join_options, index, join_deadline);
  const QueryTable& query = *stages->discovery.query;
  const CandidateStore& store = stages->store;
  const auto& [candidates, leaks, proxies] = stages->filtered;

  std::optional<SemanticSimilarity> semantic;
  if (options.semantic) {
    semantic.emplace(
        store, dataset.table->names(), options.target,
        SemanticSimilarity::Directories{*options.semantic, lake.settings.store->directory()},
        deadline);
  }
  const auto selector = make_selector(options, dataset, semantic ? &*semantic : nullptr);
  const Selection selection = objective.select(candidates, *selector, deadline);

  const Catalog catalog(index.index(), query.catalog);
  DiscoverResult result =
      materialize(selection, candidates, catalog, input.table, options, lake.monitor);
  result.goal = type.name;
  if (query.is_point_in_time()) result.time = {query.time_spec().columns, query.is_time_inferred};
  result.suspects = list_suspects(store, leaks);
  std::ranges::move(list_lagged_suspects(first_leaks, leaks), std::back_inserter(result.suspects));
  if ((deadline.timed_out() || join_deadline.timed_out()) && result.failure.empty())
    result.stopped = "time_budget";
  for (std::size_t i = 0; semantic && i < result.columns.size(); ++i)
    result.columns[i].semantic =
        semantic->get_similarity(candidates.load_plan(selection.selected[i]));
  selection.annotate(result);
  if (proxies) add_fairness_report(*proxies, store, selection, dataset.task.target, result);
  return result;
}

}  // namespace

DiscoverResult Lake::discover(const Table& table, const DiscoverOptions& options) const {
  // Invalid options are reported before the index is refreshed, which may take long.
  const ObjectiveType& type = find_objective_type(options);
  if (options.no_time && (options.time || options.lag))
    throw InputError("--no-time contradicts --time and --lag", {"try: only one of them"});
  Dataset dataset;
  const auto make_catalog_settings = [&](const Index& index) {
    return context_->make_catalog_settings(index, table.data().input.get());
  };
  const ObjectiveInput input{table,
                             dataset,
                             options,
                             context_->make_table_filter(table),
                             context_->cluster.get(),
                             make_catalog_settings};
  std::unique_ptr<Objective> objective;
  run_with_threads(context_->threads, [&] {
    dataset = prepare_dataset(table.data().input, options, context_->monitor);
    objective = type.make(input);
  });
  check_strategy(options);
  return context_->run_query([&](const ShardedIndex& index) {
    return search_lake(*context_, index, input, type, *objective);
  });
}

}  // namespace lakelift
