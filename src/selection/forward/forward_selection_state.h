#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "features/screening/screener.h"
#include "features/similarity.h"
#include "stats/residuals.h"

namespace lakelift {

// A candidate's squared z-score, and the value that it must reach to be significant.
struct SignificanceResult {
  CandidateId candidate = 0;
  float z_squared = 0;
  float critical_value = 0;
};

// Tracks the residuals as columns are selected, and proposes the candidates that are worth a query.
// Used for one search. The candidates and the observations must outlive it.
class ForwardSelectionState {
 public:
  // `baseline` has the initial residuals. See run_forward_selection() for `train_fraction`.
  ForwardSelectionState(const CandidateSet& candidates, const Observations& observations,
                        Residuals baseline, double train_fraction = 1);

  // Returns the ridge penalty on a column's effect: large for few rows, near 0 for many.
  static float compute_ridge(const Observations& observations);

  // Returns this round's next best significant candidate that is not similar to an earlier one.
  std::optional<CandidateId> next_candidate();

  // Selects candidate `id` and starts a new round. `residuals` are those with `id` added.
  void accept(CandidateId id, const Residuals& residuals);

  // Prevents candidate `id` and its near-duplicates from being proposed again.
  void exclude(CandidateId id) { excluded_.push_back(make_sketch(id)); }

  // Tests candidate `id` alone against the baseline residuals.
  SignificanceResult test_significance(CandidateId id, float unexplained_fraction = 1) const;

  // Returns up to `count` mutually dissimilar candidates, each tested alone, by descending ratio of
  // z_squared to critical value. Must be called before accept().
  std::vector<SignificanceResult> find_most_significant(std::size_t count);

 private:
  void start_round(const Residuals& residuals);
  void add_direction(const std::vector<float>& values);
  void screen();
  Residuals compute_ridge_residuals() const;
  ScoredCandidate pop_best(std::vector<ScoredCandidate>& queue) const;
  bool is_significant(CandidateId id, float unexplained_fraction) const;
  CandidateSketch make_sketch(CandidateId id) const {
    return CandidateSketch::from_candidate(candidates_.load(id), candidates_.groupings());
  }

  const CandidateSet& candidates_;
  float train_fraction_;
  float min_conditional_z_squared_;  // for a candidate that is significant by itself
  float ridge_;
  ResidualTester tester_;
  TopKScreener screener_;
  const Residuals& null_residuals_;  // of a model with no features
  Residuals baseline_;
  LinearSpan selected_span_;
  LinearSpan ridge_span_;
  std::vector<CandidateSketch> excluded_;

  // State of the current round.
  Residuals residuals_;  // with `selected_span_` projected out
  bool is_screened_ = false;
  std::vector<ScoredCandidate> queue_;  // best last
  std::vector<CandidateSketch> proposed_;
  std::size_t tested_count_ = 0;
};

}  // namespace lakelift
