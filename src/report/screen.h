#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

// Text styling, escaping and table layout for terminals.

namespace lakelift {

enum class TextStyle { plain, bold, dim, success, warning, error };

// The capabilities of an output stream.
struct Screen {
  bool color = false;
  std::size_t width = 0;  // in characters; 0 means unlimited, as for a pipe

  // Returns `text` in the escape codes of `style`, or unchanged if `color` is false.
  std::string stylize(TextStyle style, std::string_view text) const;
};

// Replaces control characters in `text`, so that file contents cannot inject terminal escapes.
std::string sanitize(std::string_view text, bool keep_line_breaks = false);

// Shorten `text` to `length` code points, at least 1, by replacing its start or end with an
// ellipsis.
std::string truncate_start(std::string_view text, std::size_t length);
std::string truncate_end(std::string_view text, std::size_t length);

// Returns `text` as a single shell argument, quoted if necessary.
std::string quote_for_shell(std::string_view text);

// A table of aligned text columns below a heading row.
class TerminalTable {
 public:
  enum class Layout {
    number,  // right-aligned, never truncated
    text,    // truncated at the end if the screen is too narrow
    path,    // truncated at the start
  };
  struct Heading {
    std::string_view title;
    Layout layout = Layout::text;
    TextStyle style = TextStyle::plain;
  };

  TerminalTable(std::initializer_list<Heading> headings) : headings_(headings) {}

  // `cells` must have one entry per heading.
  void add_row(std::vector<std::string> cells);
  std::string render(const Screen& screen) const;

 private:
  std::vector<std::size_t> compute_widths(std::size_t screen_width) const;

  std::vector<Heading> headings_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace lakelift
