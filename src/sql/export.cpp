#include "sql/export.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <ranges>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "lakelift/error.h"
#include "plan/description.h"
#include "sql/steps.h"
#include "table/decoded_column.h"

namespace lakelift::sql {
namespace {

std::string quote_qualified_name(std::string_view table) {
  std::vector<std::string> parts;
  for (const auto part : std::views::split(table, '.'))
    parts.push_back(quote_identifier({part.begin(), part.end()}));
  if (parts.empty() || std::ranges::count(parts, "\"\"") > 0) {
    throw InputError(fmt::format("\"{}\" is not the name of a table", table),
                     {"try: --table homes, or --table shop.homes"});
  }
  return fmt::to_string(fmt::join(parts, "."));
}

void check_expressible(const JoinPlan& join) {
  for (const KeyPair& key : join.keys) {
    if (key.mode == KeyMatchMode::fuzzy)
      throw InputError(fmt::format("its join {} ≈ {} is a fuzzy join", key.left, key.right));
  }
}

class RecipeExporter {
 public:
  RecipeExporter(std::span<const FeaturePlan> plans, const std::string& input_table,
                 const TableLocator& locate, const TableOpener& open)
      : locate_(locate),
        lake_(plans,
              [&](const TableName& name, const ColumnFilter& projection) {
                auto table = open(name, projection);
                const std::scoped_lock lock(mutex_);
                for (const ColumnInfo& column : table->info().columns)
                  if (projection(column.name)) projections_[name].insert(column.name);
                return table;
              }),
        input_step_(script_.add_step(
            "input", "The input table, with row numbers",
            "SELECT row_number() OVER () AS lakelift_row, * FROM " + input_table)) {}

  void add_column(const std::string& name, const FeaturePlan& plan) {
    const PathSteps& path = get_path_steps(plan.path);
    const std::string values =
        script_.add_step("column", name + ": " + plan.describe(), path.build_values_query(plan));
    select_list_ += fmt::format(",\n  {} AS {}", cast_to_output_type(values + ".value", plan),
                                quote_identifier(name));
    joins_ += fmt::format("\nLEFT JOIN {0} ON {0}.probe = {1}.probe", values, path.rows_step());
  }

  std::string render() const {
    std::string where_clause;
    for (const auto& [name, step] : tables_)
      where_clause += (where_clause.empty() ? "\nWHERE " : "\n  AND ") + step.assertion;
    return script_.render(fmt::format(
        "SELECT base.* EXCLUDE (lakelift_row){}\nFROM {} base{}{}\nORDER BY base.lakelift_row",
        select_list_, input_step_, joins_, where_clause));
  }

 private:
  std::string cast_to_output_type(const std::string& value, const FeaturePlan& plan) const {
    if (plan.result_kind() != ColumnKind::date) return value;
    const TableInfo& table = lake_.get_table(plan.path.last()).info();
    const TimeUnit unit = table.columns[require_column(table, plan.column)].unit;
    return fmt::format("lakelift_{}({})", unit < TimeUnit::day ? "timestamp" : "date", value);
  }

  const TableStep& get_table_step(const TableName& name) {
    if (const auto found = tables_.find(name); found != tables_.end()) return found->second;
    const auto is_projected = [&](const auto& column) {
      return projections_[name].contains(column);
    };
    return tables_[name] = add_table_steps(script_, locate_(name), is_projected);
  }

  ExportedTable export_parent(const TableName& name) try {
    return {&get_table_step(name), &lake_.get_table({.table = name})};
  } catch (const InputError& error) {
    throw InputError(fmt::format("its parent {}: {}", name.label(), error.what()));
  }

  LakeSide build_lake_side(const JoinPlan& join) try {
    check_expressible(join);
    std::vector<ExportedTable> tables{{&get_table_step(join.table), &lake_.get_table(join)}};
    if (join.temporal) {
      for (const ParentLink& link : join.temporal->parents)
        tables.push_back(export_parent(link.table));
    }
    return add_lake_side(script_, join, tables);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", join.table.label(), error.what()));
  }

  const PathSteps& get_path_steps(const JoinPath& path) {
    const std::vector<JoinPlan> joins(path.joins().begin(), path.joins().end());
    if (const auto found = paths_.find(joins); found != paths_.end()) return found->second;
    std::vector<LakeSide> sides;
    sides.reserve(joins.size());
    for (const JoinPlan& join : joins) sides.push_back(build_lake_side(join));
    const auto& steps =
        paths_.try_emplace(joins, script_, input_step_, path, sides, lake_).first->second;
    joins_ += fmt::format("\nJOIN {0} ON {0}.lakelift_row = base.lakelift_row", steps.rows_step());
    return steps;
  }

  const TableLocator& locate_;
  std::mutex mutex_;  // guards `projections_` while the tables are opened
  std::map<TableName, std::set<std::string>> projections_;
  PlanTables lake_;
  Script script_;
  std::string input_step_;
  std::map<TableName, TableStep> tables_;
  std::map<std::vector<JoinPlan>, PathSteps> paths_;
  std::string select_list_;
  std::string joins_;
};

}  // namespace

std::string export_recipe(std::span<const RecipeColumn> columns, std::string_view input_table,
                          const TableLocator& locate, const TableOpener& open) {
  const std::string table = quote_qualified_name(input_table);
  RecipeExporter exporter(list_plans(columns), table, locate, open);
  ColumnNamer namer({});
  for (const RecipeColumn& column : columns) {
    try {
      exporter.add_column(namer.reserve_name(column.name, column.plan), column.plan);
    } catch (const InputError& error) {
      throw InputError(
          fmt::format("SQL cannot make the column \"{}\"", column.name),
          {error.what(), "try: lakelift apply, or taking that column out of the recipe"});
    }
  }
  return format_comment(
             "Written by lakelift, for DuckDB. The last statement adds a recipe's columns to " +
             table + '.') +
         '\n' + exporter.render();
}

}  // namespace lakelift::sql
