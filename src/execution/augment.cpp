#include "execution/augment.h"

#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "base/parallel.h"
#include "base/text.h"
#include "execution/executor.h"
#include "io/table_data.h"
#include "plan/description.h"

namespace lakelift {
namespace {

ColumnSource make_column_source(const FeaturePlan& plan, ExecutedFeature& executed,
                                std::size_t row_count) {
  const bool reports_aggregate = executed.fans_out || !plan.has_default_aggregate();
  return {.column = plan.column,
          .joins = to_public_joins(plan.path.joins()),
          .aggregate = reports_aggregate ? std::optional<std::string>(to_string(plan.aggregate))
                                         : std::nullopt,
          .description = plan.describe(executed.fans_out),
          .match_rate =
              row_count == 0 ? 0 : static_cast<double>(executed.matched_row_count) / row_count,
          .undated = plan.is_undated,
          .loose_matches = std::move(executed.fuzzy_examples),
          .unmatched = std::move(executed.unmatched_examples)};
}

std::string format_stale_notice(const std::string& name, const FeaturePlan& plan,
                                const ExecutedFeature& executed) {
  const bool is_table_stale = executed.max_ages.table > plan.max_ages->table;
  const Duration limit{.seconds = is_table_stale ? plan.max_ages->table : plan.max_ages->value};
  return fmt::format(
      "\"{}\" is missing for {}: {} {} more than {} earlier, far older than in discovery", name,
      format_count(executed.stale_row_count, "row"), plan.table().label(),
      is_table_stale ? "ends" : "has its latest value",
      describe_duration(limit, *plan.path.last().temporal));
}

}  // namespace

std::vector<Join> to_public_joins(std::span<const JoinPlan> path) {
  std::vector<Join> joins;
  for (const JoinPlan& join : path) {
    joins.push_back({join.table.label(), join.get_left_columns(), join.get_right_columns(),
                     std::string(get_join_kind(join))});
  }
  return joins;
}

LakeColumn to_lake_column(const FeaturePlan& plan) {
  return {plan.table().label(), plan.column, plan.describe()};
}

AugmentedTable augment_table(const Table& table, const ProbeSideCache& input,
                             std::span<const RecipeColumn> columns, const TableOpener& open,
                             Monitor& monitor) {
  const std::vector<FeaturePlan> plans = list_plans(columns);
  std::optional<PlanTables> lake_tables;
  parallel_for(2, [&](std::size_t task) {
    if (task == 0) lake_tables.emplace(plans, open);
    if (task == 1) prepare_probes(plans, input);
  });
  std::vector<ExecutedFeature> executed = execute_plans(plans, input, *lake_tables);
  for (const std::string& warning : lake_tables->warnings()) monitor.notice(warning);

  auto data = std::make_shared<Table::Data>(table.data());
  std::vector<ColumnSource> sources;
  std::vector<DataAges> ages;
  ColumnNamer namer(table.column_names());
  for (std::size_t i = 0; i < plans.size(); ++i) {
    AddedColumn& added = data->added.emplace_back(std::move(executed[i].column));
    added.name = namer.reserve_name(columns[i].name, plans[i]);
    sources.emplace_back(make_column_source(plans[i], executed[i], table.rows())).name = added.name;
    ages.push_back(executed[i].max_ages);
    if (executed[i].stale_row_count > 0)
      monitor.notice(format_stale_notice(added.name, plans[i], executed[i]));
  }
  return {Table(data), sources, ages};
}

AugmentedTable augment_table(const Table& table, const ProbeSideCache& input,
                             std::span<const FeaturePlan> plans, const Index& index,
                             Monitor& monitor) {
  std::vector<RecipeColumn> columns;
  for (const FeaturePlan& plan : plans) columns.push_back({suggest_column_name(plan), plan});
  return augment_table(table, input, columns, make_index_opener(index), monitor);
}

std::string append_label_column(Table& table, const std::string& preferred_name, GroupValues labels,
                                std::vector<std::uint32_t> row_labels) {
  std::string name = ColumnNamer(table.column_names()).reserve_name(preferred_name);
  // In an added column, group 0 is null.
  for (std::uint32_t& index : row_labels) index = index < labels.values.size() ? index + 1 : 0;
  labels.values.insert(labels.values.begin(), NAN);
  auto data = std::make_shared<Table::Data>(table.data());
  data->added.push_back({name, std::make_shared<std::vector<std::uint32_t>>(std::move(row_labels)),
                         std::move(labels)});
  table = Table(data);
  return name;
}

}  // namespace lakelift
