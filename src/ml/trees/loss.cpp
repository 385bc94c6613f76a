#include "ml/trees/loss.h"

#include <algorithm>
#include <cmath>

#include "ml/parameters.h"

namespace lakelift {
namespace {

// Keeps probabilities out of the denormal range, which is slow.
constexpr float kProbabilityFloor = 1e-12F;

class SquaredLoss final : public Loss {
 public:
  SquaredLoss(std::span<const double> targets, std::size_t row_count)
      : train_count_(targets.size()), residuals_(row_count) {
    // Centering and scaling make a target of any magnitude fit in a float.
    for (std::size_t i = 0; i < train_count_; ++i) mean_ += (targets[i] - mean_) / (i + 1);
    for (const double target : targets) scale_ = std::max(scale_, std::abs(target - mean_));
    if (scale_ == 0) return;
    for (std::size_t row = 0; row < train_count_; ++row)
      residuals_[row] = static_cast<float>((targets[row] - mean_) / scale_);
  }

  void compute_gradients(std::size_t first, std::span<GradientPair> gradients) const override {
    for (std::size_t i = 0; i < gradients.size(); ++i) gradients[i] = {residuals_[first + i], 1};
  }

  void add_tree(std::span<const std::uint8_t> leaves, std::size_t leaf_count, float learning_rate,
                float l2_penalty) override {
    sums_.assign(leaf_count, LeafSum{});
    for (std::size_t row = 0; row < train_count_; ++row) {
      sums_[leaves[row]].residual += residuals_[row];
      ++sums_[leaves[row]].row_count;
    }
    steps_.resize(leaf_count);
    for (std::size_t leaf = 0; leaf < leaf_count; ++leaf)
      steps_[leaf] = learning_rate * sums_[leaf].residual / (sums_[leaf].row_count + l2_penalty);
    for (std::size_t row = 0; row < leaves.size(); ++row) residuals_[row] -= steps_[leaves[row]];
  }

  std::vector<double> get_predictions() const override {
    std::vector<double> values(residuals_.size() - train_count_);
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = mean_ - scale_ * residuals_[train_count_ + i];
    return values;
  }

 private:
  struct LeafSum {
    float residual;
    std::uint32_t row_count;
  };

  std::size_t train_count_;
  double mean_ = 0;
  double scale_ = 0;
  std::vector<float> residuals_;  // a test row's target is taken to be the mean
  std::vector<LeafSum> sums_;
  std::vector<float> steps_;
};

// One tree serves all classes: it is grown on a random projection of their gradients, and each leaf
// then takes a step for every class. Stores probabilities rather than log-odds, so that exp() is
// called per leaf and not per row.
class SoftmaxLoss final : public Loss {
 public:
  SoftmaxLoss(std::span<const double> targets, std::size_t class_count, std::size_t row_count)
      : class_count_(class_count),
        block_count_(count_class_blocks(class_count)),
        labels_(targets.begin(), targets.end()),
        priors_(block_count_),
        projection_(block_count_),
        probabilities_(row_count * block_count_) {
    std::vector<std::size_t> counts(class_count);
    for (const std::uint32_t label : labels_) ++counts[label];
    for (std::size_t k = 0; k < class_count; ++k)
      priors_[k / kBlockWidth][k % kBlockWidth] =
          (counts[k] + kClassPriorPseudoCount) /
          (labels_.size() + kClassPriorPseudoCount * class_count);
    for (std::size_t row = 0; row < row_count; ++row)
      std::ranges::copy(priors_, &probabilities_[row * block_count_]);
  }

  // Contrasts a random half of the classes with the rest, scaled so that all count equally.
  void sample_projection(Random& random) override {
    std::vector<float> signs(class_count_, 1);
    std::fill_n(signs.begin(), class_count_ / 2, -1);
    random.shuffle(signs);
    for (std::size_t k = 0; k < class_count_; ++k)
      projection_[k / kBlockWidth][k % kBlockWidth] =
          signs[k] / std::sqrt(priors_[k / kBlockWidth][k % kBlockWidth]);
  }

  void compute_gradients(std::size_t first, std::span<GradientPair> gradients) const override {
    for (std::size_t i = 0; i < gradients.size(); ++i) {
      const ClassBlock* row = &probabilities_[(first + i) * block_count_];
      ClassBlock means{};
      ClassBlock squares{};
      for (std::size_t b = 0; b < block_count_; ++b) {
        means += row[b] * projection_[b];
        squares += row[b] * projection_[b] * projection_[b];
      }
      const float mean = sum_lanes(means);
      const std::uint32_t label = labels_[first + i];
      gradients[i] = {projection_[label / kBlockWidth][label % kBlockWidth] - mean,
                      std::abs(sum_lanes(squares) - mean * mean)};  // rounding may make it negative
    }
  }

  void add_tree(std::span<const std::uint8_t> leaves, std::size_t leaf_count, float learning_rate,
                float l2_penalty) override {
    sum_leaves(leaves, leaf_count);
    compute_odds_factors(leaf_count, learning_rate, l2_penalty);
    for (std::size_t row = 0; row < leaves.size(); ++row) {
      ClassBlock* current = &probabilities_[row * block_count_];
      const ClassBlock* factors = &factors_[leaves[row] * block_count_];
      ClassBlock total{};
      for (std::size_t b = 0; b < block_count_; ++b) total += current[b] * factors[b];
      const float scale = 1 / sum_lanes(total);
      for (std::size_t b = 0; b < block_count_; ++b)
        current[b] = current[b] * factors[b] * scale + kProbabilityFloor;
    }
  }

  std::vector<double> get_predictions() const override {
    std::vector<double> values;
    for (std::size_t offset = labels_.size() * block_count_; offset < probabilities_.size();
         offset += block_count_)
      for (std::size_t k = 0; k < class_count_; ++k)
        values.push_back(probabilities_[offset + k / kBlockWidth][k % kBlockWidth]);
    return values;
  }

 private:
  struct LeafSum {
    ClassBlock expected;
    ClassBlock hessian;
  };

  void sum_leaves(std::span<const std::uint8_t> leaves, std::size_t leaf_count) {
    sums_.assign(leaf_count * block_count_, LeafSum{});
    observed_.assign(leaf_count * class_count_, 0);
    for (std::size_t row = 0; row < labels_.size(); ++row) {
      const ClassBlock* current = &probabilities_[row * block_count_];
      LeafSum* sums = &sums_[leaves[row] * block_count_];
      for (std::size_t b = 0; b < block_count_; ++b) {
        const ClassBlock p = current[b];
        sums[b].expected += p;
        sums[b].hessian += p - p * p;
      }
      ++observed_[leaves[row] * class_count_ + labels_[row]];
    }
  }

  // Computes the factor by which each leaf multiplies the odds of each class.
  void compute_odds_factors(std::size_t leaf_count, float learning_rate, float l2_penalty) {
    // The per-class steps overlap.
    const float shrinkage = (class_count_ - 1.0F) / class_count_;
    factors_.assign(leaf_count * block_count_, ClassBlock{});
    for (std::size_t leaf = 0; leaf < leaf_count; ++leaf) {
      for (std::size_t k = 0; k < class_count_; ++k) {
        const std::size_t block = leaf * block_count_ + k / kBlockWidth;
        const std::size_t lane = k % kBlockWidth;
        const float gradient = observed_[leaf * class_count_ + k] - sums_[block].expected[lane];
        const float step =
            learning_rate * shrinkage * gradient / (sums_[block].hessian[lane] + l2_penalty);
        factors_[block][lane] = std::exp(std::clamp(step, -kMaxLogOddsStep, kMaxLogOddsStep));
      }
    }
  }

  std::size_t class_count_;
  std::size_t block_count_;  // per row or leaf
  std::vector<std::uint32_t> labels_;
  std::vector<ClassBlock> priors_;
  std::vector<ClassBlock> projection_;
  std::vector<ClassBlock> probabilities_;
  std::vector<LeafSum> sums_;
  std::vector<std::uint32_t> observed_;
  std::vector<ClassBlock> factors_;
};

}  // namespace

std::unique_ptr<Loss> make_loss(std::span<const double> targets, std::size_t class_count,
                                std::size_t row_count) {
  if (class_count == 0) return std::make_unique<SquaredLoss>(targets, row_count);
  return std::make_unique<SoftmaxLoss>(targets, class_count, row_count);
}

}  // namespace lakelift
