#pragma once

#include <cstdint>
#include <span>

#include "features/filters/leakage_statistics.h"

namespace lakelift {

// Returns whether the numeric `column`, which is constant within `row_groups`, was computed from
// the target of each group: a statistic of it, possibly rounded or transformed by a smooth
// function.
//
// Strength is no evidence of that. But even a perfect predictor of a group's expected value misses
// its sample mean by about one standard error, so a column that is much closer has read the sample.
// If `is_aggregate`, the column combines several lake rows. Those may be the group's own records,
// whose other attributes follow the sample too, so it must then agree almost exactly.
bool is_group_statistic(const TargetStatistics& statistics, const LeakageInput& input,
                        const Feature& column, std::span<const std::uint32_t> row_groups,
                        bool is_aggregate);

}  // namespace lakelift
