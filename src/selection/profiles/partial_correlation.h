#pragma once

#include <span>
#include <vector>

#include "features/candidate_set.h"
#include "ml/folds.h"
#include "stats/residuals.h"
#include "table/feature.h"

namespace lakelift {

// A DynamicProfile: each candidate's partial correlation with the target, controlling for the base
// features and the selected candidates by a linear fit on ranks. It needs no query. The candidates
// must outlive it. Thread-safe.
class PartialCorrelation {
 public:
  // `target` and `base_features` have one value for each of `rows`.
  PartialCorrelation(const CandidateSet& candidates, RowList rows, const Feature& target,
                     std::span<const Feature> base_features);

  // Returns a value from 0 to 1 for each candidate.
  std::vector<float> operator()(std::span<const CandidateId> selected) const;

 private:
  const CandidateSet& candidates_;
  Observations observations_;
  std::vector<std::vector<float>> base_columns_;
};

}  // namespace lakelift
