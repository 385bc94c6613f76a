#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "features/candidate_set.h"
#include "features/parameters.h"

namespace lakelift {

// A candidate's values on a fixed sample of rows, for fast similarity estimates.
struct CandidateSketch {
  std::vector<float> values;  // standardized

  static CandidateSketch from_candidate(const Candidate& candidate,
                                        std::span<const RowGrouping> groupings,
                                        std::size_t max_rows = kCandidateSketchRows);

  // Returns the absolute rank correlation, with nulls imputed as the mean. Categorical columns are
  // similar if they partition the rows similarly. Both sketches must have the same size.
  float compute_similarity(const CandidateSketch& other) const;
};

// Returns, for each of `selected`, the store indices of its `limit` closest near-duplicates.
std::vector<std::vector<std::uint32_t>> find_near_duplicates(
    const CandidateSet& candidates, std::span<const std::uint32_t> selected, std::size_t limit);

}  // namespace lakelift
