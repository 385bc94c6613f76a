#include "io/parquet/parquet_format.h"

#include <array>
#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/file.h"
#include "io/lake/lake_scan.h"
#include "io/layout/header.h"
#include "io/limits.h"
#include "io/parquet/parquet_partitions.h"
#include "io/parquet/reader.h"
#include "io/parquet/writer.h"
#include "lakelift/error.h"

namespace lakelift {
namespace fs = std::filesystem;
namespace {

constexpr auto kParquetExtensions = std::to_array<std::string_view>({".parquet", ".parq", ".pq"});

// Accumulates rows and flushes them to the sink one part at a time.
class ParquetPartBuilder {
 public:
  ParquetPartBuilder(std::uint64_t stored_bytes, PartSize size, const PartSink& sink)
      : stored_bytes_(stored_bytes), part_size_(size), sink_(sink) {}

  TextRows& rows() { return rows_; }
  std::size_t column_count() const { return names_.size(); }

  std::size_t get_or_add_column(const std::string& name) {
    const auto [entry, inserted] = name_to_column_.try_emplace(name, names_.size());
    if (inserted) names_.push_back(name);
    check_column_count(names_.size());
    return entry->second;
  }

  void flush_if_full(bool force = false) {
    const std::uint64_t expanded = flushed_bytes_ + rows_.text().size() + 8 * rows_.cell_count();
    check_expansion(stored_bytes_, expanded, {kMaxParquetExpansionRatio, kParquetExemptBytes});
    if (!force && !part_size_.is_reached_by(rows_)) return;
    flushed_bytes_ = expanded;
    sink_({names_, std::exchange(rows_, {})}, false);
  }

  void finish(const std::vector<std::string>& raw_names = {}) {
    sink_({.names = names_, .rows = std::move(rows_), .raw_names = raw_names}, true);
  }

 private:
  std::uint64_t stored_bytes_;
  PartSize part_size_;
  const PartSink& sink_;
  std::vector<std::string> names_;
  boost::unordered_flat_map<std::string, std::size_t> name_to_column_;
  TextRows rows_;
  std::uint64_t flushed_bytes_ = 0;
};

void read_parquet_file(const fs::path& file, PartSize size, const PartSink& sink) {
  ParquetReader reader(file);
  std::error_code error;
  const std::uint64_t stored_bytes = fs::file_size(file, error);
  if (error) throw InputError(error.message());
  ParquetPartBuilder builder(stored_bytes, size, sink);
  for (const std::string& name : make_unique_names(reader.names())) builder.get_or_add_column(name);
  if (size.in_parallel) {
    reader.read_chunks([&](TextRows rows) {
      builder.rows() = std::move(rows);
      builder.flush_if_full(/*force=*/true);
    });
  } else {
    while (reader.read_batch(builder.rows())) builder.flush_if_full();
  }
  builder.finish(reader.names());
}

// Runs `step`, adding the name of `fragment` to any InputError. `step` must not call the sink.
auto run_in_fragment(const std::string& fragment, auto step) try {
  return step();
} catch (const InputError& error) {
  throw InputError(fmt::format("in its file {}: {}", fragment, error.what()));
}

// The source of one table column in a fragment: a stored column, or a partition value.
struct CellSource {
  std::optional<std::size_t> column;
  std::string constant;
};

void read_fragment(const fs::path& root, const std::string& path, ParquetPartBuilder& builder) {
  auto reader = run_in_fragment(path, [&] { return ParquetReader(root / path); });
  std::vector<CellSource> sources(builder.column_count());
  const auto get_source = [&](const std::string& name) -> CellSource& {
    const std::size_t column = builder.get_or_add_column(name);
    sources.resize(builder.column_count());
    return sources[column];
  };
  const std::vector<std::string> names = make_unique_names(reader.names());
  for (std::size_t i = 0; i < names.size(); ++i) get_source(names[i]).column = i;
  const std::vector<PartitionKey> keys = *parse_partition_keys(path);
  for (const PartitionKey& key : keys) get_source(key.name).constant = key.value;

  for (TextRows rows; run_in_fragment(path, [&] { return reader.read_batch(rows); }); rows = {}) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      for (const auto& [column, constant] : sources)
        builder.rows().add_cell(column ? rows.at(row, *column) : std::string_view(constant));
      builder.rows().end_row();
      builder.flush_if_full();
    }
  }
}

void read_parquet_directory(const fs::path& directory, PartSize size, const PartSink& sink) {
  std::vector<std::string> fragments;
  std::uint64_t stored_bytes = 0;
  for (const LakeFile& file : list_files(directory)) {
    // Skipping a fragment or a whole partition would silently lose rows.
    std::error_code ignored;
    const bool is_partition = parse_partition_keys(file.path + '/') &&
                              !fs::is_regular_file(directory / file.path, ignored);
    if (!file.skip_reason.empty() && (parquet_format.matches(file.path) || is_partition))
      throw InputError(fmt::format("in its file {}: {}", file.path, file.skip_reason));
    if (detect_file_format(file.path)) fragments.push_back(file.path);
    stored_bytes += file.size;
  }
  if (!is_partitioned_table(fragments))
    throw InputError("a directory whose files do not form one partitioned Parquet table");
  std::erase_if(fragments, [](const std::string& path) { return !parquet_format.matches(path); });
  sort_fragments(fragments);

  ParquetPartBuilder builder(stored_bytes, size, sink);
  for (const std::string& fragment : fragments) read_fragment(directory, fragment, builder);
  builder.finish();
}

ReadReport read_parquet(const TableSource& source, PartSize size, const PartSink& sink) {
  if (std::error_code ignored; fs::is_directory(source.path, ignored)) {
    read_parquet_directory(source.path, size, sink);
  } else {
    read_parquet_file(source.path, size, sink);
  }
  return {};
}

SqlScan build_parquet_scan(const SqlScanRequest& request) {
  if (!fs::is_directory(request.source.path))
    return {fmt::format("read_parquet({}, hive_partitioning = false)", request.path_expression)};
  // DuckDB's globs have no alternation, and each glob in a list must match a file. So one glob
  // matches a superset of kParquetExtensions, and the predicate narrows it.
  return {fmt::format(
      "(FROM read_parquet({} || '/**/*.[Pp]*[QqTt]', filename = 'lakelift_fragment',\n"
      "    union_by_name = true, hive_partitioning = true, hive_types_autocast = false)\n"
      "    WHERE regexp_matches(lakelift_fragment, '(?i)(\\{})$'))",
      request.path_expression, fmt::join(kParquetExtensions, "|\\"))};
}

void write_parquet_file(AtomicFileWriter& file, const WriteRequest& request) try {
  const TableSource& source = request.input_source;
  std::optional<fs::path> input_file;
  if (&get_format(source.format) == &parquet_format && fs::is_regular_file(source.path))
    input_file = source.path;
  std::vector<ParquetColumn> columns;
  for (std::size_t c = 0; c < request.input.names().size() && !input_file; ++c)
    columns.push_back(to_parquet_column(request.input, c));
  for (const AddedColumn& column : request.added) columns.push_back(to_parquet_column(column));
  write_parquet(file.temporary_path(), input_file, columns, request.input.row_count());
} catch (const duck::Error& error) {
  throw std::runtime_error(
      fmt::format("cannot write {}: {}", request.destination.string(), error.what()));
}

}  // namespace

constinit const TableFormat parquet_format{
    .name = "parquet",
    .label = "Parquet",
    .extensions = kParquetExtensions,
    .read = read_parquet,
    .find_table_directory = find_partitioned_directory,
    .is_table_directory = is_partitioned_table,
    .build_sql_scan = build_parquet_scan,
    .write = write_parquet_file,
};

}  // namespace lakelift
