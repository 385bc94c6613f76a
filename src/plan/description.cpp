#include "plan/description.h"

#include <algorithm>
#include <ranges>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "table/words.h"

namespace lakelift {
namespace {

std::string describe_key_column(const std::string& column, int trim_count) {
  if (trim_count == 0) return column;
  return fmt::format("{} less its last {}", column, format_count(trim_count, "character"));
}

std::string describe_key_pair(const KeyPair& key) {
  return fmt::format("{} {} {}", describe_key_column(key.left, key.left_trim),
                     key.mode == KeyMatchMode::fuzzy ? "≈" : "=",
                     describe_key_column(key.right, key.right_trim));
}

std::string describe_time_columns(const TimeColumnSpec& spec) {
  if (spec.path_time) return fmt::format("the path's {}", to_string(spec.unit));
  if (spec.columns.front() == kHeaderTimeColumn)
    return fmt::format("the column's {}", to_string(spec.unit));
  return fmt::to_string(fmt::join(spec.columns, "/"));
}

std::string describe_temporal(const TemporalCondition& condition) {
  if (condition.type == TemporalJoinType::same_period) {
    const TimeUnit unit = get_common_unit(condition);
    const auto describe_side = [&](const TimeColumnSpec& spec) {
      if (spec.unit == unit) return describe_time_columns(spec);
      return fmt::format("{} of {}", unit == TimeUnit::day ? "date" : to_string(unit),
                         describe_time_columns(spec));
    };
    return describe_side(condition.left) + " = " + describe_side(condition.right.front());
  }
  std::vector<std::string> names(condition.right.size());
  std::ranges::transform(condition.right, names.begin(), describe_time_columns);
  if (!condition.parents.empty()) names.back() += " in " + condition.parents.back().table.label();
  if (const auto& period = condition.right.front().period)
    names.back() += " plus " + period->to_string();
  std::ranges::transform(condition.available_at, std::back_inserter(names), describe_time_columns);
  std::string text = fmt::to_string(fmt::join(names, " and "));
  if (condition.type == TemporalJoinType::order_only) return ", in order of " + text;
  if (condition.window) text += " in the " + describe_duration(*condition.window, condition);
  text += " up to " + describe_time_columns(condition.left);
  if (condition.lag != Duration{}) text += " less " + describe_duration(condition.lag, condition);
  if (condition.valid_to) text += " and not past " + describe_time_columns(*condition.valid_to);
  return text;
}

std::string describe_spatial(const SpatialCondition& spatial) {
  const auto& [left, right, max_km, is_radius_join] = spatial;
  return fmt::format("{}{}, {} within {:g} km of {}, {}", is_radius_join ? "" : "the nearest ",
                     right.latitude, right.longitude, max_km, left.latitude, left.longitude);
}

std::string describe_join(const JoinPlan& join) {
  std::vector<std::string> parts(join.keys.size());
  std::ranges::transform(join.keys, parts.begin(), describe_key_pair);
  if (join.spatial) parts.push_back(describe_spatial(*join.spatial));
  if (join.has_time_interval()) parts.push_back(describe_temporal(*join.temporal));
  const bool is_order_only = join.temporal && !join.has_time_interval();
  return fmt::format("by {}{}", fmt::join(parts, " and "),
                     is_order_only ? describe_temporal(*join.temporal) : "");
}

std::string describe_aggregate(const FeaturePlan& plan, bool fans_out) {
  const std::string_view function = get_aggregate_info(plan.aggregate).description;
  if (!plan.reads_column()) return std::string(function);
  const std::string column = plan.column == kTimePlaceholder ? "value" : plan.column;
  const bool is_implied =
      plan.aggregate == Aggregate::mean || plan.aggregate == Aggregate::most_frequent;
  return is_implied && !fans_out ? column : fmt::format("{} {}", function, column);
}

// Returns the sheet's name, or else the file's name without its extension.
std::string get_short_table_name(const TableName& table) {
  return table.sheet.empty() ? std::string(get_file_stem(table.path)) : table.sheet;
}

// Returns "pop" for the column pop_{time}, and the table name for a bare {time}.
std::string get_base_name(const FeaturePlan& plan) {
  std::string name = plan.reads_column() ? plan.column : "";
  if (!plan.path.last().unpivot_pattern.empty()) {
    for (std::size_t index = 0; (index = name.find(kTimePlaceholder)) != std::string::npos;)
      name.erase(index, kTimePlaceholder.size());
    name.erase(name.find_last_not_of(" _-,.()[]") + 1);
    name.erase(0, name.find_first_not_of(" _-,."));
    if (name.size() < 2) name.clear();
  }
  return name.empty() ? get_short_table_name(plan.table()) : name;
}

}  // namespace

std::string describe_duration(const Duration& duration, const TemporalCondition& condition) {
  return condition.left.is_step_counter ? format_number(duration.seconds / kDaySeconds)
                                        : duration.to_string();
}

std::string describe(std::span<const JoinPlan> path) {
  std::string text = describe_join(path.back());
  for (const JoinPlan& lookup : path.first(path.size() - 1) | std::views::reverse)
    text += fmt::format(", through {} {}", lookup.table.label(), describe_join(lookup));
  return text;
}

std::string FeaturePlan::describe(bool fans_out) const {
  std::string filters;
  for (const auto& [name, value] : path.last().where)
    filters += fmt::format(" {} {} = {}", filters.empty() ? "where" : "and", name, value);
  return fmt::format("{} in {}{}, {}", describe_aggregate(*this, fans_out), table().label(),
                     filters, lakelift::describe(path.joins()));
}

std::string_view get_join_kind(const JoinPlan& join) {
  const auto is_trimmed = [](const KeyPair& key) { return key.left_trim + key.right_trim > 0; };
  if (join.spatial) return join.is_radius_join() ? "radius" : "nearest";
  if (join.is_as_of()) return "as-of";
  if (std::ranges::count(join.keys, KeyMatchMode::fuzzy, &KeyPair::mode) > 0) return "fuzzy";
  if (std::ranges::any_of(join.keys, is_trimmed)) return "nested";
  if (join.is_same_period() && join.temporal->left.unit != join.temporal->right.front().unit)
    return "date";
  return join.keys.size() + join.is_same_period() > 1 ? "composite" : "exact";
}

std::string suggest_column_name(const FeaturePlan& plan) {
  const JoinPlan& join = plan.path.last();
  std::string name = get_base_name(plan);
  for (const Filter& filter : join.where) name += '_' + filter.value;
  // Distinguishes the count of delivered orders from that of all orders.
  if (!plan.reads_column() && join.temporal && !join.temporal->available_at.empty())
    name += '_' + join.temporal->available_at.back().columns.front();
  if (plan.aggregate == Aggregate::distance) return name + "_km";
  const bool is_plain = plan.has_default_aggregate() && !join.is_as_of() && !join.is_radius_join();
  if (!is_plain && plan.aggregate != Aggregate::latest)
    name += fmt::format("_{}", to_string(plan.aggregate));
  if (join.is_radius_join()) name += fmt::format("_{:g}km", join.spatial->max_km);
  if (join.has_window()) name += '_' + describe_duration(*join.temporal->window, *join.temporal);
  return name;
}

ColumnNamer::ColumnNamer(std::span<const std::string> existing) {
  for (const std::string& name : existing) used_names_.insert(to_lower(name));
}

std::string ColumnNamer::reserve_name(const std::string& requested) {
  std::string name = requested;
  for (int suffix = 2; !used_names_.insert(to_lower(name)).second; ++suffix)
    name = fmt::format("{}_{}", requested, suffix);
  return name;
}

std::string ColumnNamer::reserve_name(const std::string& requested, const FeaturePlan& plan) {
  const bool is_used = used_names_.contains(to_lower(requested));
  return reserve_name(is_used ? get_short_table_name(plan.table()) + '_' + requested : requested);
}

}  // namespace lakelift
