#pragma once

#include <algorithm>
#include <cmath>
#include <span>

namespace lakelift {

// Returns the largest power of ten, from 1e-9 to 1e9, that all `values` are multiples of, or 0 if
// there is none. This is the step that they were rounded to.
inline double find_decimal_step(std::span<const double> values) {
  constexpr int kMaxExponent = 9;
  constexpr double kRelativeTolerance = 1e-13;  // of parsing and dividing a decimal number
  for (int exponent = kMaxExponent; exponent >= -kMaxExponent; --exponent) {
    const double step = std::pow(10.0, exponent);
    const auto is_multiple = [&](double value) {
      return std::abs(std::remainder(value, step)) <= kRelativeTolerance * std::abs(value);
    };
    if (std::ranges::all_of(values, is_multiple)) return step;
  }
  return 0;
}

}  // namespace lakelift
