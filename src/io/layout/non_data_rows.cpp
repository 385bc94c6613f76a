#include "io/layout/non_data_rows.h"

#include <algorithm>
#include <array>
#include <string>

#include "base/text.h"
#include "io/layout/row_shape.h"
#include "io/parameters.h"

namespace lakelift {
namespace {

std::size_t count_words(std::string_view cell) {
  return is_word(cell) ? 1 + std::ranges::count(trim(cell), ' ') : 0;
}

// Returns whether most words after the first are lowercase, unlike in names and titles.
bool is_in_sentence_case(std::string_view text) {
  std::size_t space_count = 0;
  std::size_t lowercase_count = 0;
  for (std::size_t i = 1; i < text.size(); ++i) {
    if (text[i - 1] != ' ') continue;
    ++space_count;
    lowercase_count += is_lower(text[i]);
  }
  return lowercase_count > kSentenceLowercaseFraction * space_count;
}

// Matches the footers of database shells: (3 rows), (3 rows affected), 3 rows selected.
bool is_row_count_footer(std::string_view text) {
  consume_prefix(text, "(");
  const std::size_t space = text.find(' ');
  if (space == std::string_view::npos || !is_all_digits(text.substr(0, space))) return false;
  text.remove_prefix(space + 1);
  return consume_prefix(text, "row") &&
         (text.ends_with(')') || text.ends_with("selected.") || text.ends_with("affected"));
}

bool has_note_prefix(std::string_view cell) {
  constexpr auto kLabels =
      std::to_array<std::string_view>({"source", "sources", "data source", "note", "notes",
                                       "footnote", "footnotes", "quelle", "fuente", "fonte"});
  // Prefixes that are followed by a date or a year.
  constexpr auto kDatedPrefixes = std::to_array<std::string_view>(
      {"generated", "exported", "downloaded", "last updated", "copyright"});
  constexpr auto kFootnoteMarks =
      std::to_array<std::string_view>({"* ", "** ", "†", "©", "(1) ", "1/ "});

  const std::string start = to_lower(cell.substr(0, 64));
  const auto has_prefix = [&](std::string_view text) { return start.starts_with(text); };
  const auto has_label = [&](std::string_view label) {
    return has_prefix(label) && trim(std::string_view(start).substr(label.size())).starts_with(':');
  };
  return std::ranges::any_of(kLabels, has_label) ||
         std::ranges::any_of(kFootnoteMarks, has_prefix) ||
         (has_prefix("*") && is_in_sentence_case(cell)) || is_row_count_footer(start) ||
         (std::ranges::any_of(kDatedPrefixes, has_prefix) && start.find(' ') < start.size() &&
          std::ranges::any_of(start, is_digit));
}

// Returns whether `row` has only dashes or similar characters, at least `min_length` in one cell.
bool is_separator_line(const TextRows& rows, std::size_t row, std::size_t min_length) {
  bool long_enough = false;
  for (std::size_t i = 0; i < rows.width(row); ++i) {
    const std::string_view cell = trim(rows.at(row, i));
    if (cell.find_first_not_of("-=_+:") != std::string_view::npos) return false;
    long_enough = long_enough || cell.size() >= min_length;
  }
  return long_enough;
}

// Fast check that rules out a comment, separator or single text for nearly every data row.
bool starts_with_two_values(const TextRows& rows, std::size_t row) {
  const auto is_alphanumeric = [](char c) { return is_letter(c) || is_digit(c); };
  const std::string_view first = rows.at(row, 0);
  const std::string_view second = rows.at(row, 1);
  return !first.empty() && is_alphanumeric(first.front()) && is_alphanumeric(first.back()) &&
         !second.empty() && (is_alphanumeric(second.front()) || second.front() == '-');
}

}  // namespace

NonDataRowClassifier::NonDataRowClassifier(const TextRows& leading_rows, const TableHeader& header)
    : column_count_(header.cells.size()),
      has_padded_delimiters_(header.first_data_row < leading_rows.size() &&
                             has_padded_delimiter(leading_rows, header.first_data_row)) {
  const std::size_t end = std::min(leading_rows.size(), header.first_data_row + kHeaderSearchRows);
  bool any_full_row = false;
  for (std::size_t row = header.first_data_row; row < end; ++row) {
    if (has_no_values(leading_rows, row)) continue;
    any_full_row = true;
    const std::string_view key = leading_rows.at(row, 0);
    max_key_words_ = std::max(max_key_words_, count_words(key));
    keys_have_hashes_ = keys_have_hashes_ || (key.starts_with('#') && is_word(key) &&
                                              leading_rows.width(row) == column_count_);
  }
  if (!any_full_row) max_key_words_ = kMinProseWords;
}

bool NonDataRowClassifier::has_no_values(const TextRows& rows, std::size_t row) const {
  return has_padded_delimiters_ ? get_trimmed_width(rows, row) <= 1 : is_single_text(rows, row);
}

bool NonDataRowClassifier::is_footnote(std::string_view text) const {
  const bool in_footer = previous_ == RowKind::footnote || previous_ == RowKind::footer_separator;
  const bool is_separated = in_footer || previous_ == RowKind::empty;
  if (has_note_prefix(text) && (is_separated || max_key_words_ < kMinProseWords)) return true;

  const std::size_t word_count = count_words(text);
  if (in_footer && (word_count > max_key_words_ + 1 || text.ends_with(':'))) return true;
  if (word_count <= kMaxKeyWordRatio * max_key_words_) return false;
  if (max_key_words_ == 0 && word_count > 1 && is_in_sentence_case(text)) return true;
  return is_separated ? word_count >= kMinSentenceWords
                      : word_count > kMinSentenceWords && is_in_sentence_case(text);
}

auto NonDataRowClassifier::get_row_kind(const TextRows& rows, std::size_t row) const -> RowKind {
  if (starts_with_two_values(rows, row)) return RowKind::data;
  if (get_trimmed_width(rows, row) == 0) return RowKind::empty;
  if (column_count_ == 1) return RowKind::data;
  if (!keys_have_hashes_ && is_comment(rows, row, column_count_)) return RowKind::comment;
  // Directly below the header, even single dashes are an underline or placeholders for units.
  if (is_separator_line(rows, row, has_data_ ? kMinFooterSeparatorLength : 1))
    return has_data_ ? RowKind::footer_separator : RowKind::comment;
  if (!has_no_values(rows, row)) return RowKind::data;
  return is_footnote(trim(rows.at(row, 0))) ? RowKind::footnote : RowKind::data;
}

bool NonDataRowClassifier::classify_next(const TextRows& rows, std::size_t row) {
  previous_ = get_row_kind(rows, row);
  has_data_ = has_data_ || previous_ == RowKind::data;
  return previous_ != RowKind::data && previous_ != RowKind::empty;
}

}  // namespace lakelift
