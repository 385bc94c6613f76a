#include "features/filter_candidates.h"

#include <algorithm>
#include <map>
#include <set>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "base/monitors.h"
#include "base/text.h"
#include "index/index.h"
#include "join_discovery/discover_joins.h"
#include "lakelift/error.h"

namespace lakelift {
namespace {

std::string format_qualified_column(const TableName& table, std::string_view column) {
  return fmt::format("{}:{}", table.label(), column);
}

// Both names may contain colons, so each table name is tried as a prefix of `value`.
void require_lake_column(const std::string& value, const Index& index) {
  std::vector<std::string> columns;
  for (std::size_t table = 0; table < index.table_count(); ++table) {
    std::string_view name = value;
    if (!consume_prefix(name, format_qualified_column(index.table_name(table), ""))) continue;
    const auto opened = index.open_table(table);
    if (opened->info().find_column(name)) return;
    for (const ColumnInfo& column : opened->info().columns) columns.push_back(column.name);
  }
  throw InputError(fmt::format("cannot reject \"{}\": the lake has no such column", value),
                   {columns.empty() ? "" : "that table's columns: " + format_name_list(columns),
                    "try: TABLE:COLUMN, as a result gives it for each added column"});
}

// Returns, for each candidate in `store`, whether it reads or filters on a column in `values`.
// Throws InputError if a value names no column, since a typo would otherwise keep the column in.
std::vector<bool> find_rejected(std::span<const std::string> values, const CandidateStore& store) {
  std::vector<bool> rejected(store.size());
  if (values.empty()) return rejected;
  std::map<std::string, bool> was_matched;
  for (const std::string& value : values) was_matched[value] = false;

  std::vector<std::uint32_t> in_named_tables;
  for (std::uint32_t i = 0; i < store.size(); ++i) {
    const std::string table = format_qualified_column(store.table_name(i), "");
    if (std::ranges::any_of(values, [&](const auto& value) { return value.starts_with(table); }))
      in_named_tables.push_back(i);
  }
  store.prefetch(in_named_tables);
  for (const std::uint32_t i : in_named_tables) {
    for (const auto& [table, column] : store.load_plan(i).list_source_columns()) {
      const auto found = was_matched.find(format_qualified_column(table, column));
      if (found != was_matched.end()) rejected[i] = found->second = true;
    }
  }
  // A column created by unpivoting exists only in the store, so only unmatched values are checked.
  for (const auto& [value, matched] : was_matched)
    if (!matched) require_lake_column(value, store.index());
  return rejected;
}

// Returns the lake tables with a join that maps several input rows to the same value.
std::set<TableName> find_many_to_one_tables(const CandidateStore& store, std::size_t row_count) {
  std::set<TableName> tables;
  for (std::size_t i = 0; i < store.size(); ++i) {
    const RowGrouping& grouping = store.groupings()[store[i].grouping];
    if (grouping.group_count < row_count) tables.insert(store.table_name(i));
  }
  return tables;
}

// Generates the candidates of `tables` by exact joins on every input column but the target.
CandidateStore generate_with_any_key(const std::set<TableName>& tables, const QueryTable& query,
                                     const Dataset& dataset, const DiscoverOptions& options,
                                     const ShardedIndex& index) {
  JoinDiscoveryOptions joins{
      .excluded_columns = {dataset.table->require_column(options.target, "predict")},
      .kinds = {"composite", "date"},
      .time = options.time,
      .lag = options.lag,
      .infer_time = query.is_time_inferred,
      .catalog = query.catalog,
      .target_history_tables = query.target_history_tables};
  if (query.is_point_in_time()) joins.kinds.emplace_back("as-of");
  const ShardedDiscovery discovery(
      index, [&](const TableName& name) { return tables.contains(name); },
      std::make_shared<const QueryTable>(dataset.table, joins), DiscoveryPurpose::prediction);
  return generate_features(discovery, discover_joins(discovery), get_null_monitor());
}

LeaksByTable find_target_leaks(const CandidateStore& store, const QueryTable& query,
                               const Dataset& dataset, const DiscoverOptions& options,
                               const ShardedIndex& index) {
  if (!dataset.has_target()) return {};
  const auto exempt = [&](const TableName& name) { return matches_any_glob(name, options.allow); };
  LeaksByTable leaks = find_leaks(store, dataset, exempt);
  if (options.key.empty() && options.ignore.empty() && options.joins.empty()) return leaks;

  // Aggregating by one key can hide a copy of the target that a join on other columns would reveal.
  const std::set<TableName> tables = find_many_to_one_tables(store, dataset.table->row_count());
  if (tables.empty()) return leaks;
  const CandidateStore unrestricted = generate_with_any_key(tables, query, dataset, options, index);
  leaks.merge(find_leaks(unrestricted, dataset, exempt));
  return leaks;
}

}  // namespace

std::string format_reject_value(const FeaturePlan& plan) {
  return format_qualified_column(plan.table(), plan.column_name());
}

FilteredCandidates filter_candidates(const CandidateStore& store, const QueryTable& query,
                                     const Dataset& dataset, const DiscoverOptions& options,
                                     const ShardedIndex& index) {
  LeaksByTable leaks = find_target_leaks(store, query, dataset, options, index);
  auto proxies = SensitiveProxies::find(dataset, store, options.prediction);
  const std::vector<bool> is_rejected = find_rejected(options.reject, store);
  const std::vector<bool> is_leaking = find_leaking_candidates(store, leaks);
  CandidateSet candidates(store, dataset.unlabeled_rows, [&](std::size_t i) {
    return !is_leaking[i] && !is_rejected[i] && !(proxies && proxies->contains(i));
  });
  return {std::move(candidates), std::move(leaks), std::move(proxies)};
}

}  // namespace lakelift
