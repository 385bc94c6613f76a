#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "plan/plan.h"
#include "plan/profile.h"

// Lists what plans read from each lake table, which is what a recipe profiles and apply checks.

namespace lakelift {

struct ViewId {
  TableName table;
  CellDefinition definition;
  auto operator<=>(const ViewId&) const = default;
};

// The reads of one table through one cell definition.
struct TableView {
  std::optional<TimeColumnSpec> time{};  // parses the definition's time columns
  std::optional<ViewId> time_parent{};   // the view that dates the rows, if it is another
  bool has_coordinate_keys = false;
  bool depends_on_row_count = false;  // false if any number of rows per cell is expected
  bool has_undated_values = false;    // values may change after the time of their row
  // Date columns that are filled in later, so that an earlier export may have them all null.
  std::set<std::string> late_columns{};
  // The value columns, for each list of filters.
  std::map<std::vector<Filter>, std::map<std::string, SampleType>> subsets{};
};

// Returns the views of the source tables, lookup tables and time parents of `plans`.
std::map<ViewId, TableView> list_table_views(std::span<const FeaturePlan> plans);

}  // namespace lakelift
