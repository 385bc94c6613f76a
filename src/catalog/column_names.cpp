#include "catalog/column_names.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "base/text.h"
#include "catalog/parameters.h"
#include "table/column_roles.h"
#include "table/words.h"

namespace lakelift {
namespace {

constexpr auto kFillerWords =
    std::to_array<std::string_view>({"name", "of", "the", "de", "del", "total", "count"});
constexpr auto kYearSynonyms = std::to_array<std::string_view>({"year", "yr", "season", "time"});
// Matched as prefixes, which covers ranking, Rangliste, posicion and Platzierung.
constexpr auto kRankPrefixes = std::to_array<std::string_view>(
    {"rank", "rangl", "rango", "posi", "platz", "puesto", "classement", "clasificacion"});
constexpr auto kRankWords = std::to_array<std::string_view>({"rang", "rk", "place"});
constexpr auto kRowNumberNames = std::to_array<std::string_view>(
    {"rownames", "row.names", "rowname", "unnamed: 0", "...1", "__index_level_0__"});
// Singular and plural endings, after split_name_words() has removed a final s: pais and paises,
// box and boxes, luz and luces, cartao and cartoes, canal and canais, shelf and shelves.
constexpr auto kPluralEndings = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"", "se"}, {"x", "xe"}, {"z", "ce"}, {"ao", "oe"}, {"al", "ai"}, {"f", "ve"}});

bool is_generic_word(std::string_view word) {
  return is_id_word(word) || contains_word(word, kFillerWords);
}

// Returns whether `word` is `stem`, alone or compounded with a generic word, as in kundennummer.
bool has_stem(std::string_view word, std::string_view stem) {
  return consume_prefix(word, stem) && (word.empty() || is_generic_word(word));
}

bool is_plural_of(std::string_view plural, std::string_view singular) {
  return std::ranges::any_of(kPluralEndings, [&](const auto& endings) {
    if (!singular.ends_with(endings.first)) return false;
    std::string_view rest = plural;
    return consume_prefix(rest, singular.substr(0, singular.size() - endings.first.size())) &&
           rest == endings.second;
  });
}

// Returns whether two words differ at most in a short ending, as plurals do in most languages.
bool are_inflections(std::string_view a, std::string_view b) {
  if (a.size() > b.size()) std::swap(a, b);
  const std::size_t common_length = std::ranges::mismatch(a, b).in1 - a.begin();
  // A last letter may change only after a longer stem: cliente and clienti, but not state and
  // status.
  const bool has_common_stem = common_length == a.size() ? common_length >= kMinWordStemLength
                                                         : common_length + 1 == a.size() &&
                                                               common_length > kMinWordStemLength;
  return a == b || is_plural_of(b, a) ||
         (has_common_stem && b.size() <= common_length + kMaxWordEndingLength);
}

// Returns whether `word` is an inflection of `table_word`, after removing a compounded id word.
bool refers_to_table_word(std::string_view word, std::string_view table_word) {
  for (std::size_t length = word.size(); length >= kMinWordStemLength; --length) {
    if (is_id_word(word.substr(length)) && are_inflections(word.substr(0, length), table_word))
      return true;
  }
  return are_inflections(word, table_word);
}

// Returns whether `word` is a prefix of `table_word`, or its first letter and some consonants.
bool abbreviates_word(std::string_view word, std::string_view table_word) {
  if (table_word.starts_with(word) || refers_to_table_word(word, table_word)) return true;
  if (word.front() != table_word.front() ||
      word.find_first_of("aeiou", 1) != std::string_view::npos)
    return false;
  std::size_t position = 0;
  for (const char letter : word.substr(1)) {
    position = table_word.find(letter, position + 1);
    if (position == std::string_view::npos) return false;
  }
  return true;
}

// Returns whether each of `stems` is the stem of one of `words`.
bool contains_stems(const std::vector<std::string>& words, const std::vector<std::string>& stems) {
  return !stems.empty() && std::ranges::all_of(stems, [&](const std::string& stem) {
    return std::ranges::any_of(words, [&](const auto& word) { return has_stem(word, stem); });
  });
}

// Returns whether `is_match(word, table_word)` holds for `words` and the last of `table_words`.
bool ends_with_words(std::span<const std::string> table_words, std::span<const std::string> words,
                     auto is_match) {
  return table_words.size() >= words.size() &&
         std::ranges::equal(words, table_words.last(words.size()), is_match);
}

NameMatch match_words(const std::vector<std::string>& a, const std::vector<std::string>& b) {
  if (!contains_stems(a, b) && !contains_stems(b, a)) return NameMatch::none;
  return a.size() == b.size() ? NameMatch::same_entity : NameMatch::partial;
}

}  // namespace

KeyName::KeyName(std::string_view name) {
  const std::vector<std::string> words = split_name_words(name);
  is_id_word_ = words.size() == 1 && is_id_word(words.front());
  for (const std::string& word : words) {
    joined_words_ += word;
    if (is_all_digits(word)) {
      digits_ += word + ' ';
    } else if (contains_word(word, kYearSynonyms)) {
      entity_words_.emplace_back("year");
    } else if (word.size() > 1 && !is_generic_word(word)) {
      entity_words_.push_back(word);
    }
  }
  constexpr std::size_t kPrefixLength = 3;
  for (const std::string& word : entity_words_.empty() ? words : entity_words_) {
    if (word == "year")
      prefixes_.insert(prefixes_.end(), kYearSynonyms.begin(), kYearSynonyms.end());
    prefixes_.push_back(word.substr(0, kPrefixLength));
  }
}

bool KeyName::may_match(std::string_view text) const {
  if (!std::ranges::all_of(text, is_ascii)) return true;  // accents are folded only in words
  const auto lower = [](char c) { return to_lower(c); };
  return std::ranges::any_of(prefixes_, [&](const std::string& prefix) {
    return !std::ranges::search(text, prefix, {}, lower).empty();
  });
}

NameMatch KeyName::match(const KeyName& other, std::string_view table_path) const {
  if (joined_words_ == other.joined_words_)
    return is_generic() ? NameMatch::generic : NameMatch::same_entity;
  if (entity_words_.empty()) return NameMatch::none;
  if (other.is_id_word_) {
    if (names_table(table_path)) return NameMatch::same_entity;
    const KeyName table(get_file_stem(table_path));
    return std::min(match_words(entity_words_, table.entity_words_), NameMatch::partial);
  }
  if (!digits_.empty() && !other.digits_.empty() && digits_ != other.digits_)
    return NameMatch::none;
  return match_words(entity_words_, other.entity_words_);
}

bool KeyName::names_table(std::string_view table_path) const {
  return !entity_words_.empty() && ends_with_words(KeyName(get_file_stem(table_path)).entity_words_,
                                                   entity_words_, refers_to_table_word);
}

bool KeyName::abbreviates_table(std::string_view table_path) const {
  return !entity_words_.empty() && ends_with_words(KeyName(get_file_stem(table_path)).entity_words_,
                                                   entity_words_, abbreviates_word);
}

bool are_names_equivalent(std::string_view a, std::string_view b) {
  const auto join_words = [](std::string_view name) {
    std::string joined;
    for (const std::string& word : split_name_words(name)) joined += word;
    return joined;
  };
  return a == b || join_words(a) == join_words(b);
}

bool are_names_related(std::string_view left, std::string_view right, std::string_view table_path) {
  return left == right || KeyName(left).match(KeyName(right), table_path) != NameMatch::none;
}

bool is_rank_name(std::string_view name) {
  return std::ranges::any_of(split_name_words(name), [](std::string_view word) {
    const auto is_prefix = [&](std::string_view prefix) { return word.starts_with(prefix); };
    return contains_word(word, kRankWords) || word.ends_with("rank") ||
           std::ranges::any_of(kRankPrefixes, is_prefix);
  });
}

bool is_row_number_name(std::string_view name) {
  return contains_word(to_lower(name), kRowNumberNames);
}

bool is_row_number_column(const ColumnInfo& column) {
  if (is_row_number_name(column.name)) return column.kind == ColumnKind::number;
  return column.is_row_number && column.name == "column_1";
}

}  // namespace lakelift
