#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "ml/prediction_task.h"
#include "ml/trees/binning.h"
#include "objectives/parameters.h"
#include "selection/scorer.h"

namespace lakelift {

// An LRU cache of at most `capacity` binned candidates. Thread-safe.
class ColumnCache {
 public:
  // `loader` is called with no lock held, and must be deterministic.
  ColumnCache(std::function<BinnedColumn(CandidateId)> loader, std::size_t capacity)
      : loader_(std::move(loader)), capacity_(capacity) {}

  std::shared_ptr<const BinnedColumn> get(CandidateId id);

 private:
  struct Entry {
    std::shared_ptr<const BinnedColumn> column;
    std::size_t last_access;
  };

  std::function<BinnedColumn(CandidateId)> loader_;
  std::size_t capacity_;
  std::mutex mutex_;
  std::unordered_map<CandidateId, Entry> entries_;
  std::size_t access_count_ = 0;
};

// Scores how well the task's model predicts the target, by cross-validation on fixed folds.
//
// The score is the task's metric on the pooled out-of-fold predictions. To reduce its variance,
// regression targets are winsorized and macro F1 uses soft labels. A large table is sampled once.
class PredictionScorer : public ResidualScorer {
 public:
  // `rows` are the labeled rows that the search may use. Copies `task.load_candidate`, and keeps no
  // reference to `task`.
  PredictionScorer(const PredictionTask& task, const RowList& rows);

  Evaluation evaluate(std::span<const CandidateId> added) const override;
  const Observations& observations() const override { return observations_; }

  // Returns the noise floor: about the gain of the best of 50 noise columns.
  double min_gain() const override { return min_gain_; }
  double negligible_gain() const override { return kNegligiblePredictionGain; }

 private:
  // The out-of-fold predictions for all rows, one vector per repeat.
  using Predictions = std::vector<std::vector<double>>;

  void init_folds(const PredictionTask& task);
  Evaluation cross_validate(std::span<const CandidateId> added) const;
  Predictions predict_out_of_fold(std::span<const CandidateId> added) const;
  Residuals compute_residuals(const Predictions& repeats) const;

  // In the members below, a row number is an index into `observations_.rows`.
  std::uint64_t seed_;
  Model model_;
  ScoringMetric scoring_;
  Observations observations_;
  Target target_;
  std::vector<BinnedColumn> base_columns_;
  mutable ColumnCache candidates_;
  std::vector<Fold> folds_;
  std::vector<std::size_t> fold_to_repeat_;
  Evaluation baseline_;
  double min_gain_ = 0;
};

}  // namespace lakelift
