#include "execution/table_join.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "execution/aggregate.h"
#include "execution/temporal_join.h"
#include "table/decoded_column.h"

namespace lakelift {
namespace {

// In an as-of join the nearest point depends on the time: a point that is not yet available must
// not hide a more distant one that is.
bool nearest_depends_on_time(const JoinPlan& plan) {
  return plan.is_nearest_join() && plan.is_as_of();
}

// Returns the parts of `condition` that determine when each lake row is available.
TemporalCondition extract_lake_side(const TemporalCondition& condition) {
  return {.right = condition.right,
          .parents = condition.parents,
          .available_at = condition.available_at};
}

// Returns the parts of `plan` that apply before rows are restricted to a time interval.
JoinPlan strip_interval(const JoinPlan& plan) {
  JoinPlan stripped{.where = plan.where, .spatial = plan.spatial, .temporal = plan.temporal};
  if (stripped.temporal) stripped.temporal->window.reset();
  if (stripped.temporal && !nearest_depends_on_time(plan))
    stripped.temporal = extract_lake_side(*plan.temporal);
  return stripped;
}

}  // namespace

TableJoin::TableJoin(const ProbeSideCache& input, std::shared_ptr<const ProbeSet> probes,
                     std::span<const KeyPair> keys, const TypedTable& lake,
                     ParentOpener open_parent)
    : input_(input),
      probes_(std::move(probes)),
      lake_(lake),
      open_parent_(std::move(open_parent)),
      key_result_(join_on_keys(*probes_, keys, lake)) {}

const CategoryIndex& TableJoin::get_category_index(const std::vector<std::string>& columns) {
  return category_index_.get(columns,
                             [&] { return CategoryIndex(key_result_.matches, lake_, columns); });
}

const JoinMatches& TableJoin::get_filtered_matches(const FilterList& where) {
  if (where.empty()) return key_result_.matches;
  return filtered_.get(where, [&] {
    std::vector<std::string> columns(where.size());
    std::ranges::transform(where, columns.begin(), &Filter::column);
    return get_category_index(columns).apply_filters(where);
  });
}

const std::vector<GeoPoint>& TableJoin::get_row_locations(const CoordinateColumns& columns) {
  return row_locations_.get(columns, [&] {
    const auto read_degrees = [&](const std::string& name) {
      const DecodedColumn column(lake_, name);
      return gather(column.numbers, column.row_codes);
    };
    return make_geo_points(read_degrees(columns.latitude), read_degrees(columns.longitude));
  });
}

const SpatialIndex& TableJoin::get_spatial_index(const JoinPlan& plan) {
  return *spatial_index_.get({plan.where, plan.spatial->right}, [&] {
    return std::make_unique<SpatialIndex>(get_filtered_matches(plan.where).selection->rows,
                                          get_row_locations(plan.spatial->right));
  });
}

const std::vector<double>& TableJoin::get_row_times(const TemporalCondition& condition) {
  return row_times_.get({.right = condition.right, .parents = condition.parents}, [&] {
    return read_row_times(lake_, condition.right, condition.parents, open_parent_);
  });
}

const std::vector<double>& TableJoin::get_availability_times(const TemporalCondition& condition) {
  if (condition.available_at.empty()) return get_row_times(condition);
  return availability_times_.get(extract_lake_side(condition), [&] {
    std::vector<double> times = get_row_times(condition);
    for (const TimeColumnSpec& date : condition.available_at) {
      std::ranges::transform(
          times, read_period_ends(lake_, date), times.begin(),
          [](double a, double b) { return std::isnan(a + b) ? NAN : std::max(a, b); });
    }
    return times;
  });
}

JoinResult TableJoin::run_spatial_step(const JoinPlan& plan) {
  if (!plan.spatial) return {probes_->grouping, get_filtered_matches(plan.where)};
  const SpatialIndex& index = get_spatial_index(plan);
  const double max_km = plan.spatial->max_km;
  if (plan.is_radius_join())
    return {probes_->grouping, index.find_within_radius(probes_->locations, max_km)};
  if (!nearest_depends_on_time(plan)) {
    NearestMatches found = index.find_nearest(probes_->locations, max_km);
    return {probes_->grouping, std::move(found.matches), std::move(found.distances_km)};
  }
  const ProbeTimestamps& timestamps = input_.get_timestamps(*probes_, plan.temporal->left);
  std::vector<double> until(timestamps.times.size());
  std::ranges::transform(input_.get_intervals(*probes_, *plan.temporal), until.begin(),
                         &TimeInterval::until);
  NearestMatches found = index.find_nearest(gather(probes_->locations, timestamps.parent_probes),
                                            max_km, get_availability_times(*plan.temporal), until);
  return {timestamps.grouping, std::move(found.matches), std::move(found.distances_km)};
}

JoinResult TableJoin::execute(const JoinPlan& plan) {
  if (!plan.temporal && !plan.spatial) return run_spatial_step(plan);
  const JoinPlan sort_key = strip_interval(plan);
  JoinPlan spatial_key = sort_key;
  if (!nearest_depends_on_time(plan)) spatial_key.temporal.reset();
  const auto get_spatial_result = [&]() -> const JoinResult& {
    return spatial_result_.get(spatial_key, [&] { return run_spatial_step(plan); });
  };
  if (!plan.temporal) return get_spatial_result();

  const JoinResult& ordered = sorted_result_.get(sort_key, [&] {
    const JoinResult& unordered = get_spatial_result();
    return JoinResult{
        unordered.grouping,
        sort_matches_by_time(unordered.matches, get_availability_times(*plan.temporal)),
        unordered.distances_km};
  });
  if (!plan.has_time_interval()) return ordered;

  const ProbeTimestamps& timestamps = input_.get_timestamps(*probes_, plan.temporal->left);
  std::vector<std::uint32_t> parent_probes = timestamps.parent_probes;
  if (nearest_depends_on_time(plan)) std::iota(parent_probes.begin(), parent_probes.end(), 0);
  const std::vector<TimeInterval>& intervals = input_.get_intervals(*probes_, *plan.temporal);
  const std::optional<TimeColumnSpec>& valid_to = plan.temporal->valid_to;
  return {timestamps.grouping,
          valid_to ? restrict_to_valid_rows(ordered.matches, read_period_ends(lake_, *valid_to),
                                            parent_probes, intervals)
                   : restrict_to_intervals(ordered.matches, parent_probes, intervals),
          gather(ordered.distances_km, parent_probes)};
}

JoinResult TableJoin::execute_lookup(const JoinPlan& lookup) {
  JoinResult result = execute(lookup);
  if (lookup.is_as_of()) result.matches = restrict_to_last_time(std::move(result.matches));
  return result;
}

ProbeSet TableJoin::follow_lookup(const JoinPlan& lookup, const JoinPlan& next) {
  const JoinResult result = execute_lookup(lookup);
  const JoinMatches& matches = result.matches;
  const RowGrouping* grouping = result.grouping;
  ProbeSet probes{grouping->columns, grouping};
  for (const KeyPair& pair : next.keys) {
    const DecodedColumn column(lake_, pair.left);
    std::vector<std::string> cells;
    for (const auto code : get_unanimous_codes(matches, column))
      cells.push_back(column.format_value(code));
    auto key = KeyColumn::from_values(pair.left, std::move(cells), matches.probe_ranges, *grouping);
    probes.keys.push_back(pair.left_trim > 0 ? key.trim_suffix(pair.left_trim) : std::move(key));
  }
  if (next.spatial) {
    const auto read_degrees = [&](const std::string& name) {
      const DecodedColumn column(lake_, name);
      return gather(column.numbers,
                    gather(get_unanimous_codes(matches, column), matches.probe_ranges));
    };
    probes.locations = make_geo_points(read_degrees(next.spatial->left.latitude),
                                       read_degrees(next.spatial->left.longitude));
  }
  return probes;
}

}  // namespace lakelift
