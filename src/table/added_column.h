#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "table/column_type.h"
#include "table/feature.h"

namespace lakelift {

// A lake column aggregated to one value per group of a join. Group 0 holds the unmatched rows.
struct GroupValues {
  ColumnKind kind = ColumnKind::number;
  std::vector<double> values;           // NaN for null; for text, an index into `categories`
  std::vector<std::string> categories;  // sorted
  TimeUnit unit = TimeUnit::day;        // for dates, which are seconds since the epoch

  // Formats the value of `group` for an output table: plain numbers, ISO dates, empty for null.
  std::string format_value(std::uint32_t group) const;

  // Returns one value per row, given the group index of each row in `row_groups`.
  Feature gather(std::span<const std::uint32_t> row_groups) const;
};

// A column to append to the input table. The columns of one join share `row_groups`.
struct AddedColumn {
  std::string name;
  std::shared_ptr<const std::vector<std::uint32_t>> row_groups;
  GroupValues groups;
};

}  // namespace lakelift
