#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "ml/trees/binning.h"
#include "ml/trees/tree_grower.h"

// The built-in models: gradient boosting (boosting.cpp) and a random forest (forest.cpp).

namespace lakelift {

// A non-owning view of a dataset. The columns and the target have one entry per row.
struct TrainingData {
  std::span<const BinnedColumn* const> columns;  // in any order; may be empty
  std::span<const double> target;                // read on training rows only
  std::size_t class_count = 0;                   // 0 for regression
  std::size_t base_column_count = 0;             // leading columns that Model may screen out
};

struct BoostingParams {
  std::size_t tree_count;
  float learning_rate;    // the fraction of its Newton step that a leaf takes
  float leaf_l2_penalty;  // added to each leaf's hessian; positive
  std::size_t bag_rows;   // rows sampled to choose a tree's splits; leaf values use all rows
  TreeParams tree;
};

// Returns hyperparameters for `row_count` training rows. They do not depend on the columns, so that
// the scores of different column sets are comparable.
BoostingParams choose_boosting_params(std::size_t row_count, std::size_t class_count);

// Fits gradient-boosted trees to the `train` rows, and returns a value or the class probabilities
// for each `test` row. No model is kept. Runs on the calling thread.
std::vector<double> fit_predict_boosting(const TrainingData& data, RowSpan train, RowSpan test,
                                         const BoostingParams& params, std::uint64_t seed);

// Breiman's random forest with scikit-learn's defaults: each tree is grown on a bootstrap sample
// until its leaves are pure. A split tries all n columns, or sqrt(n) for classification. Otherwise
// like fit_predict_boosting(), but needs at least one column.
std::vector<double> fit_predict_forest(const TrainingData& data, RowSpan train, RowSpan test,
                                       std::uint64_t seed);

}  // namespace lakelift
