#include <algorithm>
#include <cmath>

#include "base/random.h"
#include "ml/parameters.h"
#include "ml/trees/learners.h"
#include "ml/trees/loss.h"

namespace lakelift {

BoostingParams choose_boosting_params(std::size_t row_count, std::size_t class_count) {
  const float growth = std::clamp(std::log10((row_count + 1) / kSmallBoostingRows) / 2, 0.0F, 1.0F);
  const std::size_t extra_depth =
      std::ranges::count_if(kRowsForExtraDepth, [&](auto n) { return row_count >= n; });
  BoostingParams params{
      .tree_count = static_cast<std::size_t>(kBaseTreeCount + kExtraTreeCount * growth),
      .learning_rate = kBaseLearningRate + kExtraLearningRate * growth,
      .leaf_l2_penalty = class_count == 0 ? kRegressionLeafPenalty : kClassificationLeafPenalty,
      .bag_rows = static_cast<std::size_t>(
          std::min(kMaxBagFraction * row_count, kBagRowsPerSqrtRow * std::sqrt(row_count))),
      .tree = {kBaseTreeDepth + extra_depth, kTreeSplitPenalty, kTreeMinGainFactor}};
  if (class_count > 2) {  // all classes use the same trees
    params.tree_count += params.tree_count / 2;
    params.learning_rate *= kMulticlassLearningRateFactor;
    params.tree.min_gain_factor = kMulticlassMinGainFactor;
    if (extra_depth > 0 && params.tree.depth < kMaxTreeDepth) ++params.tree.depth;
  }
  return params;
}

std::vector<double> fit_predict_boosting(const TrainingData& data, RowSpan train, RowSpan test,
                                         const BoostingParams& params, std::uint64_t seed) {
  // After one shuffle, any contiguous range of training rows is a random bag with sequential reads.
  Random random(seed);
  std::vector<std::uint32_t> rows(train.begin(), train.end());
  random.shuffle(rows);
  std::vector<double> targets(rows.size());
  std::ranges::transform(rows, targets.begin(), [&](auto row) { return data.target[row]; });
  rows.insert(rows.end(), test.begin(), test.end());

  const auto loss = make_loss(targets, data.class_count, rows.size());
  if (data.columns.empty()) return loss->get_predictions();

  TreeGrower grower(data.columns, rows, train.size(), params.tree);
  std::vector<GradientPair> bag(std::min(params.bag_rows, train.size()));
  for (std::size_t tree = 0; tree < params.tree_count; ++tree) {
    const std::size_t first = random.next_index(train.size());
    const std::size_t before_wrap = std::min(bag.size(), train.size() - first);
    loss->sample_projection(random);
    loss->compute_gradients(first, std::span(bag).first(before_wrap));
    loss->compute_gradients(0, std::span(bag).subspan(before_wrap));
    const std::size_t leaf_count = grower.grow(first, bag);
    if (leaf_count > 1)
      loss->add_tree(grower.leaves(), leaf_count, params.learning_rate, params.leaf_l2_penalty);
  }
  return loss->get_predictions();
}

}  // namespace lakelift
