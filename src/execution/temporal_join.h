#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "execution/matches.h"
#include "plan/plan.h"
#include "table/date.h"
#include "table/row_grouping.h"

// The temporal step of a join: reads the timestamps of the probes, then restricts each probe's
// matches to an interval. A row's timestamp depends only on that row.

namespace lakelift {

// Returns each probe's timestamp (NaN seconds if null). `probes` must group by the time columns.
// Throws InputError if a date contradicts `spec.order`, or is ambiguous and that is unset.
std::vector<Timestamp> read_probe_timestamps(const InputTable& table, const TimeColumnSpec& spec,
                                             const RowGrouping& probes);

// The half-open interval (`after`, `until`]. Both are NaN if the probe's timestamp is null.
struct TimeInterval {
  double after;
  double until;
};

// Returns the interval of availability times that match an input row with timestamp `input`.
TimeInterval compute_match_interval(const TemporalCondition& condition, const Timestamp& input);

// Returns `matches`, whose ranges must be disjoint, with each sorted by time and NaN times removed.
JoinMatches sort_matches_by_time(const JoinMatches& matches, std::span<const double> row_times);

// Returns matches in which probe i has those rows of probe `parent_probes[i]` of `ordered` whose
// time is in `intervals[i]`.
JoinMatches restrict_to_intervals(const JoinMatches& ordered,
                                  std::span<const std::uint32_t> parent_probes,
                                  std::span<const TimeInterval> intervals);

// As above, but of those rows keeps only the ones that are still valid at the interval's end and,
// among them, started last. `row_ends` has the exclusive end of each lake row, or NaN if it is
// open.
JoinMatches restrict_to_valid_rows(const JoinMatches& ordered, std::span<const double> row_ends,
                                   std::span<const std::uint32_t> parent_probes,
                                   std::span<const TimeInterval> intervals);

// Narrows each range of `ordered`, which is sorted by time, to the rows at its last time.
JoinMatches restrict_to_last_time(JoinMatches ordered);

}  // namespace lakelift
