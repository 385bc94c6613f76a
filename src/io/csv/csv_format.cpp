#include "io/csv/csv_format.h"

#include <array>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "io/csv/csv_reader.h"
#include "io/csv/csv_writer.h"
#include "io/parameters.h"
#include "lakelift/error.h"
#include "lakelift/monitor.h"

namespace lakelift {
namespace {

template <DelimiterHint kHint>
ReadReport read_delimited_file(const TableSource& source, PartSize size, const PartSink& sink) {
  TextStream stream(source.path, source.encoding);
  return read_csv(stream, kHint, size, sink);
}

template <char kDelimiter>
void write_delimited_file(AtomicFileWriter& file, const WriteRequest& request) {
  const std::size_t escaped_count = write_delimited(file, kDelimiter, request.input, request.added);
  if (escaped_count == 0) return;
  request.monitor.notice(fmt::format(
      "{} from the lake would run as a formula in a spreadsheet; each now starts with an "
      "apostrophe (a .parquet output keeps text as it is)",
      format_count(escaped_count, "cell")));
}

// Windows-1252 is read as Latin-1; DuckDB raises an error on its additional characters.
std::string_view to_duckdb_encoding(std::string_view name) {
  constexpr auto kEncodings = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"utf8", "utf-8"},
      {"utf16", "utf-16"},
      {"utf16le", "utf-16"},
      {"latin1", "latin-1"},
      {"iso88591", "latin-1"},
      {"windows1252", "latin-1"},
      {"cp1252", "latin-1"},
  });
  std::string normalized = to_lower(name);
  std::erase_if(normalized, [](char c) { return c == '-' || c == '_'; });
  for (const auto& [alias, duckdb] : kEncodings)
    if (normalized == alias) return duckdb;
  throw InputError(fmt::format("DuckDB does not read {} without an extension", name));
}

Dialect detect_source_dialect(const TableSource& source, char delimiter) {
  std::string sample;
  TextStream(source.path, source.encoding).fill(sample, kDialectDetectionBytes);
  Dialect dialect =
      detect_dialect(sample, delimiter == '\t' ? DelimiterHint::tab : DelimiterHint::comma);
  dialect.delimiter = delimiter;
  return dialect;
}

// Disables DuckDB's sniffer, and declares every column as text.
SqlScan build_delimited_scan(const SqlScanRequest& request) {
  constexpr std::size_t kColumnsPerLine = 6;
  const Dialect dialect = detect_source_dialect(request.source, *request.report.delimiter);
  std::string columns;
  for (std::size_t index = 0; index < request.column_aliases.size(); ++index) {
    if (index > 0) columns += index % kColumnsPerLine == 0 ? ",\n      " : ", ";
    columns += request.column_aliases[index] + ": 'TEXT'";
  }
  const auto quote_char = [&](char c) { return request.to_literal(std::string(1, c)); };
  std::string call = fmt::format(
      "read_csv({},\n"
      "    delim = {}, quote = {}, escape = {}, encoding = '{}', header = false,\n"
      "    auto_detect = false, strict_mode = false, null_padding = true, parallel = false,\n"
      "    hive_partitioning = false, columns = {{{}}})",
      request.path_expression, quote_char(dialect.delimiter), quote_char(dialect.quote),
      quote_char(dialect.backslash_escapes ? '\\' : dialect.quote),
      to_duckdb_encoding(request.report.encoding), columns);
  return {.table_function = std::move(call), .uses_aliases = true};
}

constexpr auto kCsvExtensions = std::to_array<std::string_view>({".csv"});
constexpr auto kTsvExtensions = std::to_array<std::string_view>({".tsv", ".tab"});
constexpr auto kPlainTextExtensions =
    std::to_array<std::string_view>({".txt", ".psv", ".ssv", ".dsv", ".dat", ".data"});

}  // namespace

constinit const TableFormat csv_format{
    .name = "delimited",
    .label = "CSV",
    .extensions = kCsvExtensions,
    .allows_gzip = true,
    .detects_header = true,
    .read = read_delimited_file<DelimiterHint::comma>,
    .build_sql_scan = build_delimited_scan,
    .write = write_delimited_file<','>,
};

constinit const TableFormat tsv_format{
    .name = "delimited",
    .label = "TSV",
    .extensions = kTsvExtensions,
    .allows_gzip = true,
    .detects_header = true,
    .read = read_delimited_file<DelimiterHint::tab>,
    .build_sql_scan = build_delimited_scan,
    .write = write_delimited_file<'\t'>,
};

constinit const TableFormat plain_text_format{
    .name = "delimited",
    .extensions = kPlainTextExtensions,
    .allows_gzip = true,
    .detects_header = true,
    .rejects_single_column = true,
    .read = read_delimited_file<DelimiterHint::none>,
    .build_sql_scan = build_delimited_scan,
};

}  // namespace lakelift
