#include "objectives/column_usage.h"

#include <algorithm>

#include "distributed/sharded.h"
#include "join_discovery/query_table.h"
#include "objectives/parameters.h"
#include "table/column_roles.h"

namespace lakelift {
namespace {

InputColumnRole infer_input_column_role(const ColumnInfo& column) {
  using enum InputColumnRole;
  if (detect_time_unit(column)) return time;
  if (column.kind == ColumnKind::text)
    return column.distinct_count <= kMaxIndicatorCount ? measure : identifier;
  const bool is_row_number = column.distinct_count == column.non_null_count &&
                             column.max_value - column.min_value + 1 == column.distinct_count;
  const bool is_id = column.is_integral && (is_row_number || has_id_name(column));
  return is_id ? identifier : measure;
}

}  // namespace

std::vector<InputColumnRole> classify_input_columns(const InputTable& table,
                                                    const DiscoverOptions& options) {
  const QueryTable query_table(make_non_owning(table), JoinDiscoveryOptions());
  std::vector<InputColumnRole> roles(table.names().size());
  std::ranges::transform(query_table.info.columns, roles.begin(), infer_input_column_role);
  using enum InputColumnRole;
  for (const std::string& name : options.key) {
    InputColumnRole& role = roles[table.require_column(name, "join on")];
    if (role == measure) role = identifier;
  }
  if (options.time) roles[table.require_column(*options.time, "take the time from")] = time;
  if (options.group) roles[table.require_column(*options.group, "group by")] = identifier;
  for (const auto& name : options.ignore) roles[table.require_column(name, "ignore")] = excluded;
  if (!options.target.empty()) roles[table.require_column(options.target, "study")] = excluded;
  return roles;
}

}  // namespace lakelift
