#pragma once

#include <bitset>
#include <string_view>

#include "table/date.h"

namespace lakelift {

struct DateTimeFields;

// Infers a column's date format from its cells, regardless of their order and of duplicates.
class DateFormatInferrer {
 public:
  // Returns false, and records nothing, if `cell` is not a date in either day/month order.
  bool add(std::string_view cell);

  // Returns whether the cells include dates, and not only date-like seasons or ranges.
  bool has_dates() const;

  // Returns why the cells cannot be parsed as one date column; usually empty.
  std::string_view get_rejection_reason() const;

  DateOrder infer_order() const;
  bool is_order_ambiguous() const;
  TimeUnit infer_unit() const;
  const ClockFormat& clock_format() const { return clock_; }

  // Returns whether some two-digit year could plausibly belong to another century.
  bool is_century_ambiguous() const { return century_is_ambiguous_; }

 private:
  struct OrderStats {
    bool is_valid = true;
    TimeUnitInferrer unit_inferrer;
  };

  void update_format_stats(const DateTimeFields& fields);
  bool year_may_be_first() const;
  bool year_may_be_day() const;

  OrderStats day_first_;
  OrderStats month_first_;
  bool depends_on_order_ = false;
  bool all_dotted_ = true;  // among the dates with the year last
  bool swap_converts_order_ = true;
  bool century_is_ambiguous_ = false;

  ClockFormat clock_;
  TimeUnit finest_unit_ = TimeUnit::year;
  TimeUnit coarsest_unit_ = TimeUnit::instant;

  bool all_may_be_ranges_ = true;
  std::bitset<13> range_lengths_;

  // For cells such as 12/04/03 and Apr-12; updated while every last field could be a day.
  bool all_may_end_in_day_ = true;
  std::bitset<32> first_fields_;
  std::bitset<32> last_fields_;
  std::bitset<32 * 12> month_last_field_pairs_;
};

}  // namespace lakelift
