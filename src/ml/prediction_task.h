#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "ml/folds.h"
#include "ml/metrics.h"
#include "ml/model.h"
#include "ml/target.h"
#include "stats/residuals.h"
#include "table/feature.h"

namespace lakelift {

// A vector of ids, usually one per input row.
using IdList = std::vector<std::uint32_t>;

// A target and its predictors. Every column has one value per input row.
struct PredictionTask {
  Target target;
  std::vector<Feature> base_features;  // input columns that any model can use; may be empty
  // Input columns of recurring, high-cardinality ids, such as stores, to be target-encoded.
  std::vector<IdList> target_encoded;
  // How unseen rows differ from the labeled rows. At most one of the two is non-empty.
  IdList groups;                                       // they belong to other groups
  std::vector<double> times;                           // they are later; NaN if missing
  std::function<Feature(CandidateId)> load_candidate;  // thread-safe
  std::uint64_t seed = 0;
  Model model;
  ScoringMetric scoring;
};

struct Fold {
  RowList train;
  RowList test;
};

// Returns about `fold_count` folds that test each of `rows` once, without splitting a group. With
// `task.times`, all but the earliest rows are predicted from earlier rows only.
std::vector<Fold> make_cv_folds(const PredictionTask& task, const RowList& rows,
                                std::size_t fold_count, std::uint64_t seed);

// Returns the folds for the out-of-sample estimate. With `task.times`, the earlier half of `rows`
// is never tested, and the fold with the most training rows is first.
std::vector<Fold> make_outer_folds(const PredictionTask& task, const RowList& rows,
                                   std::size_t fold_count);

// Partitions `rows` into roughly independent blocks: time periods, groups or single rows.
std::vector<RowList> make_independent_blocks(const PredictionTask& task, const RowList& rows);

// Returns `rows`, which must be labeled, with their dependence structure for significance tests.
Observations make_observations(const PredictionTask& task, RowList rows);

}  // namespace lakelift
