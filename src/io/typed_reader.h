#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "io/source.h"
#include "table/typed_table.h"

// Reads files into typed columns. Type inference uses every row, so a table is read twice if a
// later part changes a type. All functions throw InputError without the path. While blocked they
// may run the caller's other parallel tasks, so the caller must not hold a lock.

namespace lakelift {

// The column names and types of a table, and how it was parsed.
struct InferredSchema {
  std::vector<std::string> names;
  std::vector<ColumnType> types;
  std::size_t row_count = 0;
  ReadReport report;
};

// Reads all rows to infer the column types, without keeping them.
InferredSchema infer_schema(const TableSource& source, PartSize size);

// Receives each part in order, as one encoded Column per table column. The counts in `info` cover
// the parts so far. A second call for part number 1 means that encoding has restarted.
using EncodedPartSink = std::function<void(std::vector<Bytes> part, const TableInfo& info)>;

// Infers the column types and passes the encoded parts to `sink`.
TableInfo encode_table(const TableSource& source, PartSize size, const EncodedPartSink& sink);

using ColumnFilter = std::function<bool(const std::string& name)>;

// Loads the table into memory. Only the columns that `projection` accepts may be accessed.
std::unique_ptr<TypedTable> load_table(const TableSource& source, PartSize size,
                                       const ColumnFilter& projection);

}  // namespace lakelift
