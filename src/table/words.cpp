#include "table/words.h"

#include <algorithm>

#include "base/text.h"
#include "table/key.h"

namespace lakelift {
namespace {

bool starts_word(std::string_view name, std::size_t i) {
  const char previous = name[i - 1];
  const bool next_is_lower = i + 1 < name.size() && is_lower(name[i + 1]);
  if (is_upper(name[i])) return is_lower(previous) || (is_upper(previous) && next_is_lower);
  return is_digit(name[i]) != is_digit(previous);
}

}  // namespace

std::vector<std::string> split_name_words(std::string_view name) {
  std::vector<std::string> words{""};
  for (std::size_t i = 0; i < name.size(); ++i) {
    const bool in_word = is_letter(name[i]) || is_digit(name[i]) || !is_ascii(name[i]);
    if (!words.back().empty() && (!in_word || starts_word(name, i))) words.emplace_back();
    if (in_word) words.back() += name[i];
  }
  if (words.back().empty()) words.pop_back();
  for (std::string& word : words) {
    word = fold_text(word);
    if (word.size() > 4 && word.ends_with("ies")) word.replace(word.size() - 3, 3, "y");
    if (word.size() > 2 && word.ends_with('s') && !word.ends_with("ss")) word.pop_back();
  }
  return words;
}

std::string_view get_file_stem(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name.substr(0, name.find('.'));
}

bool contains_word(std::string_view word, Keywords keywords) {
  return std::ranges::find(keywords, word) != keywords.end();
}

bool contains_any_word(std::span<const std::string> words, Keywords keywords) {
  return std::ranges::any_of(words, [&](auto& word) { return contains_word(word, keywords); });
}

}  // namespace lakelift
