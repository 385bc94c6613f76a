#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>

#include "io/typed_reader.h"
#include "table/table_name.h"

namespace lakelift::sql {

// The location of a lake table and how to read it.
struct LakeSource {
  std::filesystem::path lake;       // the lake path written into the script
  std::filesystem::path directory;  // local directory: the lake, or a downloaded copy of the table
  TableName name;
  TableSource source;
  PartSize part;
};

// Returns the SQL name of the column at `index`: c1, c2, ... Original names are not used, because
// they may be arbitrary text or differ only in case.
std::string get_column_alias(std::size_t index);

// Returns a query for a row number `line` and the trimmed cells of `columns`, including title,
// header and footnote rows. `header_names` has one entry per column of the file.
// Throws InputError for a format or an encoding that DuckDB cannot read without an extension.
std::string build_scan_query(const LakeSource& table, const InferredSchema& schema,
                             std::span<const std::size_t> columns,
                             std::span<const std::string> header_names);

}  // namespace lakelift::sql
