#pragma once

#include <optional>
#include <string_view>

#include "table/date.h"

namespace lakelift {

// The fields parsed from a date-like cell, with flags for the ambiguities of its format.
struct DateTimeFields {
  int year = 0;
  int month = 1;
  int day = 1;
  int time_of_day = 0;  // seconds after midnight, minus the UTC offset
  int micros = 0;
  std::optional<int> utc_offset{};  // in seconds; set if the cell has a time zone
  TimeUnit unit = TimeUnit::day;
  bool year_is_last = false;    // as in 03/04/2012, where `day` is 3 and `month` is 4
  bool is_dotted = false;       // as in 03.04.2012
  bool has_short_year = false;  // the year has two digits
  bool may_be_range = false;    // as in 2011-12 or 2012-04-03 10:00-11:00

  static std::optional<DateTimeFields> parse(std::string_view cell);

  // Returns nullopt if the fields, read in `order`, are not a valid calendar date.
  std::optional<Timestamp> to_timestamp(DateOrder order) const;

  // Returns whether day-first and month-first order give different valid dates.
  bool depends_on_order() const { return year_is_last && day != month && day <= 12 && month <= 12; }
};

}  // namespace lakelift
