#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "features/candidate.h"
#include "features/filters/leakage_input.h"
#include "table/feature.h"

// Distinguishes a disguised target from a column that is merely a strong predictor: a prefilter on
// bins, then exact checks. The checks take `target` and `column` on the same rows, and skip the
// rows where either is null.

namespace lakelift {

// Rules out nearly all candidates as target leakage, using their bins on a few rows. Each method
// returns nullopt if the candidate is ruled out, and otherwise a score; lower is more suspicious.
// `target` must outlive it. Thread-safe.
class LeakagePrefilter {
 public:
  explicit LeakagePrefilter(const Feature& target);

  std::optional<double> score_monotone(const Candidate& candidate, const BinsByRow& bins) const;
  std::optional<double> score_partial_copy(const Candidate& candidate, const BinsByRow& bins) const;

 private:
  const Feature& target_;
  std::vector<std::uint32_t> scan_order_;
  std::vector<std::uint32_t> sorted_sample_;  // a few rows, by strictly ascending target
};

// Returns whether one is a monotone function of the other in all but a few rows: a copy, a
// rescaling, a logarithm, a rank, a rounding, relabeled classes, or the number that the classes
// were binned from. Rows with the same target and `group_of_row` count once. A column whose
// values stand for separate clusters of a numeric target is a predictor, not a transform.
bool is_monotone_transform(const Feature& target, const Feature& column,
                           std::span<const std::uint32_t> group_of_row);

// As above, but counts the independent observations of `column`, which is constant within
// `join_groups` and may be constant within larger groups.
bool restates_target(const LeakageInput& input, const Feature& column,
                     std::span<const std::uint32_t> join_groups);

// Returns the factor and the summand that turn the numeric `column` into `target`, rounded so that
// the rounding of `target` does not affect them.
std::array<Feature, 2> compute_missing_operands(const Feature& target, const Feature& column);

// Returns whether the numeric `column` equals `target` exactly in many rows, though not in all.
// Exact matches must far outnumber matches of an adjacent value, which distinguishes a copy from
// an accurate measurement.
bool is_partial_copy(const Feature& target, const Feature& column);

}  // namespace lakelift
