#pragma once

#include <cstdint>
#include <vector>

#include "lakelift/goal.h"
#include "ml/trees/learners.h"

namespace lakelift {

// The estimator: gradient boosting (default), a random forest or a custom model. Thread-safe.
class Model {
 public:
  // Throws InputError if `options.model` is not a known model name.
  static Model from_options(const PredictionOptions& options);

  // Returns whether the model needs a column's actual values, and not only their ranks.
  bool needs_raw_values() const { return custom_model_ != nullptr; }

  // Converts the given `rows` of `feature` to the form that fit_predict() takes.
  BinnedColumn prepare_column(const Feature& feature, RowSpan rows) const;

  // See fit_predict_boosting(). Throws InputError if a custom model returns invalid predictions.
  std::vector<double> fit_predict(const TrainingData& data, RowSpan train, RowSpan test,
                                  std::uint64_t seed) const;

 private:
  bool is_forest_ = false;
  ModelFunction custom_model_;
};

}  // namespace lakelift
