#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>

#include "execution/temporal_join.h"
#include "index/index.h"
#include "plan/plan.h"

// An as-of join always finds a last row, however long ago the lake stopped being updated. A recipe
// therefore limits the age of its values, to a multiple of the ages that discovery saw.

namespace lakelift {

// Measures the ages of the values of one as-of join.
class AgeMeter {
 public:
  // `intervals` has one entry per probe and must outlive this. `row_times` covers the whole table.
  AgeMeter(std::span<const TimeInterval> intervals, std::span<const double> row_times);

  // `value_time` is the availability time of the probe's `latest` value, or NaN for an aggregate.
  DataAges measure(std::size_t probe, double value_time) const;

 private:
  std::span<const TimeInterval> intervals_;
  double last_row_time_;  // NaN if no row has a time
};

inline DataAges get_max_ages(DataAges a, DataAges b) {
  return {std::max(a.value, b.value), std::max(a.table, b.table)};
}

inline bool is_stale(DataAges ages, DataAges limits) {
  return ages.value > limits.value || ages.table > limits.table;
}

// Returns the limits to store with `plan`, whose values had ages up to `observed`. Returns nullopt
// if its values do not age: it is no as-of join, or it reads a snapshot or validity intervals.
std::optional<DataAges> choose_age_limits(const FeaturePlan& plan, DataAges observed,
                                          const Index& index);

}  // namespace lakelift
