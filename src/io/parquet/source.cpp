#include "io/parquet/source.h"

#include <cstddef>
#include <cstdint>
#include <system_error>

#include <fmt/format.h>

#include "io/parameters.h"
#include "io/parquet/footer.h"

namespace lakelift {
namespace {

// Opening a named pipe would block until it has a writer.
File open_non_fifo(const std::filesystem::path& path) {
  if (std::error_code ignored; std::filesystem::is_fifo(path, ignored))
    throw InputError("cannot be read: Parquet cannot come through a pipe");
  return File::open_for_reading(path);
}

}  // namespace

ParquetSource::ParquetSource(const std::filesystem::path& path) try : file_(open_non_fifo(path)) {
  check_parquet_magic(file_);
} catch (const std::system_error& error) {
  throw InputError("cannot be read: " + error.code().message());
}

std::string ParquetSource::get_scan_sql() const {
  return fmt::format("read_parquet({})", duck::get_descriptor_literal(file_));
}

std::vector<std::string> ParquetSource::read_names(const duck::Connection& connection) const {
  // The schema is a tree, listed depth first; the columns are the root's children.
  duck::Result schema = connection.execute(
      fmt::format("SELECT name, coalesce(num_children, 0), coalesce(precision, 0) "
                  "FROM parquet_schema({}) OFFSET 1",
                  duck::get_descriptor_literal(file_)));
  std::vector<std::string> names;
  std::int64_t pending_descendants = 0;
  for (duck::Chunk chunk; (chunk = duck::fetch_chunk(schema)).get();) {
    const duck::VectorView name(chunk, 0);
    const duck::VectorView children(chunk, 1);
    const duck::VectorView precision(chunk, 2);
    for (std::size_t row = 0; row < duck::get_row_count(chunk); ++row) {
      if (pending_descendants == 0) {
        names.emplace_back(name.text(row));
      } else {
        --pending_descendants;
      }
      pending_descendants += children.at<std::int64_t>(row);
      if (precision.at<std::int64_t>(row) > kMaxParquetDecimalDigits) {
        throw InputError(fmt::format("column \"{}\" holds decimals of more than {} digits",
                                     names.back(), kMaxParquetDecimalDigits));
      }
    }
  }
  return names;
}

InputError make_parquet_error(const duck::Error& error) {
  return InputError(fmt::format("damaged or unsupported Parquet file ({})", error.what()));
}

}  // namespace lakelift
