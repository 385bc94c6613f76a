#include "execution/plan_tables.h"

#include <optional>
#include <vector>

#include <fmt/format.h>

#include "base/parallel.h"
#include "catalog/time_detection.h"
#include "execution/unpivot.h"
#include "lakelift/error.h"
#include "table/decoded_column.h"

namespace lakelift {
namespace {

struct RequiredColumn {
  std::string column;
  std::optional<ColumnKind> kind{};
  bool is_time_column = false;
};

// Returns the columns, other than times, that `plan` reads at index `step` of its path.
std::vector<RequiredColumn> get_required_columns(const FeaturePlan& plan, std::size_t step) {
  std::vector<RequiredColumn> columns;
  const auto add_coordinates = [&](const CoordinateColumns& coordinates) {
    columns.push_back({coordinates.latitude, ColumnKind::number});
    columns.push_back({coordinates.longitude, ColumnKind::number});
  };
  const JoinPlan& join = plan.path.joins()[step];
  for (const KeyPair& key : join.keys) columns.push_back({key.right});
  for (const Filter& filter : join.where) columns.push_back({filter.column});
  if (join.spatial) add_coordinates(join.spatial->right);
  if (step + 1 < plan.path.joins().size()) {
    const JoinPlan& next = plan.path.joins()[step + 1];
    for (const KeyPair& key : next.keys) columns.push_back({key.left});
    if (next.spatial) add_coordinates(next.spatial->left);
  } else if (plan.reads_column()) {
    columns.push_back({plan.column, plan.kind});
  }
  return columns;
}

// What a plan reads from one table.
struct TableUse {
  TableName table;
  std::string unpivot_pattern{};
  std::vector<RequiredColumn> columns{};
  std::vector<TimeColumnSpec> times{};

  void add_columns(std::span<const std::string> names) {
    for (const std::string& name : names) columns.push_back({name});
  }
  void add_time(const TimeColumnSpec& spec) {
    if (spec.path_time) return;
    times.push_back(spec);
    for (const std::string& name : spec.columns) columns.push_back({name, {}, true});
  }
};

// Returns one entry for each join of `plans`, and for each parent that dates a join's rows.
std::vector<TableUse> list_table_uses(std::span<const FeaturePlan> plans) {
  std::vector<TableUse> uses;
  for (const FeaturePlan& plan : plans) {
    for (std::size_t step = 0; step < plan.path.joins().size(); ++step) {
      const JoinPlan& join = plan.path.joins()[step];
      uses.push_back({join.table, join.unpivot_pattern, get_required_columns(plan, step)});
      if (!join.temporal) continue;
      for (const TimeColumnSpec& date : join.temporal->available_at) uses.back().add_time(date);
      if (join.temporal->valid_to) uses.back().add_time(*join.temporal->valid_to);
      for (const ParentLink& parent : join.temporal->parents) {
        uses.back().add_columns(parent.columns);
        uses.emplace_back(TableUse{parent.table}).add_columns(parent.parent_columns);
      }
      for (const TimeColumnSpec& spec : join.temporal->right) uses.back().add_time(spec);
    }
  }
  return uses;
}

// Throws InputError if the dates no longer fit `spec`. An unset order means that the original
// dates were unambiguous, so it must not be guessed now.
void validate_date_order(const TypedTable& lake, const TimeColumnSpec& spec) {
  const std::size_t index = require_column(lake.info(), spec.columns.front());
  const ColumnInfo& column = lake.info().columns[index];
  if (spec.unit == TimeUnit::year) return;
  const bool is_text = column.kind == ColumnKind::text && column.non_null_count > 0;
  if (spec.columns.size() == 1 && is_text && !(spec.period && has_week_labels(lake, index)))
    throw InputError(fmt::format("\"{}\" no longer holds dates alone", column.name));
  if (column.order == DateOrder::month_first && spec.order == DateOrder::day_first)
    throw InputError(fmt::format("\"{}\" turns out to have the month first", column.name));
  if (column.order_is_ambiguous && !spec.order) {
    throw InputError(fmt::format("nothing says whether the day or the month comes first in \"{}\"",
                                 column.name));
  }
}

// Throws InputError if `table` does not fit `use`. Adds how its columns were parsed to `warnings`.
void validate_table(const TypedTable& table, const TableUse& use, std::set<std::string>& warnings) {
  const TableInfo& info = table.info();
  const std::string label = use.table.label();
  if (!info.warning.empty()) warnings.insert(fmt::format("{}: {}", label, info.warning));

  for (const RequiredColumn& required : use.columns) {
    const ColumnInfo& column = info.columns[require_column(info, required.column)];
    if (required.kind && column.kind != required.kind && column.non_null_count > 0) {
      throw InputError(fmt::format("\"{}\" is now a {} column, not a {} column", column.name,
                                   to_string(column.kind), to_string(*required.kind)));
    }
    if (column.warning.empty() || (required.is_time_column && column.order_is_ambiguous)) continue;
    warnings.insert(fmt::format("{}, \"{}\": {}", label, column.name, column.warning));
  }
  for (const TimeColumnSpec& spec : use.times) validate_date_order(table, spec);
}

}  // namespace

ParentOpener make_parent_opener(const Index& index) {
  return [&](const TableName& name) { return index.open_table(index.find_table(name)); };
}

TableOpener make_index_opener(const Index& index) {
  return [&](const TableName& name, const ColumnFilter&) {
    return index.open_table(index.find_table(name));
  };
}

PlanTables::PlanTables(std::span<const FeaturePlan> plans, const TableOpener& open) {
  const std::vector<TableUse> uses = list_table_uses(plans);
  std::map<TableName, std::set<std::string>> projections;
  for (const TableUse& use : uses) {
    std::set<std::string>& columns = projections[use.table];
    for (const RequiredColumn& required : use.columns) columns.insert(required.column);
    if (!use.unpivot_pattern.empty()) columns.insert(use.unpivot_pattern);
    tables_[{use.table, ""}];
  }
  std::vector<decltype(tables_)::iterator> entries;
  for (auto entry = tables_.begin(); entry != tables_.end(); ++entry) entries.push_back(entry);
  parallel_for(entries.size(), [&](std::size_t i) {
    const TableName& name = entries[i]->first.first;
    entries[i]->second = open(name, [&names = projections.at(name)](const std::string& column) {
      return names.contains(column) || names.contains(get_unpivot_pattern(column).value_or(column));
    });
  });

  for (const TableUse& use : uses) {
    try {
      auto& table = tables_[{use.table, use.unpivot_pattern}];
      if (!table) table = unpivot(tables_.at({use.table, ""}), use.unpivot_pattern);
      validate_table(*table, use, warnings_);
    } catch (const InputError& error) {
      throw InputError(fmt::format("the recipe cannot use {}: {}", use.table.label(), error.what()),
                       {"try: lakelift inspect on that file, or running discover again"});
    }
  }
}

}  // namespace lakelift
