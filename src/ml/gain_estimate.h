#pragma once

#include <span>
#include <vector>

#include "lakelift/discovery.h"
#include "ml/prediction_task.h"

namespace lakelift {

// An outer fold, and the candidates that a search selected using only its training rows.
struct OuterFoldResult {
  Fold fold;
  std::vector<CandidateId> selected;
};

// Whether the model gets the target encodings of PredictionTask::target_encoded.
enum class TargetEncoding { enabled, disabled };

// Predictions without (`before`) and with (`after`) the selected candidates. Each has
// Target::output_count() values per row, as ScoringMetric::postprocess() returns them.
struct HeldOutPredictions {
  RowList rows;
  std::vector<double> before;
  std::vector<double> after;
  std::size_t train_blocks = 0;  // training groups, or else rows, of the first outer fold
};

// Fits a model without and with each fold's selected candidates, and predicts its test rows.
HeldOutPredictions predict_held_out(const PredictionTask& task,
                                    std::span<const OuterFoldResult> folds,
                                    TargetEncoding encoding);

// Returns both scores and a bootstrap confidence interval for the gain, all finite.
// `paired.rows` must be distinct.
Holdout score_held_out(const PredictionTask& task, const HeldOutPredictions& paired);

// Runs predict_held_out() and score_held_out() on the pooled test rows of `folds`.
Holdout estimate_gain(const PredictionTask& task, std::span<const OuterFoldResult> folds,
                      TargetEncoding encoding);

}  // namespace lakelift
