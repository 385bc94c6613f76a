#include "table/period.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>

#include <fmt/format.h>

#include "base/text.h"
#include "table/parameters.h"

namespace lakelift {
namespace chrono = std::chrono;
namespace {

chrono::year_month_day to_chrono_date(double seconds) {
  return chrono::sys_days(chrono::days(static_cast<int>(std::floor(seconds / kDaySeconds))));
}

double to_epoch_seconds(chrono::year_month_day date) {
  return chrono::sys_days(date).time_since_epoch().count() * kDaySeconds;
}

// Preserves the time of day, and clamps the day to the length of the resulting month.
double add_months(double seconds, int months) {
  if (months == 0 || !std::isfinite(seconds)) return seconds;
  const chrono::year_month_day from = to_chrono_date(seconds);
  chrono::year_month_day to = from + chrono::months(months);
  if (!to.ok()) to = to.year() / to.month() / chrono::last;
  return seconds + (to_epoch_seconds(to) - to_epoch_seconds(from));
}

std::optional<Duration> parse_duration_unit(std::string_view word) {
  struct NamedUnit {
    std::array<std::string_view, 3> names;
    Duration length;
  };
  constexpr auto kNamedUnits =
      std::to_array<NamedUnit>({{{"s", "sec", "second"}, {0, 1}},
                                {{"min", "minute"}, {0, 60}},
                                {{"h", "hr", "hour"}, {0, kHourSeconds}},
                                {{"d", "day"}, {0, kDaySeconds}},
                                {{"w", "wk", "week"}, {0, 7 * kDaySeconds}},
                                {{"mo", "month"}, {1, 0}},
                                {{"q", "quarter"}, {3, 0}},
                                {{"y", "yr", "year"}, {12, 0}}});
  if (word.empty()) return std::nullopt;
  if (word.size() > 2) consume_suffix(word, "s");
  for (const auto& [names, length] : kNamedUnits) {
    if (std::ranges::find(names, word) != names.end()) return length;
  }
  return std::nullopt;
}

}  // namespace

// Each unit is either a number of months or a number of seconds.
Duration get_unit_duration(TimeUnit unit) {
  constexpr auto kLengths = std::to_array<Duration>(
      {{0, 0}, {0, kHourSeconds}, {0, kDaySeconds}, {1, 0}, {3, 0}, {12, 0}});
  return kLengths[static_cast<std::size_t>(unit)];
}

std::string_view to_string(TimeUnit unit) {
  constexpr std::array kNames{"instant", "hour", "day", "month", "quarter", "year"};
  return kNames[static_cast<std::size_t>(unit)];
}

std::optional<double> make_time(double year, double month, double day, double hour) {
  const auto is_in_range = [](double part, double min_value, double max_value) {
    return part >= min_value && part <= max_value && part == static_cast<int>(part);
  };
  if (!is_in_range(year, 1, 9999) || !is_in_range(month, 1, 12)) return std::nullopt;
  if (!is_in_range(day, 1, 31) || !is_in_range(hour, 0, 23)) return std::nullopt;
  const auto date =
      chrono::year(static_cast<int>(year)) / static_cast<int>(month) / static_cast<int>(day);
  if (!date.ok()) return std::nullopt;
  return to_epoch_seconds(date) + hour * kHourSeconds;
}

CalendarDay to_calendar_day(double seconds) {
  const chrono::year_month_day date = to_chrono_date(seconds);
  return {static_cast<int>(date.year()), static_cast<int>(static_cast<unsigned>(date.month())),
          static_cast<int>(static_cast<unsigned>(date.day()))};
}

int get_year(double seconds) { return to_calendar_day(seconds).year; }

double get_period_start(double seconds, TimeUnit unit) {
  if (unit == TimeUnit::instant || !std::isfinite(seconds)) return seconds;
  const Duration length = get_unit_duration(unit);
  if (length.months == 0) return std::floor(seconds / length.seconds) * length.seconds;
  const auto [year, month, day] = to_calendar_day(seconds);
  return to_epoch_seconds(chrono::year(year) / (month - (month - 1) % length.months) / 1);
}

double get_period_end(double seconds, TimeUnit unit) {
  return get_unit_duration(unit).add_to(get_period_start(seconds, unit));
}

void TimeUnitInferrer::add(double seconds) {
  if (std::isnan(seconds)) return;
  while (get_period_start(seconds, aligned_unit_) != seconds)
    aligned_unit_ = static_cast<TimeUnit>(static_cast<int>(aligned_unit_) - 1);
  if (first_times_.size() >= kMinTimesForMonthUnit) return;
  if (std::ranges::count(first_times_, seconds) == 0) first_times_.push_back(seconds);
}

TimeUnit TimeUnitInferrer::infer_unit() const {
  const std::size_t min_count =
      aligned_unit_ == TimeUnit::year ? kMinTimesForYearUnit : kMinTimesForMonthUnit;
  return first_times_.size() >= min_count ? aligned_unit_ : std::min(aligned_unit_, TimeUnit::day);
}

TimeUnit infer_time_unit(std::span<const double> seconds) {
  TimeUnitInferrer inferrer;
  for (const double time : seconds) inferrer.add(time);
  return inferrer.infer_unit();
}

std::optional<Duration> Duration::parse(std::string_view text) {
  text = trim(text);
  if (text == "0") return Duration{};
  if (text.empty()) return std::nullopt;
  double months = 0;
  double seconds = 0;
  while (!text.empty()) {
    double count = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
    if (!is_digit(text.front()) || error != std::errc()) return std::nullopt;
    text = trim(text.substr(end - text.data()));
    const std::size_t letter_count = std::ranges::find_if_not(text, is_letter) - text.begin();
    const auto length = parse_duration_unit(to_lower(text.substr(0, letter_count)));
    if (!length) return std::nullopt;
    months += count * length->months;
    seconds += count * length->seconds;
    text = trim(text.substr(letter_count));
  }
  const double years = months / 12 + seconds / (365 * kDaySeconds);
  if (years > kMaxDurationYears || months != std::trunc(months)) return std::nullopt;
  return Duration{static_cast<int>(months), seconds};
}

std::string Duration::to_string() const {
  std::string text;
  if (months != 0)
    text = months % 12 == 0 ? fmt::format("{}y", months / 12) : fmt::format("{}mo", months);
  if (seconds == 0) return text.empty() ? "0" : text;
  if (!text.empty()) text += ' ';
  for (const std::string_view name : {"d", "h", "min"}) {
    const double step = parse_duration_unit(name)->seconds;
    if (std::fmod(seconds, step) == 0) return fmt::format("{}{}{}", text, seconds / step, name);
  }
  return fmt::format("{}{}s", text, seconds);
}

double Duration::add_to(double time) const { return add_months(time, months) + seconds; }

double Duration::subtract_from(double time) const { return add_months(time, -months) - seconds; }

}  // namespace lakelift
