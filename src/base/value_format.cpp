#include "base/value_format.h"

#include <chrono>
#include <utility>

namespace lakelift {
namespace {

constexpr std::int64_t kNanosPerSecond = 1'000'000'000;
constexpr std::int64_t kSecondsPerDay = 86'400;
constexpr std::int64_t kDaysPer400Years = 146'097;

template <typename Format, typename... Arguments>
void append_formatted(std::string& text, const Format& format, Arguments... arguments) {
  std::array<char, 64> buffer;
  text.append(buffer.data(), fmt::format_to(buffer.data(), format, arguments...) - buffer.data());
}

// Returns the floored quotient and the remainder, which is non-negative even for dates before 1970.
std::pair<std::int64_t, std::int64_t> floor_divmod(std::int64_t dividend, std::int64_t divisor) {
  const bool is_negative = dividend % divisor < 0;
  return {dividend / divisor - is_negative, dividend % divisor + (is_negative ? divisor : 0)};
}

}  // namespace

void append_decimal(__int128_t digits, std::size_t scale, std::string& text) {
  const std::size_t first_digit = text.size() + (digits < 0);
  append_number(digits, text);
  if (scale == 0) return;
  const std::size_t count = text.size() - first_digit;
  if (count <= scale) text.insert(first_digit, scale + 1 - count, '0');
  text.insert(text.size() - scale, 1, '.');
}

void append_date(std::int64_t epoch_days, std::string& text) {
  // std::chrono::year has only 16 bits, so reduce modulo the calendar's 400-year cycle.
  const auto [cycles, days] = floor_divmod(epoch_days, kDaysPer400Years);
  const std::chrono::year_month_day date{std::chrono::sys_days{std::chrono::days{days}}};
  const std::int64_t year = static_cast<int>(date.year()) + 400 * cycles;
  if (year < 0) text += '-';
  append_formatted(text, FMT_COMPILE("{:04}-{:02}-{:02}"), std::abs(year),
                   static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

void append_time_of_day(std::int64_t ticks, std::int64_t ticks_per_second, std::string& text) {
  const auto [time, fraction] = floor_divmod(ticks, ticks_per_second);
  append_formatted(text, FMT_COMPILE("{:02}:{:02}:{:02}"), time / 3600, time / 60 % 60, time % 60);
  if (fraction == 0) return;
  append_formatted(text, FMT_COMPILE(".{:09}"), fraction * (kNanosPerSecond / ticks_per_second));
  while (text.ends_with("000")) text.resize(text.size() - 3);
}

void append_timestamp(std::int64_t epoch_ticks, std::int64_t ticks_per_second, std::string& text) {
  const auto [days, ticks] = floor_divmod(epoch_ticks, kSecondsPerDay * ticks_per_second);
  append_date(days, text);
  text += 'T';
  append_time_of_day(ticks, ticks_per_second, text);
}

}  // namespace lakelift
