#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/time_columns.h"
#include "table/typed_table.h"

// Detects, mostly from their names, what the columns of an input table or a lake table hold: times,
// coordinates, row numbers, or the same entity as another column.

namespace lakelift {

struct CoordinateColumns {
  std::string latitude;
  std::string longitude;
  auto operator<=>(const CoordinateColumns&) const = default;
};

// Returns an arbitrary cell of the text column `column`.
using CellSampler = std::function<std::string_view(std::size_t column)>;

// Returns the time columns, finest unit first, with no date order set.
std::vector<TimeColumnSpec> find_time_columns(const TableInfo& table, const CellSampler& sampler);
std::vector<TimeColumnSpec> find_time_columns(const TypedTable& table);

// Returns each pair of a latitude and a longitude column whose names otherwise agree.
std::vector<CoordinateColumns> find_coordinates(const TableInfo& table);

// Returns whether `a` and `b` differ only in case, spacing or a plural ending.
bool are_names_equivalent(std::string_view a, std::string_view b);

// Returns whether input column `left` and column `right` of the lake table at `table_path` appear
// to identify the same entity: zip and ZIP_CODE, or store_id and the id of stores.csv.
bool are_names_related(std::string_view left, std::string_view right, std::string_view table_path);

// Returns whether `name` is a conventional name for row numbers, as written by R or pandas.
bool is_row_number_name(std::string_view name);

// Returns whether `column` holds row numbers, either unnamed or under such a name.
bool is_row_number_column(const ColumnInfo& column);

}  // namespace lakelift
