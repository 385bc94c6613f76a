#pragma once

#include <vector>

#include "features/candidate_set.h"
#include "selection/search.h"

namespace lakelift {

// Forward selection. Each round screens every candidate against the scorer's residuals, and
// queries only the best few that are statistically significant. Returns the best selection so far
// when `budget` is exhausted or `monitor` requests a stop.
//
// `train_fraction` is the fraction of the labeled rows that `scorer` uses, below 1 in an outer
// fold. It scales the critical values.
SearchResult run_forward_selection(const ResidualScorer& scorer, const CandidateSet& candidates,
                                   const SearchBudget& budget, Monitor& monitor,
                                   double train_fraction = 1);

// Forward selection for a cheap scorer. `ranked_candidates` is ordered best first, and ties go to
// the earlier one. The first round queries as many as `budget` allows; later rounds query only the
// few that scored best.
SearchResult run_greedy_selection(const Scorer& scorer, std::vector<CandidateId> ranked_candidates,
                                  const SearchBudget& budget, Monitor& monitor);

// Adds `columns` in order, one query each, until `budget` is exhausted or its target score reached.
// For an objective that has already chosen its columns. Queries must be cheap: no monitor is used.
SearchResult add_in_order(const Scorer& scorer, IdSpan columns, const SearchBudget& budget);

}  // namespace lakelift
