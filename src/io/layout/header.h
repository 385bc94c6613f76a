#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "table/text_table.h"

namespace lakelift {

// The start of the table within a file or worksheet, and its raw column names.
struct TableHeader {
  std::optional<std::size_t> row;  // nullopt if the file has no header row
  std::size_t first_data_row = 0;
  std::vector<std::string> cells;  // raw text, one per column; may be empty
};

// Finds the header, skipping titles, comments and empty rows. A header is recognized by text above
// numeric columns; an ambiguous row is treated as data. Throws InputError if all rows are empty.
TableHeader find_header(const TextRows& rows);

// Trims `cells` and generates names for empty (column_3) and duplicate (price_2) ones.
std::vector<std::string> make_unique_names(const std::vector<std::string>& cells);

}  // namespace lakelift
