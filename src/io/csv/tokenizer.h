#pragma once

#include <cstddef>
#include <limits>
#include <string>

#include "io/text_stream.h"
#include "table/text_table.h"

namespace lakelift {

// The delimiter and quoting rules of a file.
struct Dialect {
  char delimiter = ',';            // a space means any run of spaces
  bool backslash_escapes = false;  // \" inside quotes, as well as ""
  char quote = '"';
};

// The delimiter implied by the file extension, used when the first lines are ambiguous.
enum class DelimiterHint { comma, tab, none };

// Detects the dialect of `text`, the start of a file. An Excel `sep=;` line takes precedence and is
// blanked in `text`, preserving line numbers. A space is tried as the delimiter only with
// DelimiterHint::none or between quoted column names.
Dialect detect_dialect(std::string& text, DelimiterHint hint);

// Conditions at which tokenize() stops.
struct TokenizeLimits {
  bool text_is_complete = true;  // if false, an unterminated last line is not consumed
  std::size_t max_rows = std::numeric_limits<std::size_t>::max();
  std::size_t max_cells = std::numeric_limits<std::size_t>::max();
};

// Splits the text of `rows` into rows and cells, and returns the number of bytes consumed. Lines
// end in any mix of LF, CRLF and CR; an empty line has no cells. Quoting follows RFC 4180, and a
// stray quote is kept as text. Unescaped copies of cells are appended to the text. Throws
// InputError for an unclosed quote, or if a cell, row or column limit is exceeded. `lines` must
// have been advanced over the preceding text.
std::size_t tokenize(TextRows& rows, Dialect dialect, TokenizeLimits limits = {},
                     LineCounter lines = {});

}  // namespace lakelift
