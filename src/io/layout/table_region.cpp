#include "io/layout/table_region.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "io/layout/row_shape.h"

namespace lakelift {
namespace {

std::string format_row_preview(const TextRows& rows, std::size_t row) {
  constexpr std::size_t kMaxBytes = 100;
  std::string text;
  const std::size_t width = get_trimmed_width(rows, row);
  for (std::size_t i = 0; i < width && text.size() < kMaxBytes; ++i) {
    const std::string_view cell = rows.at(row, i);
    const bool is_long = cell.size() > kMaxBytes;
    const std::size_t space = cell.rfind(' ', kMaxBytes);
    text.append(i > 0 ? " | " : "");
    text.append(is_long ? cell.substr(0, space < kMaxBytes ? space : 0) : cell);
    text.append(is_long ? "..." : "");
  }
  return text;
}

void record_skipped_row(SkippedRows& skipped, const TextRows& rows, std::size_t row) {
  if (skipped.count++ == 0) skipped.first_row = format_row_preview(rows, row);
}

}  // namespace

TableRegionExtractor::TableRegionExtractor(const TextRows& leading_rows)
    : header_(find_header(leading_rows)),
      names_(make_unique_names(header_.cells)),
      classifier_(leading_rows, header_) {
  if (header_.row) report_.header_row = *header_.row + 1;
  for (std::size_t i = 0; i < header_.cells.size(); ++i) {
    if (!trim(header_.cells[i]).empty()) column_count_ = i + 1;
  }
}

bool TableRegionExtractor::repeats_header(const TextRows& rows, std::size_t row) const {
  const std::vector<std::string>& cells = header_.cells;
  if (!header_.row || cells.size() < 2) return false;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    std::string_view cell = rows.at(row, i);
    consume_prefix(cell, "\ufeff");  // BOM left by concatenating files
    if (cell != cells[i]) return false;
  }
  return true;
}

bool TableRegionExtractor::should_skip(const TextRows& rows, std::size_t row) {
  const std::size_t row_index = next_row_index_++;
  const std::size_t width = get_trimmed_width(rows, row);
  if (row_index < header_.first_data_row) {
    if (width > 0 && row_index != header_.row) record_skipped_row(report_.notes, rows, row);
    return true;
  }
  if (classifier_.classify_next(rows, row) || (width > 0 && repeats_header(rows, row))) {
    record_skipped_row(report_.notes, rows, row);
    return true;
  }
  if (width > names_.size()) {
    record_skipped_row(report_.overlong, rows, row);
    return true;
  }
  column_count_ = std::max(column_count_, width);
  return width == 0 && names_.size() > 1;
}

// In a one-column file an empty line is a null, unless no row follows it. Defers the trailing empty
// lines of `rows` until a later row arrives.
void TableRegionExtractor::defer_trailing_empty_rows(TextRows& rows) {
  std::size_t end = rows.size();
  while (end > 0 && rows.width(end - 1) == 0) --end;
  const std::size_t trailing_count = rows.size() - end;
  if (trailing_count > 0) rows.erase_rows([&](std::size_t row) { return row >= end; });
  if (end > 0) rows.prepend_empty_rows(std::exchange(deferred_row_count_, 0));
  deferred_row_count_ += trailing_count;
}

TextTable TableRegionExtractor::extract(TextRows rows) {
  rows.erase_rows([&](std::size_t row) { return should_skip(rows, row); });
  defer_trailing_empty_rows(rows);
  return {.names = {names_.begin(), names_.begin() + column_count_},
          .rows = std::move(rows),
          .raw_names = header_.cells};
}

}  // namespace lakelift
