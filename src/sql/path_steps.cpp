#include <algorithm>
#include <cmath>
#include <stdexcept>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sql/steps.h"
#include "sql/time_expressions.h"
#include "table/decoded_column.h"

namespace lakelift::sql {
namespace {

constexpr std::string_view kSquaredChordSql = "lakelift_squared_chord(l.point, r.point)";

// Returns the names of the columns that must be equal on both sides.
std::vector<std::string> get_equijoin_columns(const JoinPlan& join) {
  std::vector<std::string> names;
  for (std::size_t k = 1; k <= join.keys.size(); ++k) names.push_back(fmt::format("k{}", k));
  if (join.is_nearest_join()) names.emplace_back("point");
  return names;
}

std::vector<std::string> build_equijoin_conditions(const JoinPlan& join) {
  std::vector<std::string> conditions = get_equijoin_columns(join);
  for (std::string& name : conditions)
    name = fmt::format("l.{} = r.{}", name == "point" ? "nearest" : name, name);
  return conditions;
}

// A probe with a null in any of these columns gets a null count instead of zero.
std::string build_not_null_predicate(const JoinPlan& join) {
  std::vector<std::string> required = get_equijoin_columns(join);
  if (join.is_radius_join()) required.emplace_back("point");
  if (join.has_time_interval()) required.emplace_back("until");
  required.emplace_back("probe");
  return fmt::format("{} NOTNULL", fmt::join(required, " NOTNULL AND "));
}

// Returns the SQL aggregate of the expression `value`, which reads the column `info`.
std::string build_aggregate(Aggregate function, const std::string& value, const ColumnInfo& info) {
  switch (function) {
    case Aggregate::mean:
      if (info.kind != ColumnKind::date) return "lakelift_mean(" + value + ')';
      return fmt::format("lakelift_period_start(lakelift_mean({}), {})", value,
                         get_unit_code(std::min(info.unit, TimeUnit::day)));
    case Aggregate::sum:
      return "fsum(" + value + ')';
    case Aggregate::min:
      return "min(" + value + ')';
    case Aggregate::max:
      return "max(" + value + ')';
    case Aggregate::most_frequent:
      return "lakelift_most_frequent(" + value + ')';
    case Aggregate::distinct:
      return "count(DISTINCT " + value + ')';
    case Aggregate::latest:  // the callers handle these three
    case Aggregate::count:
    case Aggregate::distance:
      break;
  }
  throw std::logic_error("build_aggregate() has no expression for this aggregate");
}

// Returns the left key or coordinate columns of `join`.
std::vector<std::string> get_non_temporal_columns(JoinPlan join) {
  join.temporal.reset();
  return join.get_left_columns();
}

bool has_validity_interval(const JoinPlan& join) {
  return join.temporal && join.temporal->valid_to;
}

// A trimmed key is a prefix of the raw value, whatever its mode.
bool is_date_key(const KeyPair& key) {
  return key.mode == KeyMatchMode::date && key.left_trim == 0;
}

// Returns the select list that parses those input cells l1, l2, ... of `join` that are not text.
std::string build_probe_columns(const JoinPlan& join) {
  if (join.spatial) return "* REPLACE (lakelift_degrees(l1) AS l1, lakelift_degrees(l2) AS l2)";
  std::string columns = "*";
  for (std::size_t k = 0; k < join.keys.size(); ++k) {
    if (is_date_key(join.keys[k]))
      columns += fmt::format(", lakelift_parse_time(l{0}) AS date{0}", k + 1);
  }
  return columns;
}

}  // namespace

PathSteps::PathSteps(Script& script, const std::string& input_step, const JoinPath& path,
                     std::span<const LakeSide> sides, const PlanTables& lake)
    : script_(script), lake_(lake), last_time_step_(sides.back().last_time_step) {
  add_probes(input_step, path);
  const std::span<const JoinPlan> joins = path.joins();
  for (std::size_t step = 0; step < joins.size(); ++step) {
    right_step_ = sides[step].step_name;
    add_left_side(joins[step], sides[step].normalizers, step == 0);
    if (joins[step].is_nearest_join()) add_nearest(joins[step]);
    if (step + 1 < joins.size()) add_lookup(joins[step], joins[step + 1]);
  }
}

// Adds the row, probe and timestamp steps.
void PathSteps::add_probes(const std::string& input_step, const JoinPath& path) {
  std::vector<std::string> aliases;
  std::string cells;
  const auto add_cell = [&](const std::string& name) {
    aliases.push_back(fmt::format("l{}", aliases.size() + 1));
    cells +=
        fmt::format(",\n    lakelift_cell(base.{}) AS {}", quote_identifier(name), aliases.back());
    return aliases.back();
  };
  for (const std::string& name : get_non_temporal_columns(path.joins().front())) add_cell(name);
  std::map<TimeColumnSpec, std::vector<std::string>> time_aliases;
  for (const JoinPlan& join : path.joins()) {
    if (!join.has_time_interval() || time_aliases.contains(join.temporal->left)) continue;
    const TimeColumnSpec& spec = join.temporal->left;
    std::ranges::transform(spec.columns, std::back_inserter(time_aliases[spec]), add_cell);
  }

  rows_step_ = script_.add_step(
      "rows", "The input rows. Those with equal join columns share a probe and are joined once",
      fmt::format("SELECT *, min(lakelift_row) OVER (PARTITION BY {}) AS probe\n"
                  "  FROM (SELECT lakelift_row{}\n  FROM {} base)",
                  fmt::join(aliases, ", "), cells, input_step));
  probes_step_ =
      script_.add_step("probes", "One row for each probe",
                       fmt::format("SELECT {} FROM {} WHERE lakelift_row = probe",
                                   build_probe_columns(path.joins().front()), rows_step_));
  for (const auto& [spec, time_cells] : time_aliases) {
    timestamps_steps_[spec] =
        script_.add_step("timestamps", "The timestamp of each probe",
                         build_timestamps_query(spec, probes_step_, time_cells));
  }
}

// After the first join, dates come from a lookup table and are already in ISO format.
void PathSteps::add_left_side(const JoinPlan& join, std::span<const KeyNormalizer> normalizers,
                              bool is_first_join) {
  std::string select = "SELECT probe";
  for (std::size_t k = 0; k < join.keys.size(); ++k) {
    const std::string cell = build_parent_code(fmt::format("l{}", k + 1), join.keys[k].left_trim);
    const std::string key =
        is_first_join && is_date_key(join.keys[k])
            ? normalizers[k].preserve_exact_key(
                  fmt::format("lakelift_date_key({}, date{})", cell, k + 1), cell)
            : normalizers[k].build_key(cell);
    select += fmt::format(",\n    {} AS k{}", key, k + 1);
  }
  if (join.spatial) select += ", lakelift_point(l1, l2) AS point";
  if (join.has_time_interval()) {
    const std::string intervals_step = script_.add_step(
        "intervals", "The interval of availability times that each probe matches",
        build_intervals_query(*join.temporal, timestamps_steps_.at(join.temporal->left)));
    select += fmt::format(", after, until\n  FROM {} JOIN {} USING (probe)", probes_step_,
                          intervals_step);
  } else {
    select += "\n  FROM " + probes_step_;
  }
  left_step_ =
      script_.add_step("left", "The left side of the join to " + join.table.label(), select);
}

// In an as-of join, a point that is not yet available does not hide a more distant one that is.
void PathSteps::add_nearest(const JoinPlan& join) {
  const std::string pairs = fmt::format(
      "{} l JOIN (\n      SELECT point{} FROM {} WHERE point NOTNULL GROUP BY point) r\n    ON {}",
      left_step_, join.is_as_of() ? ", min(available) AS available" : "", right_step_,
      join.is_as_of() ? "r.available <= l.until" : "l.point NOTNULL");
  const std::string chord_step =
      script_.add_step("min_chord", "The squared chord to the nearest point",
                       fmt::format("SELECT probe, min({}) AS chord FROM {} GROUP BY probe",
                                   kSquaredChordSql, pairs));
  left_step_ = script_.add_step(
      "nearest", "The nearest point; ties go to the first in sort order",
      fmt::format("SELECT *, if(km <= {}, closest, NULL) AS nearest FROM {} LEFT JOIN (\n"
                  "    SELECT probe, lakelift_km(min(chord)) AS km, min(r.point) AS closest\n"
                  "    FROM {} JOIN {} USING (probe)\n"
                  "    WHERE {} = chord GROUP BY probe) USING (probe)",
                  to_literal(join.spatial->max_km), left_step_, pairs, chord_step,
                  kSquaredChordSql));
}

void PathSteps::add_lookup(const JoinPlan& lookup, const JoinPlan& next) {
  const TableInfo& table = lake_.get_table(lookup).info();
  std::string aggregates;
  std::size_t column_number = 0;
  for (const std::string& name : get_non_temporal_columns(next)) {
    const std::size_t index = require_column(table, name);
    const std::string value = "lakelift_unanimous(" + get_column_alias(index) + ')';
    aggregates += fmt::format(
        ", {} AS l{}",
        next.spatial ? value + "::DOUBLE" : build_formatted_value(value, table.columns[index]),
        ++column_number);
  }
  probes_step_ = script_.add_step("lookup", "The values looked up in " + lookup.table.label(),
                                  lookup.is_as_of()
                                      ? build_last_time_query(lookup, aggregates, "true")
                                      : fmt::format("SELECT probe{}\n  FROM {}\n  GROUP BY probe",
                                                    aggregates, build_join_clause(lookup)));
}

std::string PathSteps::build_join_clause(const JoinPlan& join) const {
  std::vector<std::string> conditions = build_equijoin_conditions(join);
  if (join.is_radius_join())
    conditions.push_back(
        fmt::format("{} < lakelift_reach({})", kSquaredChordSql, to_literal(join.spatial->max_km)));
  if (join.temporal)
    conditions.emplace_back(join.has_time_interval()
                                ? "available > l.after AND available <= l.until"
                                : "available NOTNULL");
  if (has_validity_interval(join))
    conditions.emplace_back("coalesce(valid_until, 'inf') >= l.until");
  return fmt::format("{} l JOIN {} r\n    ON {}", left_step_, right_step_,
                     fmt::join(conditions, " AND "));
}

// Returns a query for `probe`, `available` and `aggregates` (each after a comma) over the last of
// each probe's matching rows that satisfy `predicate`. Uses ASOF JOIN where possible, which finds
// the last time without enumerating earlier rows.
std::string PathSteps::build_last_time_query(const JoinPlan& join, const std::string& aggregates,
                                             const std::string& predicate) const {
  if (join.is_radius_join() || !join.has_time_interval() || has_validity_interval(join)) {
    return fmt::format(
        "SELECT probe, available{}\n  FROM {}\n  WHERE {} GROUP BY probe, available\n"
        "  QUALIFY available = max(available) OVER (PARTITION BY probe)",
        aggregates, build_join_clause(join), predicate);
  }
  std::vector<std::string> groups = get_equijoin_columns(join);
  groups.emplace_back("available");
  std::vector<std::string> conditions = build_equijoin_conditions(join);
  conditions.emplace_back("l.until >= r.available");
  return fmt::format(
      "SELECT probe, r.* FROM {0} l ASOF JOIN (\n"
      "    SELECT {1}{2} FROM {3} WHERE {4} GROUP BY {1}) r\n"
      "  ON {5} WHERE r.available > l.after",
      left_step_, fmt::join(groups, ", "), aggregates, right_step_, predicate,
      fmt::join(conditions, " AND "));
}

// Returns the values regardless of `plan.max_ages`. For `latest`, the query also has `available`.
std::string PathSteps::build_aggregate_query(const FeaturePlan& plan) const {
  const JoinPlan& join = plan.path.last();
  std::string aggregate_sql = "count(*)";
  if (plan.aggregate != Aggregate::count) {
    const TableInfo& table = lake_.get_table(join).info();
    const std::size_t index = require_column(table, plan.column);
    const ColumnInfo& column = table.columns[index];
    const bool is_latest = plan.aggregate == Aggregate::latest;
    // A column that is now all null has no inferable type, so it needs a cast.
    const auto value = get_column_alias(index) + (column.kind == plan.kind ? "" : "::DOUBLE");
    aggregate_sql = build_aggregate(is_latest ? get_default_aggregate(plan.kind) : plan.aggregate,
                                    value, column);
    if (is_latest) {
      // A null in the valid row does not fall back to a row that it superseded.
      return build_last_time_query(join, ", " + aggregate_sql + " AS value",
                                   has_validity_interval(join) ? "true" : value + " NOTNULL");
    }
  }
  std::string matched = fmt::format("SELECT probe, {} AS value\n  FROM {}\n  GROUP BY probe",
                                    aggregate_sql, build_join_clause(join));
  if (get_aggregate_info(plan.aggregate).result != AggregateInfo::Result::count) return matched;
  return fmt::format(
      "SELECT probe, coalesce(value, 0)::DOUBLE AS value FROM {} LEFT JOIN (\n  {}) USING (probe)\n"
      "  WHERE {}",
      left_step_, matched, build_not_null_predicate(join));
}

std::string PathSteps::build_values_query(const FeaturePlan& plan) const {
  if (plan.aggregate == Aggregate::distance) return "SELECT probe, km AS value FROM " + left_step_;
  std::string values = build_aggregate_query(plan);
  if (!plan.max_ages || !plan.path.last().is_as_of()) return values;

  std::vector<std::string> age_limits;
  if (plan.aggregate == Aggregate::latest && std::isfinite(plan.max_ages->value))
    age_limits.push_back("until - available <= " + to_literal(plan.max_ages->value));
  if (std::isfinite(plan.max_ages->table)) {
    age_limits.push_back(fmt::format("coalesce(until - (FROM {}), 0) <= {}", last_time_step_,
                                     to_literal(plan.max_ages->table)));
  }
  if (age_limits.empty()) return values;
  return fmt::format("SELECT probe, value FROM {} JOIN (\n  {}) USING (probe)\n  WHERE {}",
                     left_step_, values, fmt::join(age_limits, " AND "));
}

}  // namespace lakelift::sql
