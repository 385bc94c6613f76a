#include <algorithm>
#include <tuple>
#include <utility>

#include "base/hash.h"
#include "catalog/column_detection.h"
#include "catalog/value_histogram.h"
#include "distributed/sharded_calls.h"
#include "execution/aggregate.h"
#include "execution/plan_tables.h"
#include "execution/table_join.h"
#include "join_discovery/declared_joins.h"
#include "join_discovery/join_finders.h"
#include "join_discovery/key_joins.h"
#include "join_discovery/parameters.h"
#include "join_discovery/point_in_time.h"

namespace lakelift {
namespace {

bool can_be_bridge_key(const Catalog& catalog, std::size_t table, const TypedTable& lookup,
                       std::size_t column) {
  const ColumnInfo& info = lookup.info().columns[column];
  if (!info.can_be_key || info.distinct_count < kMinBridgeCardinality) return false;
  const ColumnRole role = catalog.get_roles(table)[column].role;
  if (role == ColumnRole::id) return true;
  if (info.kind == ColumnKind::text)
    return role == ColumnRole::category || role == ColumnRole::text;
  if (role != ColumnRole::measurement && role != ColumnRole::category) return false;
  // Other integers must be a foreign key. That search is too slow to run for every count.
  const bool is_narrow = lookup.info().columns.size() <= kMaxMappingTableColumns;
  return (is_narrow || may_hold_serial_numbers(lookup, column)) &&
         std::ranges::count(catalog.get_relationships(table), std::vector{info.name},
                            &Relationship::columns) > 0;
}

// Returns false if there are few keys, or most rows have the same key.
bool is_discriminative_key(std::span<const std::size_t> rows_per_key, std::size_t row_count) {
  const auto key_count = std::ranges::count_if(rows_per_key, std::identity());
  return std::cmp_greater_equal(key_count, kMinBridgeCardinality) &&
         kMinBridgeRowsPerModeRow * std::ranges::max(rows_per_key) < row_count;
}

bool is_same_key(std::span<const std::uint64_t> a, std::span<const std::uint64_t> b) {
  std::size_t common_count = 0;
  std::size_t equal_count = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    common_count += a[i] != 0 && b[i] != 0;
    equal_count += a[i] != 0 && a[i] == b[i];
  }
  return equal_count > kMaxDistinctKeyAgreement * common_count;
}

// `get_cell(row)` returns the key of an input row.
template <typename GetCell>
KeySignature compute_key_signature(std::size_t row_count, GetCell get_cell) {
  KeySignature signature(std::min(row_count, kKeySignatureRows));
  for (std::size_t i = 0; i < signature.size(); ++i) {
    const auto cell = get_cell(i * row_count / signature.size());
    if (!cell.empty()) signature[i] = static_cast<std::uint64_t>(make_text_key(cell));
  }
  return signature;
}

JoinCandidates select_lookup_tables(std::span<const JoinCandidate> joins, std::size_t row_count) {
  JoinCandidates lookups;
  for (const JoinCandidate& join : joins) {
    const bool has_key = !join.last_join().keys.empty() || join.last_join().spatial;
    if (has_key && !join.requires_time && join.matched_rows >= kMinJoinPathRowFraction * row_count)
      lookups.push_back(join);
  }
  std::ranges::stable_sort(lookups, std::greater(), [](const JoinCandidate& join) {
    const bool is_nearly_unique = join.lake_row_count < kMaxLookupRowsPerKey * join.lake_key_count;
    return std::pair(join.last_join().spatial || is_nearly_unique, join.matched_rows);
  });
  lookups.resize(std::min(lookups.size(), kMaxLookupTables));
  return lookups;
}

using BridgePath = std::vector<JoinPlan>;

// A key or location that a lookup table provides for the next join.
struct BridgeKey {
  BridgePath path;  // through the lookup table, then only the left side of the next join
  std::size_t row_count = 0;
  std::size_t lookup_key_count = 0;
  KeySignature signature{};
  bool is_declared = false;  // then `path` ends with the whole next join
};

// What a lookup table may provide for the next join.
struct BridgeColumns {
  std::vector<std::size_t> keys;
  std::vector<CoordinateColumns> coordinates;
  std::vector<JoinPlan> declared_joins;

  bool empty() const { return keys.empty() && coordinates.empty() && declared_joins.empty(); }

  // Removes those that read a cell which is not known from its row's time.
  void remove_late(const TimeAlignment& alignment, const TableInfo& info) {
    const auto is_late = [&](std::size_t c) { return !alignment.is_readable(c); };
    const auto has_late_key = [&](const JoinPlan& next) {
      return std::ranges::any_of(
          next.keys, [&](const KeyPair& key) { return is_late(require_column(info, key.left)); });
    };
    std::erase_if(keys, is_late);
    std::erase_if(coordinates,
                  [&](auto& pair) { return is_late(require_column(info, pair.latitude)); });
    std::erase_if(declared_joins, has_late_key);
  }
};

BridgeColumns list_bridge_columns(const JoinDiscoveryContext& context,
                                  const JoinCandidate& candidate, const TypedTable& lake,
                                  bool needs_location) {
  BridgeColumns columns;
  for (std::size_t c = 0; c < lake.info().columns.size(); ++c) {
    if (!candidate.is_key(lake.info().columns[c]) &&
        can_be_bridge_key(context.catalog(), candidate.table, lake, c))
      columns.keys.push_back(c);
  }
  if (needs_location) columns.coordinates = find_coordinates(lake.info());
  columns.declared_joins =
      list_declared_joins(context.query(), context.index(), candidate.last_join().table.label());
  return columns;
}

std::vector<BridgeKey> find_bridge_keys(const JoinDiscoveryContext& context,
                                        const JoinCandidate& candidate, bool needs_location) {
  const QueryTable& query = context.query();
  const auto lake = context.index().open_table(candidate.table);
  const TableInfo& info = lake->info();
  BridgeColumns columns = list_bridge_columns(context, candidate, *lake, needs_location);
  if (columns.empty()) return {};

  // In a point-in-time query, a dated table gives the key that was current at the row's time.
  BridgePath lookups = candidate.path;
  if (query.is_point_in_time()) {
    const TimeAlignment alignment =
        align_table_time(context, candidate.table, lookups.back(), *lake);
    if (alignment.is_excluded || alignment.is_equality_only) return {};
    lookups.back().temporal = alignment.match;
    if (alignment.match) lookups.back().temporal->valid_to = alignment.valid_to;
    columns.remove_late(alignment, info);
  }

  TableJoin join(query.probe_side, context.get_probes(candidate.path), candidate.last_join().keys,
                 *lake, make_parent_opener(context.index()));
  const JoinResult joined = join.execute_lookup(lookups.back());
  const JoinMatches& matches = joined.matches;
  join.key_result().drop_unused_fuzzy_mode(lookups.back().keys);

  std::vector<BridgeKey> bridges;
  for (JoinPlan& next : columns.declared_joins) {
    bridges.push_back({.path = lookups, .is_declared = true});
    bridges.back().path.push_back(std::move(next));
  }
  const auto add_bridge = [&](JoinPlan next, const DecodedColumn& column) {
    const std::vector<std::uint32_t> codes = get_unanimous_codes(matches, column);
    const auto get_code = [&](std::size_t probe) { return codes[matches.probe_ranges[probe]]; };
    const std::size_t row_count = joined.grouping->count_rows_if(get_code);
    if (row_count < kMinJoinPathRowFraction * query.row_count()) return;
    std::vector<std::size_t> rows_per_code(column.code_count());
    for (std::size_t probe = 0; probe < joined.grouping->group_count; ++probe)
      rows_per_code[get_code(probe)] += joined.grouping->group_sizes[probe];
    if (!is_discriminative_key(std::span(rows_per_code).subspan(1), row_count)) return;
    const auto get_cell = [&](std::size_t row) {
      return column.format_value(get_code(joined.grouping->row_groups[row]));
    };
    bridges.push_back({lookups, row_count, matches.matched_range_count(),
                       compute_key_signature(query.row_count(), get_cell)});
    // Serial numbers join by name, so equal ones under another name are another key.
    if (!next.keys.empty() &&
        may_hold_serial_numbers(*lake, require_column(info, next.keys[0].left))) {
      for (std::uint64_t& key : bridges.back().signature)
        if (key != 0) key = hash_combine(key, hash_string(next.keys[0].left));
    }
    bridges.back().path.push_back(std::move(next));
  };
  for (const std::size_t c : columns.keys)
    add_bridge({.keys = {{info.columns[c].name}}}, DecodedColumn(*lake, c));
  if (const auto& coordinates = columns.coordinates; !coordinates.empty()) {
    add_bridge({.spatial = SpatialCondition{coordinates.front()}},
               DecodedColumn(*lake, *info.find_column(coordinates.front().latitude)));
  }
  return bridges;
}

std::size_t get_max_bridge_joins(const BridgePath& bridge) {
  return bridge.back().spatial ? kMaxBridgeSpatialJoins : kMaxJoinCandidates;
}

// The paths of the returned candidates contain only their last join.
JoinCandidates find_bridge_joins(const JoinDiscoveryContext& context, const BridgePath& bridge) {
  JoinSearch search = context.make_search(std::max<std::size_t>(
      context.search().min_matched_rows, kMinJoinPathRowFraction * context.query().row_count()));
  search.max_joins = get_max_bridge_joins(bridge);
  if (bridge.back().spatial) return find_spatial_joins(context, bridge, search);

  const auto probes = context.get_probes(bridge);
  return find_single_key_joins(*probes,
                               KeyOverlapFinder(probes->keys.front(), ColumnRole::id, search),
                               JoinEvidence::strong, search);
}

std::vector<JoinCandidates> find_all_bridge_joins(const JoinDiscoveryContext& context,
                                                  const std::vector<BridgePath>& bridges) {
  return invoke_per_item<&find_bridge_joins>(context, bridges);
}

}  // namespace

JoinPathExpander::JoinPathExpander(const ShardedDiscovery& discovery)
    : discovery_(discovery), query_(*discovery.query), has_location_(!query_.coordinates.empty()) {
  for (const std::size_t column : query_.keys) {
    const DictionaryColumn& cells = query_.table->cells(column);
    followed_.push_back(compute_key_signature(query_.row_count(), [&](std::size_t row) {
      return cells.raw_values[cells.row_codes[row]];
    }));
  }
}

JoinCandidates JoinPathExpander::expand(std::span<const JoinCandidate> joins) {
  const bool needs_location = !has_location_ && query_.kinds.has(JoinKind::nearest);
  std::vector<BridgeKey> bridges =
      concatenate(discovery_.per_shard.call_per_item<&find_bridge_keys>(
          select_lookup_tables(joins, query_.row_count()), needs_location));
  // Among tables that cover the same percentage of rows, prefers one that needs no time condition,
  // and then more distinct keys or locations.
  std::ranges::stable_sort(bridges, std::greater(), [&](const BridgeKey& bridge) {
    const std::size_t percentage = 100 * bridge.row_count / query_.row_count();
    return std::tuple(percentage, !bridge.path[bridge.path.size() - 2].temporal,
                      bridge.lookup_key_count, bridge.row_count);
  });

  std::vector<BridgePath> paths;
  std::vector<BridgePath> declared_paths;
  for (BridgeKey& bridge : bridges) {
    if (bridge.is_declared) {
      declared_paths.push_back(std::move(bridge.path));
      continue;
    }
    if (paths.size() == kMaxBridgeKeys) continue;
    const bool is_spatial = bridge.path.back().spatial.has_value();
    const auto is_same = [&](const auto& other) { return is_same_key(other, bridge.signature); };
    if (is_spatial ? has_location_ : std::ranges::any_of(followed_, is_same)) continue;
    paths.push_back(std::move(bridge.path));
    followed_.push_back(std::move(bridge.signature));
    has_location_ = has_location_ || is_spatial;
  }
  JoinCandidates expanded = measure_declared_joins(discovery_, std::move(declared_paths));
  if (paths.empty()) return expanded;

  auto found = concatenate_by_index(discovery_.per_shard.call_all<&find_all_bridge_joins>(paths));
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const std::span lookups(paths[i].begin(), paths[i].end() - 1);
    for (JoinCandidate& join :
         select_top_joins(std::move(found[i]), get_max_bridge_joins(paths[i]))) {
      if (std::ranges::count(lookups, join.last_join().table, &JoinPlan::table) > 0) continue;
      join.path.insert(join.path.begin(), lookups.begin(), lookups.end());
      expanded.push_back(std::move(join));
    }
  }
  return expanded;
}

}  // namespace lakelift
