#include "table/row_grouping.h"

#include <utility>

#include "base/dictionary_encoding.h"

namespace lakelift {

RowGrouping RowGrouping::group_by(const InputTable& table, std::span<const std::size_t> columns,
                                  RowRange rows) {
  DictionaryEncoding groups;  // empty until the first column is encoded
  for (const std::size_t column : columns) {
    const DictionaryColumn& cells = table.cells(column);
    groups = DictionaryEncoding::encode_pairs(
        groups.codes, groups.first_indices.size(),
        std::span(cells.row_codes).subspan(rows.begin, rows.size()), cells.raw_values.size());
  }
  if (columns.empty())
    groups = {allocate_vector<std::uint32_t>(rows.size()), std::vector(rows.size() > 0, 0U)};

  auto sizes = allocate_vector<std::uint32_t>(groups.first_indices.size());
  for (const std::uint32_t group : groups.codes) ++sizes[group];
  for (std::uint32_t& first_row : groups.first_indices) first_row += rows.begin;
  return {std::move(groups.codes), sizes.size(), std::move(groups.first_indices), std::move(sizes),
          std::vector(columns.begin(), columns.end())};
}

}  // namespace lakelift
