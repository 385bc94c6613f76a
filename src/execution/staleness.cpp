#include "execution/staleness.h"

#include <cmath>
#include <memory>
#include <vector>

#include "execution/parameters.h"
#include "execution/unpivot.h"

namespace lakelift {
namespace {

std::vector<double> read_update_times(const JoinPlan& join, const Index& index) {
  const std::vector<ParentLink>& parents = join.temporal->parents;
  std::shared_ptr<const TypedTable> table =
      index.open_table(index.find_table(parents.empty() ? join.table : parents.back().table));
  if (!join.unpivot_pattern.empty()) table = unpivot(table, join.unpivot_pattern);
  return read_distinct_times(*table, join.temporal->right.front());
}

// Returns how long a table whose distinct times are `times` may normally go without a new row.
double estimate_update_interval(std::span<const double> times, TimeUnit unit) {
  double interval = get_unit_duration(unit).add_to(0);
  if (times.empty()) return interval;
  times = times.subspan(static_cast<std::size_t>(kIgnoredEarlyTimeFraction * times.size()));
  for (std::size_t i = 1; i < times.size(); ++i)
    interval = std::max(interval, times[i] - times[i - 1]);
  const double span = times.back() - times.front();
  return std::max(interval, std::min(kExportDelaySeconds, kMaxExportDelayFraction * span));
}

double scale_age(double seconds) {
  const double step = seconds >= kDaySeconds ? kDaySeconds : 1;
  return std::ceil(kStaleAgeRatio * seconds / step) * step;
}

}  // namespace

AgeMeter::AgeMeter(std::span<const TimeInterval> intervals, std::span<const double> row_times)
    : intervals_(intervals), last_row_time_(NAN) {
  for (const double time : row_times)
    if (time > last_row_time_ || std::isnan(last_row_time_)) last_row_time_ = time;
}

DataAges AgeMeter::measure(std::size_t probe, double value_time) const {
  const double until = intervals_[probe].until;
  return {std::fmax(until - value_time, 0), std::fmax(until - last_row_time_, 0)};
}

std::optional<DataAges> choose_age_limits(const FeaturePlan& plan, DataAges observed,
                                          const Index& index) {
  const JoinPlan& join = plan.path.last();
  if (!join.is_as_of() || join.temporal->valid_to || plan.is_undated) return std::nullopt;
  if (plan.aggregate == Aggregate::distance) return std::nullopt;
  const double interval =
      estimate_update_interval(read_update_times(join, index), get_common_unit(*join.temporal));
  const double table_age = std::max(observed.table, interval);
  return DataAges{scale_age(std::max(observed.value, table_age)), scale_age(table_age)};
}

}  // namespace lakelift
