#include "join_discovery/declared_joins.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "catalog/table_paths.h"
#include "distributed/sharded_calls.h"

namespace lakelift {
namespace {

std::optional<JoinCandidate> measure_declared_join(const JoinDiscoveryContext& context,
                                                   const JoinCandidate& declared) {
  if (!context.search().allowed(declared.last_join().table)) return std::nullopt;
  const auto probes = context.get_probes(declared.path);
  std::vector<KeyPair> keys = declared.last_join().keys;
  for (std::size_t k = 0; k < keys.size(); ++k) keys[k].mode = probes->keys[k].mode();
  const auto lake = context.index().open_table(declared.table);
  JoinCandidate join =
      measure_join(*probes, std::move(keys), declared.table, *lake, context.index()).candidate;
  if (join.matched_rows == 0) return std::nullopt;
  join.path.insert(join.path.begin(), declared.path.begin(), declared.path.end() - 1);
  join.evidence = JoinEvidence::declared;
  return join;
}

}  // namespace

std::vector<JoinPlan> list_declared_joins(const QueryTable& query, const Index& index,
                                          std::string_view label) {
  std::vector<JoinPlan> joins;
  const auto add_join = [&](const std::vector<std::string>& left, const std::string& right_label,
                            const std::vector<std::string>& right) {
    const auto table = find_table_by_label(index, right_label);
    if (!table) return;
    joins.push_back({.table = index.table_name(*table)});
    for (std::size_t k = 0; k < left.size(); ++k) joins.back().keys.push_back({left[k], right[k]});
  };
  for (const RelationshipCorrection& declared : query.catalog.corrections.relationships) {
    if (declared.child == label)
      add_join(declared.columns, declared.parent, declared.parent_columns);
    if (declared.parent == label)
      add_join(declared.parent_columns, declared.child, declared.columns);
  }
  return joins;
}

JoinCandidates measure_declared_joins(const ShardedDiscovery& discovery,
                                      std::vector<std::vector<JoinPlan>> paths) {
  JoinCandidates declared;
  for (std::vector<JoinPlan>& path : paths) {
    const TableName& name = path.back().table;
    if (std::ranges::count(path, name, &JoinPlan::table) > 1) continue;
    const std::size_t table = discovery.index.find_table(name);
    declared.push_back({.table = table, .path = std::move(path)});
  }
  JoinCandidates joins;
  if (declared.empty()) return joins;
  for (auto& join : discovery.per_shard.call_per_item<&measure_declared_join>(declared))
    if (join) joins.push_back(std::move(*join));
  return joins;
}

JoinCandidates find_declared_input_joins(const ShardedDiscovery& discovery) {
  const QueryTable& query = *discovery.query;
  std::vector<std::vector<JoinPlan>> paths;
  for (JoinPlan& join : list_declared_joins(query, discovery.index, kInputTableName)) {
    bool is_usable = true;
    for (KeyPair& key : join.keys) {
      const ColumnInfo& column = get_column_info(query.info, key.left);
      is_usable = is_usable && column.non_null_count > 0;
      if (column.kind == ColumnKind::date) key.mode = KeyMatchMode::date;
    }
    if (is_usable) paths.push_back({std::move(join)});
  }
  return measure_declared_joins(discovery, std::move(paths));
}

bool is_declared_unrelated(const QueryTable& query, const JoinCandidate& join) {
  const auto has_no_parent = [&](const std::string& label, std::string KeyPair::* side) {
    return std::ranges::any_of(query.catalog.corrections.relationships, [&](const auto& declared) {
      return declared.parent.empty() && declared.child == label &&
             std::ranges::is_permutation(declared.columns, join.last_join().keys, {}, {}, side);
    });
  };
  const std::size_t length = join.path.size();
  const std::string left_label =
      length == 1 ? std::string(kInputTableName) : join.path[length - 2].table.label();
  // A unique lake column is the parent in this join, whether or not it has one itself.
  const bool is_lake_child = join.lake_key_count < join.lake_row_count;
  return has_no_parent(left_label, &KeyPair::left) ||
         (is_lake_child && has_no_parent(join.last_join().table.label(), &KeyPair::right));
}

}  // namespace lakelift
