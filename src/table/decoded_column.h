#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "table/typed_table.h"

namespace lakelift {

// A dictionary-encoded lake column in row order, with rows numbered across all parts. Codes start
// at 1 and ascend with the value; code 0 is null. The table must outlive this object.
struct DecodedColumn {
  ColumnKind kind;
  TimeUnit unit;
  std::vector<std::uint32_t> row_codes;
  std::vector<double> numbers;          // by code; NaN for null, and the code itself for text
  std::vector<std::string_view> texts;  // by code; text columns only

  explicit DecodedColumn(std::span<const Column> parts);
  DecodedColumn(const TypedTable& table, std::size_t column)
      : DecodedColumn(table.column(column)) {}
  // Throws InputError if `table` has no column `name`.
  DecodedColumn(const TypedTable& table, const std::string& name);

  std::size_t code_count() const { return numbers.size(); }  // including code 0

  // Formats the value of `code` as in an output table.
  std::string format_value(std::uint32_t code) const;
};

// Returns an empty string followed by the sorted distinct values of a text column.
std::vector<std::string_view> get_distinct_texts(std::span<const Column> parts);

// Returns a value from the middle of a text column's sort order, or empty if all are null.
std::string_view sample_text(const TypedTable& table, std::size_t column);

// Returns the number of distinct values of a column. Unlike ColumnInfo::distinct_count, it does not
// depend on how the table is split into parts.
std::size_t count_distinct(const TypedTable& table, std::size_t column);

// Returns the index of `column` in `table`. Throws InputError if there is no such column.
std::size_t require_column(const TableInfo& table, const std::string& column);

}  // namespace lakelift
