#pragma once

#include <optional>
#include <vector>

#include "catalog/table_time.h"

namespace lakelift {

// Returns the time columns of the input table, finest first. Stricter than for a lake table,
// because a time column is no longer tried as a key.
std::vector<TimeColumnSpec> detect_input_time_columns(const TypedTable& input);

// Returns the column that dates the input rows when --time names none, or nullopt if none does.
std::optional<TimeColumnSpec> infer_input_time(const TypedTable& input,
                                               const TableCorrection& correction);

}  // namespace lakelift
