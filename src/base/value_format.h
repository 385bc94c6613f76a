#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include <fmt/compile.h>

// Lossless formatting of typed values as canonical CSV text. Each function appends to `text`.

namespace lakelift {

// Appends the shortest text that round-trips to `number`, or nothing for NaN.
template <typename Number>
void append_number(Number number, std::string& text) {
  if constexpr (std::is_floating_point_v<Number>) {
    if (std::isnan(number)) return;
  }
  // Formatting into a stack buffer is faster than through a back-insert iterator.
  std::array<char, 64> buffer;
  const char* end = fmt::format_to(buffer.data(), FMT_COMPILE("{}"), number);
  text.append(buffer.data(), end - buffer.data());
}

// Appends `digits` / 10^`scale`: "12.50" for 1250 with a `scale` of 2.
void append_decimal(__int128_t digits, std::size_t scale, std::string& text);

// Appends an ISO 8601 date, such as "2012-04-03".
void append_date(std::int64_t epoch_days, std::string& text);

// Appends a time such as "23:30:00", with 0, 3, 6 or 9 decimals. `ticks_per_second` is at most 1e9.
void append_time_of_day(std::int64_t ticks, std::int64_t ticks_per_second, std::string& text);

// Appends an ISO 8601 timestamp, such as "2012-04-03T23:30:00.250".
void append_timestamp(std::int64_t epoch_ticks, std::int64_t ticks_per_second, std::string& text);

}  // namespace lakelift
