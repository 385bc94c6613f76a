#pragma once

#include "plan/profile.h"
#include "plan/recipe_json.h"

// An entry of a recipe's "tables" (docs/reference/recipe-format.md).

namespace lakelift::recipe_json {

// Throws InputError if `json` is invalid.
TableProfile read_table_profile(const Json& json);

Json write_table_profile(const TableProfile& profile);

}  // namespace lakelift::recipe_json
