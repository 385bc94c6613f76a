#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/file.h"
#include "io/parquet/connection.h"
#include "lakelift/error.h"

namespace lakelift {

// An open Parquet file that DuckDB can query. The constructor throws InputError for other files.
class ParquetSource {
 public:
  explicit ParquetSource(const std::filesystem::path& path);

  // Returns the FROM expression. Select by position (#1, #2): DuckDB renames colliding columns.
  std::string get_scan_sql() const;

  // Returns the column names as stored in the file. Throws InputError if a column would be misread.
  std::vector<std::string> read_names(const duck::Connection& connection) const;

 private:
  File file_;
};

// Converts the `error` of a query on a Parquet file into an InputError about that file.
InputError make_parquet_error(const duck::Error& error);

}  // namespace lakelift
