#include "io/layout/header.h"

#include <algorithm>
#include <functional>
#include <map>
#include <span>
#include <string_view>

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <fmt/format.h>

#include "base/text.h"
#include "io/layout/row_shape.h"
#include "io/parameters.h"
#include "lakelift/error.h"
#include "table/missing.h"
#include "table/number.h"

namespace lakelift {
namespace {

bool is_year(double number) {
  return is_exact_integer(number) && number >= kMinHeaderYear && number <= kMaxHeaderYear;
}

bool is_year_like(double number) {
  return is_exact_integer(number) && number >= kMinYearLikeValue && number <= kMaxYearLikeValue;
}

// Returns whether `row` duplicates `header`, possibly after a BOM, as in concatenated files.
bool is_repeated_header(const TextRows& rows, std::size_t header, std::size_t row) {
  for (std::size_t column = 0; column < rows.width(header); ++column) {
    const std::string_view name = rows.at(header, column);
    if (!rows.at(row, column).ends_with(name) || parse_numeric_cell(name)) return false;
  }
  return rows.width(header) > 1 && rows.width(row) == count_filled_cells(rows, header);
}

struct ColumnSampleStats {
  ColumnSampleStats(const TextRows& rows, std::span<const std::size_t> sample_rows,
                    std::size_t column, std::string_view cell_above) {
    for (const std::size_t row : sample_rows) {
      const std::string_view cell = rows.at(row, column);
      const auto number = parse_numeric_cell(cell);
      number_count += number.has_value();
      word_count += !number && is_word(cell);
      has_year_values = has_year_values || (number && is_year_like(*number));
      has_same_cell = has_same_cell || cell == cell_above;
    }
  }

  std::size_t number_count = 0;
  std::size_t word_count = 0;
  bool has_year_values = false;
  bool has_same_cell = false;
};

// Features for deciding whether a row is a header, computed by comparing it with the rows below.
struct HeaderFeatures {
  // `indices` lists the candidate row, followed by the rows below it.
  HeaderFeatures(const TextRows& rows, std::span<const std::size_t> indices) {
    const std::size_t row = indices.front();
    std::vector<std::size_t> sample_rows;
    for (const auto other : indices.subspan(1, std::min(indices.size() - 1, kHeaderSampleRows))) {
      if (!is_repeated_header(rows, row, other)) sample_rows.push_back(other);
    }
    for (std::size_t c = 0; c < std::min(rows.width(row), kHeaderSampleColumns); ++c) {
      const std::string_view cell = rows.at(row, c);
      const ColumnSampleStats below(rows, sample_rows, c, cell);
      if (below.number_count <= kMaxTextColumnNumbersPerWord * below.word_count) {
        text_column_count += below.word_count > 0;
        text_cell_count += is_word(cell);
        repeated_cell_count += is_word(cell) && below.has_same_cell;
      } else if (const auto number = parse_numeric_cell(cell)) {
        numbers.push_back(*number);
        year_label_count += is_year(*number) && !below.has_year_values;
      } else if (is_word(cell) || (is_suppression_letter(trim(cell)) && !below.has_same_cell)) {
        labels.push_back(cell);  // a single x or N is a name here, not a suppression marker
      }
    }
  }

  // Returns whether `numbers` look like column names, such as 1990, 2000 or 0, 1, 2.
  bool has_numbered_columns() const {
    if (numbers.size() < 2) return false;
    const auto no_adjacent = [&](auto predicate) {
      return std::ranges::adjacent_find(numbers, predicate) == numbers.end();
    };
    if (!no_adjacent(std::greater_equal()) && !no_adjacent(std::less_equal())) return false;
    const double step = numbers[1] - numbers[0];
    return std::ranges::all_of(numbers, is_year) ||
           (numbers.size() >= kMinNumberedColumns &&
            no_adjacent([&](double a, double b) { return b - a != step; }));
  }

  // The row's cells in numeric columns: non-numeric cells, and parsed numbers.
  std::vector<std::string_view> labels;
  std::vector<double> numbers;
  std::size_t year_label_count = 0;  // years above columns that hold no year-like values

  // The row's cells in text columns.
  std::size_t text_column_count = 0;
  std::size_t text_cell_count = 0;
  std::size_t repeated_cell_count = 0;  // text cells that occur again in their column
};

// The first non-empty rows of a file, excluding any leading comment block. Methods take an index
// `i` into this list, not a row number.
class HeaderCandidates {
 public:
  explicit HeaderCandidates(const TextRows& rows) : rows_(rows) {
    std::size_t row = 0;
    for (; row < rows.size(); ++row) {
      if (get_trimmed_width(rows, row) == 0) continue;
      if (!rows.at(row, 0).starts_with('#')) break;
      indices_ = {row};  // the last comment line may be the header
    }
    // The lines that start with # may instead be data, such as hex colors.
    if (size() == 1 && !is_comment(rows, indices_[0], 0) && (width(0) > 1 || row == rows.size())) {
      indices_.clear();
      for (row = 0; get_trimmed_width(rows, row) == 0 || is_comment(rows, row, 0);) ++row;
    }
    for (; row < rows.size() && size() < kHeaderSearchRows; ++row) {
      if (get_trimmed_width(rows, row) > 0) indices_.push_back(row);
    }
    if (indices_.empty()) throw InputError("empty file");
  }

  std::size_t size() const { return indices_.size(); }
  std::size_t row(std::size_t i) const { return indices_[i]; }
  std::size_t width(std::size_t i) const { return rows_.width(row(i)); }
  std::string_view cell(std::size_t i, std::size_t c) const { return rows_.at(row(i), c); }
  bool follows_empty_row(std::size_t i) const { return i > 0 && row(i) > row(i - 1) + 1; }
  HeaderFeatures get_features(std::size_t i) const {
    return {rows_, std::span(indices_).subspan(i)};
  }
  bool has_labels(std::size_t i) const { return !get_features(i).labels.empty(); }

  // Counts the non-blank cells of row `i`. A line of prose or a comment counts as one.
  std::size_t count_cells(std::size_t i) const {
    const std::size_t next = std::min(i + 1, size() - 1);
    const bool is_prose = is_single_text(rows_, row(i)) && !has_padded_delimiter(rows_, row(next));
    if (is_prose || is_comment(rows_, row(i), width(next))) return 1;
    // pandas and R leave the index column unnamed.
    const bool has_index = cell(i, 0).empty() && get_trimmed_width(rows_, row(i)) == width(i);
    return count_filled_cells(rows_, row(i)) + has_index;
  }

  // Returns the mode of `measure` over the rows from `first` on; the larger value on a tie.
  std::size_t compute_mode(std::size_t first, auto measure) const {
    std::map<std::size_t, std::size_t> counts{{0, 0}};
    for (std::size_t i = first; i < size(); ++i) ++counts[std::invoke(measure, rows_, row(i))];
    const auto rank = [](const auto& entry) { return std::pair(entry.second, entry.first); };
    return std::ranges::max_element(counts, {}, rank)->first;
  }

 private:
  const TextRows& rows_;
  std::vector<std::size_t> indices_;
};

bool is_data_row(const HeaderCandidates& candidates, std::size_t i) {
  const HeaderFeatures features = candidates.get_features(i);
  if (!features.labels.empty()) return false;
  // With only text columns, a row is a header unless its cells recur below it.
  if (features.numbers.empty())
    return features.repeated_cell_count >= kMinRepeatedCellsInDataRow &&
           features.repeated_cell_count < features.text_column_count;
  if (features.repeated_cell_count > 0) return true;
  if (features.year_label_count == features.numbers.size()) return false;
  // If the next row is also a numeric sequence, both are data, such as start and end years.
  return !features.has_numbered_columns() || candidates.get_features(i + 1).has_numbered_columns();
}

// Returns the first row that is more than half filled. Export metadata can also be, so a later row
// with more names wins if an empty row or a change of width separates the two.
std::size_t skip_titles(const HeaderCandidates& rows) {
  std::vector<std::size_t> cell_counts(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) cell_counts[i] = rows.count_cells(i);
  const std::size_t full_count =
      std::min(std::ranges::max(cell_counts),
               std::max<std::size_t>(rows.compute_mode(0, &TextRows::width), 2));
  std::optional<std::size_t> start;
  std::size_t max_count = 0;
  for (std::size_t i = 0; i < std::min(rows.size(), kMaxTitleRows); ++i) {
    if (cell_counts[i] <= max_count) continue;
    max_count = cell_counts[i];
    if (max_count <= kMaxTitleFillFraction * full_count) continue;
    const bool is_separated =
        start && (rows.follows_empty_row(i) || rows.width(i) != rows.width(*start));
    if (!start || (is_separated && max_count <= full_count && rows.has_labels(i))) start = i;
  }
  return start.value_or(0);
}

// The header row, or the first data row if there is no header.
struct TableStart {
  std::size_t index = 0;
  bool is_header = false;
};

TableStart find_table_start(const HeaderCandidates& rows) {
  std::size_t i = skip_titles(rows);
  // The last leading comment line is the header only if no other header follows it.
  const bool is_commented = rows.cell(i, 0).starts_with('#') && i + 1 < rows.size();
  if (is_commented && (rows.width(i + 1) == 1 ? rows.cell(i, 0).starts_with("# ")
                                              : rows.get_features(i + 1).labels.size() >= 2)) {
    ++i;
  }
  if (!is_data_row(rows, i)) return {i, true};
  // Apparent titles directly above the data are sparse rows, or a header with missing names.
  while (i > 0 && !rows.follows_empty_row(i) && rows.width(i - 1) == rows.width(i)) {
    --i;
    if (rows.count_cells(i) > 1 ? !is_data_row(rows, i) : rows.has_labels(i)) return {i, true};
  }
  return {i, false};
}

// Returns whether row `i` holds units or long labels: text in every numeric column. A data row may
// also have text for missing numbers, but it has a key and repeats the same marker.
bool is_second_header(const HeaderCandidates& candidates, std::size_t i) {
  const HeaderFeatures features = candidates.get_features(i);
  if (features.labels.empty() || !features.numbers.empty()) return false;
  return features.text_cell_count == 0 ||
         std::ranges::count(features.labels, features.labels[0]) < std::ssize(features.labels);
}

// Replaces empty or duplicate `names` with the concatenated cells of rows `upper` and `upper + 1`.
void merge_header_rows(const HeaderCandidates& rows, std::size_t upper,
                       std::vector<std::string>& names) {
  boost::unordered_flat_map<std::string, std::size_t> name_counts;
  for (const std::string& name : names) ++name_counts[name];
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!trim(names[i]).empty() && name_counts[names[i]] == 1) continue;
    names[i] = trim(fmt::format("{} {}", trim(rows.cell(upper, i)), trim(rows.cell(upper + 1, i))));
  }
}

}  // namespace

TableHeader find_header(const TextRows& rows) {
  const HeaderCandidates candidates(rows);
  const auto [start, is_header] = find_table_start(candidates);
  const std::size_t first = candidates.row(start);
  const std::size_t column_count = candidates.compute_mode(start + 1, get_trimmed_width);
  if (!is_header) {
    const std::size_t max_width =
        std::max({column_count, candidates.compute_mode(start, &TextRows::width),
                  get_trimmed_width(rows, first)});
    return {.first_data_row = first, .cells = std::vector<std::string>(max_width)};
  }

  TableHeader header{.row = first, .first_data_row = first + 1};
  std::vector<std::string>& names = header.cells;
  for (std::size_t i = 0; i < rows.width(first); ++i) names.emplace_back(rows.at(first, i));
  // NumPy writes its header as a comment.
  if (names[0].starts_with("# ") && !names[0].starts_with("# of")) names[0].erase(0, 2);

  if (column_count == names.size() + 1) {
    names.emplace(names.begin());  // R omits the row-name column from the header
  } else if (start + 1 < candidates.size() && is_second_header(candidates, start + 1)) {
    merge_header_rows(candidates, start, names);
    header.first_data_row = candidates.row(start + 1) + 1;
  } else if (start > 0 && !candidates.follows_empty_row(start) &&
             candidates.count_cells(start - 1) > 1) {
    merge_header_rows(candidates, start - 1, names);
  }
  names.resize(std::max(column_count, names.size()));
  return header;
}

std::vector<std::string> make_unique_names(const std::vector<std::string>& cells) {
  std::vector<std::string> names;
  names.reserve(cells.size());
  for (const std::string& cell : cells) names.emplace_back(trim(cell));

  boost::unordered_flat_set<std::string> used_names(names.begin(), names.end());
  boost::unordered_flat_map<std::string, std::size_t> name_counts;
  for (std::size_t i = 0; i < names.size(); ++i) {
    std::size_t& count = name_counts[names[i]];
    if (++count == 1 && !names[i].empty()) continue;
    const std::string stem = names[i].empty() ? "column" : names[i];
    std::size_t number = names[i].empty() ? i + 1 : count;
    while (!used_names.insert(names[i] = fmt::format("{}_{}", stem, number)).second) ++number;
  }
  return names;
}

}  // namespace lakelift
