#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>

#include "plan/plan.h"

// Descriptions of plans and names for their output columns.

namespace lakelift {

// Returns the join conditions, such as "by iso3 = geo, through codes.csv by country = name".
std::string describe(std::span<const JoinPlan> path);

// Formats `duration` as in 30d, or as a plain number if `condition` counts steps.
std::string describe_duration(const Duration& duration, const TemporalCondition& condition);

// Returns "exact", "composite", "fuzzy", "nested", "date", "as-of", "nearest" or "radius".
std::string_view get_join_kind(const JoinPlan& join);

// Returns a short name for the output column. It is not necessarily unique.
std::string suggest_column_name(const FeaturePlan& plan);

// Assigns added columns names that are unique, ignoring case.
class ColumnNamer {
 public:
  explicit ColumnNamer(std::span<const std::string> existing);

  // Reserves and returns `requested` or, if it is used, the first unused of requested_2, _3, ...
  std::string reserve_name(const std::string& requested);

  // As above, but a used name first gets the name of the plan's table as a prefix.
  std::string reserve_name(const std::string& requested, const FeaturePlan& plan);

 private:
  std::set<std::string> used_names_;
};

}  // namespace lakelift
