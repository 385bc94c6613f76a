#include "stats/quantiles.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "stats/parameters.h"
#include "table/order_index.h"

namespace lakelift {

void winsorize(std::span<double> values) {
  if (values.size() < kMinWinsorizedRows) return;
  std::vector<double> sorted(values.begin(), values.end());
  sort_numbers(sorted);
  const auto [low, high] = get_trimmed_range(
      sorted, static_cast<std::size_t>(std::sqrt(sorted.size()) / kWinsorizedTailDivisor));
  if (low == high) return;  // all variance is in the tails
  for (double& value : values) value = std::clamp(value, low - (high - low), high + (high - low));
}

void clip_magnitudes(std::span<float> values, std::size_t percentile) {
  if (values.empty()) return;
  std::vector<float> magnitudes(values.size());
  std::ranges::transform(values, magnitudes.begin(), [](float value) { return std::abs(value); });
  const auto limit = magnitudes.begin() + (magnitudes.size() - 1) * percentile / 100;
  std::ranges::nth_element(magnitudes, limit);
  if (*limit == 0) return;
  for (float& value : values) value = std::clamp(value, -*limit, *limit);
}

}  // namespace lakelift
