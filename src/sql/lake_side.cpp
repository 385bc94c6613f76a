#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "catalog/key_column.h"
#include "execution/unpivot.h"
#include "sql/steps.h"
#include "sql/time_expressions.h"
#include "table/decoded_column.h"

namespace lakelift::sql {
namespace {

// The last two columns of the unpivoted `table` hold the times and values of the column family.
std::string build_unpivot_query(const std::string& step, const TypedTable& table,
                                const std::string& pattern) {
  const std::size_t base_column_count = table.info().columns.size() - 2;
  const auto families = find_column_families(table.info());
  std::vector<std::string> members;
  for (const std::size_t index : families.at(pattern)) members.push_back(get_column_alias(index));
  const std::vector<Column> parts = table.column(base_column_count);
  std::vector<std::string> times;
  for (std::size_t part = 0; part < parts.size(); part += parts.size() / members.size())
    times.push_back(to_literal(parts[part].number(0)));
  return fmt::format("(SELECT *, unnest([{}]::DOUBLE[]) AS {},\n      unnest([{}]) AS {} FROM {})",
                     fmt::join(times, ", "), get_column_alias(base_column_count),
                     fmt::join(members, ", "), get_column_alias(base_column_count + 1), step);
}

// The predicate is false unless `filter.value` is formatted as in an output table.
std::string build_filter_predicate(const Filter& filter, const TypedTable& table) {
  const std::size_t index = require_column(table.info(), filter.column);
  const ColumnInfo& column = table.info().columns[index];
  const std::string prefix = get_column_alias(index) + " = ";
  if (column.kind == ColumnKind::text) return prefix + to_literal(filter.value);
  const auto time = parse_time(filter.value, DateOrder::day_first);
  const auto number = parse_number(filter.value, DecimalMark::point);
  if (column.kind == ColumnKind::date && time &&
      format_time(time->seconds, column.unit) == filter.value)
    return prefix + to_literal(time->seconds);
  if (column.kind == ColumnKind::number && number && format_number(*number) == filter.value)
    return prefix + to_literal(*number);
  return "false";
}

bool contains_dates(const TypedTable& table, std::size_t index, int trim_count) {
  const ColumnKind kind = table.info().columns[index].kind;
  if (kind != ColumnKind::text) return kind == ColumnKind::date;
  return std::ranges::any_of(get_distinct_texts(table.column(index)), [&](std::string_view text) {
    if (trim_count > 0) text = get_parent_code(text, trim_count);
    return parse_unambiguous_time(text).has_value();
  });
}

// As in join_map.cpp, raw values with the same key are equivalent unless they look like ids or all
// values in the column are unique.
std::string build_exact_keys_query(const std::string& step, const std::string& cell,
                                   const std::string& key, KeyMatchMode mode) {
  return fmt::format(
      "SELECT key FROM (\n"
      "    SELECT {0} AS cell, {1} AS key, count(*) AS n FROM {2} WHERE {0} NOTNULL GROUP BY {0})\n"
      "  QUALIFY cell <> min(cell) OVER (PARTITION BY key)\n"
      "    AND (max(n) OVER () = 1 OR lakelift_is_id(cell, key)){3}",
      cell, key, step,
      mode == KeyMatchMode::case_sensitive
          ? "\n    OR lakelift_is_id(cell, key) AND regexp_matches(cell, '[A-Za-z]')"
          : "");
}

// Initializes `normalizer` and returns an expression for the key of a lake row.
std::string add_lake_key(Script& script, const KeyPair& pair, const ExportedTable& lake,
                         KeyNormalizer& normalizer) {
  const TableStep& step = *lake.step;
  const TypedTable& table = *lake.table;
  const std::size_t index = require_column(table.info(), pair.right);
  const ColumnKind kind = table.info().columns[index].kind;
  const std::string value = get_column_alias(index);
  normalizer.has_dates = contains_dates(table, index, pair.right_trim);
  if (pair.right_trim > 0) {
    return normalizer.build_key(build_parent_code(
        kind == ColumnKind::text ? value : "lakelift_format_number(" + value + ')',
        pair.right_trim));
  }
  if (kind != ColumnKind::text)
    return fmt::format("lakelift_{}_key({})", kind == ColumnKind::date ? "time" : "number", value);
  const DecimalMark mark = step.types[index].mark;
  normalizer.exact_keys_step = script.add_step(
      "ids", "The keys in " + pair.right + " whose raw values must match exactly",
      build_exact_keys_query(step.name, value, normalizer.build_key(value, mark), pair.mode));
  return normalizer.build_key(value, mark);
}

// The SQL equivalent of read_row_times().
class RowTimeSource {
 public:
  // `tables` holds the table whose rows get a time, then the table of each of `parents`.
  RowTimeSource(Script& script, std::span<const TimeColumnSpec> specs,
                std::span<const ParentLink> parents, std::span<const ExportedTable> tables) {
    const TableInfo& info = tables.front().table->info();
    if (parents.empty()) {
      added_columns_ = build_period_end(info, specs) + " AS row_time";
      return;
    }
    const ParentLink& link = parents.front();
    std::vector<std::string> names;
    std::vector<std::string> child_keys;
    std::vector<std::string> parent_keys;
    for (std::size_t k = 0; k < link.columns.size(); ++k) {
      const std::string& name = names.emplace_back(fmt::format("p{}", k + 1));
      KeyNormalizer normalizer;
      parent_keys.push_back(fmt::format(
          "{} AS {}",
          add_lake_key(script, {link.columns[k], link.parent_columns[k]}, tables[1], normalizer),
          name));
      const std::size_t index = require_column(info, link.columns[k]);
      const std::string cell = build_formatted_value(get_column_alias(index), info.columns[index]);
      child_keys.push_back(fmt::format("{} AS {}", normalizer.build_key(cell), name));
    }
    const RowTimeSource parent(script, specs, parents.subspan(1), tables.subspan(1));
    const std::string parent_step =
        script.add_step("parent", "The latest time of each key of " + link.table.label(),
                        fmt::format("SELECT {}, max(row_time) AS row_time\n"
                                    "  FROM (SELECT {}, row_time\n  FROM {})\n  GROUP BY ALL",
                                    fmt::join(names, ", "), fmt::join(parent_keys, ",\n    "),
                                    parent.build_from_clause(tables[1].step->name)));
    added_columns_ = fmt::to_string(fmt::join(child_keys, ",\n    "));
    parent_join_ = fmt::format("\n  LEFT JOIN {} USING ({})", parent_step, fmt::join(names, ", "));
  }

  // Returns the table expression `rows` with the additional column `row_time`.
  std::string build_from_clause(const std::string& rows) const {
    return fmt::format("(SELECT *, {} FROM {}){}", added_columns_, rows, parent_join_);
  }

 private:
  std::string added_columns_;
  std::string parent_join_;
};

// Returns the select list entries for `available` and `valid_until`, each after a comma.
std::string build_time_columns(const TemporalCondition& condition, const TableInfo& table) {
  std::string times = "row_time";
  for (const TimeColumnSpec& date : condition.available_at)
    times += ", " + build_period_end(table, {&date, 1});
  if (!condition.available_at.empty()) times = "lakelift_strict_max([" + times + "])";
  std::string columns = fmt::format(",\n    {} AS available", times);
  if (const auto& valid_to = condition.valid_to)
    columns += fmt::format(",\n    {} AS valid_until", build_period_end(table, {&*valid_to, 1}));
  return columns;
}

std::string build_filtered_rows(const std::string& rows, std::span<const Filter> where,
                                const TypedTable& table) {
  if (where.empty()) return rows;
  std::vector<std::string> predicates;
  predicates.reserve(where.size());
  for (const Filter& filter : where) predicates.push_back(build_filter_predicate(filter, table));
  return fmt::format("(FROM {}\n  WHERE {})", rows, fmt::join(predicates, " AND "));
}

}  // namespace

std::string KeyNormalizer::build_key(const std::string& cell, DecimalMark mark) const {
  return preserve_exact_key(fmt::format("lakelift_{}key({}, '{}')", has_dates ? "dated_" : "", cell,
                                        mark == DecimalMark::comma ? ',' : '.'),
                            cell);
}

std::string KeyNormalizer::preserve_exact_key(const std::string& key,
                                              const std::string& cell) const {
  if (exact_keys_step.empty()) return key;
  return fmt::format("if({0} IN (FROM {1}), '=' || {2}, {0})", key, exact_keys_step, cell);
}

LakeSide add_lake_side(Script& script, const JoinPlan& join,
                       std::span<const ExportedTable> tables) {
  const TableStep& step = *tables.front().step;
  const TypedTable& table = *tables.front().table;
  const TableInfo& info = table.info();
  LakeSide side;
  std::string select = "SELECT *";
  for (const KeyPair& pair : join.keys) {
    const auto key = add_lake_key(script, pair, tables.front(), side.normalizers.emplace_back());
    select += fmt::format(",\n    {} AS k{}", key, side.normalizers.size());
  }
  if (join.spatial) {
    select += fmt::format(",\n    lakelift_point({}::DOUBLE, {}::DOUBLE) AS point",
                          get_column_alias(require_column(info, join.spatial->right.latitude)),
                          get_column_alias(require_column(info, join.spatial->right.longitude)));
  }
  std::string all_rows = join.unpivot_pattern.empty()
                             ? step.name
                             : build_unpivot_query(step.name, table, join.unpivot_pattern);
  std::string filtered_rows = build_filtered_rows(all_rows, join.where, table);
  if (join.temporal) {
    const RowTimeSource times(script, join.temporal->right, join.temporal->parents, tables);
    all_rows = times.build_from_clause(all_rows);
    filtered_rows = times.build_from_clause(filtered_rows);
    select += build_time_columns(*join.temporal, info);
  }

  side.step_name = script.add_step("lake", "The right side of the join to " + join.table.label(),
                                   select + "\n  FROM " + filtered_rows);
  script.run("SELECT count(COLUMNS(*))::VARCHAR FROM " + side.step_name, step.directory);
  if (join.temporal) {
    side.last_time_step = script.add_step(
        "last_time", "The latest row time in " + join.table.label(),
        "SELECT max(row_time) FROM " + (join.where.empty() ? side.step_name : all_rows));
  }
  return side;
}

std::string build_formatted_value(const std::string& value, const ColumnInfo& column) {
  if (column.kind == ColumnKind::text) return value;
  if (column.kind == ColumnKind::number) return "lakelift_format_number(" + value + ')';
  if (column.unit >= TimeUnit::day) return "lakelift_date(" + value + ")::VARCHAR";
  return "replace(lakelift_timestamp(" + value + ")::VARCHAR, ' ', 'T')";
}

std::string build_parent_code(const std::string& cell, int trim_count) {
  return trim_count == 0 ? cell : fmt::format("lakelift_parent({}, {})", cell, trim_count);
}

}  // namespace lakelift::sql
