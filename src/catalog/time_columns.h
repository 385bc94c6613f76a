#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "table/date.h"
#include "table/period.h"
#include "table/table_name.h"
#include "table/typed_table.h"

// Specifies where a table's times are, and reads them. A row's time depends only on that row.

namespace lakelift {

// Stands in for a column name if the time is in the table's path.
inline constexpr std::string_view kPathTimeColumn = "{path}";

// The columns that hold a table's row timestamps, and how to parse them.
struct TimeColumnSpec {
  std::vector<std::string> columns;  // one column, or year, month[, day[, hour]]
  TimeUnit unit = TimeUnit::day;
  std::optional<DateOrder> order{};  // for ambiguous dates such as 03/04/2012
  bool is_step_counter = false;      // values are week or round numbers; one step counts as one day
  // Set if each time starts a period that is longer than `unit`, such as a week.
  std::optional<Duration> period{};
  int utc_offset_seconds = 0;         // added to each time, so that days start at local midnight
  std::optional<double> path_time{};  // the time of every row; set for kPathTimeColumn
  auto operator<=>(const TimeColumnSpec&) const = default;

  // Returns whether text cells are weeks such as 2018-W40.
  bool has_week_labels() const { return period && unit == TimeUnit::day; }
};

// A foreign key through which a row inherits the time of a row of `table`.
struct ParentLink {
  TableName table;
  std::vector<std::string> columns;  // of the child
  std::vector<std::string> parent_columns;
  auto operator<=>(const ParentLink&) const = default;
};

// Returns the period that one value covers. In a single timestamp column, 10:00 is an instant even
// if every value is on the hour.
TimeUnit get_period_unit(const TimeColumnSpec& spec);

// Returns the end of the period, or the next double after an instant, so that both become available
// at their exclusive end.
double get_exclusive_end(double time, TimeUnit unit);

// These parse one cell of a step counter, or of a year, month, day or hour column. NaN is null.
double parse_step_time(std::string_view cell);
double parse_time_component(std::string_view cell);

// Returns each row's time from `components`, the columns year, month[, day[, hour]].
std::vector<double> combine_time_components(std::span<const std::vector<double>> components);

// Return the start, or the exclusive end, of each row's period. NaN is null.
std::vector<double> read_period_starts(const TypedTable& table, const TimeColumnSpec& spec);
std::vector<double> read_period_ends(const TypedTable& table, const TimeColumnSpec& spec);

// Returns the distinct results of read_period_starts(), ascending and without NaN.
std::vector<double> read_distinct_times(const TypedTable& table, const TimeColumnSpec& spec);

using ParentOpener = std::function<std::shared_ptr<const TypedTable>(const TableName&)>;

// Returns the time at which each row of `table` becomes available: the end of the last-starting
// period among `specs`, in its ancestor at the end of `parents` or else in the row itself. It is
// NaN for a row with no time or no parent, and the latest time for a row with several parents.
std::vector<double> read_row_times(const TypedTable& table, std::span<const TimeColumnSpec> specs,
                                   std::span<const ParentLink> parents, const ParentOpener& open);

}  // namespace lakelift
