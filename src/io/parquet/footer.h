#pragma once

#include <span>
#include <string>

#include "base/file.h"

// The parts of the Parquet format handled without DuckDB. A file is "PAR1", the data, the footer,
// the footer's length as a little-endian uint32, and "PAR1" again.

namespace lakelift {

// Throws InputError unless `file` begins and ends with the Parquet magic bytes.
void check_parquet_magic(File& file);

struct ColumnRename {
  std::string from;  // must differ from every other string in the footer
  std::string to;
};

// Renames columns of a complete Parquet `file` by rewriting its footer in place.
void rename_columns(File& file, std::span<const ColumnRename> renames);

}  // namespace lakelift
