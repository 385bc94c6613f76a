#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/parallel_ranges.h"
#include "table/input_table.h"

namespace lakelift {

// The half-open range of rows [`begin`, `end`).
struct RowRange {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  std::size_t size() const { return end - begin; }
  bool operator==(const RowRange&) const = default;
};

// Input rows grouped by the raw values of some columns. A join on those columns runs once per
// group, and each group is called a probe.
struct RowGrouping {
  std::vector<std::uint32_t> row_groups;
  std::size_t group_count = 0;
  std::vector<std::uint32_t> first_rows{};   // of each group, as an index in the whole table
  std::vector<std::uint32_t> group_sizes{};  // row count of each group
  std::vector<std::size_t> columns{};        // indices of the grouping columns

  static RowGrouping group_by(const InputTable& table, std::span<const std::size_t> columns,
                              RowRange rows);

  // Returns the total row count of the groups for which `predicate(group)` is true.
  template <typename Predicate>
  std::size_t count_rows_if(Predicate predicate) const {
    return parallel_sum(
        group_count, [&](std::size_t group) { return predicate(group) ? group_sizes[group] : 0; });
  }
};

}  // namespace lakelift
