#include "stats/linear_algebra.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/parallel_ranges.h"
#include "stats/parameters.h"

namespace lakelift {
namespace {

// Adds `scale` times `direction` to `values`.
void add_scaled(std::span<float> values, float scale, FloatSpan direction) {
  parallel_for_ranges(values.size(), [&](std::size_t begin, std::size_t end) {
    const float factor = scale;  // a local copy cannot alias `values`
    for (std::size_t i = begin; i < end; ++i) values[i] += factor * direction[i];
  });
}

void divide_values(std::span<float> values, float divisor) {
  parallel_for_ranges(values.size(), [&](std::size_t begin, std::size_t end) {
    const float local_divisor = divisor;
    for (std::size_t i = begin; i < end; ++i) values[i] /= local_divisor;
  });
}

// One step of modified Gram-Schmidt. Returns the coefficient of the unit vector `direction`.
float subtract_projection(std::span<float> values, FloatSpan direction) {
  const float coefficient = dot(direction, values);
  add_scaled(values, -coefficient, direction);
  return coefficient;
}

void scale_to_unit_norm(std::span<float> values, float squared_norm) {
  const float factor = squared_norm > 0 ? 1 / std::sqrt(squared_norm) : 0;
  for (float& value : values) value *= factor;
}

// Centers `values` and sets NaNs to 0. Returns the sum of squares due to the mean.
float center_and_impute(std::span<float> values) {
  // Independent accumulators, so that the loop vectorizes.
  std::array<float, 8> sums{};
  std::array<float, 8> counts{};
  const auto add_value = [&](std::size_t k, float value) {
    sums[k] += std::isnan(value) ? 0 : value;
    counts[k] += std::isnan(value) ? 0.0F : 1.0F;
  };
  std::size_t i = 0;
  for (; i + sums.size() <= values.size(); i += sums.size())
    for (std::size_t k = 0; k < sums.size(); ++k) add_value(k, values[i + k]);
  for (; i < values.size(); ++i) add_value(0, values[i]);

  const float count = std::accumulate(counts.begin(), counts.end(), 0.0F);
  const float mean = count > 0 ? std::accumulate(sums.begin(), sums.end(), 0.0F) / count : 0;
  for (float& value : values) value = (std::isnan(value) ? mean : value) - mean;
  return count * mean * mean;
}

}  // namespace

float dot(FloatSpan a, FloatSpan b) {
  // Independent accumulators, which the compiler can vectorize without changing the result.
  std::array<float, 16> sums{};
  std::size_t i = 0;
  for (; i + sums.size() <= a.size(); i += sums.size())
    for (std::size_t k = 0; k < sums.size(); ++k) sums[k] += a[i + k] * b[i + k];
  for (; i < a.size(); ++i) sums[0] += a[i] * b[i];
  return std::accumulate(sums.begin(), sums.end(), 0.0F);
}

void center(std::span<float> values) {
  const float mean = std::accumulate(values.begin(), values.end(), 0.0) / values.size();
  for (float& value : values) value -= mean;
}

void standardize(std::span<float> values) {
  center(values);
  const float norm = std::sqrt(dot(values, values));
  if (norm != 0) divide_values(values, norm);
}

FloatSpan LinearSpan::add(std::vector<float> column) {
  standardize(column);
  std::vector<float> direction = column;
  project_out(direction);
  divide_values(direction,
                std::sqrt(std::max(ridge_ + dot(column, direction), kSpanVarianceFloor)));
  return directions_.emplace_back(std::move(direction));
}

void LinearSpan::project_out(std::span<float> values) const {
  std::vector<float> weights;
  weights.reserve(directions_.size());
  for (const auto& direction : directions_) weights.push_back(dot(direction, values));
  for (std::size_t k = 0; k < weights.size(); ++k) add_scaled(values, -weights[k], directions_[k]);
}

void OrthonormalBasis::add_column(std::vector<float> column, const OrthonormalBasis& covariates) {
  const float mean_squares = center_and_impute(column);
  const float total_squares = dot(column, column);
  // The centered values of a constant column are only rounding error.
  if (total_squares <= 1e-6F * mean_squares) return;
  covariates.project_out(column);
  project_out(column);
  const float residual_squares = dot(column, column);
  if (residual_squares <= kMinBasisResidualVariance * total_squares) return;
  scale_to_unit_norm(column, residual_squares);
  directions_.push_back(std::move(column));
}

void OrthonormalBasis::project_out(std::span<float> values) const {
  for (const std::vector<float>& direction : directions_) subtract_projection(values, direction);
}

std::vector<float> OrthonormalBasis::project_normalized(FloatSpan values) const {
  std::vector<float> result(values.size());
  for (const auto& direction : directions_) add_scaled(result, dot(direction, values), direction);
  scale_to_unit_norm(result, dot(result, result));
  return result;
}

FloatColumns whiten_columns(FloatColumns points, FloatColumns deviations) {
  for (std::size_t a = 0; a < points.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b)
      add_scaled(points[a], -subtract_projection(deviations[a], deviations[b]), points[b]);
    const float norm =
        std::sqrt(std::max(dot(deviations[a], deviations[a]), kWhiteningVarianceFloor));
    divide_values(deviations[a], norm);
    divide_values(points[a], norm);
  }
  return points;
}

}  // namespace lakelift
