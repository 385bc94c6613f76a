#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text.h"

namespace lakelift {

// Rows of raw UTF-8 cells. Rows may differ in length: a cell past the end of its row is empty.
// Cells are ranges of one buffer, so a tokenizer need not copy them.
class TextRows {
 public:
  static constexpr std::size_t kMaxCellBytes = (1 << 24) - 1;
  static constexpr std::size_t kMaxRowBytes = 1 << 26;

  TextRows() = default;
  // Takes ownership of `text`, the buffer that add_cell_range() offsets refer to.
  explicit TextRows(std::string text) : text_(std::move(text)) {}

  std::size_t size() const { return rows_.size(); }
  std::size_t width(std::size_t row) const { return rows_[row].width; }
  std::size_t cell_count() const { return cells_.size(); }

  std::string_view at(std::size_t row, std::size_t column) const {
    if (column >= rows_[row].width) return {};
    const Cell cell = cells_[rows_[row].first_cell + column];
    return {text_.data() + cell.offset, cell.size};
  }

  std::string& text() { return text_; }
  const std::string& text() const { return text_; }

  void reserve(std::size_t row_count, std::size_t total_cells) {
    rows_.reserve(row_count);
    cells_.reserve(total_cells);
  }

  // These append a cell of at most kMaxCellBytes to the pending row.
  void add_cell_range(std::size_t offset, std::size_t size) { cells_.push_back({offset, size}); }
  void add_cell(std::string_view cell) {
    add_cell_range(text_.size(), cell.size());
    text_ += cell;
  }

  void end_row() {
    rows_.push_back({pending_row_start_, cells_.size() - pending_row_start_});
    pending_row_start_ = cells_.size();
  }
  std::size_t pending_row_width() const { return cells_.size() - pending_row_start_; }
  void drop_pending_row() { cells_.resize(pending_row_start_); }

  void prepend_empty_rows(std::size_t count) { rows_.insert(rows_.begin(), count, Row{}); }

  // Removes each row for which `should_erase(row)` is true. The predicate is called in row order
  // and may read that row and later ones.
  template <typename Predicate>
  void erase_rows(Predicate should_erase) {
    std::size_t kept_count = 0;
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      if (!should_erase(row)) rows_[kept_count++] = rows_[row];
    }
    rows_.resize(kept_count);
  }

 private:
  struct Cell {
    std::uint64_t offset : 40;
    std::uint64_t size : 24;
  };
  struct Row {
    std::uint64_t first_cell : 40;
    std::uint64_t width : 24;
  };

  std::string text_;
  std::vector<Cell> cells_;
  std::vector<Row> rows_;
  std::size_t pending_row_start_ = 0;
};

// A table, or a range of its rows, before type inference. An empty cell is null.
struct TextTable {
  std::vector<std::string> names;  // distinct and never empty
  TextRows rows;
  // True if the file's format suggests a locale where 1.352 means 1352.
  bool prefers_decimal_comma = false;
  std::vector<std::string> raw_names{};  // untrimmed header cells, if available

  // Returns the header to write for `column`: its name with any original surrounding whitespace.
  const std::string& get_raw_name(std::size_t column) const {
    const bool has_raw_name = column < raw_names.size() && trim(raw_names[column]) == names[column];
    return has_raw_name ? raw_names[column] : names[column];
  }
};

// A table's rows, kept in the chunks in which they were read. Chunks are processed in parallel.
class ChunkedRows {
 public:
  ChunkedRows() = default;
  explicit ChunkedRows(std::vector<TextRows> chunks) : chunks_(std::move(chunks)) {
    std::erase_if(chunks_, [](const TextRows& chunk) { return chunk.size() == 0; });
    for (const TextRows& chunk : chunks_) first_rows_.push_back(row_count() + chunk.size());
  }

  std::size_t row_count() const { return first_rows_.back(); }
  std::size_t chunk_count() const { return chunks_.size(); }
  // A chunk is never empty.
  const TextRows& chunk(std::size_t index) const { return chunks_[index]; }
  std::size_t first_row(std::size_t chunk_index) const { return first_rows_[chunk_index]; }

  // Binary-searches for the chunk of `row`; to scan all rows, iterate over the chunks instead.
  std::string_view at(std::size_t row, std::size_t column) const {
    const std::size_t index = std::ranges::upper_bound(first_rows_, row) - first_rows_.begin() - 1;
    return chunks_[index].at(row - first_rows_[index], column);
  }

  void drop_last_row() {
    TextRows& last = chunks_.back();
    last.erase_rows([end = last.size()](std::size_t row) { return row + 1 == end; });
    *this = ChunkedRows(std::move(chunks_));
  }

 private:
  std::vector<TextRows> chunks_;
  std::vector<std::size_t> first_rows_{0};  // the last entry is the row count
};

}  // namespace lakelift
