#include "report/screen.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"

namespace lakelift {
namespace {

constexpr std::string_view kColumnSeparator = "  ";
constexpr std::size_t kMinTextWidth = 12;

bool starts_code_point(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) != 0x80; }

std::size_t count_code_points(std::string_view text) {
  return std::ranges::count_if(text, starts_code_point);
}

// Returns the byte offset of the code point at index `count`.
std::size_t get_byte_offset(std::string_view text, std::size_t count) {
  std::size_t offset = 0;
  for (; offset < text.size(); ++offset)
    if (starts_code_point(text[offset]) && count-- == 0) break;
  return offset;
}

std::string fit_to_width(std::string_view text, TerminalTable::Layout layout, std::size_t width) {
  const std::size_t size = count_code_points(text);
  if (layout == TerminalTable::Layout::number) return fmt::format("{:>{}}", text, width);
  if (size <= width) return fmt::format("{:<{}}", text, width);
  return layout == TerminalTable::Layout::path ? truncate_start(text, width)
                                               : truncate_end(text, width);
}

}  // namespace

std::string Screen::stylize(TextStyle style, std::string_view text) const {
  constexpr auto kCodes = std::to_array<std::string_view>({"", "1", "2", "1;32", "1;33", "1;31"});
  if (!color || style == TextStyle::plain) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes[static_cast<std::size_t>(style)], text);
}

std::string sanitize(std::string_view text, bool keep_line_breaks) {
  std::string safe;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const bool is_c1_control =
        byte == 0xc2 && i + 1 < text.size() && static_cast<unsigned char>(text[i + 1]) < 0xa0;
    if (is_space(text[i])) {
      safe += keep_line_breaks && text[i] == '\n' ? '\n' : ' ';
    } else if (byte < 0x20 || byte == 0x7f || is_c1_control) {
      safe += "\ufffd";
      i += is_c1_control;
    } else {
      safe += text[i];
    }
  }
  return safe;
}

std::string truncate_start(std::string_view text, std::size_t length) {
  const std::size_t size = count_code_points(text);
  if (size <= length) return std::string(text);
  return fmt::format("…{}", text.substr(get_byte_offset(text, size - length + 1)));
}

std::string truncate_end(std::string_view text, std::size_t length) {
  if (count_code_points(text) <= length) return std::string(text);
  return fmt::format("{}…", text.substr(0, get_byte_offset(text, length - 1)));
}

std::string quote_for_shell(std::string_view text) {
  const auto is_safe = [](char c) {
    return is_letter(c) || is_digit(c) || std::string_view("_-./:").find(c) != std::string::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_safe)) return std::string(text);
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return quoted + '\'';
}

void TerminalTable::add_row(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = sanitize(cell);
  rows_.push_back(std::move(cells));
}

std::vector<std::size_t> TerminalTable::compute_widths(std::size_t screen_width) const {
  std::vector<std::size_t> widths;
  for (std::size_t c = 0; c < headings_.size(); ++c) {
    std::size_t& width = widths.emplace_back(count_code_points(headings_[c].title));
    for (const auto& row : rows_) width = std::max(width, count_code_points(row[c]));
    if (screen_width > 0) width = std::min(width, screen_width);
  }
  // Shrink the widest non-numeric column until the table fits.
  const auto get_total_width = [&] {
    return std::reduce(widths.begin(), widths.end()) + kColumnSeparator.size() * widths.size();
  };
  while (screen_width > 0 && get_total_width() > screen_width) {
    std::size_t* widest = nullptr;
    for (std::size_t c = 0; c < widths.size(); ++c) {
      if (headings_[c].layout != Layout::number && widths[c] > (widest ? *widest : kMinTextWidth))
        widest = &widths[c];
    }
    if (!widest) break;
    --*widest;
  }
  return widths;
}

std::string TerminalTable::render(const Screen& screen) const {
  const std::vector<std::size_t> widths = compute_widths(screen.width);
  const auto format_line = [&](const auto& get_cell, const auto& get_style) {
    std::string text;
    for (std::size_t c = 0; c < headings_.size(); ++c) {
      std::string cell = fit_to_width(get_cell(c), headings_[c].layout, widths[c]);
      if (c + 1 == headings_.size()) cell.erase(cell.find_last_not_of(' ') + 1);
      text.append(kColumnSeparator).append(screen.stylize(get_style(c), cell));
    }
    return text.erase(text.find_last_not_of(' ') + 1) + '\n';
  };
  std::string text =
      format_line([&](auto c) { return headings_[c].title; }, [](auto) { return TextStyle::dim; });
  for (const auto& row : rows_)
    text += format_line([&](auto c) { return row[c]; }, [&](auto c) { return headings_[c].style; });
  return text;
}

}  // namespace lakelift
