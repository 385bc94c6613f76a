#pragma once

#include <cstdint>
#include <vector>

#include "execution/matches.h"
#include "plan/aggregate.h"
#include "table/added_column.h"
#include "table/decoded_column.h"

// Aggregation kernels. Each returns one value per range of a join, in time linear in the selection
// vector even if ranges overlap. Results are independent of row order and of the other probes.

namespace lakelift {

// Applies `function` to `column` over each range. Returns NaN for null, and dictionary codes for
// text. `function` must be valid for the column's kind and not `count` or `distance`; `latest`
// requires a temporal join.
std::vector<double> compute_aggregate(const JoinMatches& matches, const DecodedColumn& column,
                                      Aggregate function);

// Returns the availability time of each range's `latest` value, or NaN if it has none.
std::vector<double> find_latest_times(const JoinMatches& matches, const DecodedColumn& column);

// Returns the row count of each range, with NaN for the range of null probes.
std::vector<double> count_matched_rows(const JoinMatches& matches);

// Returns, for each range, the code that all its non-null values have, or 0 if they differ.
std::vector<std::uint32_t> get_unanimous_codes(const JoinMatches& matches,
                                               const DecodedColumn& column);

// Converts a result of compute_aggregate() to values that no longer refer to `column`.
GroupValues make_group_values(std::vector<double> values, const DecodedColumn& column,
                              Aggregate function);

}  // namespace lakelift
