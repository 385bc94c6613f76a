#include "table/date_format_inferrer.h"

#include <algorithm>
#include <utility>

#include "table/date_parser.h"
#include "table/parameters.h"

namespace lakelift {
namespace {

// Programs disagree on the century of two-digit years from 30 to 68.
bool has_ambiguous_century(const DateTimeFields& fields) {
  return fields.has_short_year && fields.year % 100 >= 30 && fields.year % 100 <= 68;
}

bool reaches_end_of_month(std::bitset<32> field_values) { return (field_values >> 28).any(); }

}  // namespace

bool DateFormatInferrer::add(std::string_view cell) {
  const auto fields = DateTimeFields::parse(cell);
  if (!fields) return false;
  const auto day_first = fields->to_timestamp(DateOrder::day_first);
  const auto month_first =
      fields->year_is_last ? fields->to_timestamp(DateOrder::month_first) : day_first;
  if (!day_first && !month_first) return false;

  const auto update_stats = [](OrderStats& stats, const std::optional<Timestamp>& timestamp) {
    stats.is_valid = stats.is_valid && timestamp;
    if (stats.is_valid) stats.unit_inferrer.add(timestamp->seconds);
  };
  update_stats(day_first_, day_first);
  update_stats(month_first_, month_first);
  if (swap_converts_order_ && day_first_.is_valid && month_first_.is_valid)
    swap_converts_order_ = swap_day_and_month(day_first->seconds) == month_first->seconds;
  update_format_stats(*fields);
  return true;
}

void DateFormatInferrer::update_format_stats(const DateTimeFields& fields) {
  depends_on_order_ = depends_on_order_ || fields.depends_on_order();
  all_dotted_ = all_dotted_ && (fields.is_dotted || !fields.year_is_last);
  century_is_ambiguous_ = century_is_ambiguous_ || has_ambiguous_century(fields);
  finest_unit_ = std::min(finest_unit_, fields.unit);
  coarsest_unit_ = std::max(coarsest_unit_, fields.unit);
  clock_.has_clock_time = finest_unit_ < TimeUnit::day;
  if (const auto offset = fields.utc_offset) {
    const bool is_first = !std::exchange(clock_.has_time_zone, true);
    clock_.min_utc_offset = is_first ? *offset : std::min(clock_.min_utc_offset, *offset);
    clock_.max_utc_offset = is_first ? *offset : std::max(clock_.max_utc_offset, *offset);
  }

  const int last = fields.year % 100;  // the last two digits
  all_may_be_ranges_ = all_may_be_ranges_ && fields.may_be_range;
  if (all_may_be_ranges_ && fields.unit == TimeUnit::month) range_lengths_.set(fields.month - last);
  all_may_end_in_day_ = all_may_end_in_day_ && fields.has_short_year &&
                        (fields.year_is_last || fields.unit == TimeUnit::month) &&
                        make_time(2000 + fields.day, fields.month, last);
  if (all_may_end_in_day_) {
    first_fields_.set(fields.day);
    last_fields_.set(last);
    month_last_field_pairs_.set(12 * last + fields.month - 1);
  }
}

// Ranges have one length: 2010-11 and 2011-12 are seasons; 2001-05 and 2006-10 span five years.
bool DateFormatInferrer::has_dates() const {
  return !all_may_be_ranges_ || range_lengths_.count() > 1;
}

// True if the last field is always 01, or reaches a month's end and varies more than the first.
bool DateFormatInferrer::year_may_be_first() const {
  if (!all_may_end_in_day_ || finest_unit_ == TimeUnit::month) return false;
  if (last_fields_.count() == 1 && last_fields_[1]) return !reaches_end_of_month(first_fields_);
  return reaches_end_of_month(last_fields_) && last_fields_.count() > first_fields_.count();
}

// Spreadsheets write April 2012 as Apr-12. In a monthly series, several months share each year.
bool DateFormatInferrer::year_may_be_day() const {
  if (!all_may_end_in_day_ || finest_unit_ != TimeUnit::month) return false;
  if (last_fields_.count() >= 28) return true;  // the values cover a full month
  return month_last_field_pairs_.count() < kMinMonthsPerSeriesYear * last_fields_.count();
}

std::string_view DateFormatInferrer::get_rejection_reason() const {
  if (!day_first_.is_valid && !month_first_.is_valid)
    return "some of its dates have the day first, like 25/04, and some the month, like 04/25";
  // As dates, 2012Q1, 2012-01 and 2012-01-01 would be equal.
  if (coarsest_unit_ > TimeUnit::day && finest_unit_ != coarsest_unit_)
    return "it mixes periods of different lengths, such as days, months and quarters";
  if (year_may_be_first()) return "its dates, like 12/04/30, may have the year first or last";
  if (year_may_be_day()) return "its dates, like Apr-12, may end in a year or in a day";
  if (is_order_ambiguous() && !swap_converts_order_) {
    return "dates like 03/04/2012, which may have the day or the month first, are mixed with other "
           "formats or have a time zone";
  }
  return {};
}

DateOrder DateFormatInferrer::infer_order() const {
  return day_first_.is_valid ? DateOrder::day_first : DateOrder::month_first;
}

bool DateFormatInferrer::is_order_ambiguous() const {
  return day_first_.is_valid && month_first_.is_valid && depends_on_order_ && !all_dotted_;
}

TimeUnit DateFormatInferrer::infer_unit() const {
  const auto unit = (day_first_.is_valid ? day_first_ : month_first_).unit_inferrer.infer_unit();
  return finest_unit_ > TimeUnit::day ? std::max(unit, finest_unit_) : unit;
}

}  // namespace lakelift
