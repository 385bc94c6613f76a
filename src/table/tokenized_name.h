#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "table/key.h"

// Tokenizes the names of locations, institutions, companies and people, normalizing case, accents,
// punctuation, stop words and common abbreviations.

namespace lakelift {

// The role of a word within a name.
enum class WordRole : std::uint8_t {
  distinctive,  // Louis, Yale: identifies the entity
  qualifier,    // West, Jr, 12: distinguishes similar names, so it is never dropped
  stop_word,    // the, and
  preposition,  // of, at, in
  polity,       // Republic, Kingdom: distinctive, except in a title
  title,        // every word of "Islamic Republic of"

  // Generic roles, which give the type of the entity.
  division,     // County, Province
  company,      // Inc, Ltd
  town,         // City; required in names such as Kansas City
  facility,     // International, Airport
  institution,  // University, School
};

constexpr std::size_t kWordRoleCount = static_cast<std::size_t>(WordRole::institution) + 1;

constexpr bool is_generic(WordRole role) { return role >= WordRole::division; }

struct NameWord {
  std::uint64_t hash;  // hash_string() of its letters
  std::uint8_t begin;  // offset into NameView::letters
  std::uint8_t size;
  WordRole role;
  bool is_dotted : 1;  // followed by a dot, so it may be abbreviated
  bool in_brackets : 1;
  bool after_separator : 1;  // follows a dash, slash, comma or preposition
  bool after_comma : 1;
  bool after_preposition : 1;

  // Returns whether every variant of the name is expected to contain this word.
  bool is_core() const { return !in_brackets && role != WordRole::title && !is_generic(role); }
};

// A view of a name's words.
struct NameView {
  std::span<const NameWord> words;
  std::string_view letters;  // all words, concatenated without separators

  std::string_view text(const NameWord& word) const {
    return {letters.data() + word.begin, word.size};
  }
};

// The normalized words of one name. Allocates only for non-ASCII text.
class TokenizedName {
 public:
  static constexpr std::size_t kMaxLetters = 160;
  static constexpr std::size_t kMaxWords = 14;

  // "Korea, Republic of" is always parsed as "Republic of Korea". "Smith, John" and "Portland,
  // Maine" are indistinguishable, so for those the caller chooses the order.
  enum class Order { as_written, inverted };

  explicit TokenizedName(std::string_view cell, Order order = Order::as_written);

  // False for codes, numbers and prose.
  explicit operator bool() const { return word_count_ > 0; }

  // Returns whether Order::inverted gives a different word order.
  bool may_be_inverted() const { return may_be_inverted_; }

  NameView view() const { return {{words_.data(), word_count_}, {letters_.data(), letter_count_}}; }

 private:
  bool tokenize(std::string_view text);
  bool add_word(std::string_view token, bool in_capitalized_name);
  void handle_punctuation(char mark);
  void drop_campus_suffix();
  void mark_title();
  void resolve_roles();

  std::array<NameWord, kMaxWords> words_;
  std::array<char, kMaxLetters> letters_;
  std::size_t word_count_ = 0;
  std::size_t letter_count_ = 0;
  NameWord next_word_{};  // flags that the preceding punctuation sets on the next word
  bool has_lowercase_ = false;
  bool may_be_inverted_ = false;
};

// Returns a blocking key under which a name is also indexed, so that fuzzy matches can be found. It
// is equal for "St. Louis County", "Saint Louis" and "ST LOUIS CO.", or for "Univ. of Texas -
// Austin" and "The University of Texas at Austin".
//
// Returns nullopt if `cell` is not a name (codes, mostly digits, long prose), or if the key equals
// make_text_key(cell). The key of "Autauga County" is make_text_key("Autauga").
std::optional<KeyHash> make_fuzzy_name_key(std::string_view cell);

}  // namespace lakelift
