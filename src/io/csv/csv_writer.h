#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "base/file.h"
#include "table/added_column.h"
#include "table/input_table.h"

namespace lakelift {

// Whether added text that a spreadsheet would evaluate gets an apostrophe prefix.
enum class FormulaPolicy { escape, keep };

// Returns whether a spreadsheet would evaluate `text`, unless it is prefixed with an apostrophe.
bool is_spreadsheet_formula(std::string_view text);

// Writes the raw cells of `input`, then the `added` columns. Returns the number of escaped cells.
std::size_t write_delimited(AtomicFileWriter& file, char delimiter, const InputTable& input,
                            std::span<const AddedColumn> added,
                            FormulaPolicy formula_policy = FormulaPolicy::escape);

}  // namespace lakelift
