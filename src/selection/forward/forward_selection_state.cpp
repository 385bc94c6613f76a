#include "selection/forward/forward_selection_state.h"

#include <algorithm>
#include <utility>

#include "selection/parameters.h"

namespace lakelift {
namespace {

// Candidates are loaded in batches, since each load may have a high latency.
constexpr std::size_t kPrefetchBatchSize = 48;

bool has_similar(std::span<const CandidateSketch> sketches, const CandidateSketch& sketch,
                 float min_similarity) {
  return std::ranges::any_of(sketches, [&](const CandidateSketch& other) {
    return sketch.compute_similarity(other) >= min_similarity;
  });
}

}  // namespace

ForwardSelectionState::ForwardSelectionState(const CandidateSet& candidates,
                                             const Observations& observations, Residuals baseline,
                                             double train_fraction)
    : candidates_(candidates),
      train_fraction_(static_cast<float>(train_fraction)),
      min_conditional_z_squared_(
          std::min(kMinConditionalVarianceFraction * observations.independent_count,
                   kMinConditionalZSquared)),
      ridge_(compute_ridge(observations)),
      tester_(candidates.groupings(), observations),
      screener_(candidates, observations, ridge_, train_fraction_),
      null_residuals_(observations.null_model_residuals),
      baseline_(std::move(baseline)),
      ridge_span_(ridge_) {
  // The prediction from the base features is treated as an already selected column.
  for (std::size_t k = 0; k < baseline_.size(); ++k) {
    const float total_squares = dot(null_residuals_[k], null_residuals_[k]);
    if (dot(baseline_[k], baseline_[k]) > kMaxBaseResidualFraction * total_squares) continue;
    std::vector<float> predicted = null_residuals_[k];
    std::ranges::transform(predicted, baseline_[k], predicted.begin(), std::minus());
    add_direction(predicted);
  }
  start_round(baseline_);
}

float ForwardSelectionState::compute_ridge(const Observations& observations) {
  return kRidgePseudoCount / std::max<std::size_t>(observations.independent_count, 1);
}

std::optional<CandidateId> ForwardSelectionState::next_candidate() {
  if (!std::exchange(is_screened_, true)) screen();
  while (!queue_.empty() && tested_count_ < kMaxSignificanceTestsPerRound) {
    const auto [candidate, unexplained_fraction] = pop_best(queue_);
    CandidateSketch sketch = make_sketch(candidate);
    if (has_similar(excluded_, sketch, kNearDuplicateSimilarity)) continue;
    if (has_similar(proposed_, sketch, kRedundantSimilarity)) continue;
    ++tested_count_;
    if (!is_significant(candidate, unexplained_fraction)) continue;
    proposed_.push_back(std::move(sketch));
    return candidate;
  }
  return std::nullopt;
}

void ForwardSelectionState::accept(CandidateId id, const Residuals& residuals) {
  exclude(id);
  add_direction(tester_.encode_linear(candidates_.load(id), residuals_));
  start_round(residuals);
}

void ForwardSelectionState::add_direction(const std::vector<float>& values) {
  selected_span_.add(values);
  screener_.partial_out(ridge_span_.add(values));
}

void ForwardSelectionState::start_round(const Residuals& residuals) {
  residuals_ = residuals;
  for (std::vector<float>& output : residuals_) selected_span_.project_out(output);
  is_screened_ = false;
}

SignificanceResult ForwardSelectionState::test_significance(CandidateId id,
                                                            float unexplained_fraction) const {
  const float z_squared = tester_.compute_test_statistic(candidates_.load(id), unexplained_fraction,
                                                         baseline_, LinearSpan());
  return {id, z_squared, candidates_.critical_value(id, train_fraction_)};
}

std::vector<SignificanceResult> ForwardSelectionState::find_most_significant(std::size_t count) {
  std::vector<ScoredCandidate> queue = screener_.rank_by_significance(baseline_);
  std::vector<SignificanceResult> results;
  std::vector<CandidateSketch> sketches;
  while (!queue.empty() && results.size() < kMaxSignificanceTestsPerRound) {
    const auto [candidate, unexplained_fraction] = pop_best(queue);
    CandidateSketch sketch = make_sketch(candidate);
    if (has_similar(sketches, sketch, kRedundantSimilarity)) continue;
    sketches.push_back(std::move(sketch));
    results.push_back(test_significance(candidate, unexplained_fraction));
  }
  std::ranges::stable_sort(results, {},
                           [](const auto& test) { return -test.z_squared / test.critical_value; });
  results.resize(std::min(results.size(), count));
  return results;
}

void ForwardSelectionState::screen() {
  const bool is_initial = selected_span_.empty() && excluded_.empty();
  queue_ =
      screener_.screen_round(is_initial ? std::nullopt : std::optional(compute_ridge_residuals()));
  proposed_.clear();
  tested_count_ = 0;
}

// Returns the residuals of a ridge regression on the selected columns, minus part of the nonlinear
// fit of the scorer's model. The part is small on few rows, where that fit is mostly noise.
Residuals ForwardSelectionState::compute_ridge_residuals() const {
  const float model_weight = 1 / (1 + kNonlinearRidgeFactor * ridge_);
  Residuals result = null_residuals_;
  for (std::size_t k = 0; k < result.size(); ++k) {
    std::vector<float> linear_residuals = null_residuals_[k];
    selected_span_.project_out(linear_residuals);
    for (std::size_t i = 0; i < linear_residuals.size(); ++i)
      result[k][i] += model_weight * (residuals_[k][i] - linear_residuals[i]);
    ridge_span_.project_out(result[k]);
  }
  return result;
}

ScoredCandidate ForwardSelectionState::pop_best(std::vector<ScoredCandidate>& queue) const {
  const ScoredCandidate best = queue.back();
  if (!candidates_.is_loaded(best.id)) {
    std::vector<CandidateId> ids(std::min(queue.size(), kPrefetchBatchSize));
    std::ranges::transform(std::span(queue).last(ids.size()), ids.begin(), &ScoredCandidate::id);
    candidates_.prefetch(ids);
  }
  queue.pop_back();
  return best;
}

bool ForwardSelectionState::is_significant(CandidateId id, float unexplained_fraction) const {
  const Candidate& candidate = candidates_.load(id);
  const float critical_value = candidates_.critical_value(id, train_fraction_);
  const float z_squared =
      tester_.compute_test_statistic(candidate, unexplained_fraction, residuals_, selected_span_);
  if (z_squared >= critical_value) return true;
  return z_squared >= min_conditional_z_squared_ &&
         tester_.compute_test_statistic(candidate, unexplained_fraction, null_residuals_,
                                        LinearSpan()) >= critical_value;
}

}  // namespace lakelift
