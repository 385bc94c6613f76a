#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "table/row_grouping.h"
#include "table/typed_table.h"

namespace lakelift {

// Describes what distinguishes the rows that a table has for one key.
struct TableGrain {
  // Columns that identify a row together with the key and time, such as a long table's indicator.
  std::vector<std::string> series_columns;
  // Whether key, series and time identify one row. If not, the rows are events.
  bool is_regular = false;
  // Other low-cardinality columns, by which a key's rows can be counted and averaged.
  std::vector<std::string> category_columns;
};

// Infers the grain from the `rows` of `lake` that a join matches. `key_ranges` partitions `rows`
// into one non-empty slice per key. `time_columns` is empty if the table has none, and
// `excluded_columns`, such as the join keys, are never reported.
TableGrain infer_table_grain(const TypedTable& lake, std::span<const std::uint32_t> rows,
                             std::span<const RowRange> key_ranges,
                             std::span<const std::string> time_columns,
                             std::span<const std::string> excluded_columns);

}  // namespace lakelift
