#include "base/text.h"

#include <clocale>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

namespace lakelift {

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = to_lower(c);
  return lower;
}

std::string format_integer(std::size_t number) { return fmt::to_string(fmt::group_digits(number)); }

std::string format_count(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_integer(count), noun, count == 1 ? "" : "s");
}

std::string format_name_list(std::span<const std::string> names) {
  constexpr std::size_t kMaxShownNames = 12;
  const std::size_t shown_count = std::min(names.size(), kMaxShownNames);
  std::string list = fmt::to_string(fmt::join(names.first(shown_count), ", "));
  if (shown_count < names.size())
    list += fmt::format(", and {} more", format_integer(names.size() - shown_count));
  return list;
}

bool matches_glob(std::string_view path, std::string_view glob) {
  if (!path.starts_with(glob.substr(0, glob.find_first_of("*?[")))) return false;
  // In Python only `!` negates a character set, so escape a leading `^` as a literal.
  std::string pattern(glob);
  for (std::size_t i = 0; (i = pattern.find("[^", i)) != std::string::npos; i += 6) {
    if (pattern.find(']', i + 2) == std::string::npos) break;
    pattern.replace(i + 1, 1, "[.^.]");
  }
  // In a UTF-8 locale `?` matches one character, not one byte.
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = uselocale(utf8);
  const bool matches = fnmatch(pattern.c_str(), std::string(path).c_str(), FNM_NOESCAPE) == 0;
  uselocale(previous);
  return matches;
}

}  // namespace lakelift
