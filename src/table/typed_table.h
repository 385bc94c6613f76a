#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/column.h"

namespace lakelift {

// Column metadata, available without reading the column's data.
struct ColumnInfo {
  std::string name;
  std::string warning;  // see ColumnType::format_warning()
  std::uint64_t non_null_count = 0;
  std::uint64_t distinct_count = 0;  // summed over the parts, so an upper bound
  ColumnKind kind = ColumnKind::text;
  bool can_be_key = false;
  bool is_row_number = false;  // the values are 1, 2, 3, ... or 0, 1, 2, ... in file order

  // For numbers and dates. The minimum and maximum are NaN for text and for all-null columns.
  double min_value = std::numeric_limits<double>::quiet_NaN();
  double max_value = std::numeric_limits<double>::quiet_NaN();
  bool is_integral = false;  // all values are integers

  // For dates; see ColumnType.
  TimeUnit unit = TimeUnit::day;
  DateOrder order = DateOrder::day_first;
  bool order_is_ambiguous = false;
  ClockFormat clock{};
};

struct TableInfo {
  std::vector<ColumnInfo> columns;
  std::uint64_t row_count = 0;
  std::uint32_t part_count = 0;
  std::string warning;

  std::optional<std::size_t> find_column(std::string_view name) const {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (columns[i].name == name) return i;
    }
    return std::nullopt;
  }
};

// A lake table, read from the index or directly from its file. Its rows are split into parts; only
// very large tables have more than one. Results never depend on the part boundaries. Thread-safe.
class TypedTable {
 public:
  virtual ~TypedTable() = default;

  virtual const TableInfo& info() const = 0;

  // Returns one view per part, valid for the lifetime of the table.
  virtual std::vector<Column> column(std::size_t index) const = 0;
};

}  // namespace lakelift
