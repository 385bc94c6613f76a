#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>

#include "base/file.h"
#include "io/parquet/duckdb_api.h"

namespace lakelift::duck {

// A failed statement. Holds DuckDB's message, shortened to one line without file paths.
class Error : public std::runtime_error {
 public:
  explicit Error(const char* message);
};

// An in-memory database that never spills to disk and loads no extensions. It starts no threads
// until its `threads` setting is raised.
class Database {
 public:
  Database();

  // Returns the process-wide instance that readers share.
  static const Database& get_shared();

  duckdb_database get() const { return database_.get(); }

 private:
  UniqueHandle<duckdb_database, &Api::close> database_;
};

// A connection to `database`. Not thread-safe.
class Connection {
 public:
  explicit Connection(const Database& database = Database::get_shared());

  duckdb_connection get() const { return connection_.get(); }

  // Executes `sql` to completion. Throws Error on failure.
  Result execute(const std::string& sql) const;

  // Starts a query whose rows are produced as they are fetched. The next statement invalidates it.
  Result execute_streaming(const std::string& sql) const;

 private:
  UniqueHandle<duckdb_connection, &Api::disconnect> connection_;
};

// Returns the next chunk of `result`, or a null chunk at the end.
Chunk fetch_chunk(Result& result);

inline idx_t get_row_count(const Chunk& chunk) { return api().data_chunk_get_size(chunk.get()); }

// One column of a chunk. A view: the chunk must outlive it.
class VectorView {
 public:
  VectorView(const Chunk& chunk, std::size_t column)
      : VectorView(api().data_chunk_get_vector(chunk.get(), column)) {}

  bool is_null(std::size_t i) const { return validity_ && !(validity_[i / 64] >> (i % 64) & 1); }

  // `Stored` is the column's physical type. Uses memcpy because DuckDB's 128-bit integers are less
  // strictly aligned than the compiler's.
  template <typename Stored>
  Stored at(std::size_t row) const {
    Stored value;
    std::memcpy(&value, static_cast<const char*>(data_) + row * sizeof value, sizeof value);
    return value;
  }

  std::string_view text(std::size_t row) const {
    const auto& string = static_cast<const duckdb_string_t*>(data_)[row].value;
    const bool is_inlined = string.inlined.length <= sizeof string.inlined.inlined;
    return {is_inlined ? string.inlined.inlined : string.pointer.ptr, string.inlined.length};
  }

 private:
  explicit VectorView(duckdb_vector vector)
      : data_(api().vector_get_data(vector)), validity_(api().vector_get_validity(vector)) {}

  const void* data_;
  const std::uint64_t* validity_;  // one bit per row, or null if all rows are valid
};

// Returns a SQL string literal with the /dev/fd path of `file`, valid while `file` is open. Given a
// real path, DuckDB would expand globs and `~`, follow URLs and add columns for `key=value`
// directories, and some names (a backslash next to a bracket, invalid UTF-8) cannot be escaped.
std::string get_descriptor_literal(const File& file);

}  // namespace lakelift::duck
