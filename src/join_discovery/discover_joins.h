#pragma once

#include <cstddef>
#include <vector>

#include "join_discovery/join_discovery_context.h"
#include "lakelift/monitor.h"

namespace lakelift {

// Returns all join candidates, best first: joins on keys, hierarchical codes, location and time,
// and paths through up to two lookup tables. Does not depend on the target.
JoinCandidates discover_joins(const ShardedDiscovery& discovery);

// A join path with measured statistics, as `lakelift joins` shows it.
struct ListedJoin {
  std::vector<JoinPlan> path;
  std::size_t overlap = 0;       // distinct keys present on both sides
  std::size_t matched_rows = 0;  // input rows
};

// Returns the best `limit` joins of the input table, by descending overlap. Each is a join
// candidate in its default form, executed to measure its statistics.
std::vector<ListedJoin> list_joins(const ShardedDiscovery& discovery, std::size_t limit,
                                   Monitor& monitor);

}  // namespace lakelift
