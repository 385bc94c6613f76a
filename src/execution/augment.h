#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "execution/plan_tables.h"
#include "execution/probe_side_cache.h"
#include "index/index.h"
#include "lakelift/discovery.h"
#include "lakelift/source.h"
#include "lakelift/table.h"
#include "plan/recipe.h"
#include "table/added_column.h"

// Appends features or labels to the input table as new columns: the last step of a query.

namespace lakelift {

// Converts a join path to the public API's representation.
std::vector<Join> to_public_joins(std::span<const JoinPlan> path);

// Returns the source column of `plan` in the public API's representation.
LakeColumn to_lake_column(const FeaturePlan& plan);

// A table with added columns, and the source of each.
struct AugmentedTable {
  Table table;
  std::vector<ColumnSource> sources;
  std::vector<DataAges> max_ages;  // of each column's values; see ExecutedFeature
};

// Appends `columns` to `table`, renaming any whose name is already taken. `input` must wrap
// the input columns of `table`; it caches work for later joins on the same keys.
AugmentedTable augment_table(const Table& table, const ProbeSideCache& input,
                             std::span<const RecipeColumn> columns, const TableOpener& open,
                             Monitor& monitor);

// As above, but reads the lake tables from `index` and names each column after its plan.
AugmentedTable augment_table(const Table& table, const ProbeSideCache& input,
                             std::span<const FeaturePlan> plans, const Index& index,
                             Monitor& monitor);

// Appends a column of labels to `table`. `row_labels` holds indices into `labels`; an out-of-range
// index means null. Returns the column's name: `preferred_name`, with a suffix if it is taken.
std::string append_label_column(Table& table, const std::string& preferred_name, GroupValues labels,
                                std::vector<std::uint32_t> row_labels);

}  // namespace lakelift
