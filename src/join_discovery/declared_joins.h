#pragma once

#include <string_view>
#include <vector>

#include "join_discovery/join_discovery_context.h"

// The joins that the relationships of a --catalog file add or remove.

namespace lakelift {

// Returns a join to each declared parent or child of the table `label`, other than the input table.
std::vector<JoinPlan> list_declared_joins(const QueryTable& query, const Index& index,
                                          std::string_view label);

// Executes `paths`, each ending in a declared join. Omits those that match no row.
JoinCandidates measure_declared_joins(const ShardedDiscovery& discovery,
                                      std::vector<std::vector<JoinPlan>> paths);

// Returns the declared joins of the input table, except those on its excluded columns.
JoinCandidates find_declared_input_joins(const ShardedDiscovery& discovery);

// Returns whether the last join of `join` is on columns that are declared to have no parent.
bool is_declared_unrelated(const QueryTable& query, const JoinCandidate& join);

}  // namespace lakelift
