#include "io/xlsx/xlsx_sheet.h"

#include <algorithm>
#include <utility>

#include "io/limits.h"
#include "io/parameters.h"
#include "lakelift/error.h"

namespace lakelift {
namespace {

// Regardless of the part size, the first part must hold enough rows for header detection.
constexpr std::size_t kFirstPartRows = kMaxSheetEmptyRows + 2 * kHeaderSearchRows;
constexpr std::size_t kFirstPartBytes = std::size_t{1} << 20;

}  // namespace

void SheetTableBuilder::add_cell(std::size_t row, std::size_t column, std::string_view text) {
  if (text.empty()) return;
  if (row + 1 != next_row_) begin_row(row);
  if (!in_use_[column]) {
    in_use_[column] = true;
    columns_.push_back(column);
  }
  check_cell_size(text.size());
  cells_.push_back(
      {text_.size(), static_cast<std::uint32_t>(text.size()), static_cast<std::uint16_t>(column)});
  text_ += text;
  check_row_size(text_.size() - row_text_start_);
  // Shared strings and padding both make a table larger than its XML.
  check_expansion(stored_bytes_, flushed_size_ + text_.size() + count_padded_cells());
}

ReadReport SheetTableBuilder::finish() {
  if (columns_.empty()) throw InputError("empty sheet");
  flush_part(true);
  return extractor_->report();
}

void SheetTableBuilder::begin_row(std::size_t row) {
  if (!cells_.empty() && is_part_full()) flush_part(false);
  const std::size_t empty_rows = std::min(row - std::min(row, next_row_), kMaxSheetEmptyRows);
  row_starts_.insert(row_starts_.end(), empty_rows + 1, cells_.size());
  row_text_start_ = text_.size();
  next_row_ = row + 1;
}

bool SheetTableBuilder::is_part_full() const {
  const bool needs_header_rows = flushed_size_ == 0 && row_starts_.size() < kFirstPartRows &&
                                 text_.size() + count_padded_cells() < kFirstPartBytes;
  return !needs_header_rows &&
         (text_.size() >= part_size_.bytes || count_padded_cells() >= part_size_.max_cells());
}

void SheetTableBuilder::flush_part(bool is_last) {
  // A column that first appears in a later part is appended, so earlier columns keep their indices.
  if (flushed_size_ == 0) std::ranges::sort(columns_);
  flushed_size_ += text_.size() + count_padded_cells();

  TextRows rows(std::exchange(text_, {}));
  std::vector<Cell> by_column(std::ranges::max(columns_) + 1);
  row_starts_.push_back(cells_.size());
  for (std::size_t row = 0; row + 1 < row_starts_.size(); ++row) {
    const std::size_t begin = row_starts_[row];
    const std::size_t end = row_starts_[row + 1];
    for (std::size_t i = begin; i < end; ++i) by_column[cells_[i].column] = cells_[i];
    if (begin < end) {
      for (const std::uint16_t column : columns_) {
        const Cell cell = std::exchange(by_column[column], {});
        rows.add_cell_range(cell.offset, cell.size);
      }
    }
    rows.end_row();
  }
  cells_.clear();
  row_starts_.clear();
  if (!extractor_) extractor_.emplace(rows);
  sink_(extractor_->extract(std::move(rows)), is_last);
}

}  // namespace lakelift
