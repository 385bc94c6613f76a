#include "join_discovery/query_table.h"

#include <algorithm>
#include <array>
#include <set>
#include <string_view>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/parallel.h"
#include "base/text.h"
#include "catalog/column_detection.h"
#include "join_discovery/input_time.h"
#include "join_discovery/join_candidate.h"
#include "lakelift/error.h"
#include "table/typed_input.h"

namespace lakelift {
namespace {

bool is_time_component(const std::string& name, const TimeColumnSpec& spec) {
  return std::ranges::count(spec.columns, name) > 0;
}

}  // namespace

JoinKindSet::JoinKindSet(std::span<const std::string> names) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"exact", "composite", "multi-hop", "aggregate", "long",
                                       "wide", "date", "as-of", "nearest", "fuzzy", "nested"});
  if (names.empty()) allowed_.set();
  for (const std::string& name : names) {
    const auto* found = std::ranges::find(kNames, name);
    if (found == kNames.end()) {
      throw InputError(fmt::format("there is no kind of join \"{}\"", name),
                       {fmt::format("try: {}", fmt::join(kNames, ", "))});
    }
    allowed_.set(found - kNames.begin());
  }
}

QueryTable::QueryTable(std::shared_ptr<const InputTable> input, QueryTableMetadata metadata)
    : QueryTableMetadata(std::move(metadata)), table(std::move(input)), probe_side(*table) {}

QueryTable::QueryTable(std::shared_ptr<const InputTable> input, const JoinDiscoveryOptions& options)
    : QueryTable(std::move(input),
                 QueryTableMetadata{.kinds = JoinKindSet(options.kinds),
                                    .has_explicit_key = !options.key.empty(),
                                    .allow_small_keys = options.allow_small_keys,
                                    .group = options.group,
                                    .target_history_tables = options.target_history_tables,
                                    .catalog = options.catalog}) {
  keys = resolve_key_columns(*table, options.key);
  info = compute_info([&](std::size_t c) {
    return has_explicit_key ? std::ranges::count(keys, c) > 0
                            : std::ranges::count(options.excluded_columns, c) == 0;
  });
  const TypedInput typed(*table, info);
  const TableCorrection& correction = catalog.corrections.get_table(kInputTableName);
  for (const InferredRole& inferred : infer_column_roles(typed, correction))
    roles.push_back(inferred.role);
  init_time_columns(options);
  if (kinds.has(JoinKind::nearest)) coordinates = find_coordinates(info);
  if (has_explicit_key) {
    apply_explicit_key(options.key);
  } else {
    find_key_columns();
  }
}

std::vector<std::size_t> QueryTable::list_join_columns() const {
  std::set<std::size_t> columns(keys.begin(), keys.end());
  const auto add = [&](const std::string& name) {
    columns.insert(table->require_column(name, "join on"));
  };
  for (const auto& parses : time_columns) std::ranges::for_each(parses[0].spec.columns, add);
  for (const CoordinateColumns& pair : coordinates) {
    add(pair.latitude);
    add(pair.longitude);
  }
  for (const RelationshipCorrection& declared : catalog.corrections.relationships) {
    if (declared.child == kInputTableName) std::ranges::for_each(declared.columns, add);
    if (declared.parent == kInputTableName) std::ranges::for_each(declared.parent_columns, add);
  }
  return {columns.begin(), columns.end()};
}

TableInfo QueryTable::compute_info(const std::function<bool(std::size_t)>& is_included) const {
  TableInfo result{std::vector<ColumnInfo>(table->names().size()), row_count(), /*part_count=*/1};
  parallel_for(result.columns.size(), [&](std::size_t c) {
    result.columns[c] = is_included(c) ? table->compute_info(c) : ColumnInfo{table->names()[c]};
  });
  return result;
}

void QueryTable::init_time_columns(const JoinDiscoveryOptions& options) {
  if (options.time) {
    time_columns.push_back({parse_explicit_time_columns(probe_side, {*options.time})});
  } else if (options.infer_time) {
    infer_time_column(options);
  }
  if (!time_columns.empty()) {
    lag = parse_lag(options.lag.value_or("0"), time_spec());
    for (const std::string& name : time_spec().columns) {
      const std::size_t column = table->require_column(name, "order by");
      info.columns[column] = table->compute_info(column);
    }
    return;
  }
  if (options.lag)
    throw InputError("--lag needs --time", {"try: --time with the column that dates your rows"});
  for (const TimeColumnSpec& spec : detect_input_time_columns(TypedInput(*table, info)))
    time_columns.push_back(parse_time_column(probe_side, spec));
}

void QueryTable::infer_time_column(const JoinDiscoveryOptions& options) {
  const TableCorrection& correction = catalog.corrections.get_table(kInputTableName);
  // A date in an explicit key comes first. Any other column that is not excluded may follow.
  std::optional<TimeColumnSpec> spec;
  if (!correction.event_time) spec = infer_input_time(TypedInput(*table, info), correction);
  if (!spec && (has_explicit_key || correction.event_time)) {
    const TableInfo all = compute_info(
        [&](std::size_t c) { return std::ranges::count(options.excluded_columns, c) == 0; });
    spec = infer_input_time(TypedInput(*table, all), correction);
  }
  if (!spec) return;
  // An exact join on a year alone cannot match a later year.
  const ColumnInfo& column = get_column_info(info, spec->columns.front());
  if (options.key == spec->columns && keys.size() == 1 && column.kind != ColumnKind::date) return;
  time_columns.push_back(parse_time_column(probe_side, *spec));
  check_labels_are_understood(*table, time_columns.front().front());
  is_time_inferred = true;
}

void QueryTable::apply_explicit_key(std::span<const std::string> names) {
  const bool is_single_non_date_key = names.size() == 1 && !is_point_in_time() &&
                                      info.columns[keys.front()].kind != ColumnKind::date;
  time_columns.resize(std::min<std::size_t>(time_columns.size(), is_single_non_date_key ? 0 : 1));
  const auto is_time_column = [&](std::size_t c) {
    return is_time_component(info.columns[c].name, time_columns.front().front().spec);
  };
  key_includes_time = !time_columns.empty() && std::erase_if(keys, is_time_column) > 0;
  if (keys.size() != 2) coordinates.clear();
  if (!coordinates.empty()) keys.clear();
  for (const std::size_t column : keys) check_key_column(*table, column);
}

void QueryTable::find_key_columns() {
  const TableCorrection& correction = catalog.corrections.get_table(kInputTableName);
  for (std::size_t c = 0; c < info.columns.size(); ++c) {
    const ColumnInfo& column = info.columns[c];
    const bool is_time = std::ranges::any_of(time_columns, [&](const TimeColumnParses& parses) {
      return is_time_component(column.name, parses.front().spec);
    });
    const bool is_key =
        column.can_be_key && column.distinct_count > 0 && column.kind != ColumnKind::date;
    // An inferred measurement or flag may yet match a lake column that is clearly a key.
    const ColumnCorrection* declared = correction.find_column(column.name);
    const bool is_ruled_out =
        declared && declared->role ? !is_key_role(roles[c]) : roles[c] == ColumnRole::row_number;
    if (is_key && !is_time && !is_ruled_out) keys.push_back(c);
  }
}

Duration parse_lag(const std::string& text, const TimeColumnSpec& spec) {
  if (spec.is_step_counter) {
    const auto steps = is_all_digits(text) ? Duration::parse(text + 'd') : std::nullopt;
    if (steps) return *steps;
    throw InputError(fmt::format(R"(--lag "{}" does not suit "{}", which holds plain numbers)",
                                 text, spec.columns.front()),
                     {"try: a whole number of its steps, as in --lag 2"});
  }
  if (const auto length = Duration::parse(text)) return *length;
  throw InputError(fmt::format("--lag \"{}\" is not a length of time", text),
                   {"try: a number and a unit, as in 90min, 12h, 30d, 2w, 3mo or 1y"});
}

std::vector<std::size_t> resolve_key_columns(const InputTable& table,
                                             std::span<const std::string> names) {
  std::vector<std::size_t> columns;
  for (const std::string& name : names) {
    const std::size_t column = table.require_column(name, "join on");
    if (std::ranges::count(columns, column) > 0)
      throw InputError(fmt::format("--key names \"{}\" twice", name), {"try: each column once"});
    columns.push_back(column);
  }
  return columns;
}

void check_key_column(const InputTable& table, std::size_t column) {
  const bool is_empty = table.cells(column).raw_values.size() == 1;
  if (!is_empty && table.type(column).can_be_key) return;
  throw InputError(fmt::format("cannot join on \"{}\": it {}", table.names()[column],
                               is_empty ? "is empty" : "holds measurements"),
                   {"try: --key with a column of names, codes, dates or whole numbers"});
}

std::shared_ptr<const ProbeSet> get_key_probes(const ProbeSideCache& probe_side,
                                               std::span<const std::size_t> columns, int trim) {
  JoinPlan join;
  for (const std::size_t column : columns) {
    const bool is_date = probe_side.table().type(column).kind == ColumnKind::date;
    join.keys.push_back({probe_side.table().names()[column], "",
                         is_date ? KeyMatchMode::date : KeyMatchMode::normalized, trim});
  }
  return probe_side.get_probes(join);
}

}  // namespace lakelift
