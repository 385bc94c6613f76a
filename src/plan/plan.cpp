#include "plan/plan.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/hash.h"
#include "catalog/time_names.h"
#include "io/table_format.h"

namespace lakelift {
namespace {

std::uint64_t hash_join_plan(const JoinPlan& join, std::uint64_t hash) {
  // Excludes the extension, so that converting a table to another format does not alter the search.
  hash = hash_string(strip_format_extension(join.table.path), hash);
  hash = hash_string(join.table.sheet, hash);
  for (const KeyPair& key : join.keys)
    hash = hash_string(key.right, hash_string(key.left, hash_combine(hash, key.left_trim)));
  for (const auto& [name, value] : join.where) hash = hash_string(value, hash_string(name, hash));
  if (join.spatial) {
    const auto& [left, right, max_km, is_radius_join] = *join.spatial;
    hash = hash_string(right.latitude, hash_string(left.latitude, hash));
    if (is_radius_join) hash = hash_combine(hash, std::bit_cast<std::uint64_t>(max_km));
  }
  if (join.temporal) {
    hash = hash_string(to_string(join.temporal->type), hash);
    if (join.temporal->window) hash = hash_string(join.temporal->window->to_string(), hash);
    for (const TimeColumnSpec& date : join.temporal->available_at)
      hash = hash_string(date.columns.front(), hash);
  }
  return hash;
}

int compute_join_complexity(const JoinPlan& join) {
  int complexity = !join.where.empty() + join.spatial.has_value() + join.has_window();
  complexity += join.temporal && !join.temporal->available_at.empty();
  for (const KeyPair& key : join.keys)
    complexity += key.mode == KeyMatchMode::fuzzy || key.left_trim > 0 || key.right_trim > 0;
  return complexity;
}

std::vector<std::string> get_join_columns(const JoinPlan& join, bool is_left) {
  std::vector<std::string> names;
  names.reserve(join.keys.size());
  for (const KeyPair& key : join.keys) names.push_back(is_left ? key.left : key.right);
  if (join.spatial) {
    const CoordinateColumns& side = is_left ? join.spatial->left : join.spatial->right;
    names.insert(names.end(), {side.latitude, side.longitude});
  }
  if (join.has_time_interval()) {
    const TimeColumnSpec& spec = is_left ? join.temporal->left : join.temporal->right.front();
    names.insert(names.end(), spec.columns.begin(), spec.columns.end());
  }
  return names;
}

}  // namespace

TimeUnit get_max_period_unit(const TemporalCondition& condition) {
  const TimeUnit input_unit = get_period_unit(condition.left);
  const bool is_same_unit = std::ranges::all_of(condition.right, [&](const TimeColumnSpec& right) {
    return get_period_unit(right) == input_unit;
  });
  return is_same_unit ? input_unit : std::min(input_unit, TimeUnit::day);
}

TimeUnit get_common_unit(const TemporalCondition& condition) {
  return std::max(condition.left.unit, condition.right.front().unit);
}

std::vector<std::string> JoinPlan::get_left_columns() const {
  return get_join_columns(*this, true);
}

std::vector<std::string> JoinPlan::get_right_columns() const {
  return get_join_columns(*this, false);
}

JoinPath::JoinPath(std::vector<JoinPlan> joins) {
  State state{.joins = std::move(joins), .complexity = -1};
  for (const JoinPlan& join : state.joins) {
    state.plan_hash = hash_join_plan(join, state.plan_hash);
    state.complexity += 1 + compute_join_complexity(join);
  }
  state_ = std::make_shared<const State>(std::move(state));
}

FeaturePlan FeaturePlan::from_join(JoinPlan join, const ColumnInfo& info) {
  return {JoinPath({std::move(join)}), info.name, info.kind, get_default_aggregate(info.kind)};
}

std::vector<SourceColumn> FeaturePlan::list_source_columns() const {
  std::vector<SourceColumn> columns{{table(), column}};
  for (const JoinPlan& join : path.joins()) {
    for (const Filter& filter : join.where) columns.push_back({join.table, filter.column});
  }
  return columns;
}

bool FeaturePlan::has_earlier_periods() const {
  const JoinPlan& join = path.last();
  return join.has_time_interval() && !is_undated &&
         !has_time_hint(join.temporal->right.front().columns.front(), TimeNameHint::cutoff);
}

int FeaturePlan::compute_complexity() const {
  if (has_default_aggregate()) return path.complexity();
  return path.complexity() + get_aggregate_info(aggregate).complexity;
}

std::uint64_t FeaturePlan::compute_plan_hash() const {
  return hash_string(to_string(aggregate), hash_string(column, path.plan_hash()));
}

std::string_view to_string(KeyMatchMode mode) {
  switch (mode) {
    case KeyMatchMode::normalized:
      return "loose";
    case KeyMatchMode::case_sensitive:
      return "case_sensitive";
    case KeyMatchMode::fuzzy:
      return "near";
    case KeyMatchMode::date:
      return "date";
  }
  return {};
}

std::string_view to_string(TemporalJoinType type) {
  switch (type) {
    case TemporalJoinType::order_only:
      return "any";
    case TemporalJoinType::same_period:
      return "same_period";
    case TemporalJoinType::as_of:
      return "up_to";
  }
  return {};
}

}  // namespace lakelift
