#include "execution/table_views.h"

#include <algorithm>

namespace lakelift {
namespace {

using ViewMap = std::map<ViewId, TableView>;

SampleType choose_sample_type(const FeaturePlan& plan) {
  // A count of distinct values depends on neither their unit nor their spelling.
  if (plan.aggregate == Aggregate::distinct || plan.kind == ColumnKind::date)
    return SampleType::presence;
  return plan.kind == ColumnKind::text ? SampleType::categories : SampleType::numbers;
}

// Returns how the table of `join` itself dates its rows. A date key serves if nothing else does.
std::optional<TimeColumnSpec> find_view_time(const JoinPlan& join) {
  if (join.temporal && !join.temporal->parents.empty()) return std::nullopt;
  if (join.temporal && !join.temporal->right.front().path_time) return join.temporal->right.front();
  const auto date_key = std::ranges::find(join.keys, KeyMatchMode::date, &KeyPair::mode);
  if (date_key == join.keys.end()) return std::nullopt;
  return TimeColumnSpec{{date_key->right}};
}

CellDefinition define_cells(const JoinPlan& join, const std::optional<TimeColumnSpec>& time) {
  CellDefinition definition{join.unpivot_pattern};
  if (time) definition.time_columns = time->columns;
  if (join.temporal && !join.temporal->parents.empty())
    definition.period_columns = join.temporal->parents.front().columns;
  if (join.spatial)
    definition.key_columns = {join.spatial->right.latitude, join.spatial->right.longitude};
  for (const KeyPair& key : join.keys) {
    if (key.mode == KeyMatchMode::case_sensitive) definition.is_case_sensitive = true;
    if (key.mode != KeyMatchMode::date) {
      definition.key_columns.push_back(key.right);
    } else if (std::ranges::count(definition.time_columns, key.right) == 0) {
      definition.period_columns.push_back(key.right);
    }
  }
  return definition;
}

// Adds a view of each side of each foreign key to a time parent of `join`. Returns the last
// parent's, or nullopt if its time is not in its columns.
std::optional<ViewId> add_parent_views(const JoinPlan& join, ViewMap& views) {
  const std::vector<ParentLink>& links = join.temporal->parents;
  const TimeColumnSpec& time = join.temporal->right.front();
  std::optional<ViewId> dated;
  if (!time.path_time) {
    dated = {links.back().table,
             {.key_columns = links.back().parent_columns, .time_columns = time.columns}};
    views[*dated].time = time;
  }
  const auto add_key_view = [&](const TableName& table, const std::vector<std::string>& columns) {
    views[{table, {.key_columns = columns}}].time_parent = dated;
  };
  for (std::size_t i = 0; i < links.size(); ++i) {
    add_key_view(i == 0 ? join.table : links[i - 1].table, links[i].columns);
    if (i + 1 < links.size() || !dated) add_key_view(links[i].table, links[i].parent_columns);
  }
  return dated;
}

void add_join_views(const FeaturePlan& plan, std::size_t step, ViewMap& views) {
  const std::span<const JoinPlan> joins = plan.path.joins();
  const JoinPlan& join = joins[step];
  const std::optional<TimeColumnSpec> time = find_view_time(join);
  const CellDefinition definition = define_cells(join, time);
  TableView& view = views[{join.table, definition}];
  view.time = time;
  view.has_coordinate_keys = join.spatial.has_value();
  view.depends_on_row_count |= !join.is_radius_join();
  view.has_undated_values |= plan.is_undated;

  auto& columns = view.subsets[join.where];
  const auto add_column = [&](const std::string& name, SampleType type) {
    // The samples must not reveal the keys.
    if (std::ranges::count(definition.key_columns, name) == 0)
      columns[name] = std::max(columns[name], type);
  };
  const auto add_late_column = [&](const std::string& name) {
    view.late_columns.insert(name);
    add_column(name, SampleType::presence);
  };
  if (step + 1 < joins.size()) {
    const JoinPlan& next = joins[step + 1];
    for (const KeyPair& key : next.keys)
      add_column(key.left,
                 key.mode == KeyMatchMode::date ? SampleType::presence : SampleType::keys);
    if (next.spatial) {
      add_column(next.spatial->left.latitude, SampleType::numbers);
      add_column(next.spatial->left.longitude, SampleType::numbers);
    }
  } else if (plan.reads_column()) {
    add_column(plan.column, choose_sample_type(plan));
    if (plan.kind == ColumnKind::date) add_late_column(plan.column);
  }

  if (!join.temporal) return;
  for (const TimeColumnSpec& spec : join.temporal->available_at) {
    if (!spec.path_time) add_late_column(spec.columns.front());
  }
  if (!join.temporal->parents.empty()) view.time_parent = add_parent_views(join, views);
}

}  // namespace

std::map<ViewId, TableView> list_table_views(std::span<const FeaturePlan> plans) {
  ViewMap views;
  for (const FeaturePlan& plan : plans) {
    for (std::size_t step = 0; step < plan.path.joins().size(); ++step)
      add_join_views(plan, step, views);
  }
  return views;
}

}  // namespace lakelift
