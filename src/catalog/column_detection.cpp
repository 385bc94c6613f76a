#include "catalog/column_detection.h"

#include <algorithm>
#include <array>

#include <fmt/ranges.h>

#include "base/text.h"
#include "table/column_roles.h"
#include "table/decoded_column.h"
#include "table/words.h"

namespace lakelift {
namespace {

constexpr auto kGenericWords = std::to_array<std::string_view>(
    {"id", "code", "key", "no", "nr", "num", "number", "name", "of", "the", "total", "count"});
constexpr auto kYearWords = std::to_array<std::string_view>({"year", "yr", "season", "time"});
constexpr auto kRowNumberNames = std::to_array<std::string_view>(
    {"rownames", "row.names", "rowname", "unnamed: 0", "...1", "__index_level_0__"});

// A component of a date that is stored in a separate column.
struct TimeComponent {
  std::array<std::string_view, 3> names;
  double max_value;
  TimeUnit unit;
};
constexpr std::array kComponentsAfterYear{
    TimeComponent{{"month", "mo", "mon"}, 12, TimeUnit::month},
    TimeComponent{{"day", "dy", "dom"}, 31, TimeUnit::day},
    TimeComponent{{"hour", "hr", "hh"}, 24, TimeUnit::hour}};

// Returns the words of `name` not in `excluded` ({birth} for birthYear); nullopt if none is in it.
std::optional<std::vector<std::string>> remove_words(const std::string& name, Keywords excluded) {
  std::vector<std::string> words = split_name_words(name);
  const auto is_excluded = [&](const std::string& word) { return contains_word(word, excluded); };
  return std::erase_if(words, is_excluded) > 0 ? std::optional(words) : std::nullopt;
}

// Seasons, and dates too irregular for type inference, still contain a year.
bool has_irregular_dates(const ColumnInfo& column, std::string_view cell) {
  if (cell.empty()) return false;
  return parse_time(cell, DateOrder::day_first) || parse_time(cell, DateOrder::month_first) ||
         (!find_year_range(cell).empty() && has_time_name(column));
}

// Combines `year` with any matching month, day and hour columns.
TimeColumnSpec combine_year_columns(const TableInfo& table, const ColumnInfo& year,
                                    const CellSampler& sampler) {
  TimeColumnSpec spec{{year.name}, TimeUnit::year};
  const auto other_words = remove_words(year.name, std::to_array<std::string_view>({"year", "yr"}));
  if (!other_words || year.max_value > 9999) return spec;
  for (const TimeComponent& component : kComponentsAfterYear) {
    const auto found = std::ranges::find_if(table.columns, [&](const ColumnInfo& column) {
      const bool is_text = column.kind == ColumnKind::text;
      const bool in_range = column.min_value >= 0 && column.max_value <= component.max_value;
      const bool may_be_month = component.unit == TimeUnit::month && column.non_null_count > 0;
      const bool is_plausible = is_text ? may_be_month : column.is_integral && in_range;
      return is_plausible && remove_words(column.name, component.names) == other_words &&
             (!is_text || parse_month_number(sampler(&column - table.columns.data())));
    });
    if (found == table.columns.end()) break;
    spec.columns.push_back(found->name);
    spec.unit = component.unit;
  }
  return spec;
}

std::vector<std::string> get_discriminative_words(std::string_view name) {
  std::vector<std::string> words = split_name_words(name);
  std::erase_if(words, [](const std::string& word) {
    return contains_word(word, kGenericWords) || is_all_digits(word) || word.size() < 2;
  });
  std::ranges::replace_if(words, [](auto& w) { return contains_word(w, kYearWords); }, "year");
  return words;
}

// Returns whether one list has all words of the other, allowing a suffix such as "id" or "code".
bool is_word_subset(const std::vector<std::string>& a, const std::vector<std::string>& b) {
  const auto is_in = [](const std::vector<std::string>& words) {
    return [&words](const std::string& word) {
      return std::ranges::any_of(words, [&](std::string_view rest) {
        return consume_prefix(rest, word) && (rest.empty() || contains_word(rest, kGenericWords));
      });
    };
  };
  if (a.empty() || b.empty()) return false;
  return std::ranges::all_of(a, is_in(b)) || std::ranges::all_of(b, is_in(a));
}

}  // namespace

std::vector<TimeColumnSpec> find_time_columns(const TableInfo& table, const CellSampler& sampler) {
  std::vector<TimeColumnSpec> specs;
  for (std::size_t c = 0; c < table.columns.size(); ++c) {
    const ColumnInfo& column = table.columns[c];
    if (column.non_null_count == 0) continue;
    if (column.kind == ColumnKind::text) {
      if (has_irregular_dates(column, sampler(c))) specs.push_back({{column.name}, TimeUnit::year});
    } else if (const auto unit = detect_time_unit(column)) {
      const bool is_year = column.kind == ColumnKind::number && unit == TimeUnit::year;
      specs.push_back(is_year ? combine_year_columns(table, column, sampler)
                              : TimeColumnSpec{{column.name}, *unit});
    }
  }
  std::ranges::stable_sort(specs, {}, &TimeColumnSpec::unit);
  return specs;
}

std::vector<TimeColumnSpec> find_time_columns(const TypedTable& table) {
  return find_time_columns(table.info(), [&](std::size_t c) { return sample_text(table, c); });
}

std::vector<CoordinateColumns> find_coordinates(const TableInfo& table) {
  std::vector<CoordinateColumns> pairs;
  for (const ColumnInfo& latitude : table.columns) {
    const auto label = get_coordinate_label(latitude, Axis::latitude);
    if (!label) continue;
    const auto longitude = std::ranges::find(table.columns, label, [](const ColumnInfo& column) {
      return get_coordinate_label(column, Axis::longitude);
    });
    if (longitude != table.columns.end()) pairs.push_back({latitude.name, longitude->name});
  }
  return pairs;
}

bool are_names_equivalent(std::string_view a, std::string_view b) {
  const auto join_words = [](std::string_view name) {
    return fmt::to_string(fmt::join(split_name_words(name), ""));
  };
  return a == b || join_words(a) == join_words(b);
}

bool are_names_related(std::string_view left, std::string_view right, std::string_view table_path) {
  if (are_names_equivalent(left, right)) return true;

  const std::vector<std::string> left_words = get_discriminative_words(left);
  const std::vector<std::string> right_words = get_discriminative_words(right);
  if (!right_words.empty()) return is_word_subset(left_words, right_words);
  // A column named only id, code or key is described by its table's name.
  if (!contains_word(to_lower(right), std::span(kGenericWords).first(3))) return false;
  return is_word_subset(left_words, get_discriminative_words(get_file_stem(table_path)));
}

bool is_row_number_name(std::string_view name) {
  return contains_word(to_lower(name), kRowNumberNames);
}

bool is_row_number_column(const ColumnInfo& column) {
  if (is_row_number_name(column.name)) return column.kind == ColumnKind::number;
  return column.is_row_number && column.name == "column_1";
}

}  // namespace lakelift
