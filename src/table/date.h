#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "table/period.h"

// Parsing and formatting of dates and times. table/period.h defines their representation.

namespace lakelift {

enum class DateOrder : std::uint8_t { day_first, month_first };

std::string_view to_string(DateOrder order);

// The start of a period, in seconds since the epoch. A time with minutes has unit `instant`.
struct Timestamp {
  double seconds;
  TimeUnit unit;
};

// How the times of day in a column are written.
struct ClockFormat {
  bool has_clock_time = false;  // some cell has a time of day, even if it is 00:00
  bool has_time_zone = false;
  // The range of the written offsets, in seconds east of UTC.
  std::int32_t min_utc_offset = 0;
  std::int32_t max_utc_offset = 0;
};

// Parses one trimmed cell to microsecond precision. `order` applies only to formats such as
// 03/04/2012; 25/04/2012 gives nullopt with `month_first`. Rejects other text quickly.
std::optional<Timestamp> parse_time(std::string_view cell, DateOrder order);

// Like parse_time(), but returns nullopt if the result depends on the order, as for 03/04/2012.
std::optional<Timestamp> parse_unambiguous_time(std::string_view cell);

// Formats as ISO 8601: 2012-04-03 if `unit` is a day or coarser, else 2012-04-03T10:00:00[.fff].
std::string format_time(double seconds, TimeUnit unit);

// Swaps the day and the month. Returns `seconds` unchanged if the swapped date is invalid.
double swap_day_and_month(double seconds);

// A time code is a time in a cell that is not typed as a date; only the column name marks it.
// Decodes 2012, 201204, 20120403, the school year 20112012, the spreadsheet serial date 41002, or
// epoch seconds or milliseconds.
std::optional<Timestamp> decode_time_code(double number);

// Decodes a numeric code as above, or else the last year in `cell`: 2012 for FY2012 and 2011-12.
std::optional<Timestamp> decode_time_code(std::string_view cell);

// Returns whether decode_time_code() reads `number` as a spreadsheet serial date.
bool is_serial_date(double number);

// Returns the Monday of an ISO week that is written as 2018-W40, 2018W40 or KW 40/2018.
std::optional<double> parse_week_label(std::string_view cell);

// Returns the last substring of `text` that is a year or a range of years; empty if there is none.
std::string_view find_year_range(std::string_view text);

// Parses a month name: 4 for "Apr" or "April".
std::optional<double> parse_month_number(std::string_view cell);

}  // namespace lakelift
