#include "io/csv/csv_reader.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

#include "base/parallel.h"
#include "base/text.h"
#include "io/layout/table_region.h"
#include "io/limits.h"
#include "io/parameters.h"
#include "lakelift/error.h"

namespace lakelift {
namespace {

// Throws InputError for Git LFS pointers and HTML pages, which would parse as malformed tables.
void reject_non_tabular_text(std::string_view text) {
  const std::string start = to_lower(trim(text.substr(0, 256)));
  if (start.starts_with("version https://git-lfs"))
    throw InputError("a Git LFS pointer, not the data; fetch it with git lfs pull");
  if (start.starts_with("<!doctype html") || start.starts_with("<html"))
    throw InputError("a web page, not a table");
}

// Counts the lines at the start of `text` that are empty or start with #.
std::size_t count_leading_comments(std::string_view text) {
  std::size_t end = 0;
  while (end < text.size() && (text[end] == '#' || text[end] == '\n' || text[end] == '\r'))
    end = std::min(text.find_first_of("\r\n", end), text.size() - 1) + 1;
  LineCounter lines;
  lines.advance(text.substr(0, end));
  return lines.line() - 1;
}

struct TextBlock {
  TextRows rows;
  std::size_t length = 0;  // input bytes, excluding the appended unescaped cells
  bool is_last = false;
  std::optional<std::size_t> consumed{};  // bytes in complete rows, once tokenized

  std::string_view text() const { return std::string_view(rows.text()).substr(0, length); }
};

// Returns a likely row boundary near the end of `text`, assuming that `text` starts a row: the
// offset after a newline that is preceded by an even number of quotes.
std::size_t guess_row_boundary(std::string_view text, char quote) {
  const std::size_t last_line_start = text.rfind('\n') + 1;
  if (last_line_start == 0) return text.size();
  bool in_quotes = false;
  if (text.find(quote) < last_line_start)
    in_quotes = std::ranges::count(text.substr(0, last_line_start), quote) % 2 == 1;
  for (std::size_t offset = last_line_start; 2 * offset > last_line_start; --offset) {
    if (text[offset - 1] == '\n' && !in_quotes) return offset;
    in_quotes ^= text[offset - 1] == quote;
  }
  return last_line_start;  // an unbalanced quote is literal text
}

void tokenize_speculatively(TextBlock& block, Dialect dialect) try {
  block.consumed = tokenize(block.rows, dialect, {.text_is_complete = block.is_last});
} catch (const InputError&) {
  block.consumed.reset();  // the serial retry reports a real error with its line number
}

// Buffers text from a TextStream and tokenizes it into rows.
class DelimitedReader {
 public:
  explicit DelimitedReader(TextStream& stream) : stream_(stream) {
    fill_buffer(text_, kDialectDetectionBytes);
  }

  std::string& text() { return text_; }

  // Returns the first rows without consuming them. Grows the buffer until it holds two rows.
  TextRows peek_rows(Dialect dialect) {
    for (std::size_t bytes = kDialectDetectionBytes;; fill_buffer(text_, bytes *= 2)) {
      const std::string_view start = std::string_view(text_).substr(0, bytes);
      const bool is_complete = !has_more_ && start.size() == text_.size();
      // Doubled because every other line may be empty.
      const std::size_t max_rows = count_leading_comments(start) + 2 * kHeaderSearchRows;
      TextRows rows{std::string(start)};
      tokenize(rows, dialect, {is_complete, max_rows, kDialectDetectionBytes});
      if (is_complete || rows.size() >= 2) return rows;
      check_row_size(bytes / 2);
    }
  }

  // Passes all rows to `sink`, one part at a time.
  void read_all_rows(Dialect dialect, PartSize size, const RowSink& sink) {
    if (size.in_parallel) {
      const auto filler = std::bind_front(&DelimitedReader::fill_buffer, this);
      tokenize_in_blocks(std::move(text_), filler, dialect, size.bytes, sink);
      return;
    }
    do {
      TextRows rows = read_rows(dialect, size);
      sink(std::move(rows), is_exhausted());
    } while (!is_exhausted());
  }

 private:
  bool is_exhausted() const { return !has_more_ && text_.empty(); }

  // Returns at least one row, unless the input is exhausted.
  TextRows read_rows(Dialect dialect, PartSize size) {
    const std::size_t max_cells = std::max<std::size_t>(size.max_cells(), 1);
    for (fill_buffer(text_, size.bytes);; fill_buffer(text_, 2 * text_.size())) {
      const std::size_t length = text_.size();
      TextRows rows(std::exchange(text_, {}));
      const std::size_t end = tokenize(rows, dialect, {!has_more_, max_cells, max_cells}, lines_);
      text_ = rows.text().substr(end, length - end);
      if (is_exhausted()) return rows;
      lines_.advance(std::string_view(rows.text()).substr(0, end));
      if (end > 0) return rows;
      check_row_size(length);
    }
  }

  bool fill_buffer(std::string& text, std::size_t bytes) {
    if (!has_more_) return false;
    has_more_ = stream_.fill(text, bytes);
    if (!has_more_ && text.ends_with('\x1a')) text.pop_back();  // DOS end-of-file marker
    return has_more_;
  }

  TextStream& stream_;
  std::string text_;
  bool has_more_ = true;
  LineCounter lines_;
};

}  // namespace

void tokenize_in_blocks(std::string initial_text, const TextFiller& fill, Dialect dialect,
                        std::size_t block_bytes, const RowSink& sink) {
  std::string buffer = std::move(initial_text);
  bool at_end = false;
  const auto read_block = [&](TextBlock& block) {
    if (at_end) return false;
    at_end = !fill(buffer, block_bytes + 1) && buffer.size() <= block_bytes;
    const std::string_view window = std::string_view(buffer).substr(0, block_bytes);
    const std::size_t length = at_end ? window.size() : guess_row_boundary(window, dialect.quote);
    block = {TextRows(buffer.substr(0, length)), length, at_end};
    buffer.erase(0, length);
    return true;
  };

  std::string partial_row;  // a row that the committed blocks have not terminated
  LineCounter lines;
  const auto commit_block = [&](TextBlock& block) {
    if (!block.consumed || !partial_row.empty()) {
      block.length = partial_row.append(block.text()).size();
      block.rows = TextRows(std::move(partial_row));
      block.consumed = tokenize(block.rows, dialect, {.text_is_complete = block.is_last}, lines);
    }
    partial_row = block.text().substr(*block.consumed);
    check_row_size(partial_row.size());
    lines.advance(block.text().substr(0, *block.consumed));
    if (block.is_last || *block.consumed > 0) sink(std::move(block.rows), block.is_last);
  };
  run_pipeline<TextBlock>(
      read_block, [&](TextBlock& block) { tokenize_speculatively(block, dialect); }, commit_block);
}

ReadReport read_csv(TextStream& stream, DelimiterHint hint, PartSize size, const PartSink& sink) {
  DelimitedReader reader(stream);
  reject_non_tabular_text(reader.text());
  const Dialect dialect = detect_dialect(reader.text(), hint);
  TableRegionExtractor extractor(reader.peek_rows(dialect));
  reader.read_all_rows(dialect, size, [&](TextRows rows, bool is_last) {
    TextTable part = extractor.extract(std::move(rows));
    part.prefers_decimal_comma = dialect.delimiter == ';';
    sink(std::move(part), is_last);
  });

  ReadReport report = extractor.report();
  report.encoding = stream.encoding();
  report.delimiter = dialect.delimiter;
  return report;
}

}  // namespace lakelift
