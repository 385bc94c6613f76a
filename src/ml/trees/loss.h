#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/random.h"

namespace lakelift {

// A SIMD vector with one lane for each of four classes. Every supported CPU has this width.
constexpr std::size_t kBlockWidth = 4;
using ClassBlock = float __attribute__((vector_size(kBlockWidth * sizeof(float))));

inline std::size_t count_class_blocks(std::size_t class_count) {
  return (class_count + kBlockWidth - 1) / kBlockWidth;
}

inline float sum_lanes(ClassBlock block) { return (block[0] + block[2]) + (block[1] + block[3]); }

// The negative gradient and the second derivative of the loss for one row.
struct GradientPair {
  float gradient;
  float hessian;
};

// A loss function, with the current predictions of one boosting fit. The training rows are numbered
// first, then the test rows.
class Loss {
 public:
  virtual ~Loss() = default;

  // Fills `gradients` for consecutive training rows, starting at row `first`.
  virtual void compute_gradients(std::size_t first, std::span<GradientPair> gradients) const = 0;

  // Takes a Newton step, scaled by `learning_rate`, in each leaf of a tree. `leaves` has the leaf
  // index of every row. `l2_penalty` is added to each leaf's hessian.
  virtual void add_tree(std::span<const std::uint8_t> leaves, std::size_t leaf_count,
                        float learning_rate, float l2_penalty) = 0;

  // Called before each tree. A multi-output loss samples the projection of its outputs that
  // compute_gradients() uses.
  virtual void sample_projection(Random& /*random*/) {}

  // Returns a value or the class probabilities for each test row.
  virtual std::vector<double> get_predictions() const = 0;
};

// Returns the squared loss if `class_count` is 0, and otherwise the softmax cross-entropy.
// `targets` has one value per training row. `row_count` also includes the test rows.
std::unique_ptr<Loss> make_loss(std::span<const double> targets, std::size_t class_count,
                                std::size_t row_count);

}  // namespace lakelift
