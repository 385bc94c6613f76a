#include "io/csv/tokenizer.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string_view>

#include <fmt/format.h>
#include <hwy/highway.h>

#include "io/limits.h"
#include "lakelift/error.h"

namespace lakelift {
namespace {

constexpr std::size_t kReserveSampleRows = 128;

// Finds the ends of unquoted cells: a delimiter, a line terminator or the end of the text. Scans 64
// bytes at a time into a bitmask, so varying cell lengths cause no branch mispredictions.
class CellEndScanner {
 public:
  CellEndScanner(std::string_view text, char delimiter) : text_(text), delimiter_(delimiter) {
    scan_window(0);
  }

  bool is_cell_end(std::size_t offset) const {
    return offset == text_.size() || text_[offset] == delimiter_ || text_[offset] == '\n' ||
           text_[offset] == '\r';
  }

  // Returns the first cell end at or after `offset`, which must not exceed the text size.
  std::size_t find_next(std::size_t offset) {
    for (;; offset = window_start_ + kWindowBytes) {
      if (offset - window_start_ >= kWindowBytes) scan_window(offset);
      if (const std::uint64_t mask = end_mask_ >> (offset - window_start_))
        return offset + std::countr_zero(mask);
    }
  }

 private:
  static constexpr std::size_t kWindowBytes = 64;

  // Uses only baseline SIMD instructions, so no runtime dispatch is needed.
  void scan_window(std::size_t start) {
    namespace hn = hwy::HWY_NAMESPACE;
    const hn::CappedTag<std::uint8_t, 16> tag;
    std::uint64_t mask = 0;
    if (start + kWindowBytes <= text_.size()) {
      for (std::size_t i = 0; i < kWindowBytes; i += hn::Lanes(tag)) {
        const auto bytes = hn::LoadU(tag, reinterpret_cast<const std::uint8_t*>(&text_[start + i]));
        const auto equals = [&](char c) { return hn::Eq(bytes, hn::Set(tag, c)); };
        const auto is_end = hn::Or(equals(delimiter_), hn::Or(equals('\n'), equals('\r')));
        mask |= hn::BitsFromMask(tag, is_end) << i;
      }
    } else {
      for (std::size_t offset = start; offset <= text_.size(); ++offset)
        mask |= std::uint64_t{is_cell_end(offset)} << (offset - start);
    }
    window_start_ = start;
    end_mask_ = mask;
  }

  std::string_view text_;
  char delimiter_;
  std::size_t window_start_ = 0;
  std::uint64_t end_mask_ = 0;  // bit i is set if a cell ends at window_start_ + i
};

class DelimitedTokenizer {
 public:
  DelimitedTokenizer(TextRows& rows, Dialect dialect, bool is_complete, LineCounter lines)
      : rows_(rows),
        text_(rows.text()),
        dialect_(dialect),
        is_complete_(is_complete),
        lines_(lines),
        scanner_(text_, dialect.delimiter) {}

  std::size_t run(TokenizeLimits limits) {
    std::size_t consumed = 0;
    while (consumed < text_.size() && rows_.size() < limits.max_rows &&
           rows_.cell_count() < limits.max_cells) {
      if (!read_row()) {
        rows_.drop_pending_row();
        break;
      }
      if (offset_ - consumed > kMaxRowBytes) check_row_size(offset_ - consumed);
      rows_.end_row();
      consumed = offset_;
      if (rows_.size() == kReserveSampleRows) reserve_rows(limits);
    }
    rows_.text() += unescaped_;
    return consumed;
  }

 private:
  // Reserves capacity for the remaining text, extrapolating from the rows so far.
  void reserve_rows(TokenizeLimits limits) {
    const double growth = 1.1 * text_.size() / offset_;
    rows_.reserve(std::min<double>(growth * rows_.size(), limits.max_rows),
                  std::min<double>(growth * rows_.cell_count(), limits.max_cells));
  }

  std::size_t skip_spaces(std::size_t offset) const {
    while (offset < text_.size() && text_[offset] == ' ') ++offset;
    return offset;
  }

  // Returns false if the row may continue beyond the end of the available text.
  bool read_row() {
    const bool space_delimited = dialect_.delimiter == ' ';
    if (space_delimited) offset_ = skip_spaces(offset_);
    if (offset_ == text_.size()) return is_complete_;
    for (bool has_more = text_[offset_] != '\n' && text_[offset_] != '\r'; has_more;) {
      if (!space_delimited) read_plain_cells();
      read_cell();
      if (rows_.pending_row_width() > kMaxColumnCount)
        check_column_count(rows_.pending_row_width());
      if (space_delimited) offset_ = skip_spaces(offset_);
      if (offset_ == text_.size()) return is_complete_;
      has_more = text_[offset_] != '\n' && text_[offset_] != '\r';
      offset_ += has_more && !space_delimited;
    }
    if (text_[offset_++] == '\n') return true;
    if (offset_ == text_.size()) return is_complete_;
    offset_ += text_[offset_] == '\n';
    return true;
  }

  // Fast path for cells that end in a delimiter and start with neither a quote nor a space. The
  // local copies let the loop keep its state in registers.
  void read_plain_cells() {
    const std::string_view text = text_;
    const Dialect dialect = dialect_;
    CellEndScanner scanner = scanner_;
    std::size_t offset = offset_;
    for (std::size_t width = rows_.pending_row_width(); width < kMaxColumnCount; ++width) {
      const std::size_t end = scanner.find_next(offset);
      if (end + 1 >= text.size() || text[end] != dialect.delimiter) break;
      if (text[offset] == dialect.quote || text[offset] == ' ') break;
      add_cell(offset, end - offset);
      offset = end + 1;
    }
    offset_ = offset;
    scanner_ = scanner;
  }

  void read_cell() {
    const std::size_t first = skip_spaces(offset_);
    if (first < text_.size() && text_[first] == dialect_.quote) {
      read_quoted(first + 1);
    } else {
      add_plain_cell(scanner_.find_next(first));
    }
  }

  void add_plain_cell(std::size_t end) {
    add_cell(offset_, end - offset_);
    offset_ = end;
  }

  void add_cell(std::size_t offset, std::size_t size) {
    if (size > kMaxCellBytes) check_cell_size(size);
    rows_.add_cell_range(offset, size);
  }

  bool is_escape(std::size_t offset) const {
    if (offset + 1 == text_.size()) return false;
    const char next = text_[offset + 1];
    if (text_[offset] == dialect_.quote) return next == dialect_.quote;
    return text_[offset] == '\\' && dialect_.backslash_escapes && next == dialect_.quote;
  }

  void read_quoted(std::size_t start) {
    bool escaped = false;
    std::size_t quote = start;
    while ((quote = text_.find(dialect_.quote, quote)) != std::string_view::npos) {
      const bool after_backslash = dialect_.backslash_escapes && text_[quote - 1] == '\\';
      if (!after_backslash && !is_escape(quote)) break;
      escaped = true;
      quote += after_backslash ? 1 : 2;
    }
    if (quote == std::string_view::npos) {
      read_unclosed();
      return;
    }
    const std::size_t after = scanner_.is_cell_end(quote + 1) ? quote + 1 : skip_spaces(quote + 1);
    if (!scanner_.is_cell_end(after)) {
      read_with_stray_quote(start, quote);
      return;
    }
    if (escaped) {
      add_unescaped_cell(start, quote);
    } else {
      add_cell(start, quote - start);
    }
    offset_ = after;
  }

  void add_unescaped_cell(std::size_t start, std::size_t end) {
    const std::size_t offset = unescaped_.size();
    for (std::size_t i = start; i < end; ++i) {
      i += is_escape(i);
      unescaped_ += text_[i];
    }
    add_cell(text_.size() + offset, unescaped_.size() - offset);
  }

  // Handles "He said "no"" (quoted without escapes) and "Weird Al" Yankovic (not quoted).
  void read_with_stray_quote(std::size_t start, std::size_t quote) {
    const bool same_line =
        text_.substr(start, quote - start).find_first_of("\r\n") == std::string_view::npos;
    const std::size_t end = scanner_.find_next(same_line ? quote : start);
    if (same_line && text_[end - 1] == dialect_.quote) {
      add_cell(start, end - 1 - start);
      offset_ = end;
    } else {
      add_plain_cell(end);
    }
  }

  void read_unclosed() {
    if (!is_complete_ && text_.size() - offset_ <= kMaxCellBytes) {  // it may be closed later
      add_plain_cell(text_.size());
    } else if (dialect_.delimiter == '\t') {  // most TSV writers never quote
      add_plain_cell(scanner_.find_next(offset_));
    } else {
      lines_.advance(text_.substr(0, offset_));
      const std::string reason =
          is_complete_ ? "never closed"
                       : fmt::format("not closed within the limit of {} MB", kMaxCellMegabytes);
      throw InputError(
          fmt::format("the quote that opens a cell on line {} is {}", lines_.line(), reason));
    }
  }

  TextRows& rows_;
  std::string_view text_;
  Dialect dialect_;
  bool is_complete_;
  LineCounter lines_;
  CellEndScanner scanner_;
  std::size_t offset_ = 0;
  std::string unescaped_;
};

}  // namespace

std::size_t tokenize(TextRows& rows, Dialect dialect, TokenizeLimits limits, LineCounter lines) {
  return DelimitedTokenizer(rows, dialect, limits.text_is_complete, lines).run(limits);
}

}  // namespace lakelift
