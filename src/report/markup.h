#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "report/screen.h"

// Injection-safe HTML and SVG: only compile-time format strings can contain markup.

namespace lakelift {

// HTML or SVG source in which all text is already escaped.
struct Markup {
  std::string source;

  Markup& operator+=(const Markup& other) {
    source += other.source;
    return *this;
  }
};

// Converts a format_html() argument. Text is escaped for element content or a quoted attribute.
inline std::string escape_markup(std::string_view text) {
  std::string escaped;
  for (const char c : sanitize(text, /*keep_line_breaks=*/true)) {
    if (std::string_view("<>&\"'").find(c) == std::string_view::npos) {
      escaped += c;
    } else {
      escaped += fmt::format("&#{};", static_cast<int>(c));
    }
  }
  return escaped;
}
inline const std::string& escape_markup(const Markup& nested) { return nested.source; }
inline double escape_markup(std::floating_point auto number) { return number; }
inline auto escape_markup(std::integral auto number) { return number; }

template <typename... Arguments>
Markup format_html(
    fmt::format_string<decltype(escape_markup(std::declval<const Arguments&>()))...> format,
    const Arguments&... arguments) {
  return {fmt::format(format, escape_markup(arguments)...)};
}

}  // namespace lakelift
