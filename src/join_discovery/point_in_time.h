#pragma once

#include <cstddef>
#include <span>

#include "join_discovery/join_discovery_context.h"
#include "join_discovery/time_alignment.h"

// The point-in-time rule: a row's features are what they would be had the lake been exported at the
// row's time, less the lag. This turns the catalog's facts about a table into time conditions.

namespace lakelift {

// Chooses the time condition for `join` to the lake table `table`, in any kind of query. For a wide
// join, `lake` must already be unpivoted.
TimeAlignment align_table_time(const JoinDiscoveryContext& context, std::size_t table,
                               const JoinPlan& join, const TypedTable& lake);

// Returns whether some lookup of `path`, which is any join but the last, reads undated cells.
bool has_undated_lookup(const JoinDiscoveryContext& context, std::span<const JoinPlan> path);

// Returns whether every lake row in the same period as an input row also satisfies `as_of`.
bool covers_same_period(const TemporalCondition& as_of);

// Returns the lag that excludes the input row's own period, for the input time `spec`.
Duration get_history_lag(const TimeColumnSpec& spec);

}  // namespace lakelift
