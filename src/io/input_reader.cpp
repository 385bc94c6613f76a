#include "io/input_reader.h"

#include <cmath>
#include <cstddef>
#include <fstream>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "base/file.h"
#include "base/text.h"
#include "io/lake/lake_scan.h"
#include "io/parameters.h"
#include "lakelift/error.h"
#include "table/dictionary_column.h"
#include "table/missing.h"
#include "table/number.h"

namespace lakelift {
namespace fs = std::filesystem;
namespace {

constexpr PartSize kInputChunkSize{.bytes = std::size_t{2} << 20, .in_parallel = true};
// Memory bound until the limits are verified: a fixed size plus a multiple of the stored size.
constexpr std::uint64_t kMaxUncheckedBytes = std::uint64_t{64} << 20;
constexpr std::uint64_t kMaxUncheckedRatio = 40;

// A pipe can be read only once, so it is copied to a private file.
void copy_pipe(const fs::path& pipe, const fs::path& copy) {
  fs::permissions(copy, fs::perms::owner_read | fs::perms::owner_write);
  std::ifstream in(pipe, std::ios::binary);
  std::ofstream out(copy, std::ios::binary);
  if (in.peek() != std::ifstream::traits_type::eof()) out << in.rdbuf();
  if (!in.is_open() || !out.flush())
    throw InputError(fmt::format("it could not be copied to {}", copy.parent_path().string()));
}

// Returns false for a sheet of notes, which has only one column or no data rows.
bool contains_table(const TableSource& source) {
  bool has_table = false;
  read_parts(source, kInputChunkSize, [&](const TextTable& part, bool /*is_last*/) {
    has_table = has_table || (part.names.size() > 1 && part.rows.size() > 0);
  });
  return has_table;
}

std::string find_only_table_sheet(TableSource workbook, const std::vector<std::string>& sheets) {
  std::vector<std::string> found;
  for (std::size_t i = 0; i < sheets.size() && found.size() < 2; ++i) {
    workbook.sheet = sheets[i];
    if (contains_table(workbook)) found.push_back(sheets[i]);
  }
  if (found.size() == 1) return found.front();
  throw InputError("it has several sheets: " + format_name_list(sheets),
                   {fmt::format("try: \"{}#{}\"", workbook.path.string(),
                                (found.empty() ? sheets : found).front())});
}

std::uint64_t get_stored_bytes(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_regular_file(path, ignored)) return fs::file_size(path);
  std::uint64_t bytes = 0;
  if (!fs::is_directory(path, ignored)) return bytes;
  for (const LakeFile& file : list_files(path)) bytes += file.size;
  return bytes;
}

// Reads all rows into `table`. A file that expands beyond the memory bound is first validated to
// its end and then read again, so that one over a limit is rejected in bounded memory.
ReadReport read_input_chunks(const TableSource& source, RawInputTable& table) {
  std::vector<TextRows> chunks;
  std::uint64_t bytes = 0;
  std::uint64_t max_bytes = kMaxUncheckedBytes + kMaxUncheckedRatio * get_stored_bytes(source.path);
  const PartSink collect = [&](TextTable part, bool /*is_last*/) {
    bytes += part.rows.text().size() + 8 * (part.rows.cell_count() + part.rows.size());
    chunks.push_back(std::exchange(part.rows, {}));
    if (bytes > max_bytes) chunks.clear();
    table.header = std::move(part);
  };
  ReadReport report = read_parts(source, kInputChunkSize, collect);
  if (report.overlong.count > 0) {
    throw InputError("more cells than columns in " + format_count(report.overlong.count, "row"),
                     {"the first: " + report.overlong.first_row,
                      "try: quotes around cells that hold the delimiter"});
  }
  if (bytes > std::exchange(max_bytes, UINT64_MAX)) read_parts(source, kInputChunkSize, collect);
  table.rows = ChunkedRows(std::move(chunks));
  return report;
}

bool is_column_total(const ChunkedRows& rows, std::size_t column, DecimalMark mark) {
  const auto get_number = [&](std::size_t row) {
    return parse_number(strip_cell(rows.at(row, column)), mark).value_or(0);
  };
  const double total = get_number(rows.row_count() - 1);
  if (total == 0) return false;
  double sum = 0;
  std::size_t count = 0;
  for (std::size_t row = 0; row + 1 < rows.row_count(); ++row) {
    const double term = get_number(row);
    sum += term;
    count += term != 0;
  }
  return count >= kMinTotalTerms && std::abs(sum - total) <= kTotalTolerance * std::abs(total);
}

// Returns whether the last row is labeled as a total and one of its numbers is its column's sum.
bool has_totals_row(const ChunkedRows& rows) {
  if (rows.row_count() == 0) return false;
  const std::size_t last_row = rows.row_count() - 1;
  const TextRows& last_chunk = rows.chunk(rows.chunk_count() - 1);
  const std::size_t width = last_chunk.width(last_chunk.size() - 1);
  std::size_t column = 0;
  while (column < width && strip_cell(rows.at(last_row, column)).empty()) ++column;
  if (!is_total_label(strip_cell(rows.at(last_row, column)))) return false;
  while (++column < width) {
    if (is_column_total(rows, column, DecimalMark::point)) return true;
    if (is_column_total(rows, column, DecimalMark::comma)) return true;
  }
  return false;
}

}  // namespace

RawInputTable read_raw_input_table(TableSource source) {
  std::optional<AtomicFileWriter> copy;
  if (std::error_code ignored; fs::is_fifo(source.path, ignored)) {
    copy.emplace(fs::temp_directory_path() / "table");
    copy_pipe(std::exchange(source.path, copy->temporary_path()), copy->temporary_path());
  }
  RawInputTable table;
  if (const auto sheets = list_table_names(source); source.sheet.empty() && sheets.size() > 1) {
    source.sheet = find_only_table_sheet(source, sheets);
    table.notices.push_back(fmt::format("only sheet \"{}\" holds a table", source.sheet));
  }
  table.sheet = source.sheet;
  const ReadReport report = read_input_chunks(source, table);
  if (const SkippedRows& notes = report.notes; notes.count > 0) {
    table.notices.push_back(fmt::format("{} left out as titles or notes, first: {}",
                                        format_count(notes.count, "row"), notes.first_row));
  }
  // A totals row would be an extreme outlier. Only text files and worksheets have them.
  if (report.header_row && has_totals_row(table.rows)) {
    table.rows.drop_last_row();
    table.notices.emplace_back("the last row is left out, since it is the total of the others");
  }
  return table;
}

}  // namespace lakelift
