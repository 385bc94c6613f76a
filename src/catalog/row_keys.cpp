#include "catalog/row_keys.h"

#include <boost/unordered/unordered_flat_set.hpp>

#include "base/hash.h"
#include "table/decoded_column.h"

namespace lakelift {

RowKeys read_row_keys(const TypedTable& table, std::span<const std::size_t> columns) {
  RowKeys keys(table.info().row_count, 1);
  for (const std::size_t column : columns) {
    RowKeys extended(keys.size());
    std::size_t first_row = 0;
    for (const Column& part : table.column(column)) {
      part.order().for_each([&](std::uint32_t part_row, std::uint32_t code) {
        const std::size_t row = first_row + part_row;
        if (keys[row] == 0) return;
        const auto key = part.get_key(code);
        extended[row] = hash_combine(
            keys[row], key ? static_cast<std::uint64_t>(*key) : make_sort_key(part.number(code)));
      });
      first_row += part.row_count();
    }
    keys = std::move(extended);
  }
  return keys;
}

bool are_rows_unique(std::span<const RowKeys* const> columns) {
  boost::unordered_flat_set<std::uint64_t> seen;
  for (std::size_t row = 0; row < columns.front()->size(); ++row) {
    std::uint64_t key = 0;
    for (const RowKeys* column : columns) key = hash_combine(key, (*column)[row]);
    if (!seen.insert(key).second) return false;
  }
  return true;
}

bool is_unique_column(const TypedTable& table, std::size_t column) {
  const std::size_t row_count = table.info().row_count;
  return row_count > 0 && table.info().columns[column].distinct_count == row_count &&
         count_distinct(table, column) == row_count;
}

}  // namespace lakelift
