#pragma once

#include <span>
#include <string>

#include "plan/plan.h"
#include "table/typed_table.h"

// The SQL equivalent of the timestamps and intervals in execution/temporal_join.h.

namespace lakelift::sql {

// Returns the number that represents `unit` in the SQL macros.
inline int get_unit_code(TimeUnit unit) { return static_cast<int>(unit); }

// Returns an expression for the end of the last-starting period among `specs` in a row of `table`,
// or NULL if the row has no time.
std::string build_period_end(const TableInfo& table, std::span<const TimeColumnSpec> specs);

// Returns a query for (probe, seconds, unit). `cells` names `spec.columns` in the step `probes`.
std::string build_timestamps_query(const TimeColumnSpec& spec, const std::string& probes,
                                   std::span<const std::string> cells);

// Returns a query for (probe, after, until): the interval of availability times that each probe
// matches. The step `timestamps` holds the result of build_timestamps_query().
std::string build_intervals_query(const TemporalCondition& condition,
                                  const std::string& timestamps);

}  // namespace lakelift::sql
