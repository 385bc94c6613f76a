#pragma once

#include <functional>
#include <vector>

#include "execution/table_join.h"
#include "join_discovery/join_candidate.h"
#include "join_discovery/time_alignment.h"

namespace lakelift {

// One restriction of a join's matches, and the aggregates to compute over them for each column.
struct AggregationSpec {
  JoinPlan join;
  // `mean` means each column's default aggregate. Aggregates that do not apply are skipped.
  std::vector<Aggregate> aggregates;
  bool continues_series = false;  // selects the year before the previous spec's, in a long series
};

// How many aggregation specs are generated for a join.
enum class GenerationDepth {
  basic,  // the table's main content: its values, its series, its latest year
  full,   // also sums, minima, maxima, windows and counts by category
};

// Calls `consume` on each useful spec of `candidate`, most basic first, until it returns
// false. `base` is the candidate's last join, and `join` is built from `base` and `lake`.
void for_each_aggregation_spec(const QueryTable& query, const JoinCandidate& candidate,
                               const JoinPlan& base, const TimeAlignment& alignment,
                               const TypedTable& lake, TableJoin& join, GenerationDepth depth,
                               const std::function<bool(AggregationSpec)>& consume);

}  // namespace lakelift
