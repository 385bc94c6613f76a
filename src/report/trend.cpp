#include "report/trend.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/random.h"
#include "io/table_data.h"
#include "report/chart.h"
#include "report/parameters.h"

namespace lakelift {
namespace {

std::string format_axis_value(double value, ColumnKind kind, int digits = 3) {
  return kind == ColumnKind::date ? format_time(value, TimeUnit::day)
                                  : format_compact_number(value, digits);
}

// Splits the sorted `points` into runs of equal value.
template <typename Point>
std::vector<std::span<const Point>> split_into_runs(std::span<const Point> points) {
  std::vector<std::span<const Point>> runs;
  while (!points.empty()) {
    const auto end = std::ranges::upper_bound(points, points.front().value, {}, &Point::value);
    points = points.subspan(runs.emplace_back(points.begin(), end).size());
  }
  return runs;
}

}  // namespace

TrendAnalyzer::TrendAnalyzer(const DiscoverResult& result) : result_(result) {
  const InputTable& table = *result.table.data().input;
  const std::size_t column = table.require_column(result.target, "plot");
  target_kind_ = table.type(column).kind;
  const Feature target = table.make_feature(column);
  for (std::size_t row = 0; row < table.row_count(); ++row)
    if (!std::isnan(target.values[row])) rows_.push_back(row);
  if (rows_.size() > kMaxPlottedRows) {
    Random(0).shuffle(rows_);
    rows_.resize(kMaxPlottedRows);
  }
  targets_.reserve(rows_.size());
  for (const std::size_t row : rows_) targets_.push_back(target.values[row]);
  if (target.categorical || result.task == Task::classification) encode_classes(column);
}

void TrendAnalyzer::encode_classes(std::size_t column) {
  std::map<double, std::vector<std::size_t>> class_indices;
  for (std::size_t i = 0; i < targets_.size(); ++i) class_indices[targets_[i]].push_back(i);
  std::vector<std::span<const std::size_t>> classes;
  classes.reserve(class_indices.size());
  for (const auto& [value, indices] : class_indices) classes.emplace_back(indices);
  std::ranges::stable_sort(classes, std::greater{}, [](auto indices) { return indices.size(); });

  const DictionaryColumn& cells = result_.table.data().input->cells(column);
  for (const auto indices : classes) {
    if (classes_.size() < kMaxShownClasses) {
      classes_.emplace_back(cells.raw_values[cells.row_codes[rows_[indices.front()]]]);
    } else {
      classes_.back() = "the others";
    }
    for (const std::size_t i : indices) targets_[i] = classes_.size() - 1;
  }
}

std::string TrendAnalyzer::format_target(double value) const {
  return format_axis_value(value, target_kind_, 5);
}

TrendGroup TrendAnalyzer::summarize_group(std::span<const Point> points) const {
  TrendGroup group{.row_count = points.size(), .fractions = std::vector<double>(classes_.size())};
  std::vector<double> sorted(points.size());
  std::ranges::transform(points, sorted.begin(), &Point::target);
  std::ranges::sort(sorted);
  for (const double y : sorted) {
    group.mean += y / group.row_count;
    if (!classes_.empty()) group.fractions[static_cast<std::size_t>(y)] += 1.0 / group.row_count;
  }
  for (std::size_t q = 0; q < group.quartiles.size(); ++q) {
    const std::size_t quarters = (q + 1) * (group.row_count - 1);
    group.quartiles[q] =
        std::lerp(sorted[quarters / 4], sorted[(quarters + 3) / 4], (quarters % 4) / 4.0);
  }
  return group;
}

// Forms groups of nearly equal size without splitting equal values across groups.
void TrendAnalyzer::group_numbers(std::span<const Point> points, const GroupValues& added,
                                  Trend& trend) const {
  const auto format_label = [&](const Point& point) {
    return format_axis_value(point.value, added.kind);
  };
  const std::size_t group_count =
      std::clamp<std::size_t>(points.size() / kRowsPerTrendGroup, kMinTrendGroups, kMaxTrendGroups);
  const auto runs = split_into_runs(points);
  for (std::size_t k = 0; k < runs.size();) {
    const double quota = static_cast<double>(points.size()) / (group_count - trend.groups.size());
    std::size_t size = runs[k++].size();
    while (k < runs.size() && size + runs[k].size() / 2.0 <= quota) size += runs[k++].size();
    TrendGroup& group = trend.groups.emplace_back(summarize_group(points.first(size)));
    group.label = format_label(points[size / 2]);
    group.range = format_label(points.front());
    if (const std::string last = format_label(points[size - 1]); last != group.range)
      group.range += " to " + last;
    points = points.subspan(size);
  }
}

void TrendAnalyzer::group_categories(std::span<const Point> points, const GroupValues& added,
                                     Trend& trend) const {
  auto runs = split_into_runs(points);
  std::ranges::stable_sort(runs, std::greater{}, [](auto run) { return run.size(); });
  for (const auto run : std::span(runs).first(std::min(runs.size(), kMaxShownCategories))) {
    TrendGroup& group = trend.groups.emplace_back(summarize_group(run));
    group.label = group.range = added.categories[static_cast<std::size_t>(run.front().value)];
  }
  trend.omitted_count = runs.size() - trend.groups.size();
  std::ranges::stable_sort(trend.groups, std::greater{}, &TrendGroup::mean);
}

Trend TrendAnalyzer::compute_trend(std::size_t column) const {
  const std::vector<AddedColumn>& added_columns = result_.table.data().added;
  const AddedColumn& added =
      *std::ranges::find(added_columns, result_.columns[column].name, &AddedColumn::name);
  std::vector<Point> points;
  std::vector<Point> null_points;
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    const double value = added.groups.values[(*added.row_groups)[rows_[i]]];
    (std::isnan(value) ? null_points : points).push_back({value, targets_[i]});
  }
  std::ranges::sort(points, {}, &Point::value);

  Trend trend{.is_ordered = added.groups.kind != ColumnKind::text};
  if (trend.is_ordered) {
    group_numbers(points, added.groups, trend);
  } else {
    group_categories(points, added.groups, trend);
  }
  if (null_points.size() >= kMinNullGroupRows) {
    trend.null_group = summarize_group(null_points);
    trend.null_group->label = trend.null_group->range = "no value";
  }
  return trend;
}

}  // namespace lakelift
