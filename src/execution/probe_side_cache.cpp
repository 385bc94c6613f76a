#include "execution/probe_side_cache.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "base/parallel_ranges.h"
#include "lakelift/error.h"

namespace lakelift {
namespace {

// A coordinate has no thousands separator, so a comma must be the decimal separator.
double parse_degrees(std::string_view cell) {
  if (cell.empty()) return NAN;
  const bool has_comma = cell.find(',') != std::string_view::npos;
  return parse_number(cell, has_comma ? DecimalMark::comma : DecimalMark::point).value_or(NAN);
}

void check_date_key(const InputTable& table, const std::string& name) {
  const std::size_t column = table.require_column(name, "join on");
  const ColumnType& type = table.type(column);
  const bool has_other_cells =
      type.kind != ColumnKind::date && table.cells(column).raw_values.size() > 1;
  if (!has_other_cells && !type.order_is_ambiguous) return;
  throw InputError(
      fmt::format("cannot join on \"{}\": {}", name,
                  has_other_cells ? "not all of its cells are dates" : type.format_warning()),
      {"try: dates in the form 2012-04-03"});
}

}  // namespace

ProbeSideCache::Columns ProbeSideCache::add_columns(Columns columns,
                                                    const std::vector<std::string>& names) const {
  for (const std::string& name : names) columns.push_back(table_.require_column(name, "join on"));
  std::ranges::sort(columns);
  columns.erase(std::ranges::unique(columns).begin(), columns.end());
  return columns;
}

const RowGrouping& ProbeSideCache::get_grouping(Columns columns) const {
  columns = add_columns(std::move(columns), {});
  return groupings_.get(columns, [&] { return RowGrouping::group_by(table_, columns, rows_); });
}

JoinPlan extract_left_side(const JoinPlan& join) {
  JoinPlan left;
  for (const KeyPair& key : join.keys) {
    const KeyMatchMode mode = key.mode == KeyMatchMode::date ? key.mode : KeyMatchMode::normalized;
    left.keys.push_back({key.left, "", mode, key.left_trim});
  }
  if (join.spatial) left.spatial = {.left = join.spatial->left};
  return left;
}

std::shared_ptr<const ProbeSet> ProbeSideCache::get_probes(const JoinPlan& join) const {
  const JoinPlan left = extract_left_side(join);
  return probes_.get(left, [&] { return std::make_shared<const ProbeSet>(make_probes(left)); });
}

ProbeSet ProbeSideCache::make_probes(const JoinPlan& join) const {
  const auto get_untrimmed = [&](JoinPlan plan) -> const ProbeSet& {
    for (KeyPair& pair : plan.keys) pair.left_trim = 0;
    return *this->get_probes(plan);  // owned by the cache
  };
  const Columns source_columns = add_columns({}, join.get_left_columns());
  ProbeSet probes{source_columns, &get_grouping(source_columns)};
  for (const KeyPair& pair : join.keys) {
    if (pair.mode == KeyMatchMode::date) check_date_key(table_, pair.left);
    probes.keys.push_back(
        pair.left_trim > 0
            ? get_untrimmed(join).keys[probes.keys.size()].trim_suffix(pair.left_trim)
            : KeyColumn::from_input(table_, table_.require_column(pair.left, "join on"),
                                    *probes.grouping, pair.mode));
  }
  if (join.spatial) {
    const auto& [latitude, longitude] = join.spatial->left;
    probes.locations = make_geo_points(read_degrees(latitude, *probes.grouping),
                                       read_degrees(longitude, *probes.grouping));
  }
  return probes;
}

std::vector<double> ProbeSideCache::read_degrees(const std::string& name,
                                                 const RowGrouping& probes) const {
  const DictionaryColumn& cells = table_.cells(table_.require_column(name, "join on"));
  const std::vector<std::uint32_t> codes = gather(cells.row_codes, probes.first_rows);
  if (codes.size() < cells.raw_values.size() / 2)  // typical for a slice of the table
    return parallel_map(gather(cells.raw_values, codes), parse_degrees);
  return gather(parallel_map(cells.raw_values, parse_degrees), codes);
}

const ProbeTimestamps& ProbeSideCache::get_timestamps(const ProbeSet& probes,
                                                      const TimeColumnSpec& spec) const {
  return timestamps_.get({probes.source_columns, spec}, [&] {
    const RowGrouping& subgroups = get_grouping(add_columns(probes.source_columns, spec.columns));
    const auto get_probe = [&](std::uint32_t row) {
      return probes.grouping->row_groups[row - rows_.begin];
    };
    return ProbeTimestamps{&subgroups, parallel_map(subgroups.first_rows, get_probe),
                           read_probe_timestamps(table_, spec, subgroups)};
  });
}

const std::vector<TimeInterval>& ProbeSideCache::get_intervals(
    const ProbeSet& probes, const TemporalCondition& condition) const {
  // Clears the right column names, so that conditions that differ only in those use one entry.
  TemporalCondition unnamed{condition.type, condition.left, condition.right, condition.lag,
                            condition.window};
  for (TimeColumnSpec& spec : unnamed.right)
    spec = {std::vector<std::string>(spec.columns.size()), spec.unit};
  return intervals_.get({probes.source_columns, unnamed}, [&] {
    return parallel_map(get_timestamps(probes, condition.left).times,
                        [&](const auto& time) { return compute_match_interval(unnamed, time); });
  });
}

}  // namespace lakelift
