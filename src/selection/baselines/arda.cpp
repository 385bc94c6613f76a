#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include <Eigen/Core>

#include "base/parallel.h"
#include "base/random.h"
#include "selection/baselines/baselines.h"
#include "selection/parameters.h"
#include "selection/profiles/design_matrix.h"

namespace lakelift {
namespace {

using Eigen::MatrixXf;
using Eigen::VectorXf;

// Returns the norm of each column's coefficients under an l2,1 penalty, by coordinate descent. The
// penalty is about the norm that a noise column would get.
VectorXf compute_regression_importance(const MatrixXf& x, MatrixXf residuals) {
  const float penalty = std::sqrt(static_cast<float>(residuals.cols()) / x.rows());
  MatrixXf weights = MatrixXf::Zero(residuals.cols(), x.cols());
  VectorXf fit(residuals.cols());
  for (int sweep = 0; sweep < kArdaDescentSweeps; ++sweep) {
    for (Eigen::Index j = 0; j < x.cols(); ++j) {
      for (Eigen::Index k = 0; k < fit.size(); ++k)
        fit[k] = weights(k, j) + residuals.col(k).dot(x.col(j));
      fit *= 1 - penalty / std::max(fit.norm(), penalty);
      for (Eigen::Index k = 0; k < fit.size(); ++k)
        residuals.col(k) -= (fit[k] - weights(k, j)) * x.col(j);
      weights.col(j) = fit;
    }
  }
  return weights.colwise().norm();
}

// Returns the reduction in squared error from splitting `rows` at `threshold`.
float compute_split_gain(const float* column, float threshold, const MatrixXf& y,
                         std::span<const int> rows) {
  float gain = 0;
  for (Eigen::Index k = 0; k < y.cols(); ++k) {
    float left_count = 0;
    float left_sum = 0;
    float total_sum = 0;
    for (const int row : rows) {
      const float goes_left = column[row] <= threshold;
      left_count += goes_left;
      left_sum += goes_left * y(row, k);
      total_sum += y(row, k);
    }
    if (left_count == rows.size()) return 0;
    const float excess = left_sum - total_sum * left_count / rows.size();
    gain += excess * excess * rows.size() / (left_count * (rows.size() - left_count));
  }
  return gain;
}

// Grows an extremely randomized tree, and adds each split's gain to its column's `importance`.
void add_tree_importance(const MatrixXf& x, const MatrixXf& y, std::span<int> rows, Random& random,
                         VectorXf& importance) {
  if (rows.size() < kMinArdaRowsToSplit) return;
  Eigen::Index best = 0;
  float best_threshold = 0;
  float best_gain = 0;
  for (Eigen::Index attempt = 0; attempt < x.cols() / kArdaColumnsPerSplitAttempt; ++attempt) {
    const Eigen::Index j = random.next_index(x.cols());
    const float threshold = x(rows[random.next_index(rows.size())], j);
    const float gain = compute_split_gain(x.col(j).data(), threshold, y, rows);
    if (gain <= best_gain) continue;
    best = j;
    best_threshold = threshold;
    best_gain = gain;
  }
  if (best_gain == 0) return;
  importance[best] += best_gain;
  const auto right =
      std::ranges::stable_partition(rows, [&](int row) { return x(row, best) <= best_threshold; });
  add_tree_importance(x, y, rows.first(rows.size() - right.size()), random, importance);
  add_tree_importance(x, y, rows.last(right.size()), random, importance);
}

// The forest and the regression have equal weight.
VectorXf compute_importance(const MatrixXf& x, const MatrixXf& y, Random& random) {
  VectorXf forest = VectorXf::Zero(x.cols());
  std::vector<int> rows(x.rows());
  std::iota(rows.begin(), rows.end(), 0);
  for (int tree = 0; tree < kArdaTreeCount; ++tree) add_tree_importance(x, y, rows, random, forest);
  return forest.normalized() + compute_regression_importance(x, y).normalized();
}

// `x` has the base features, then the candidates, then space for the injected columns.
void rank_batch(MatrixXf& x, const MatrixXf& y, Random random, std::span<float> scores) {
  const Eigen::Index count = std::ssize(scores);
  const Eigen::Index base_count = x.cols() - count - kArdaInjectedColumns;
  for (int injection = 0; injection < kArdaInjectionRounds; ++injection) {
    for (Eigen::Index j = base_count + count; j < x.cols(); ++j) {
      x.col(j) = x.col(base_count + random.next_index(count));
      std::span<float> values(x.col(j).data(), x.rows());
      random.shuffle(values);
    }
    const VectorXf importance = compute_importance(x, y, random).tail(count + kArdaInjectedColumns);
    const float noise = importance.tail(kArdaInjectedColumns).maxCoeff();
    // An importance is at most 2, so their scaled sum is at most one win and only breaks ties.
    for (Eigen::Index j = 0; j < count; ++j)
      scores[j] += ((importance[j] > noise) + importance[j] / (2 * kArdaInjectionRounds)) /
                   (kArdaInjectionRounds + 1);
  }
}

}  // namespace

ProfileMatrix compute_arda_ranking(std::size_t candidate_count,
                                   const std::function<Feature(CandidateId)>& load_candidate,
                                   std::span<const Feature> base_features,
                                   std::span<const Feature> targets, std::uint64_t seed) {
  ProfileMatrix ranking{1, std::vector<float>(candidate_count)};
  if (targets.empty() || targets.front().values.empty()) return ranking;
  const MatrixXf y = make_design_matrix(targets, kMaxArdaOutputs);
  MatrixXf base(y.rows(), 0);
  if (!base_features.empty()) base = make_design_matrix(base_features, kMaxArdaBaseColumns);
  const auto batch_count = (candidate_count + kArdaBatchCandidates - 1) / kArdaBatchCandidates;
  parallel_for(batch_count, [&](std::size_t b) {
    const std::size_t first = b * kArdaBatchCandidates;
    const std::size_t size = std::min(kArdaBatchCandidates, candidate_count - first);
    MatrixXf x(y.rows(), base.cols() + size + kArdaInjectedColumns);
    x.leftCols(base.cols()) = base;
    for (std::size_t j = 0; j < size; ++j)
      x.col(base.cols() + j) = standardize_column(load_candidate(first + j).values);
    rank_batch(x, y, Random(hash_combine(seed, b)), std::span(ranking.values).subspan(first, size));
  });
  return ranking;
}

}  // namespace lakelift
