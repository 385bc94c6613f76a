#include "io/layout/row_shape.h"

#include "base/text.h"
#include "table/date.h"
#include "table/dictionary_column.h"
#include "table/missing.h"
#include "table/number.h"

namespace lakelift {

std::size_t count_filled_cells(const TextRows& rows, std::size_t row) {
  std::size_t filled_count = 0;
  for (std::size_t i = 0; i < rows.width(row); ++i) filled_count += !trim(rows.at(row, i)).empty();
  return filled_count;
}

std::size_t get_trimmed_width(const TextRows& rows, std::size_t row) {
  std::size_t width = rows.width(row);
  while (width > 0 && trim(rows.at(row, width - 1)).empty()) --width;
  return width;
}

bool is_single_text(const TextRows& rows, std::size_t row) {
  const std::string_view first = trim(rows.at(row, 0));
  if (first.ends_with(':') && is_word(first) && get_trimmed_width(rows, row) == 2) return true;
  if (get_trimmed_width(rows, row) <= 1) return true;
  // In a sentence, commas are followed by spaces and not only by numbers.
  bool has_words = first.find(':') < first.size();
  for (std::size_t i = 1; i < rows.width(row); ++i) {
    const std::string_view cell = rows.at(row, i);
    if (!cell.empty() && !cell.starts_with(' ')) return false;
    has_words = has_words || is_word(cell);
  }
  return has_words && first.find(' ') < first.size();
}

bool has_padded_delimiter(const TextRows& rows, std::size_t row) {
  return rows.at(row, 1).starts_with(' ');
}

bool is_comment(const TextRows& rows, std::size_t row, std::size_t column_count) {
  const std::string_view first = rows.at(row, 0);
  if (first.starts_with("```")) return rows.width(row) == 1;
  if (!first.starts_with('#')) return false;
  const bool has_marker = first == "#" || first.starts_with("# ") || first.starts_with("##");
  if (rows.width(row) == column_count) return has_marker && is_single_text(rows, row);
  // "#1 Crush" and "#ff0000" are values, even in a short row.
  return has_marker || (!is_digit(first[1]) && first.find(' ') < first.size());
}

std::optional<double> parse_numeric_cell(std::string_view cell) {
  cell = strip_cell(cell);
  if (const auto number = parse_number(cell, DecimalMark::point)) return number;
  if (const auto number = parse_number(cell, DecimalMark::comma)) return number;
  // Accept only dates like 2012-04-03: months and dates like 1/22/20 are often column names.
  if (cell.size() != 10 || !is_all_digits(cell.substr(0, 4))) return std::nullopt;
  const auto date = parse_unambiguous_time(cell);
  return date ? std::optional(date->seconds / kDaySeconds) : std::nullopt;
}

bool is_word(std::string_view cell) {
  cell = strip_cell(cell);
  return !cell.empty() && !parse_numeric_cell(cell) && !is_numeric_null_marker(cell) &&
         !is_suppression_letter(cell);
}

}  // namespace lakelift
