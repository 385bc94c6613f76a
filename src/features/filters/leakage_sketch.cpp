#include "features/filters/leakage_sketch.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "features/parameters.h"

namespace lakelift {

void CorrelationSketch::add_response(std::span<const double> values) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  std::vector<float> ranks;
  ranks.reserve(values.size());
  for (const double value : values) {
    const auto [first, last] = std::ranges::equal_range(sorted, value);
    ranks.push_back((first - sorted.begin()) + (last - sorted.begin()));
  }
  standardize(ranks);
  if (std::ranges::count(responses_, ranks) == 0) responses_.push_back(std::move(ranks));
}

CorrelationSketch::Correlation CorrelationSketch::correlate(const BinsByRow& bins) const {
  std::array<float, kLeakSampleRows> buffer{};
  const std::span values = std::span(buffer).first(rows_.size());
  std::size_t row_count = 0;
  std::size_t sum = 0;
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    const std::uint8_t bin = bins[rows_[i]];
    values[i] = bin;
    sum += bin;
    row_count += bin != 0;
  }
  if (row_count == 0) return {};
  const float mean = static_cast<float>(sum) / row_count;
  for (float& value : values) value = value == 0 ? 0 : value - mean;
  // Assumes that a response has the same variance on the non-null rows as on all.
  const double norm = std::sqrt(dot(values, values) * row_count / rows_.size());
  double product = 0;
  for (const std::vector<float>& response : responses_)
    product = std::max<double>(product, std::abs(dot(values, response)));
  return {norm > 0 ? std::min(product / norm, 1.0) : 0, row_count};
}

}  // namespace lakelift
