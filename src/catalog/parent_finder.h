#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "catalog/catalog.h"

// The searches that infer_relationships() combines (docs/internals/catalog-inference.md).

namespace lakelift {

// A lake table with its index in the lake.
struct OpenTable {
  OpenTable(const Index& index, std::size_t table_index)
      : id(table_index), path(index.table_name(id).path), data(index.open_table(id)) {}

  const TableInfo& info() const { return data->info(); }
  bool may_be_unique(std::size_t column) const {
    const ColumnInfo& candidate = info().columns[column];
    return candidate.distinct_count == info().row_count && candidate.can_be_key &&
           candidate.kind != ColumnKind::date;
  }

  std::size_t id;
  std::string_view path;
  std::unique_ptr<TypedTable> data;
};

// A column with a different value in each row, as far as ColumnInfo tells.
struct UniqueColumn {
  const OpenTable* table;
  std::size_t column;
};

// Returns whether a column may refer to another table. Its role comes from its own table alone,
// where a foreign key such as `store` may look like a count.
bool can_be_foreign_key(const ColumnInfo& column, const InferredRole& inferred);

// Returns the best parent of `column` of `child`. Searches `sibling_columns`, then the postings.
std::optional<Relationship> find_column_parent(const Catalog& catalog, const OpenTable& child,
                                               std::size_t column,
                                               std::span<const UniqueColumn> sibling_columns);

// Returns the references from `child` to the composite primary keys of `siblings`.
std::vector<Relationship> find_composite_parents(const Catalog& catalog, const OpenTable& child,
                                                 std::span<const OpenTable> siblings);

}  // namespace lakelift
