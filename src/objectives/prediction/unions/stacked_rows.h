#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "ml/folds.h"
#include "objectives/prediction/unions/union_candidates.h"
#include "table/period.h"

namespace lakelift {

// Returns a table with the rows of `input` followed by the rows of each candidate.
std::shared_ptr<const InputTable> stack_rows(const InputTable& input,
                                             std::span<const UnionCandidate> candidates);

// Limits the lake rows used for training to those early enough for the rows being predicted.
struct TimeCutoff {
  std::vector<std::string> columns;  // one time column, or year, month[, day[, hour]]
  Duration lag;
  bool is_forecast = false;  // the split is by time, so rows with an equal time are excluded too
  bool is_step_counter = false;  // so the lake's dates cannot be compared with it
};

// The input rows followed by all candidate rows, as one table. Candidates are identified by index.
// Const methods are thread-safe.
class StackedRows {
 public:
  StackedRows(const InputTable& input, std::span<const UnionCandidate> candidates,
              const std::optional<TimeCutoff>& cutoff);

  const InputTable& table() const { return *table_; }
  std::size_t candidate_count() const { return candidate_rows_.size(); }
  const RowList& candidate_rows(std::size_t candidate) const { return candidate_rows_[candidate]; }
  std::size_t first_row(std::size_t candidate) const { return first_rows_[candidate]; }
  // Returns each row's time; empty if there is no cutoff.
  const std::vector<double>& times() const { return times_; }

  // Drops the candidate rows that are too late for a model that is trained on `labeled_rows` to
  // predict `unlabeled_rows`.
  void drop_late_rows(const RowList& labeled_rows, const RowList& unlabeled_rows);
  void drop_unlabeled_rows(std::span<const double> targets);

  // Returns the rows of `candidates` that may train a model for the `test` rows. A row that occurs
  // in several candidates is returned once.
  RowList get_training_rows(std::span<const std::size_t> candidates, const RowList& test) const;

 private:
  double compute_max_time(const RowList& test_rows) const;
  bool is_late(std::uint32_t row, double max_time) const;

  std::shared_ptr<const InputTable> table_;
  std::optional<TimeCutoff> cutoff_;
  std::vector<double> times_;
  std::vector<double> labeled_times_;  // when each row and its target were both known
  std::vector<std::uint64_t> fingerprints_;
  std::vector<std::size_t> first_rows_;
  std::vector<RowList> candidate_rows_;
};

}  // namespace lakelift
