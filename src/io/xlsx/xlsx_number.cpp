#include "io/xlsx/xlsx_number.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "base/text.h"
#include "base/value_format.h"
#include "io/parameters.h"
#include "table/date.h"
#include "table/number.h"

namespace lakelift {
namespace {

using Kind = NumberFormat::Kind;

constexpr std::int64_t kMillisPerSecond = 1'000;
constexpr std::int64_t kMillisPerDay = 86'400'000;

// Returns the lowercased section of `code` for positive numbers, without literals, colors and
// locales. An elapsed-time token such as [h] is reduced to its opening bracket.
std::string extract_placeholders(std::string_view code) {
  std::string tokens;
  for (std::size_t i = 0; i < code.size() && code[i] != ';'; ++i) {
    if (code[i] == '\\' || code[i] == '_' || code[i] == '*') {
      ++i;
    } else if (code[i] == '"' || code[i] == '[') {
      const std::size_t end = std::min(code.find(code[i] == '[' ? ']' : '"', i + 1), code.size());
      const bool is_time =
          code.substr(i + 1, end - i - 1).find_first_not_of("hmsHMS") == std::string::npos;
      if (code[i] == '[' && is_time) tokens += '[';
      i = end;
    } else {
      tokens += to_lower(code[i]);
    }
  }
  return tokens;
}

std::int64_t serial_to_epoch_days(std::int64_t day, DateSystem date_system) {
  if (date_system == DateSystem::from_1904) return day - 24'107;
  // Excel counts the nonexistent 29 February 1900. Writers that use negative days do not.
  return day - 25'569 + (day >= 0 && day < 60);
}

// Returns false, appending nothing, if `serial` is outside the years 1 to 9999.
bool append_serial_timestamp(double serial, Kind kind, DateSystem date_system, std::string& text) {
  constexpr std::int64_t kFirstDay = -719'162;
  constexpr std::int64_t kLastDay = 2'932'896;
  if (std::abs(serial) > 1e7) return false;
  const std::int64_t millis = std::llround(serial * kMillisPerDay);
  if (kind == Kind::duration || (kind == Kind::time && millis < kMillisPerDay)) {
    if (millis < 0) text += '-';
    append_time_of_day(std::abs(millis), kMillisPerSecond, text);
    return true;
  }
  const std::int64_t time = (millis % kMillisPerDay + kMillisPerDay) % kMillisPerDay;
  const std::int64_t day = serial_to_epoch_days((millis - time) / kMillisPerDay, date_system);
  if (day < kFirstDay || day > kLastDay) return false;
  text += format_time(day * kDaySeconds, TimeUnit::day);
  if (kind != Kind::date || time != 0) append_time_of_day(time, kMillisPerSecond, text += 'T');
  return true;
}

// Returns whether `number` is an integer, possibly a long id, or a decimal without excess digits.
bool is_canonical_number(std::string_view number) {
  consume_prefix(number, "-");
  const std::size_t point = number.find('.');
  if (point == std::string::npos) return is_all_digits(number);
  return number.size() <= 16 && number.back() != '0' && is_all_digits(number.substr(0, point)) &&
         is_all_digits(number.substr(point + 1));
}

}  // namespace

NumberFormat get_builtin_number_format(std::size_t id) {
  const auto in_range = [id](unsigned first, unsigned last) { return id >= first && id <= last; };
  if (id == 22) return {Kind::date_time};
  if (id == 46) return {Kind::duration};
  // Ids 27 to 36 and 50 to 58 are East Asian formats.
  if (in_range(18, 21) || in_range(32, 33) || in_range(45, 47)) return {Kind::time};
  if (in_range(14, 17) || in_range(27, 36) || in_range(50, 58)) return {Kind::date};
  return {};
}

NumberFormat parse_number_format(std::string_view code) {
  const std::string tokens = extract_placeholders(code);
  const auto has_any = [&](auto chars) { return tokens.find_first_of(chars) < tokens.size(); };
  if (has_any("[")) return {Kind::duration};
  // Digits next to letters, as in 0.0 m, are a number with a unit; ss.000 is a time.
  if (has_any("#?") || tokens.starts_with('0') || tokens.starts_with("general") ||
      tokens == "standard") {
    const bool only_zeros = tokens.find_first_not_of('0') == std::string::npos;
    return {.min_digits = only_zeros ? std::min(tokens.size(), kMaxSheetZeroPadding) : 0};
  }
  if (has_any("hs")) return {has_any("yd") ? Kind::date_time : Kind::time};
  return {has_any("ymd") ? Kind::date : Kind::plain};
}

void append_xlsx_number(std::string_view stored, NumberFormat format, DateSystem date_system,
                        std::string& text) {
  const std::size_t start = text.size();
  const bool as_stored = format.kind == Kind::plain && is_canonical_number(stored);
  const auto number = as_stored ? std::nullopt : parse_number(stored, DecimalMark::point);
  if (!number) {
    text += stored;
  } else if (format.kind == Kind::plain ||
             !append_serial_timestamp(*number, format.kind, date_system, text)) {
    text += format_number(*number);
  }
  const std::string_view appended = std::string_view(text).substr(start);
  if (appended.size() < format.min_digits && is_all_digits(appended))
    text.insert(start, format.min_digits - appended.size(), '0');
}

}  // namespace lakelift
