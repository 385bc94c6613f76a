#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/parquet/connection.h"
#include "table/added_column.h"
#include "table/input_table.h"
#include "table/text_table.h"

namespace lakelift {

// A column to write to Parquet. Its callbacks are called from several threads concurrently.
struct ParquetColumn {
  // Stored as UTF-8, int64, double, date, and microsecond timestamp without a time zone.
  enum class Type { text, integer, number, date, timestamp };

  std::string name;
  Type type = Type::text;
  // For all types except `number`: returns canonical text (-12, 2012-04-03), or empty for null.
  std::function<std::string_view(std::size_t row)> get_text{};
  // For `number`: returns the value, or NaN for null.
  std::function<double(std::size_t row)> get_number{};
};

// Returns the type that preserves every cell of `column`: 01001, 1.50 and 1,352 require `text`.
ParquetColumn::Type infer_lossless_type(const ChunkedRows& rows, std::size_t column);

// Parses a `cell` of a column whose lossless type is `number`. Returns NaN if it is empty.
double parse_lossless_number(std::string_view cell);

// Returns a view of `column` of `input`, with its lossless type.
ParquetColumn to_parquet_column(const InputTable& input, std::size_t column);

// Returns a view of `column`. Numbers are always doubles, so the schema is independent of values.
ParquetColumn to_parquet_column(const AddedColumn& column);

// Registers scalar functions that read `columns`, and returns one SQL expression per column for its
// value at `rowid`. `columns` must outlive the queries. Call once per database.
std::vector<std::string> register_columns(const duck::Connection& connection,
                                          std::span<const ParquetColumn> columns);

// Writes `row_count` rows directly into `file`, which must exist: first the columns of the Parquet
// file `input_file`, if given, with their types, nulls and row order, then `columns`. Column names
// are written verbatim. The output bytes do not depend on the thread count. Thread-safe.
//
// A type that DuckDB lacks becomes the closest one: times and zoned timestamps are stored in
// microseconds, and Arrow-only metadata (categories, time zone names) is not copied.
//
// Throws InputError if `input_file` is not valid Parquet or has a different row count, and
// std::runtime_error for other failures, such as a full disk. `file` is then invalid.
void write_parquet(const std::filesystem::path& file,
                   const std::optional<std::filesystem::path>& input_file,
                   std::span<const ParquetColumn> columns, std::size_t row_count);

}  // namespace lakelift
