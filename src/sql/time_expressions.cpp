#include "sql/time_expressions.h"

#include <array>
#include <optional>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sql/scan.h"
#include "sql/script.h"
#include "table/decoded_column.h"

namespace lakelift::sql {
namespace {

// `components` are the expressions for year, month[, day[, hour]].
std::string build_time_from_components(std::vector<std::string> components) {
  constexpr std::array kDefaults{"", "", "1", "0"};
  components.insert(components.end(), kDefaults.begin() + components.size(), kDefaults.end());
  return fmt::format("lakelift_assemble({})", fmt::join(components, ", "));
}

std::string build_single_column_time(const ColumnInfo& column, const std::string& value,
                                     const TimeColumnSpec& spec) {
  const bool is_text = column.kind == ColumnKind::text;
  if (spec.is_step_counter) return is_text ? "lakelift_step(" + value + ')' : value + " * 86400";
  if (column.kind == ColumnKind::number) return "lakelift_coded_time(" + value + ").seconds";
  if (is_text)
    return fmt::format("lakelift_{}_in_text({}).seconds", spec.has_week_labels() ? "week" : "time",
                       value);
  const bool swapped = column.order_is_ambiguous && spec.order == DateOrder::month_first;
  return swapped ? "lakelift_swap(" + value + ')' : value;
}

std::string build_lake_time(const TableInfo& table, const TimeColumnSpec& spec) {
  if (spec.path_time) return to_literal(*spec.path_time) + "::DOUBLE";
  if (spec.columns.size() == 1) {
    const std::size_t index = require_column(table, spec.columns.front());
    std::string time =
        build_single_column_time(table.columns[index], get_column_alias(index), spec);
    if (spec.utc_offset_seconds != 0) time += fmt::format(" + {}", spec.utc_offset_seconds);
    return time;
  }
  std::vector<std::string> components;
  for (const std::string& name : spec.columns) {
    const std::size_t index = require_column(table, name);
    const std::string value = get_column_alias(index);
    const bool is_text = table.columns[index].kind == ColumnKind::text;
    components.push_back(is_text ? "lakelift_time_part(" + value + ')' : value);
  }
  return build_time_from_components(components);
}

// Returns an expression for the list [start, -end].
std::string build_lake_period(const TableInfo& table, const TimeColumnSpec& spec) {
  const std::string time = build_lake_time(table, spec);
  const int unit = get_unit_code(get_period_unit(spec));
  if (!spec.period) return fmt::format("lakelift_period({}, {})", time, unit);
  return fmt::format("lakelift_long_period({}, {}, {}, {})", time, unit, spec.period->months,
                     to_literal(spec.period->seconds));
}

// Ignores `spec.utc_offset_seconds`.
std::string build_written_timestamp(const TimeColumnSpec& spec, const std::string& cell) {
  if (spec.is_step_counter) return "{seconds: lakelift_step(" + cell + "), unit: 0}";
  const std::string time =
      fmt::format("lakelift_input_time({}, '{}', {})", cell,
                  spec.order ? to_string(*spec.order) : "", get_unit_code(spec.unit));
  return spec.period ? fmt::format("coalesce(lakelift_week({}), {})", cell, time) : time;
}

// Returns an expression for the struct {seconds, unit}.
std::string build_input_timestamp(const TimeColumnSpec& spec, std::span<const std::string> cells) {
  if (cells.size() == 1) {
    std::string time = build_written_timestamp(spec, cells.front());
    if (spec.utc_offset_seconds == 0) return time;
    return fmt::format("lakelift_local_time({}, {}, {})", time, spec.utc_offset_seconds,
                       get_unit_code(spec.unit));
  }
  std::vector<std::string> components;
  components.reserve(cells.size());
  for (const std::string& cell : cells) components.push_back("lakelift_time_part(" + cell + ')');
  return fmt::format("{{seconds: {}, unit: {}}}", build_time_from_components(components),
                     get_unit_code(spec.unit));
}

std::string add_duration(const Duration& length, std::string time) {
  if (length.months != 0) time = fmt::format("lakelift_add_months({}, {})", time, length.months);
  return length.seconds == 0 ? time : time + " + " + to_literal(length.seconds);
}

std::string subtract_duration(const Duration& length, std::string time) {
  if (length.months != 0) time = fmt::format("lakelift_add_months({}, -{})", time, length.months);
  return length.seconds == 0 ? time : time + " - " + to_literal(length.seconds);
}

}  // namespace

std::string build_period_end(const TableInfo& table, std::span<const TimeColumnSpec> specs) {
  std::vector<std::string> periods;
  periods.reserve(specs.size());
  for (const TimeColumnSpec& spec : specs) periods.push_back(build_lake_period(table, spec));
  return fmt::format("-list_max([{}])[2]", fmt::join(periods, ", "));
}

std::string build_timestamps_query(const TimeColumnSpec& spec, const std::string& probes,
                                   std::span<const std::string> cells) {
  return fmt::format("SELECT probe, unnest({}) FROM {}", build_input_timestamp(spec, cells),
                     probes);
}

std::string build_intervals_query(const TemporalCondition& condition,
                                  const std::string& timestamps) {
  const std::optional<Duration>& period = condition.left.period;
  if (condition.type == TemporalJoinType::same_period) {
    const TimeUnit unit = get_common_unit(condition);
    if (period && unit == TimeUnit::day) {
      return fmt::format("SELECT probe, seconds AS after, {} AS until FROM {}",
                         add_duration(*period, "seconds"), timestamps);
    }
    return fmt::format(
        "SELECT probe, lakelift_period_start(seconds, {0}) AS after,\n"
        "    lakelift_exclusive_end(lakelift_period_end(seconds, {0}), {0}) AS until\n  FROM {1}",
        get_unit_code(unit), timestamps);
  }
  const std::string period_end =
      period ? add_duration(*period, "seconds") : "lakelift_period_end(seconds, span)";
  return fmt::format(
      "SELECT probe, {0} AS after, lakelift_exclusive_end(latest, span) AS until\n"
      "  FROM (SELECT probe,\n"
      "      if(lakelift_period_start(seconds, {1}) = seconds, greatest(unit, {1}), unit) AS "
      "span,\n"
      "      {2} AS latest\n    FROM {3})",
      condition.window ? fmt::format("lakelift_exclusive_end({}, span)",
                                     subtract_duration(*condition.window, "latest"))
                       : "'-inf'::DOUBLE",
      get_unit_code(get_max_period_unit(condition)), subtract_duration(condition.lag, period_end),
      timestamps);
}

}  // namespace lakelift::sql
