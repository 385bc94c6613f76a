#include "join_discovery/time_alignment.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "catalog/column_detection.h"
#include "catalog/time_detection.h"
#include "catalog/time_names.h"
#include "execution/unpivot.h"
#include "join_discovery/join_candidate.h"
#include "join_discovery/parameters.h"
#include "table/column_roles.h"

namespace lakelift {
namespace {

std::size_t count_common_periods(const ParsedTimeColumn& a, const ParsedTimeColumn& b) {
  const TimeUnit unit = std::max({a.spec.unit, b.spec.unit, TimeUnit::day});
  std::vector<double> common;
  std::ranges::set_intersection(list_period_starts(a.times, unit),
                                list_period_starts(b.times, unit), std::back_inserter(common));
  return common.size();
}

bool has_ambiguous_order(const TableInfo& table, const TimeColumnSpec& spec) {
  return !spec.path_time && get_column_info(table, spec.columns.front()).order_is_ambiguous;
}

TimeColumnParses parse_lake_time_column(const TypedTable& lake, const TimeColumnSpec& spec) {
  if (!has_ambiguous_order(lake.info(), spec)) return {{spec, read_period_starts(lake, spec)}};
  TimeColumnParses parses;
  for (const DateOrder order : {DateOrder::day_first, DateOrder::month_first}) {
    std::vector<double> times = read_period_starts(lake, {spec.columns, TimeUnit::instant, order});
    parses.push_back({{spec.columns, infer_time_unit(times), order}, std::move(times)});
  }
  return parses;
}

// Resolves an ambiguous date order using the other side: parsed in the wrong order, dates fall on
// days that the other side lacks. Returns the (left, right) specs, or nullopt if undecided.
std::optional<std::pair<TimeColumnSpec, TimeColumnSpec>> resolve_date_order(
    const TimeColumnParses& input, const TypedTable& lake, const TimeColumnSpec& right) {
  const bool is_right_ambiguous = has_ambiguous_order(lake.info(), right);
  TimeColumnSpec left = input.front().spec;
  if (input.size() == 1 && !is_right_ambiguous) return std::pair(left, right);
  // The year is the same in either date order.
  if (input.size() == 1 && left.unit == TimeUnit::year)
    return std::pair(left, TimeColumnSpec{right.columns, TimeUnit::year});
  if (!is_right_ambiguous && right.unit == TimeUnit::year)
    return std::pair(TimeColumnSpec{left.columns, TimeUnit::year}, right);

  const TimeColumnParses right_parses = parse_lake_time_column(lake, right);
  const ParsedTimeColumn& left_second = is_right_ambiguous ? input.front() : input.back();
  const std::size_t first_count = count_common_periods(input.front(), right_parses.front());
  const std::size_t second_count = count_common_periods(left_second, right_parses.back());
  const auto [min_count, max_count] = std::minmax(first_count, second_count);
  if (max_count < kMinDateOrderRatio * min_count + kMinDateOrderMarginPeriods) return std::nullopt;
  return first_count > second_count ? std::pair(left, right_parses.front().spec)
                                    : std::pair(left_second.spec, right_parses.back().spec);
}

// Compares instants in UTC, and a date with the local day of a time that has a zone.
void align_day_boundaries(const ClockFormat& input_clock, TimeColumnSpec& left,
                          TimeColumnSpec& right) {
  // Midnight that is written as such is a cutoff: the rest of that day is still the future.
  if (input_clock.has_clock_time && right.unit < TimeUnit::day && left.unit >= TimeUnit::day)
    left.unit = TimeUnit::instant;
  if (left.unit >= TimeUnit::day) return;
  left.utc_offset_seconds = 0;
  if (right.unit < TimeUnit::day) {
    right.utc_offset_seconds = 0;
  } else if (input_clock.has_time_zone) {
    // Of two offsets, the smaller keeps a day from counting as over too early.
    const bool is_utc = input_clock.min_utc_offset == 0 && input_clock.max_utc_offset == 0;
    const int lake_offset = right.utc_offset_seconds;
    left.utc_offset_seconds = is_utc && lake_offset != 0
                                  ? lake_offset - static_cast<int>(kHourSeconds)
                                  : input_clock.min_utc_offset;
  }
}

std::vector<TimeColumnSpec> find_usable_time_columns(const JoinPlan& join, const TypedTable& lake) {
  std::vector<TimeColumnSpec> specs = detect_time_columns(lake);
  std::erase_if(specs, [&](const auto& spec) { return is_year_like_key(spec, join, lake.info()); });
  const auto is_planned = [](const TimeColumnSpec& spec) {
    return has_time_hint(spec.columns.front(), TimeNameHint::plan);
  };
  if (!std::ranges::all_of(specs, is_planned)) std::erase_if(specs, is_planned);
  std::ranges::stable_partition(
      specs, [](const TimeColumnSpec& spec) { return spec.columns[0] == kHeaderTimeColumn; });
  return specs;
}

// Returns the pair of time columns with related names, or else the finest of each side.
std::pair<const TimeColumnParses*, const TimeColumnSpec*> choose_time_column_pair(
    const QueryTable& query, const JoinPlan& join, std::span<const TimeColumnSpec> right) {
  for (const TimeColumnParses& input : query.time_columns) {
    for (const TimeColumnSpec& spec :
         right.first(join.unpivot_pattern.empty() ? right.size() : 1)) {
      const TimeColumnSpec& left = input.front().spec;
      const bool is_finest = std::max(left.unit, spec.unit) <=
                             std::max(query.time_columns[0][0].spec.unit, right[0].unit);
      if (is_finest && are_names_related(left.columns[0], spec.columns[0], ""))
        return {&input, &spec};
    }
  }
  return {&query.time_columns.front(), &right.front()};
}

}  // namespace

TimeAlignment align_time_columns(const QueryTable& query, const JoinPlan& join,
                                 const TypedTable& lake) {
  const std::vector<TimeColumnSpec> specs = find_usable_time_columns(join, lake);
  if (specs.empty()) return {};
  if (query.time_columns.empty()) {
    if (has_ambiguous_order(lake.info(), specs.front())) return {};
    return {TemporalCondition{.right = {specs.front()}}};
  }
  const auto [input, right] = choose_time_column_pair(query, join, specs);
  return align_same_period(query, *input, lake, *right);
}

std::optional<std::pair<TimeColumnSpec, TimeColumnSpec>> make_comparable(
    const QueryTable& query, const TimeColumnParses& input, const TypedTable& lake,
    const TimeColumnSpec& right) {
  auto specs = resolve_date_order(input, lake, right);
  if (specs) {
    const ColumnInfo& column = get_column_info(query.info, specs->first.columns.front());
    align_day_boundaries(column.clock, specs->first, specs->second);
  }
  return specs;
}

TimeAlignment align_same_period(const QueryTable& query, const TimeColumnParses& input,
                                const TypedTable& lake, const TimeColumnSpec& right) {
  auto specs = resolve_date_order(input, lake, right);
  if (!specs) return {.is_ambiguous = true};
  auto& [left_spec, right_spec] = *specs;
  const bool both_ambiguous = input.size() > 1 && has_ambiguous_order(lake.info(), right);
  if (both_ambiguous) {
    for (TimeColumnSpec* spec : {&left_spec, &right_spec})
      spec->unit = std::min(spec->unit, TimeUnit::day);
  }
  // Here a midnight stands for its whole day.
  ClockFormat clock = get_column_info(query.info, left_spec.columns.front()).clock;
  clock.has_clock_time = false;
  align_day_boundaries(clock, left_spec, right_spec);
  // A day is in the same period as no whole week, so it gets the last week that has ended.
  const bool is_finer = right_spec.period && !left_spec.period && left_spec.unit <= TimeUnit::day;
  const auto type = is_finer ? TemporalJoinType::as_of : TemporalJoinType::same_period;
  return {.match = TemporalCondition{type, left_spec, {right_spec}},
          .is_equality_only = both_ambiguous};
}

bool is_year_like_key(const TimeColumnSpec& spec, const JoinPlan& join, const TableInfo& lake) {
  if (!is_lake_key(join.keys, spec.columns.front())) return false;
  const ColumnInfo& info = get_column_info(lake, spec.columns.front());
  return info.kind != ColumnKind::date && spec.unit == TimeUnit::year && !has_time_name(info);
}

void warn_of_ambiguous_dates(std::vector<std::string> tables, Monitor& monitor) {
  if (tables.empty()) return;
  std::ranges::sort(tables);
  tables.erase(std::ranges::unique(tables).begin(), tables.end());
  monitor.notice(fmt::format(
      "not joined by date, as nothing says whether the day or the month comes first in dates like "
      "03/04/2012: {}\n  try: saving those dates, or yours, in the form 2012-04-03",
      format_name_list(tables)));
}

std::vector<double> list_period_starts(std::vector<double> times, TimeUnit unit) {
  for (double& time : times) time = get_period_start(time, unit);
  std::erase_if(times, [](double time) { return std::isnan(time); });
  std::ranges::sort(times);
  times.erase(std::ranges::unique(times).begin(), times.end());
  return times;
}

std::optional<Duration> get_period_length(const TemporalCondition& match) {
  const TimeUnit unit = match.left.is_step_counter ? TimeUnit::day : get_common_unit(match);
  if (unit == TimeUnit::instant) return std::nullopt;
  return unit == TimeUnit::day ? match.left.period.value_or(get_unit_duration(unit))
                               : get_unit_duration(unit);
}

std::vector<Duration> get_trailing_windows(const TemporalCondition& match) {
  const auto parse_all = [](std::span<const char* const> texts) {
    std::vector<Duration> windows(texts.size());
    for (std::size_t i = 0; i < texts.size(); ++i) windows[i] = *Duration::parse(texts[i]);
    return windows;
  };
  if (match.left.is_step_counter) return parse_all(kStepWindows);
  const TimeUnit unit = get_common_unit(match);
  if (unit <= TimeUnit::hour) return parse_all(kHourlyWindows);
  if (unit == TimeUnit::day) return parse_all(kDailyWindows);
  if (unit == TimeUnit::month) return parse_all(kMonthlyWindows);
  if (unit == TimeUnit::quarter) return parse_all(kQuarterlyWindows);
  return parse_all(kYearlyWindows);
}

}  // namespace lakelift
