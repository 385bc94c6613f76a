#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "plan/plan.h"
#include "plan/profile.h"
#include "table/typed_table.h"

// Detects lake tables that no longer fit a recipe. It compares only keys and cells that both
// versions of a table have, so growth, a rolling window and an earlier export are no drift.

namespace lakelift {

// Returns a lake table in which the columns that the plans read are readable.
using TableGetter = std::function<std::shared_ptr<const TypedTable>(const TableName& name)>;

// Returns one sentence for each change since `profiles` were made, naming the table and the column.
// Checks only what `plans` read and `profiles` cover.
std::vector<std::string> find_drift(std::span<const FeaturePlan> plans,
                                    std::span<const TableProfile> profiles,
                                    const TableGetter& get_table);

}  // namespace lakelift
