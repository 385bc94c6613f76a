#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "table/date.h"
#include "table/date_format_inferrer.h"
#include "table/dictionary_column.h"
#include "table/missing.h"
#include "table/number.h"

namespace lakelift {

enum class ColumnKind : std::uint8_t { number, date, text };

std::string_view to_string(ColumnKind kind);

// The inferred type of one column, with the settings needed to parse its raw values.
struct ColumnType {
  ColumnKind kind = ColumnKind::text;
  DecimalMark mark = DecimalMark::point;
  bool mark_is_assumed = false;    // the other mark is also valid and gives different numbers
  bool na_is_code = false;         // "NA" is a value among codes such as DE and FR
  bool can_be_key = false;         // text, dates, or nearly all integers
  std::string unparsable_example;  // one of the few cells that force the type to text
  std::vector<double> sentinels;   // numbers that encode null, such as -9999
  std::vector<std::string> null_markers;  // the first few that were seen

  TimeUnit unit = TimeUnit::day;  // for dates: the coarsest unit that all are aligned to
  DateOrder order = DateOrder::day_first;
  bool order_is_ambiguous = false;    // parsed day first, but month first is also valid
  bool century_is_ambiguous = false;  // see DateFormatInferrer
  std::string date_rejection_reason;  // why a column of dates is typed as text
  ClockFormat clock;

  // Return the parsed value of each of `cells.raw_values`. Dates are seconds since the epoch. Null
  // is NaN for numbers and dates, and empty for text.
  std::vector<double> parse_numbers(const DictionaryColumn& cells) const;
  std::vector<std::string_view> get_texts(const DictionaryColumn& cells) const;

  bool is_null_text(std::string_view cell) const;

  // Returns the parsing assumptions to report when the column is used; usually empty.
  std::string format_warning() const;
};

// Infers a column's type from all of its rows. A large table is added one part at a time; the
// result does not depend on the part boundaries.
class TypeInferrer {
 public:
  void add(const DictionaryColumn& cells);

  // Returns the decimal mark that this column's numbers require, or nullopt if undetermined.
  std::optional<DecimalMark> infer_decimal_mark() const;

  // Returns whether the parsed values depend on the decimal mark of the table's other columns.
  bool is_mark_ambiguous() const;

  // `default_mark` applies to numbers that parse both ways. `is_certain` is false if it is a guess.
  ColumnType infer_type(DecimalMark default_mark, bool is_certain) const;

 private:
  // Statistics of the column's numbers when parsed with one decimal mark.
  struct NumberStats {
    bool is_valid = true;
    std::size_t non_integer_count = 0;
    SentinelDetector sentinel_detector;

    void add(double number, std::uint32_t row_count);  // `number` is NaN if parsing failed
    void merge(const NumberStats& other);
  };

  bool may_be_number_or_date() const;
  void add_range(const DictionaryColumn& cells, std::size_t begin, std::size_t end);
  bool try_merge_numeric(const TypeInferrer& other);
  bool try_add_number(std::string_view cell, std::uint32_t row_count);
  void update_digit_stats(std::string_view cell, double number, std::uint32_t count);
  void add_non_number(std::string_view cell, std::uint32_t row_count);
  // A single "Total" label in a numeric column is null; several are a category.
  bool has_text() const { return unparsable_count_ > 0 || total_label_count_ > 1; }
  bool is_numeric() const;
  void set_date_type(ColumnType& type) const;

  NumberStats point_stats_;
  NumberStats comma_stats_;
  DateFormatInferrer date_inferrer_;
  bool may_be_date_ = true;
  bool marks_disagree_ = false;
  bool has_long_id_ = false;
  bool has_comma_ = false;
  bool has_point_millions_ = false;  // as in 1.200.000
  std::size_t max_padded_digits_ = 0;
  std::size_t min_digits_ = std::numeric_limits<std::size_t>::max();

  // These count rows, not distinct values, which would be counted again in each part.
  std::size_t non_empty_count_ = 0;  // excludes "NA"
  std::size_t number_count_ = 0;
  std::size_t zero_count_ = 0;
  std::size_t comma_count_ = 0;
  std::size_t date_count_ = 0;
  std::size_t two_letter_code_count_ = 0;
  std::size_t open_range_count_ = 0;
  std::size_t total_label_count_ = 0;
  std::size_t unparsable_count_ = 0;

  std::string first_unparsed_;
  std::set<double> first_numbers_;
  std::set<char> suppression_letters_;
  std::set<std::string> null_markers_;
};

// Returns the types of a table's columns. Ambiguous decimal marks follow the majority of columns.
std::vector<ColumnType> resolve_column_types(std::span<const TypeInferrer> inferrers,
                                             bool prefers_decimal_comma);

}  // namespace lakelift
