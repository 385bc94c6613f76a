#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "table/typed_table.h"

// Uniqueness of one column or several. No result depends on the table's part boundaries.

namespace lakelift {

// For each row of a table, the hash of its join key in some columns, or 0 if a cell is null.
using RowKeys = std::vector<std::uint64_t>;

RowKeys read_row_keys(const TypedTable& table, std::span<const std::size_t> columns);

// Returns whether every row has a different combination of keys in `columns`, which must not be
// empty. Null is a value. Stops at the first duplicate.
bool are_rows_unique(std::span<const RowKeys* const> columns);

// Returns whether every row has a different, non-null value in `column`. Reads no rows.
bool is_unique_column(const TypedTable& table, std::size_t column);

}  // namespace lakelift
