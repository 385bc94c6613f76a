#pragma once

#include "io/table_format.h"

namespace lakelift {

// A Parquet file, or a partitioned directory as one table. Fragments are read in natural order and
// aligned by column name, and each key=value directory adds a column. A part may exceed its
// PartSize by one ParquetReader batch. An output keeps the column types of a Parquet input file.
extern const TableFormat parquet_format;

}  // namespace lakelift
