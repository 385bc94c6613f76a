#include "table/date.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "base/text.h"
#include "base/value_format.h"
#include "table/date_parser.h"
#include "table/number.h"
#include "table/parameters.h"
#include "table/words.h"

namespace lakelift {
namespace {

bool is_modern_year(double year) { return year >= kMinModernYear && year <= kMaxModernYear; }

std::optional<Timestamp> make_timestamp(std::optional<double> seconds, TimeUnit unit) {
  return seconds ? std::optional(Timestamp{*seconds, unit}) : std::nullopt;
}

double parse_digits(std::string_view digits) { return *parse_number(digits, DecimalMark::point); }

// Returns 2012 for "2012", "2011-12" and "2010-2012".
double parse_end_year(std::string_view years) {
  if (years.size() != 7) return parse_digits(years.substr(years.size() - 4));
  const double first = parse_digits(years.substr(0, 4));
  return first + std::fmod(parse_digits(years.substr(5)) - std::fmod(first, 100) + 100, 100);
}

}  // namespace

std::string_view to_string(DateOrder order) {
  return order == DateOrder::day_first ? "day_first" : "month_first";
}

std::optional<Timestamp> parse_time(std::string_view cell, DateOrder order) {
  const auto fields = DateTimeFields::parse(cell);
  return fields ? fields->to_timestamp(order) : std::nullopt;
}

std::optional<Timestamp> parse_unambiguous_time(std::string_view cell) {
  const auto fields = DateTimeFields::parse(cell);
  if (!fields) return std::nullopt;
  const auto day_first = fields->to_timestamp(DateOrder::day_first);
  if (!day_first) return fields->to_timestamp(DateOrder::month_first);
  if (fields->depends_on_order() && !fields->is_dotted) return std::nullopt;
  return day_first;
}

std::string format_time(double seconds, TimeUnit unit) {
  constexpr long kMicrosPerSecond = 1'000'000;
  double whole = std::floor(seconds);
  long micros = unit < TimeUnit::day ? std::lround((seconds - whole) * kMicrosPerSecond) : 0;
  if (micros == kMicrosPerSecond) {
    micros = 0;
    ++whole;
  }
  const CalendarDay date = to_calendar_day(whole);
  std::string text = fmt::format("{:04}-{:02}-{:02}", date.year, date.month, date.day);
  if (unit >= TimeUnit::day) return text;

  const auto time_of_day = static_cast<int>(whole - get_period_start(whole, TimeUnit::day));
  text += 'T';
  append_time_of_day(time_of_day * kMicrosPerSecond + micros, kMicrosPerSecond, text);
  return text;
}

double swap_day_and_month(double seconds) {
  if (!std::isfinite(seconds)) return seconds;
  const CalendarDay date = to_calendar_day(seconds);
  const auto swapped = make_time(date.year, date.day, date.month);
  return swapped ? seconds + (*swapped - get_period_start(seconds, TimeUnit::day)) : seconds;
}

bool is_serial_date(double number) { return number >= kMinSerialDate && number < kMaxSerialDate; }

std::optional<double> parse_week_label(std::string_view cell) {
  constexpr auto kWeekWords = std::to_array<std::string_view>(
      {"w", "wk", "week", "cw", "kw", "woche", "semana", "semaine"});
  std::vector<std::string> words = split_name_words(to_lower(cell));
  if (words.size() != 3) return std::nullopt;
  if (is_all_digits(words[0])) std::ranges::rotate(words, words.begin() + 1);
  const auto has_digits = [](const std::string& word, std::size_t max_count) {
    return is_all_digits(word) && word.size() <= max_count;
  };
  if (!contains_word(words[0], kWeekWords) || !has_digits(words[1], 2) || !has_digits(words[2], 4))
    return std::nullopt;
  const double week = parse_digits(words[1]);
  const double year = parse_digits(words[2]);
  if (week < 1 || week > 53 || !is_modern_year(year)) return std::nullopt;
  // Week 1 contains 4 January, and day 4 of the epoch is a Monday.
  const double first_monday = 4 + 7 * std::floor((*make_time(year, 1, 4) / kDaySeconds - 4) / 7);
  return (first_monday + 7 * (week - 1)) * kDaySeconds;
}

std::optional<Timestamp> decode_time_code(double number) {
  if (is_serial_date(number)) {
    constexpr double kSerialOfEpoch = 25'569;
    return Timestamp{std::round((number - kSerialOfEpoch) * kDaySeconds),
                     is_exact_integer(number) ? TimeUnit::day : TimeUnit::instant};
  }
  if (number >= 1e8 && number < 1e14)
    return Timestamp{number < 1e11 ? number : number / 1000, TimeUnit::instant};
  if (number < 10000) return make_timestamp(make_time(std::floor(number)), TimeUnit::year);
  if (!is_exact_integer(number) || number >= 1e8) return std::nullopt;

  const double rest = std::fmod(number, number < 1e6 ? 100 : 10000);
  const double year = (number - rest) / (number < 1e6 ? 100 : 10000);
  if (!is_modern_year(year)) return std::nullopt;
  if (number < 1e6) return make_timestamp(make_time(year, rest), TimeUnit::month);
  if (rest == year + 1) return make_timestamp(make_time(rest), TimeUnit::year);
  return make_timestamp(make_time(year, std::floor(rest / 100), std::fmod(rest, 100)),
                        TimeUnit::day);
}

std::optional<Timestamp> decode_time_code(std::string_view cell) {
  if (cell.empty()) return std::nullopt;
  if (const auto number = parse_number(cell, DecimalMark::point)) return decode_time_code(*number);
  const std::string_view years = find_year_range(cell);
  if (years.empty()) return std::nullopt;
  return make_timestamp(make_time(parse_end_year(years)), TimeUnit::year);
}

std::string_view find_year_range(std::string_view text) {
  std::string_view found;
  for (std::size_t i = 0; i < text.size();) {
    const std::string_view digits = get_leading_digits(text.substr(i));
    std::size_t size = digits.size();
    if (size == 4 && is_modern_year(parse_digits(digits))) {
      const auto last = get_leading_digits(text.substr(std::min(i + 5, text.size())));
      if ((last.size() == 2 || last.size() == 4) &&
          std::string_view("-/_").find(text[i + 4]) != std::string_view::npos) {
        const double years = parse_end_year(text.substr(i, 5 + last.size())) - parse_digits(digits);
        if (years > 0 && years <= kMaxYearRangeLength) size = 5 + last.size();
      }
      found = text.substr(i, size);
    }
    i += std::max<std::size_t>(size, 1);
  }
  return found;
}

std::optional<double> parse_month_number(std::string_view cell) {
  const auto timestamp = parse_time(std::string(cell) + " 2000", DateOrder::day_first);
  if (!timestamp || timestamp->unit != TimeUnit::month) return std::nullopt;
  return 1 + std::round((timestamp->seconds - *make_time(2000)) / (30.5 * kDaySeconds));
}

}  // namespace lakelift
