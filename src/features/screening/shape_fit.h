#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "features/candidate.h"
#include "features/parameters.h"

// Least-squares fits of a few basis functions (curves) of a candidate's bins to residuals. The
// inner loop of screening is the curves' dot products with per-group weights. It uses integers, so
// every CPU gives the same sums.

namespace lakelift {

// The curves are a line, a V, and a ramp over each tail. Each is 0 for null.
constexpr std::size_t kCurveCount = 4;
constexpr std::size_t kLinearCurve = 0;
constexpr int kMiddleBin = 128;

// Returns the value of basis function `curve` at `bin`.
constexpr int evaluate_curve(std::size_t curve, std::uint8_t bin) {
  const int x = bin == 0 ? 0 : bin - kMiddleBin;
  return std::array{x, std::max(x, -x), std::max(x - kRampStart, 0),
                    std::max(-x - kRampStart, 0)}[curve];
}

// Per-row values, summed by group and quantized to 16 bits.
class GroupWeights {
 public:
  GroupWeights() = default;
  GroupWeights(const RowGrouping& grouping, std::span<const std::uint32_t> rows,
               std::span<const float> values);
  // Counts `rows` by group. Exact for up to 32,767 rows.
  GroupWeights(const RowGrouping& grouping, std::span<const std::uint32_t> rows);

  std::span<const std::int16_t> quantized() const { return quantized_; }
  float scale() const { return scale_; }
  float operator[](std::size_t group) const { return quantized_[group] * scale_; }

 private:
  void quantize(std::span<const float> sums);

  std::vector<std::int16_t> quantized_;
  float scale_ = 1;
};

// The dot products of per-group weights with the basis functions of one candidate.
struct ShapeSums {
  std::array<float, kCurveCount> curves{};
  float nulls = 0;  // with the null indicator
};

// Returns the dot products of `weights` with each curve and with the null indicator.
ShapeSums sum_shapes(BinSpan bins, const GroupWeights& weights);

// Like sum_shapes(), for the squared curves. `counts` must be row counts, or the sums may overflow.
ShapeSums sum_squared_shapes(BinSpan bins, const GroupWeights& counts);

// The moments of a numeric candidate's curves over some rows. Does not depend on the target.
struct ShapeMoments {
  ShapeMoments() = default;
  ShapeMoments(BinSpan bins, const GroupWeights& counts, std::size_t row_count);

  // Returns the dot product of zero-sum weights with `curve`, centered on the non-null rows. The
  // centered curve is orthogonal to the null indicator, so their explained sums of squares add.
  float get_centered_sum(const ShapeSums& sums, std::size_t curve) const {
    return sums.curves[curve] + means[curve] * sums.nulls;
  }

  std::array<float, kCurveCount> means{};
  std::array<float, kCurveCount> sum_squares{};  // about the means; 0 if constant
  float null_sum_squares = 0;
  float null_fraction = 0;
};

// A fitted model: `slope` times `curve` for non-null rows, and `null_offset` for null rows.
struct ShapeFit {
  std::size_t curve = kLinearCurve;
  float slope = 0;
  float null_offset = 0;
  float explained = 0;  // the reduction in the sum of squares
  float penalty = 0;    // for degrees of freedom beyond one line, in noise floors
};

// Returns the best fit after penalties. `sums` are of centered residuals, of which a random line
// would explain `noise_floor`. `unexplained_fraction` is the fraction of the line's variance that
// the model does not yet explain, and `ridge` shrinks every slope.
ShapeFit fit_shape(const ShapeSums& sums, const ShapeMoments& moments, float noise_floor,
                   float unexplained_fraction = 1, float ridge = 0);

}  // namespace lakelift
