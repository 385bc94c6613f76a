#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "table/text_table.h"

// Heuristics on raw rows and cells, used before column types are inferred.

namespace lakelift {

// Counts the non-blank cells of `row`.
std::size_t count_filled_cells(const TextRows& rows, std::size_t row);

// Returns the width of `row` without its trailing blank cells; 0 for an empty row.
std::size_t get_trimmed_width(const TextRows& rows, std::size_t row);

// Returns whether `row` is one text, possibly split at its commas, or a "Label:" and one value.
bool is_single_text(const TextRows& rows, std::size_t row);

// Returns whether a space follows the first delimiter. Suggests prose unless data rows match.
bool has_padded_delimiter(const TextRows& rows, std::size_t row);

// Returns whether `row` is a code fence, or starts with # and is not a `column_count`-cell row.
bool is_comment(const TextRows& rows, std::size_t row, std::size_t column_count);

// Parses `cell` as a number with either decimal mark, or as an ISO date in days since 1970.
std::optional<double> parse_numeric_cell(std::string_view cell);

// Returns whether `cell` is non-empty and neither numeric nor a missing-value marker.
bool is_word(std::string_view cell);

}  // namespace lakelift
