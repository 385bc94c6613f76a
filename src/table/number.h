#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <string_view>

namespace lakelift {

enum class DecimalMark { point, comma };

// 2^53: a double represents every integer up to this value.
constexpr double kMaxExactInteger = 9007199254740992.0;

// Parses a finite number from a trimmed `cell`: 1352, 1,352.5, 1 352, $1,352, 67.3% (as 67.3),
// 1e+05, full-width digits, footnoted values (12*, 12 [p], 12(r)), and negatives (-5, (5), 5-, or
// with a Unicode minus). Digit groups must be well formed, so 1,35 is invalid if `mark` is a point.
// Returns NaN on failure, which is much faster than returning an optional.
double parse_number_or_nan(std::string_view cell, DecimalMark mark);

inline std::optional<double> parse_number(std::string_view cell, DecimalMark mark) {
  const double number = parse_number_or_nan(cell, mark);
  return std::isnan(number) ? std::nullopt : std::optional(number);
}

// Returns whether `number` is an integer of magnitude below kMaxExactInteger.
bool is_exact_integer(double number);

// Returns the shortest text that round-trips to `number`. Integers have no decimal point.
std::string format_number(double number);

}  // namespace lakelift
