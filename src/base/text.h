#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

// Small helpers for UTF-8 text. None depends on the locale.

namespace lakelift {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
constexpr bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
constexpr bool is_letter(char c) { return is_upper(c) || is_lower(c); }
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }
constexpr char to_lower(char c) { return is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c; }

constexpr bool is_all_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, is_digit);
}

// Returns the run of digits at the start of `text`, which may be empty.
constexpr std::string_view get_leading_digits(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, is_digit)};
}

// If `text` has the prefix or suffix, these remove it and return true.
constexpr bool consume_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}
constexpr bool consume_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

// Returns `text` without leading and trailing whitespace, including no-break spaces.
constexpr std::string_view trim(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\u00a0";
  while (!text.empty()) {
    if (is_space(text.front())) {
      text.remove_prefix(1);
    } else if (is_space(text.back())) {
      text.remove_suffix(1);
    } else if (!consume_prefix(text, kNoBreakSpace) && !consume_suffix(text, kNoBreakSpace)) {
      break;
    }
  }
  return text;
}

std::string to_lower(std::string_view text);

// Formats `count` with a singular or plural `noun`: "1 row", "3,107 rows".
std::string format_count(std::size_t count, std::string_view noun);

// Formats `number` with thousands separators: "3,107".
std::string format_integer(std::size_t number);

// Joins the first 12 `names` with commas, followed by the number of names omitted.
std::string format_name_list(std::span<const std::string> names);

// Matches `path` against `glob` like Python's fnmatchcase: case-sensitive, and `*` matches `/`.
bool matches_glob(std::string_view path, std::string_view glob);

}  // namespace lakelift
