#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "table/typed_table.h"

// What each column of one table is for, and which columns identify its rows.

namespace lakelift {

struct TableCorrection;

enum class ColumnRole : std::uint8_t {
  id,           // identifies an entity: joined on, grouped by and counted, but never averaged
  category,     // one of a few labels
  flag,         // one of two values
  measurement,  // a quantity
  time,
  coordinate,
  text,        // prose
  row_number,  // the position in the file, which means nothing in another table
};

std::string_view to_string(ColumnRole role);

// Returns whether a column with `role` can be part of a primary key.
inline bool is_key_role(ColumnRole role) {
  return role == ColumnRole::id || role == ColumnRole::category || role == ColumnRole::time;
}

struct InferredRole {
  ColumnRole role;
  std::string_view evidence;  // a string literal
};

// Returns the role of each column of `table`.
std::vector<InferredRole> infer_column_roles(const TypedTable& table,
                                             const TableCorrection& correction);

// The fewest columns that identify a row.
struct PrimaryKey {
  std::vector<std::size_t> columns;  // empty if there is none
  std::string evidence;
};

PrimaryKey infer_primary_key(const TypedTable& table, const std::vector<InferredRole>& roles,
                             const TableCorrection& correction);

}  // namespace lakelift
