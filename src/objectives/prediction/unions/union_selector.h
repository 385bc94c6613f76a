#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "lakelift/monitor.h"
#include "ml/gain_estimate.h"
#include "objectives/prediction/unions/stacked_rows.h"

namespace lakelift {

// Selects the union candidates whose rows improve a model of the input table. Thread-safe.
class UnionSelector {
 public:
  // `task` refers to the stacked table. The model uses only its base features.
  UnionSelector(const StackedRows& stacked, PredictionTask task, Monitor& monitor)
      : stacked_(stacked), task_(std::move(task)), monitor_(monitor) {}

  // Returns the indices of the candidates that improve the score on the input `rows`.
  std::vector<std::size_t> select_candidates(const RowList& rows) const;

  // Returns predictions for each fold's test rows, in fold order, from models that are also trained
  // on the rows of `candidates`.
  std::vector<double> predict(std::span<const Fold> folds, std::span<const std::size_t> candidates,
                              TargetEncoding encoding = TargetEncoding::enabled) const;

 private:
  std::vector<std::size_t> screen_candidates(std::span<const Fold> folds,
                                             const RowList& rows) const;

  const StackedRows& stacked_;
  PredictionTask task_;
  Monitor& monitor_;
};

}  // namespace lakelift
