#include <algorithm>
#include <string_view>

#include "base/text.h"
#include "execution/name_matcher.h"
#include "execution/parameters.h"

namespace lakelift {
namespace {

// A single edit may be a different name (Greenville, Greensville); a doubled or swapped letter
// rarely is (Tennesee, Tennessee).
enum class TypoKind { none, single_edit, doubled_or_swapped };

// Classifies the one typo that turns `a` into `b`. A difference at either end usually indicates a
// different name and gives `none`: Hernandez and Fernandez, Dominica and Dominican.
TypoKind classify_typo(std::string_view a, std::string_view b) {
  if (a.size() < b.size()) std::swap(a, b);
  if (a.size() > b.size() + 1 || a.back() != b.back()) return TypoKind::none;
  const std::size_t i = std::ranges::mismatch(a, b).in1 - a.begin();
  if (i < kMinLettersBeforeTypo || i >= b.size() || !is_ascii(a[i])) return TypoKind::none;
  const bool is_doubled = a[i] == a[i - 1];
  a.remove_prefix(i);
  b.remove_prefix(i);
  if (a.size() > b.size()) {
    if (a.substr(1) != b) return TypoKind::none;
    return is_doubled ? TypoKind::doubled_or_swapped : TypoKind::single_edit;
  }
  if (a.substr(1) == b.substr(1)) return TypoKind::single_edit;
  const bool is_swapped = a[0] == b[1] && a[1] == b[0] && a.substr(2) == b.substr(2);
  return is_swapped ? TypoKind::doubled_or_swapped : TypoKind::none;
}

// The current word of one of the two names being compared.
struct NameCursor {
  NameView name;
  std::size_t index = 0;
  const NameWord* skipped_generic = nullptr;  // the last generic word or title skipped
  bool skipped_detail = false;                // a parenthesized word or an initial was skipped

  std::size_t remaining() const { return name.words.size() - index; }
  const NameWord& word() const { return name.words[index]; }
  std::string_view text() const { return name.text(word()); }
};

// Returns whether the current word of `brief` abbreviates that of `full`.
bool is_abbreviation(const NameCursor& brief, const NameCursor& full) {
  const std::string_view prefix = brief.text();
  const std::string_view word = full.text();
  if (prefix[0] != word[0] || word.size() < prefix.size() + kMinOmittedLetters) return false;
  if (!word.starts_with(prefix) || brief.word().role == WordRole::qualifier) return false;
  if (prefix.size() > 2) return brief.word().is_dotted;
  if (prefix == "co") return word == "county" || word == "company";
  if (prefix == "st") return word == "state";
  if (prefix == "is") return word == "island" || word == "islands";
  // A single letter is usually a person's initial and would match too many words.
  return prefix.size() == 1 && (word == "north" || word == "south" || word == "east" ||
                                word == "west" || word == "university");
}

// Returns whether `brief` is a long name that ends within the current word of `full`.
bool is_truncation(const NameCursor& brief, const NameCursor& full) {
  if (brief.remaining() > 1 || brief.name.letters.size() < kMinTruncatedNameLength) return false;
  return full.word().role != WordRole::qualifier && full.text().starts_with(brief.text());
}

class NameComparison {
 public:
  NameComparison(NameView query, NameView candidate, const ColumnWordStats& column)
      : query_{query}, candidate_{candidate}, column_(column) {}

  MatchQuality compare() {
    while (query_.remaining() > 0 || candidate_.remaining() > 0) {
      if (query_.remaining() > 0 && candidate_.remaining() > 0 && align_words()) continue;
      if (skip_suffix()) break;
      const bool query_is_longer = query_.remaining() > candidate_.remaining();
      if (skip_word(query_is_longer ? query_ : candidate_)) continue;
      if (!skip_word(query_is_longer ? candidate_ : query_)) return MatchQuality::none;
    }
    return has_enough_overlap() && !has_conflict() ? quality_ : MatchQuality::none;
  }

 private:
  // Advances both cursors and returns true if the current words are equivalent.
  bool align_words() {
    if (query_.text().front() != candidate_.text().front()) return false;
    if (query_.word().hash == candidate_.word().hash) {
      shared_core_count_ += query_.word().is_core() || candidate_.word().is_core();
      ++shared_word_count_;
    } else if (align_compound_word()) {
      return true;
    } else if (is_abbreviation(query_, candidate_) || is_abbreviation(candidate_, query_)) {
      has_core_abbreviation_ |=
          query_.word().is_core() && query_.text().size() >= kMinCoreAbbreviationLength;
    } else if (is_truncation(query_, candidate_) || is_truncation(candidate_, query_)) {
      query_.index = query_.name.words.size() - 1;
      candidate_.index = candidate_.name.words.size() - 1;
      quality_ = std::min(quality_, MatchQuality::weak);
    } else if (!align_mistyped_words()) {
      return false;
    }
    ++query_.index;
    ++candidate_.index;
    return true;
  }

  // Aligns several words with their concatenation: De Kalb and DeKalb.
  bool align_compound_word() {
    const bool query_is_split = query_.word().size < candidate_.word().size;
    NameCursor& split = query_is_split ? query_ : candidate_;
    NameCursor& joined = query_is_split ? candidate_ : query_;
    std::string_view rest = joined.text();
    std::size_t index = split.index;
    for (; !rest.empty(); ++index) {
      if (index == split.name.words.size()) return false;
      if (!consume_prefix(rest, split.name.text(split.name.words[index]))) return false;
    }
    quality_ = std::min(quality_, MatchQuality::weak);
    split.index = index;
    ++joined.index;
    ++shared_core_count_;
    ++shared_word_count_;
    return true;
  }

  bool align_mistyped_words() {
    const std::size_t size = std::max(query_.word().size, candidate_.word().size);
    if (typo_ != TypoKind::none || size < kMinTypoWordLength) return false;
    const TypoKind typo = classify_typo(query_.text(), candidate_.text());
    // A word that occurs elsewhere in the column is not a typo.
    if (typo == TypoKind::none || column_.names_with_word.count(query_.word().hash) > 0)
      return false;
    typo_ = typo;
    is_typo_sufficient_ = typo == TypoKind::doubled_or_swapped && size >= kMinSoleTypoWordLength;
    quality_ = std::min(quality_, MatchQuality::weak);
    return true;
  }

  // Lets the query "Tulane University" match "Tulane University of Louisiana". Not symmetric: a
  // query that names a branch does not match the parent institution.
  bool skip_suffix() {
    if (query_.remaining() > 0 || candidate_.index == 0) return false;
    if (!candidate_.word().after_separator || !candidate_.word().is_core()) return false;
    const WordRole last = candidate_.name.words[candidate_.index - 1].role;
    if (last != WordRole::institution && last != WordRole::division) return false;
    const bool is_short = candidate_.remaining() <= kMaxSuffixWords;
    quality_ = std::min(quality_, is_short ? MatchQuality::weak : MatchQuality::competing);
    return true;
  }

  bool skip_word(NameCursor& side) {
    if (side.remaining() == 0) return false;
    const MatchQuality quality = rate_skip(side);
    if (quality == MatchQuality::none) return false;
    const NameWord& word = side.word();
    if (is_generic(word.role) || word.role == WordRole::title) side.skipped_generic = &word;
    side.skipped_detail |= word.in_brackets || word.size == 1;
    quality_ = std::min(quality_, quality);
    ++side.index;
    return true;
  }

  // Returns the best quality that remains possible if the current word of `side` is skipped.
  MatchQuality rate_skip(const NameCursor& side) const {
    using enum MatchQuality;
    const NameWord& word = side.word();
    if (word.role == WordRole::qualifier) return word.in_brackets ? competing : none;
    if (word.in_brackets || word.role == WordRole::title) return weak;
    if (word.role == WordRole::company) return strong;
    // In a column of airports, Franklin County does not match Franklin.
    if (word.role == WordRole::division)
      return is_frequent_role(WordRole::facility) ? competing : strong;
    if (is_generic(word.role)) return rate_generic_skip(side);
    if (is_middle_initial(side)) return weak;
    return &side == &candidate_ ? rate_common_word_skip() : none;
  }

  std::uint32_t count_names_with_role(WordRole role) const {
    return column_.names_with_role[static_cast<std::size_t>(role)];
  }

  bool is_frequent_role(WordRole role) const {
    return count_names_with_role(role) >= kMinRoleFraction * column_.name_count;
  }

  // In a column of cities, "Boston University" does not match Boston.
  MatchQuality rate_generic_skip(const NameCursor& side) const {
    const WordRole role = side.word().role;
    if (side.index == 0 || !is_frequent_role(role)) return MatchQuality::competing;
    if (role == WordRole::town) {
      const std::uint32_t count = count_names_with_role(role);
      const bool is_label =
          count >= kMinCommonWordCount && count >= kCommonWordFraction * column_.name_count;
      return is_label ? MatchQuality::strong : MatchQuality::competing;
    }
    // Anderson Regional and Anderson Municipal may both be shortened to Anderson.
    return side.text() == "airport" ? MatchQuality::strong : MatchQuality::weak;
  }

  MatchQuality rate_common_word_skip() const {
    // Skips only at either end of the name, which also avoids the lookup for most non-matches.
    const bool is_leading = candidate_.index == 0 && candidate_.remaining() > query_.remaining();
    if (query_.remaining() > 0 && !is_leading) return MatchQuality::none;
    const std::uint32_t count = column_.names_with_word.count(candidate_.word().hash);
    if (count < kMinCommonWordCount) return MatchQuality::none;
    if (count >= kStopWordFraction * column_.name_count) return MatchQuality::strong;
    const bool is_common = count >= kCommonWordFraction * column_.name_count;
    return is_common && candidate_.index > 0 ? MatchQuality::weak : MatchQuality::none;
  }

  static bool is_middle_initial(const NameCursor& side) {
    if (side.word().size != 1 || side.index != 1 || side.remaining() < 2) return false;
    const auto is_name = [](NameWord word) { return word.is_core() && word.size > 1; };
    return is_name(side.name.words[0]) && is_name(side.name.words[2]);
  }

  bool has_enough_overlap() const {
    if (shared_core_count_ > 0) return true;
    return is_typo_sufficient_ || (has_core_abbreviation_ && shared_word_count_ > 0);
  }

  // Returns whether each name has a word that the other lacks: Baltimore County and Baltimore city,
  // or Miami University and University of Miami. County of Kent and Kent County do not conflict.
  bool has_conflict() const {
    if (query_.skipped_detail && candidate_.skipped_detail) return true;
    const NameWord* const a = query_.skipped_generic;
    const NameWord* const b = candidate_.skipped_generic;
    return a && b && (a->hash != b->hash || a->role == WordRole::institution);
  }

  NameCursor query_;
  NameCursor candidate_;
  const ColumnWordStats& column_;
  MatchQuality quality_ = MatchQuality::exact;
  int shared_word_count_ = 0;
  int shared_core_count_ = 0;
  bool has_core_abbreviation_ = false;
  TypoKind typo_ = TypoKind::none;
  bool is_typo_sufficient_ = false;
};

}  // namespace

MatchQuality compare_names(NameView query, NameView candidate, const ColumnWordStats& column) {
  return NameComparison(query, candidate, column).compare();
}

}  // namespace lakelift
