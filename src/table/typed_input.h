#pragma once

#include <cstddef>
#include <vector>

#include "base/cache.h"
#include "table/input_table.h"
#include "table/typed_table.h"

namespace lakelift {

// The input table as a TypedTable, so that the catalog infers its facts as it does a lake table's.
// Encodes a column on first use. A view: the arguments must outlive it. Thread-safe.
class TypedInput : public TypedTable {
 public:
  // A column of `info` that has only its name counts as empty, and must not be read.
  TypedInput(const InputTable& table, const TableInfo& info)
      : table_(table), info_(info), encoded_(info.columns.size()) {}

  const TableInfo& info() const override { return info_; }

  std::vector<Column> column(std::size_t index) const override {
    return {Column(encoded_[index].get(
        [&] { return Column::encode(table_.cells(index), table_.type(index)); }))};
  }

 private:
  const InputTable& table_;
  const TableInfo& info_;
  std::vector<Lazy<Bytes>> encoded_;
};

}  // namespace lakelift
