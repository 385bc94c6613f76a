#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "execution/plan_tables.h"
#include "plan/recipe.h"
#include "sql/scan.h"

namespace lakelift::sql {

using TableLocator = std::function<LakeSource(const TableName&)>;

// Returns a DuckDB script whose last statement selects `input_table` with `columns` added, as
// execute_plans() would compute them. `input_table` may be qualified, as in shop.sales.
// Throws InputError, naming the column and the cause, if SQL cannot reproduce a column exactly.
std::string export_recipe(std::span<const RecipeColumn> columns, std::string_view input_table,
                          const TableLocator& locate, const TableOpener& open);

}  // namespace lakelift::sql
