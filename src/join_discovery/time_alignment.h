#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "join_discovery/query_table.h"
#include "lakelift/monitor.h"

namespace lakelift {

// How the time columns of the input table correspond to those of a lake table.
struct TimeAlignment {
  // A same-period match; an as-of match in a point-in-time query; or an unrestricted one if the
  // input has no time column. Nullopt if the lake table has no parsable time.
  std::optional<TemporalCondition> match{};
  // Neither side determines whether dates are day-first or month-first.
  bool is_ambiguous = false;
  // Point-in-time queries only: no row of the table is known to be available in time.
  bool is_excluded = false;
  // Both sides have the same unknown date order, so dates can be tested for equality only.
  bool is_equality_only = false;

  // The rest is for point-in-time queries.
  // For each lake column, with dates that are comparable to the input's.
  std::vector<ColumnTime> columns{};
  bool is_undated = false;  // which rows match may depend on the time of the export
  std::optional<TimeColumnSpec> valid_to{};  // for the match that gives the current row

  // Returns whether every cell of `column` is available in the rows that satisfy `match`.
  bool is_readable(std::size_t column) const {
    if (columns.empty()) return true;
    const ColumnTime& time = columns[column];
    if (time.date) return std::ranges::count(match->available_at, *time.date) > 0;
    return time.availability != Availability::overwritten;
  }
};

// Chooses the time condition for `join` in a query that is not point-in-time. For a wide join,
// `lake` must already be unpivoted.
TimeAlignment align_time_columns(const QueryTable& query, const JoinPlan& join,
                                 const TypedTable& lake);

// Returns the specs with which the input's time and the lake's time `right` are comparable: with
// the same day boundaries, and with any ambiguous date order resolved. Nullopt if that is
// undecided.
std::optional<std::pair<TimeColumnSpec, TimeColumnSpec>> make_comparable(
    const QueryTable& query, const TimeColumnParses& input, const TypedTable& lake,
    const TimeColumnSpec& right);

// Returns the same-period match of the input's time and the lake's time `right`.
TimeAlignment align_same_period(const QueryTable& query, const TimeColumnParses& input,
                                const TypedTable& lake, const TimeColumnSpec& right);

// Returns whether `spec` is a key of `join` whose values merely look like years.
bool is_year_like_key(const TimeColumnSpec& spec, const JoinPlan& join, const TableInfo& lake);

// Issues a notice that `tables`, if any, were not joined by time because of ambiguous dates.
void warn_of_ambiguous_dates(std::vector<std::string> tables, Monitor& monitor);

// Returns the trailing windows for the time unit of `match`, shortest first.
std::vector<Duration> get_trailing_windows(const TemporalCondition& match);

// Returns the length of the common period of both sides, or nullopt if both are instants.
std::optional<Duration> get_period_length(const TemporalCondition& match);

// Returns the ascending starts of the distinct periods that contain `times`.
std::vector<double> list_period_starts(std::vector<double> times, TimeUnit unit);

}  // namespace lakelift
