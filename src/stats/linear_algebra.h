#pragma once

#include <cstddef>
#include <span>
#include <vector>

// Vector kernels, and the three forms of Gram-Schmidt orthogonalization that are built on them.

namespace lakelift {

using FloatSpan = std::span<const float>;
// Numeric columns of equal length.
using FloatColumns = std::vector<std::vector<float>>;

// Returns the dot product, summed in the same order on every CPU.
float dot(FloatSpan a, FloatSpan b);

// Subtracts the mean from `values`.
void center(std::span<float> values);

// Centers `values` and scales them to unit norm, unless they are constant.
void standardize(std::span<float> values);

// A linear model on a growing list of columns, stored as classical Gram-Schmidt directions.
class LinearSpan {
 public:
  // With a ridge penalty, a column explains only 1 / (1 + `ridge`) of itself.
  explicit LinearSpan(float ridge = 0) : ridge_(ridge) {}

  bool empty() const { return directions_.empty(); }

  // Adds `column` and returns its new direction, which is valid until the next call.
  FloatSpan add(std::vector<float> column);

  // Subtracts from the centered `values` the part that the columns explain.
  void project_out(std::span<float> values) const;

 private:
  float ridge_;
  FloatColumns directions_;
};

// An orthonormal basis built by modified Gram-Schmidt. It tracks its rank, which a test needs for
// its degrees of freedom.
class OrthonormalBasis {
 public:
  // Centers `column`, orthogonalizes it against `covariates` and this basis, and adds it unless the
  // residual is negligible. Missing values are imputed with the mean.
  void add_column(std::vector<float> column, const OrthonormalBasis& covariates = {});

  std::size_t rank() const { return directions_.size(); }
  const FloatColumns& directions() const { return directions_; }

  // Subtracts from `values` their projection onto the basis.
  void project_out(std::span<float> values) const;

  // Returns the projection of `values` onto the basis, scaled to unit length.
  std::vector<float> project_normalized(FloatSpan values) const;

 private:
  FloatColumns directions_;
};

// Returns `points` under the linear map that makes the columns of `deviations` orthonormal, found
// by modified Gram-Schmidt. Both have the same shape; `points` has column norms near 1.
FloatColumns whiten_columns(FloatColumns points, FloatColumns deviations);

}  // namespace lakelift
