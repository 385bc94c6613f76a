#pragma once

#include <span>

#include "objectives/objective.h"
#include "objectives/prediction/unions/stacked_rows.h"

namespace lakelift {

// Returns the conditions that lake rows must meet to be appended to the input table.
UnionRequest make_union_request(const ObjectiveInput& input,
                                const std::optional<TimeCutoff>& cutoff = {});

// Returns the task of `dataset`, extended to the lake rows in `stack`.
PredictionTask make_stacked_task(const Dataset& dataset, const StackedRows& stack,
                                 const UnionRequest& request);

// Adds to `result` the lake rows that improve the score, given its columns `selected`. Each of
// the outer `folds` of `task` reselects rows without its test rows and is scored on them.
void add_unions(const ObjectiveInput& input, const CandidateSet& candidates,
                const PredictionTask& task, std::vector<OuterFoldResult> folds,
                std::span<const CandidateId> selected, DeadlineMonitor& deadline,
                DiscoverResult& result);

// Appends the rows of `sources` to `result.table`, which was built from `input`. Computes the
// selected columns for them, and adds a column that names each row's source table.
void append_union_rows(const Table& input, const Index& index,
                       std::span<const UnionCandidate> sources, DiscoverResult& result);

}  // namespace lakelift
