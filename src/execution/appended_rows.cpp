#include "execution/appended_rows.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <utility>

#include "plan/parameters.h"

namespace lakelift {
namespace {

// A nonzero value of a series.
struct SeriesPoint {
  double time_distance;  // from the last time at discovery
  SampleHash cell;       // breaks ties independently of the row order
  double log_magnitude;
  auto operator<=>(const SeriesPoint&) const = default;
};

// The values of one key, or of all keys, up to and after the last time at discovery.
struct SplitSeries {
  std::vector<SeriesPoint> old_points;
  std::vector<SeriesPoint> new_points;

  std::size_t get_window_size() const {
    return std::min({old_points.size(), new_points.size(), kStepWindowRows});
  }
};

// `points` must not be empty.
double compute_median_log(std::span<const SeriesPoint> points) {
  std::vector<double> logs(points.size());
  std::ranges::transform(points, logs.begin(), &SeriesPoint::log_magnitude);
  const auto middle = logs.begin() + std::ssize(logs) / 2;
  std::ranges::nth_element(logs, middle);
  return *middle;
}

// Returns the `count` points with the smallest time distance, in ascending order of it.
std::vector<SeriesPoint> select_nearest_points(std::span<const SeriesPoint> points,
                                               std::size_t count) {
  std::vector<SeriesPoint> nearest(count);
  std::ranges::partial_sort_copy(points, nearest, std::less{});
  return nearest;
}

// Returns the change from the first to the second half of `window`, in logs.
double compute_window_trend(std::span<const SeriesPoint> window) {
  const std::size_t half = window.size() / 2;
  if (half == 0) return 0;
  return compute_median_log(window.last(half)) - compute_median_log(window.first(half));
}

// Returns the logarithm of the step from the old to the new points, or 0 if it is small, or if a
// trend, a season or a spike explains it. Neither side of `series` may be empty.
double measure_log_step(const SplitSeries& series) {
  const auto before = select_nearest_points(series.old_points, series.get_window_size());
  const auto after = select_nearest_points(series.new_points, series.get_window_size());
  const double step = compute_median_log(after) - compute_median_log(before);
  // `before` runs backwards in time. Under steady growth, the result equals `step`.
  const double trend = compute_window_trend(after) - compute_window_trend(before);
  if (std::abs(step) < std::log(kMinStepFactor) || kMinStepTrendRatio * trend / step > 1) return 0;

  const auto [min, max] = std::ranges::minmax(series.old_points, {}, &SeriesPoint::log_magnitude);
  const double level = compute_median_log(series.new_points);
  const double margin = step > 0 ? level - max.log_magnitude : min.log_magnitude - level;
  return std::exp(margin) >= kMinStepRangeFactor ? step : 0;
}

std::size_t count_window_rows(std::span<const SplitSeries> all_series) {
  std::size_t count = 0;
  for (const SplitSeries& series : all_series) count += series.get_window_size();
  return count;
}

// Returns the median factor of the steps, if most of `all_series` have one in the same direction.
std::optional<double> find_common_step(std::span<const SplitSeries> all_series) {
  if (count_window_rows(all_series) < kMinStepRows) return std::nullopt;
  std::vector<double> steps(all_series.size());
  std::ranges::transform(all_series, steps.begin(), measure_log_step);
  std::ranges::sort(steps);
  const double median = steps[steps.size() / 2];
  const auto count = std::ranges::count_if(steps, [&](double step) { return step * median > 0; });
  if (static_cast<double>(count) < kMinAgreeingFraction * static_cast<double>(steps.size()))
    return std::nullopt;
  return std::exp(median);
}

}  // namespace

AppendedRows::AppendedRows(std::span<const SampleHash> keys, std::vector<double> times,
                           double last_old_time)
    : keys_(keys), times_(std::move(times)), last_old_time_(last_old_time) {}

bool AppendedRows::has_replaced_keys() const {
  RowHashes old_keys(keys_.size());
  std::size_t new_row_count = 0;
  for (std::size_t row = 0; row < keys_.size(); ++row) {
    if (times_[row] <= last_old_time_) old_keys[row] = keys_[row];
    new_row_count += is_new(row) && keys_[row] != 0;
  }
  const auto key_rows = find_rows_by_hash(keys_, find_smallest_hashes(old_keys, kRepeatSampleSize));
  std::size_t recurring_count = 0;
  for (const std::vector<std::uint32_t>& rows : key_rows) {
    if (std::ranges::any_of(rows, [&](auto row) { return is_new(row); })) return false;
    recurring_count +=
        std::ranges::any_of(rows, [&](auto row) { return times_[row] != times_[rows.front()]; });
  }
  return new_row_count >= kMinStepRows && recurring_count >= kMinDriftSamples &&
         2 * recurring_count > key_rows.size();
}

std::optional<double> AppendedRows::find_step_factor(const RowHashes& cells,
                                                     std::span<const double> numbers) const {
  // Skips zeros, which are the same in every unit.
  const auto has_value = [&](std::size_t row) {
    return cells[row] != 0 && std::isnormal(numbers[row]);
  };
  const auto add_point = [&](std::size_t row, SplitSeries& series) {
    if (!has_value(row)) return;
    std::vector<SeriesPoint>& points = is_new(row) ? series.new_points : series.old_points;
    points.push_back(
        {std::abs(times_[row] - last_old_time_), cells[row], std::log(std::abs(numbers[row]))});
  };
  RowHashes new_keys(keys_.size());
  for (std::size_t row = 0; row < keys_.size(); ++row)
    if (is_new(row) && has_value(row)) new_keys[row] = keys_[row];

  // Each key is compared with itself, since the keys of a table may differ in magnitude.
  std::vector<SplitSeries> key_series;
  for (const auto& rows :
       find_rows_by_hash(keys_, find_smallest_hashes(new_keys, kKeySampleSize))) {
    SplitSeries series;
    for (const std::uint32_t row : rows) add_point(row, series);
    if (series.get_window_size() > 0) key_series.push_back(std::move(series));
  }
  if (count_window_rows(key_series) >= kMinStepRows) return find_common_step(key_series);

  SplitSeries pooled;  // for keys that do not recur, such as order ids
  for (std::size_t row = 0; row < keys_.size(); ++row) add_point(row, pooled);
  return find_common_step({&pooled, 1});
}

}  // namespace lakelift
