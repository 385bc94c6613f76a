// Implements detect_dialect().

#include <algorithm>
#include <map>
#include <optional>
#include <string_view>

#include "base/text.h"
#include "io/csv/tokenizer.h"
#include "io/layout/row_shape.h"
#include "io/parameters.h"

namespace lakelift {
namespace {

// Returns the first non-empty lines, skipping comments, which do not indicate the delimiter.
std::string sample_lines(std::string_view text) {
  std::string sample;
  for (std::size_t line_count = 0; line_count < kDialectSampleLines && !text.empty();) {
    const std::string_view line(
        text.begin(), std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (trim(line).empty() || (line.starts_with("# ") && !text.empty())) continue;
    sample.append(line).push_back('\n');
    ++line_count;
  }
  return sample;
}

std::optional<char> consume_sep_line(std::string& text) {
  const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
  std::string_view line = std::string_view(text).substr(0, end);
  consume_prefix(line, "\"");
  if (line.size() < 5 || line.size() > 64 || to_lower(line.substr(0, 4)) != "sep=") return {};
  const char delimiter = line[4];
  if (!is_ascii(delimiter) || delimiter == '"' || is_letter(delimiter)) return {};
  text.erase(0, end);
  return delimiter;
}

// Returns whether `text` has a backslash and a quote at a position that cannot end a cell.
bool uses_backslash_escapes(std::string_view text) {
  for (std::size_t i = 0; (i = text.find("\\\"", i)) != std::string_view::npos; i += 2) {
    if (i + 2 < text.size() && (is_letter(text[i + 2]) || is_digit(text[i + 2]))) return true;
  }
  return false;
}

// Returns a single quote if the first line starts with two single-quoted cells, as Python and some
// databases write, and a double quote otherwise.
char detect_quote(std::string_view sample) {
  const std::string_view line = sample.substr(0, sample.find('\n'));
  if (!line.starts_with('\'')) return '"';
  const std::string_view rest = line.substr(std::min(line.find('\'', 1), line.size()));
  const bool has_two_cells =
      rest.size() > 2 && !is_letter(rest[1]) && trim(rest.substr(2)).starts_with('\'');
  return has_two_cells ? '\'' : '"';
}

// Scores `dialect` from 0 to 2.5. The correct delimiter splits most lines, gives them the same
// number of cells, and does not split numbers.
double score_dialect(const std::string& sample, Dialect dialect) {
  if (sample.find(dialect.delimiter) == std::string::npos) return 0;
  TextRows rows(sample);
  tokenize(rows, dialect, {.text_is_complete = false});

  std::map<std::size_t, std::size_t> width_counts;
  double numeric_score = 0;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (rows.width(row) < 2) continue;
    ++width_counts[rows.width(row)];
    const std::size_t probe_count = std::min(rows.width(row), kDialectNumericProbeCells);
    for (std::size_t i = 0; i < probe_count; ++i)
      numeric_score += parse_numeric_cell(rows.at(row, i)) ? 1.0 / probe_count : 0;
  }
  std::size_t split_count = 0;
  std::size_t modal_count = 0;
  for (const auto& [width, count] : width_counts) {
    split_count += count;
    modal_count = std::max(modal_count, count);
  }
  if (split_count == 0) return 0;
  return (split_count + modal_count + kDialectNumericWeight * numeric_score) / rows.size();
}

}  // namespace

Dialect detect_dialect(std::string& text, DelimiterHint hint) {
  const std::optional<char> declared = consume_sep_line(text);
  const std::string sample = sample_lines(text);
  const auto make_dialect = [escapes = uses_backslash_escapes(text), quote = detect_quote(sample)](
                                char delimiter) { return Dialect{delimiter, escapes, quote}; };
  if (declared) return make_dialect(*declared);

  const char hinted = hint == DelimiterHint::tab ? '\t' : ',';
  char chosen = hinted;
  double best_score = 0;
  // Rarer characters come first and win ties, since they are less likely to match by accident.
  for (const char delimiter : {'\t', ';', '|', ','}) {
    const double score = score_dialect(sample, make_dialect(delimiter));
    if (score <= best_score || (delimiter != hinted && score < kMinDelimiterScore)) continue;
    best_score = score;
    chosen = delimiter;
  }
  const bool has_quoted_names = sample.find("\" \"") < sample.find('\n');  // R's write.table
  if ((hint == DelimiterHint::none || has_quoted_names) && best_score < kMinDelimiterScore &&
      score_dialect(sample, make_dialect(' ')) >= kMinSpaceDelimiterScore) {
    chosen = ' ';
  }
  return make_dialect(chosen);
}

}  // namespace lakelift
