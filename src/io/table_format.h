#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/parts.h"

// The interface of a file format, and the registry of all formats. To add a format, define its
// TableFormat in io/NAME/NAME_format.{h,cpp} and append it to the registry in table_format.cpp.

namespace lakelift {

class AtomicFileWriter;
class InputTable;
class Monitor;
struct AddedColumn;

// A format's index in the registry. It is hashed into index files, and is sent to workers.
enum class FormatId : std::int32_t {};

// CSV: the format of a file with an unknown extension, such as a pipe.
constexpr FormatId kDefaultFormat{0};

// The location and format of one table.
struct TableSource {
  std::filesystem::path path;  // a file, or a directory of fragments
  FormatId format = kDefaultFormat;
  std::string encoding;  // fallback for non-UTF-8 text without a BOM; may be empty
  std::string sheet;     // the table's name within the file; empty selects the first
};

// The arguments of TableFormat::build_sql_scan.
struct SqlScanRequest {
  const TableSource& source;
  const ReadReport& report;     // from reading `source`
  std::string path_expression;  // SQL for the path of `source`
  // SQL names for the table's columns, and a last one for the cell after the last column.
  std::span<const std::string> column_aliases;
  std::string (*to_literal)(std::string_view text);  // escapes `text` as a SQL string
};

// How DuckDB reads one table.
struct SqlScan {
  std::string table_function;  // the expression after FROM
  bool uses_aliases = false;   // if false, the columns have the names stored in the file
};

// The arguments of TableFormat::write: the columns of `input`, followed by those of `added`.
struct WriteRequest {
  const std::filesystem::path& destination;  // as the user gave it, for messages
  const TableSource& input_source;           // its path is empty for an in-memory table
  const InputTable& input;
  std::span<const AddedColumn> added;
  Monitor& monitor;
};

// A file format. `name` and `read` are required; a null function is a capability that the format
// lacks. The functions must be thread-safe, and throw InputError without the path for a bad file.
struct TableFormat {
  std::string_view name;   // as `inspect` reports it; variants of a format share one
  std::string_view label;  // for lists of formats in messages; empty to be omitted from them
  // In lowercase, with the dot. The first also selects the format of an output file.
  std::span<const std::string_view> extensions;
  bool allows_gzip = false;            // .gz may follow the extension
  bool detects_header = false;         // sets ReadReport::header_row if it finds a header
  bool rejects_single_column = false;  // the extensions are also used for prose

  // For a file that may hold several tables: returns their names, for TableSource::sheet.
  std::vector<std::string> (*list_tables)(const std::filesystem::path& file) = nullptr;

  // Passes the rows of `source` to `sink`. Call it through read_parts(), which checks the limits.
  ReadReport (*read)(const TableSource& source, PartSize size, const PartSink& sink) = nullptr;

  // For a table that may be a directory, set both. The first returns the prefix of a lake file's
  // `path` that may be such a directory, or an empty view. The second confirms it from the paths,
  // relative to that directory, of the `files` under it that have an extension of any format.
  std::string_view (*find_table_directory)(std::string_view path) = nullptr;
  bool (*is_table_directory)(std::span<const std::string> files) = nullptr;

  // Returns how an exported SQL script reads the table.
  SqlScan (*build_sql_scan)(const SqlScanRequest& request) = nullptr;

  // Writes an output table to `file`, which the caller commits.
  void (*write)(AtomicFileWriter& file, const WriteRequest& request) = nullptr;

  // Returns whether `file_name` ends in one of `extensions`, ignoring case and any allowed .gz.
  bool matches(std::string_view file_name) const;
};

// Returns all formats, indexed by FormatId.
std::span<const TableFormat* const> get_formats();

const TableFormat& get_format(FormatId id);

// Returns the format that matches `file_name`, if any.
std::optional<FormatId> detect_file_format(std::string_view file_name);

// Returns `path` without the extension of its format: sales.2020 for sales.2020.csv.gz.
std::string_view strip_format_extension(std::string_view path);

// Returns the format in which `files`, as in TableFormat::is_table_directory, are one table.
std::optional<FormatId> detect_directory_format(std::span<const std::string> files);

// Returns the writable format for the extension of `destination`. Throws InputError if none.
const TableFormat& get_output_format(const std::filesystem::path& destination);

// Returns the formats' labels for a message: "CSV, TSV, Parquet, JSON or xlsx".
std::string describe_formats();

}  // namespace lakelift
