#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/serialization.h"
#include "table/input_table.h"

namespace lakelift {

// The input table, restricted to the `columns` that are sent to a worker.
struct TableProjection {
  std::shared_ptr<const InputTable> table;
  std::vector<std::size_t> columns;
};

template <>
struct Serializer<TableProjection> {
  struct Fields {
    std::string label;
    std::vector<std::string> names;
    std::size_t row_count = 0;
    bool prefers_decimal_comma = false;
    std::vector<ColumnSnapshot> columns{};
  };

  static void put(ByteWriter& out, const TableProjection& projection) {
    const InputTable& table = *projection.table;
    Fields fields{table.label(), table.names(), table.row_count(), table.prefers_decimal_comma()};
    for (const std::size_t c : projection.columns) fields.columns.push_back(table.make_snapshot(c));
    serialize(out, fields);
  }

  static TableProjection get(ByteReader& in) {
    auto fields = deserialize<Fields>(in);
    TableProjection projection;
    for (const auto& column : fields.columns) projection.columns.push_back(column.column_index);
    projection.table = std::make_shared<const InputTable>(
        std::move(fields.label), std::move(fields.names), fields.row_count,
        fields.prefers_decimal_comma, std::move(fields.columns));
    return projection;
  }
};

}  // namespace lakelift
