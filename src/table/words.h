#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// Tokenization of column and file names.

namespace lakelift {

// Splits `name` into lower-case singular words: "countyFIPS_codes" gives county, fip, code.
std::vector<std::string> split_name_words(std::string_view name);

// Returns the file name in `path` without its directories and extensions.
std::string_view get_file_stem(std::string_view path);

using Keywords = std::span<const std::string_view>;

// Return whether `word`, or any of `words`, is one of `keywords`.
bool contains_word(std::string_view word, Keywords keywords);
bool contains_any_word(std::span<const std::string> words, Keywords keywords);

}  // namespace lakelift
