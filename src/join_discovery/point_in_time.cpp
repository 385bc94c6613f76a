#include "join_discovery/point_in_time.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "catalog/column_names.h"
#include "catalog/parameters.h"
#include "catalog/row_dates.h"
#include "catalog/time_detection.h"
#include "join_discovery/join_candidate.h"
#include "table/decoded_column.h"

namespace lakelift {
namespace {

// A numeric column named like the input's time column is that time, regardless of its values.
std::optional<TimeColumnSpec> find_same_name_time(const TimeColumnSpec& input,
                                                  const TableInfo& lake) {
  for (const ColumnInfo& column : lake.columns) {
    if (column.kind != ColumnKind::number || column.non_null_count == 0) continue;
    if (input.columns.size() > 1 || !are_names_equivalent(input.columns[0], column.name)) continue;
    return TimeColumnSpec{
        .columns = {column.name}, .unit = input.unit, .is_step_counter = input.is_step_counter};
  }
  return std::nullopt;
}

// Returns whether the input's times start the same periods as the lake's `spec`. An input row then
// stands for its whole period, as a row of March does for March.
bool has_same_periods(std::span<const double> input_times, const TypedTable& lake,
                      const TimeColumnSpec& spec) {
  const std::vector<double> lake_times = read_distinct_times(lake, spec);
  if (lake_times.empty() || input_times.size() < kMinSpacedTimes) return false;
  const Duration& period = *spec.period;
  const auto are_adjacent = [&](double time, double next) { return next <= period.add_to(time); };
  if (std::ranges::adjacent_find(input_times, are_adjacent) == input_times.end()) return false;

  const double origin = lake_times.back();
  const CalendarDay first = to_calendar_day(origin);
  return std::ranges::all_of(input_times, [&](double time) {
    if (std::ranges::binary_search(lake_times, time)) return true;
    if (period.months == 0) return std::fmod(time - origin, period.seconds) == 0;
    const CalendarDay date = to_calendar_day(time);
    const int months = 12 * (date.year - first.year) + date.month - first.month;
    return date.day == first.day && months % period.months == 0;
  });
}

class PointInTimeAligner {
 public:
  PointInTimeAligner(const JoinDiscoveryContext& context, std::size_t table, const JoinPlan& join,
                     const TypedTable& lake)
      : context_(context),
        query_(context.query()),
        table_(table),
        join_(join),
        lake_(lake),
        time_(context.catalog().get_time(table)) {}

  TimeAlignment align() && {
    if (!join_.unpivot_pattern.empty()) use_header_time();
    if (time_.event_time && time_.parents.empty() &&
        is_year_like_key(*time_.event_time, join_, lake_.info()))
      remove_time();
    if (!time_.event_time || query_.time_spec().is_step_counter) use_same_name_time();
    if (time_.event_time) match_event_time();
    if (result_.is_excluded) return std::move(result_);

    result_.columns = time_.columns;
    result_.is_undated = !result_.match;
    if (is_joined_on_entity()) {
      for (ColumnTime& column : result_.columns)
        if (column.availability == Availability::with_row && column.evidence != kDeclaredEvidence)
          column = {Availability::undated};
    }
    for (ColumnTime& column : result_.columns) {
      if (!column.date) continue;
      column.date = make_cell_date(*column.date);
      if (!column.date) column.availability = Availability::overwritten;
    }
    require_join_columns();
    return std::move(result_);
  }

 private:
  void set_time(std::optional<TimeColumnSpec> spec, TableKind kind, Availability availability) {
    time_.kind = kind;
    time_.event_time = std::move(spec);
    time_.parents.clear();
    time_.valid_to.reset();
    time_.columns.assign(lake_.info().columns.size(), {availability});
  }

  void use_header_time() {
    const TimeUnit unit = get_column_info(lake_.info(), std::string(kHeaderTimeColumn)).unit;
    set_time({{{std::string(kHeaderTimeColumn)}, unit}}, TableKind::periods,
             Availability::with_row);
  }

  void remove_time() { set_time(std::nullopt, TableKind::snapshot, Availability::undated); }

  // Looks for the input's time column in the table, and then in its parents.
  void use_same_name_time() {
    if (time_.event_time && time_.event_time->is_step_counter) return;  // declared
    const auto adopt = [&](TimeColumnSpec spec, std::vector<ParentLink> parents) {
      time_.kind = TableKind::periods;
      time_.event_time = std::move(spec);
      time_.parents = std::move(parents);
      time_.valid_to.reset();
      for (ColumnTime& column : time_.columns)
        if (column.availability == Availability::undated && column.evidence != kDeclaredEvidence)
          column = {Availability::with_row};
    };
    const TimeColumnSpec& input = query_.time_spec();
    if (auto spec = find_same_name_time(input, lake_.info())) {
      adopt(std::move(*spec), {});
      return;
    }
    if (!input.is_step_counter) return;
    const Index& index = context_.catalog().index();
    for (const Relationship& key : context_.catalog().get_relationships(table_)) {
      auto spec = find_same_name_time(input, index.open_table(key.parent)->info());
      if (!spec) continue;
      adopt(std::move(*spec), {{index.table_name(key.parent), key.columns, key.parent_columns}});
      return;
    }
  }

  void match_event_time() {
    const TimeColumnSpec& right = *time_.event_time;
    // Dates cannot be converted to step numbers.
    result_.is_excluded = right.is_step_counter != query_.time_spec().is_step_counter;
    if (result_.is_excluded) return;
    std::unique_ptr<TypedTable> parent;
    if (!time_.parents.empty())
      parent = context_.index().open_table(context_.index().find_table(time_.parents.back().table));
    const TypedTable& dated = parent ? *parent : lake_;
    const TimeColumnParses& input = query_.time_columns.front();

    const auto specs = make_comparable(query_, input, dated, right);
    if (!specs) {
      result_ = {.is_ambiguous = true, .is_excluded = true};
      return;
    }
    if (input.size() > 1 && !right.path_time) {
      // If neither side shows its date order, equal dates are all that can be compared.
      result_ = align_same_period(query_, input, dated, right);
      result_.is_excluded = result_.is_equality_only && (parent || get_lag() != Duration{});
      if (result_.is_equality_only) return;
    }
    TemporalCondition match{.type = TemporalJoinType::as_of,
                            .left = specs->first,
                            .right = {specs->second},
                            .lag = get_lag(),
                            .parents = time_.parents};
    TimeColumnSpec& spec = match.right.front();
    // Hours that divide a day end with it, so for a row of a whole day their length is irrelevant.
    if (spec.period && spec.unit < TimeUnit::day && match.left.unit >= TimeUnit::day &&
        std::fmod(kDaySeconds, spec.period->seconds) == 0)
      spec.period.reset();
    const bool is_label =
        !spec.path_time && has_week_labels(dated, require_column(dated.info(), spec.columns[0]));
    // A cutoff on a Monday, or on the first of a month, does not stand for the period that follows.
    const std::string& input_name = match.left.columns.front();
    const bool is_cutoff = has_time_hint(input_name, TimeNameHint::cutoff) &&
                           get_column_info(query_.info, input_name).kind == ColumnKind::date;
    if (is_cutoff) match.left.unit = std::min(match.left.unit, TimeUnit::day);
    if (spec.period && !is_label && !is_cutoff && !match.left.period &&
        has_same_periods(input.front().times, dated, spec))
      spec.period.reset();
    result_.match = std::move(match);
    if (time_.valid_to) result_.valid_to = make_cell_date(*time_.valid_to);
    result_.is_excluded = time_.valid_to && !result_.valid_to;
  }

  Duration get_lag() const {
    const bool is_history = std::ranges::binary_search(query_.target_history_tables, table_);
    return is_history ? get_history_lag(query_.time_spec()) : *query_.lag;
  }

  // Returns the spec that makes another date of a row comparable with the input's, if there is one.
  std::optional<TimeColumnSpec> make_cell_date(TimeColumnSpec date) const {
    if (!result_.match || result_.match->type != TemporalJoinType::as_of) return std::nullopt;
    const TemporalCondition& match = *result_.match;
    if (date.is_step_counter != match.left.is_step_counter) return std::nullopt;
    if (match.left.unit < TimeUnit::day && date.unit < TimeUnit::day) date.utc_offset_seconds = 0;
    if (!get_column_info(lake_.info(), date.columns.front()).order_is_ambiguous) return date;
    // The dates of one table are written alike.
    if (!match.parents.empty() || match.right.front().path_time) return std::nullopt;
    const ColumnInfo& event = get_column_info(lake_.info(), match.right.front().columns.front());
    date.order = match.right.front().order;
    if (!date.order && event.order == DateOrder::month_first) date.order = event.order;
    date.unit = std::min(date.unit, TimeUnit::day);
    return date.order ? std::optional(date) : std::nullopt;
  }

  // With one row per key, a table describes the key's entity, whatever its rows were taken to be.
  bool is_joined_on_entity() const {
    const bool has_own_rows = time_.parents.empty() && join_.unpivot_pattern.empty();
    if (time_.kind == TableKind::snapshot || time_.kind == TableKind::intervals || !has_own_rows ||
        join_.keys.size() != 1)
      return false;
    if (context_.catalog().get_correction(table_).kind) return false;
    const std::size_t key = require_column(lake_.info(), join_.keys.front().right);
    return lake_.info().columns[key].kind != ColumnKind::date && has_one_row_per_value(lake_, key);
  }

  // A row matches only once the cells that it is matched on are known.
  void require_join_columns() {
    for (const std::string& name : join_.get_right_columns()) {
      const std::size_t index = require_column(lake_.info(), name);
      // The input row has the same date, so matching it reveals nothing.
      if (lake_.info().columns[index].kind == ColumnKind::date) continue;
      const ColumnTime& column = time_.columns[index];
      const std::optional<TimeColumnSpec>& date = result_.columns[index].date;
      result_.is_undated |= column.availability == Availability::undated;
      result_.is_excluded |= result_.columns[index].availability == Availability::overwritten;
      if (date) result_.match->require(*date);
    }
  }

  const JoinDiscoveryContext& context_;
  const QueryTable& query_;
  std::size_t table_;
  const JoinPlan& join_;
  const TypedTable& lake_;
  TableTime time_;
  TimeAlignment result_;
};

}  // namespace

TimeAlignment align_table_time(const JoinDiscoveryContext& context, std::size_t table,
                               const JoinPlan& join, const TypedTable& lake) {
  if (!context.query().is_point_in_time()) return align_time_columns(context.query(), join, lake);
  return PointInTimeAligner(context, table, join, lake).align();
}

bool has_undated_lookup(const JoinDiscoveryContext& context, std::span<const JoinPlan> path) {
  for (std::size_t step = 0; step + 1 < path.size(); ++step) {
    const std::size_t table = context.index().find_table(path[step].table);
    const auto lookup = context.index().open_table(table);
    JoinPlan join = path[step];
    join.temporal.reset();
    const TimeAlignment alignment = align_table_time(context, table, join, *lookup);
    const auto is_undated = [&](const std::string& name) {
      const ColumnTime& column = alignment.columns[require_column(lookup->info(), name)];
      return column.availability == Availability::undated;
    };
    JoinPlan next = path[step + 1];
    next.temporal.reset();
    if (alignment.is_undated || std::ranges::any_of(next.get_left_columns(), is_undated))
      return true;
  }
  return false;
}

bool covers_same_period(const TemporalCondition& as_of) {
  const TimeColumnSpec& right = as_of.right.front();
  if (as_of.lag != Duration{} || right.period != as_of.left.period) return false;
  if (!as_of.parents.empty() || !as_of.available_at.empty() || right.path_time) return false;
  const TimeUnit unit = get_period_unit(as_of.left);
  // The first of a month may be a cutoff, so it covers the month only if the lake is monthly too.
  if (unit == TimeUnit::hour || unit == TimeUnit::day) return right.unit <= unit;
  return right.unit == as_of.left.unit && get_period_unit(right) == unit;
}

Duration get_history_lag(const TimeColumnSpec& spec) {
  if (spec.is_step_counter) return get_unit_duration(TimeUnit::day);
  return spec.period.value_or(std::max(get_unit_duration(spec.unit), Duration{.seconds = 1}));
}

}  // namespace lakelift
