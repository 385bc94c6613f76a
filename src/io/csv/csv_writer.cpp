#include "io/csv/csv_writer.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "base/parallel.h"
#include "base/parallel_ranges.h"
#include "table/number.h"

namespace lakelift {
namespace {

// Sized so that a chunk stays in the CPU cache until it is written, and a batch until it is copied.
constexpr std::size_t kCellsPerChunk = 60'000;
constexpr std::size_t kRowsPerBatch = 64;

// Returns whether a cell containing `c` must be quoted. Some spreadsheets also split at semicolons
// and tabs, and would evaluate a formula that follows one.
constexpr bool needs_quotes(char c, char delimiter) {
  return c == delimiter || c == '"' || c == '\n' || c == '\r' || c == ';' || c == '\t';
}

// Appends `cell` to `line`, quoted if necessary.
void append_delimited_cell(std::string& line, std::string_view cell, char delimiter) {
  if (std::ranges::none_of(cell, [&](char c) { return needs_quotes(c, delimiter); })) {
    line += cell;
    return;
  }
  line += '"';
  for (const char c : cell) line.append(c == '"' ? 2 : 1, c);
  line += '"';
}

// Added columns that share `row_groups`, formatted as delimited text. The cells of each group are
// formatted once and stored contiguously, so a row needs one lookup.
class FormattedColumns {
 public:
  // This many bytes past the end of any at() result are safe to read.
  static constexpr std::size_t kPaddingBytes = 32;

  // `columns` must outlive this object. If `escape`, formulas get an apostrophe prefix.
  FormattedColumns(std::span<const AddedColumn> columns, char delimiter, bool escape)
      : row_groups_(*columns.front().row_groups),
        group_texts_(columns.front().groups.values.size()) {
    buffers_.resize(count_ranges(group_texts_.size()));
    std::vector<std::uint32_t> escaped_by_group(group_texts_.size());
    parallel_for_ranges(group_texts_.size(), [&](std::size_t begin, std::size_t end) {
      std::string text;
      std::vector<std::size_t> offsets{0};
      for (std::size_t group = begin; group < end; ++group) {
        for (const AddedColumn& column : columns) {
          std::string cell = column.groups.format_value(group);
          text += delimiter;
          if (column.groups.kind != ColumnKind::text) {
            text += cell;
            continue;
          }
          if (escape && is_spreadsheet_formula(cell)) {
            cell.insert(0, 1, '\'');
            ++escaped_by_group[group];
          }
          append_delimited_cell(text, cell, delimiter);
        }
        offsets.push_back(text.size());
      }
      const std::string_view buffer = buffers_[begin / kRangeSize] =
          text + std::string(kPaddingBytes, ' ');
      for (std::size_t i = 0; i < end - begin; ++i)
        group_texts_[begin + i] = buffer.substr(offsets[i], offsets[i + 1] - offsets[i]);
    });
    if (std::ranges::all_of(escaped_by_group, [](auto count) { return count == 0; })) return;
    for (const std::uint32_t group : row_groups_) escaped_count_ += escaped_by_group[group];
  }

  // Returns the cells of `row`, each preceded by the delimiter.
  std::string_view at(std::size_t row) const { return group_texts_[row_groups_[row]]; }

  // Returns the number of output cells that were escaped with an apostrophe.
  std::size_t escaped_count() const { return escaped_count_; }

 private:
  std::span<const std::uint32_t> row_groups_;
  std::vector<std::string> buffers_;  // one per range of groups
  std::vector<std::string_view> group_texts_;
  std::size_t escaped_count_ = 0;
};

// A range of rows within one chunk of the input table, and their formatted lines.
struct OutputChunk {
  std::size_t input_chunk = 0;
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string buffer;  // never shrinks
  std::size_t size = 0;
};

class LineFormatter {
 public:
  LineFormatter(const InputTable& input, std::span<const AddedColumn> added, char delimiter,
                bool escape)
      : input_(input.text()), input_width_(input.names().size()), delimiter_(delimiter) {
    for (std::size_t c = 0; c < is_special_.size(); ++c)
      is_special_[c] = needs_quotes(static_cast<char>(c), delimiter);
    std::vector<std::span<const AddedColumn>> runs;
    for (std::size_t begin = 0, end = 0; begin < added.size(); begin = end) {
      while (end < added.size() && added[end].row_groups == added[begin].row_groups) ++end;
      runs.push_back(added.subspan(begin, end - begin));
    }
    added_.resize(runs.size());
    parallel_for(runs.size(), [&](auto i) { added_[i].emplace(runs[i], delimiter, escape); });
  }

  std::size_t count_escaped() const {
    std::size_t count = 0;
    for (const auto& run : added_) count += run->escaped_count();
    return count;
  }

  void format_chunk(OutputChunk& chunk) const {
    chunk.size = 0;
    Batch batch;
    for (std::size_t row = chunk.begin; row < chunk.end; row += kRowsPerBatch) {
      gather_batch(chunk.input_chunk, row, std::min(row + kRowsPerBatch, chunk.end), batch);
      const std::size_t needed = chunk.size + batch.bytes + FormattedColumns::kPaddingBytes;
      if (chunk.buffer.size() < needed) chunk.buffer.resize(2 * needed);
      copy_batch(batch, &chunk.buffer[chunk.size]);
      chunk.size += batch.bytes;
    }
  }

 private:
  // The text fragments of some lines. Gathering them all before copying overlaps the cache misses.
  struct Batch {
    std::vector<std::string_view> input;  // one per row
    std::vector<std::string_view> added;  // one per row and run of columns
    std::array<std::string, kRowsPerBatch> reformatted;
    std::size_t bytes = 0;
  };

  void gather_batch(std::size_t chunk, std::size_t begin, std::size_t end, Batch& batch) const {
    const std::size_t row_count = end - begin;
    const std::size_t first_row = input_.first_row(chunk) + begin;
    const std::size_t run_count = added_.size();
    std::size_t bytes = row_count;
    batch.added.resize(row_count * run_count);
    for (std::size_t run = 0; run < run_count; ++run) {
      for (std::size_t i = 0; i < row_count; ++i) {
        const auto cells = batch.added[i * run_count + run] = added_[run]->at(first_row + i);
        __builtin_prefetch(cells.data());
        bytes += cells.size();
      }
    }
    batch.input.resize(row_count);
    for (std::size_t i = 0; i < row_count; ++i) {
      batch.input[i] = format_input_row(input_.chunk(chunk), begin + i, batch.reformatted[i]);
      bytes += batch.input[i].size();
    }
    batch.bytes = bytes;
  }

  void copy_batch(const Batch& batch, char* out) const {
    std::span added(batch.added);
    const std::size_t run_count = added_.size();
    for (const std::string_view input : batch.input) {
      out = std::ranges::copy(input, out).out;
      for (const std::string_view cells : added.first(run_count)) {
        // A fixed-size copy takes one or two instructions. Excess bytes are overwritten later.
        for (std::size_t i = 0; i < cells.size(); i += FormattedColumns::kPaddingBytes)
          std::memcpy(out + i, cells.data() + i, FormattedColumns::kPaddingBytes);
        out += cells.size();
      }
      added = added.subspan(run_count);
      *out++ = '\n';
    }
  }

  std::string_view format_input_row(const TextRows& rows, std::size_t row, std::string& out) const {
    if (const std::string_view line = find_verbatim_line(rows, row); !line.empty()) return line;
    out.clear();
    for (std::size_t column = 0; column < input_width_; ++column) {
      if (column > 0) out += delimiter_;
      append_delimited_cell(out, rows.at(row, column), delimiter_);
    }
    // Most readers would skip an empty line.
    return out.empty() && added_.empty() ? "\"\"" : std::string_view(out);
  }

  // Returns the source text of `row` if it can be written unchanged, otherwise an empty view.
  std::string_view find_verbatim_line(const TextRows& rows, std::size_t row) const {
    if (rows.width(row) < input_width_) return {};
    const char* start = rows.at(row, 0).data();
    const char* end = start + rows.at(row, 0).size();
    for (std::size_t column = 1; column < input_width_; ++column) {
      const std::string_view cell = rows.at(row, column);
      if (cell.data() != end + 1 || *end != delimiter_) return {};
      end = cell.data() + cell.size();
    }
    std::size_t special_count = 0;
    for (const std::uint8_t c : std::string_view(start, end)) special_count += is_special_[c];
    return special_count + 1 == input_width_ ? std::string_view(start, end) : std::string_view();
  }

  const ChunkedRows& input_;
  std::size_t input_width_;
  char delimiter_;
  std::array<bool, 256> is_special_{};
  std::vector<std::optional<FormattedColumns>> added_;
};

// Returns the number of escaped column names.
std::size_t write_header(AtomicFileWriter& file, char delimiter, const InputTable& input,
                         std::span<const AddedColumn> added, bool escape) {
  std::size_t escaped_count = 0;
  std::string header;
  for (std::size_t column = 0; column < input.names().size(); ++column) {
    append_delimited_cell(header, input.get_raw_name(column), delimiter);
    header += delimiter;
  }
  for (const AddedColumn& column : added) {
    const bool is_formula = escape && is_spreadsheet_formula(column.name);
    escaped_count += is_formula;
    append_delimited_cell(header, is_formula ? '\'' + column.name : column.name, delimiter);
    header += delimiter;
  }
  header.back() = '\n';
  file.write(header);
  return escaped_count;
}

}  // namespace

bool is_spreadsheet_formula(std::string_view text) {
  if (text.size() < 2 || std::string_view("=+-@").find(text[0]) == std::string::npos) return false;
  return !parse_number(text, DecimalMark::point) && !parse_number(text, DecimalMark::comma);
}

std::size_t write_delimited(AtomicFileWriter& file, char delimiter, const InputTable& input,
                            std::span<const AddedColumn> added, FormulaPolicy formula_policy) {
  const bool escape = formula_policy == FormulaPolicy::escape;
  const std::size_t escaped_names = write_header(file, delimiter, input, added, escape);
  const LineFormatter formatter(input, added, delimiter, escape);

  const ChunkedRows& rows = input.text();
  const std::size_t chunk_rows = 1 + kCellsPerChunk / (input.names().size() + added.size());
  std::size_t input_chunk = 0;
  std::size_t row = 0;
  const auto next_chunk = [&](OutputChunk& chunk) {
    if (input_chunk == rows.chunk_count()) return false;
    chunk.input_chunk = input_chunk;
    chunk.begin = row;
    chunk.end = row = std::min(row + chunk_rows, rows.chunk(input_chunk).size());
    if (row == rows.chunk(input_chunk).size()) {
      ++input_chunk;
      row = 0;
    }
    return true;
  };
  run_pipeline<OutputChunk>(
      next_chunk, [&](OutputChunk& chunk) { formatter.format_chunk(chunk); },
      [&](OutputChunk& chunk) { file.write(std::string_view(chunk.buffer.data(), chunk.size)); });
  return escaped_names + formatter.count_escaped();
}

}  // namespace lakelift
