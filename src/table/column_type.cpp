#include "table/column_type.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/parallel_ranges.h"
#include "base/text.h"
#include "table/parameters.h"

namespace lakelift {
namespace {

// is_numeric() compares the count of distinct numbers with that of suppression letters, at most 9.
constexpr std::size_t kMaxRecordedNumbers = 9;

bool is_two_letter_code(std::string_view cell) {
  return cell.size() == 2 && is_upper(cell[0]) && is_upper(cell[1]) && cell != "NA";
}

// Returns whether `cell` is an integer with more significant digits than a double holds. Quantities
// that large are rounded, as in 12300000000000000; ids are not.
bool is_long_id(std::string_view cell, double number) {
  if (std::abs(number) < kMaxExactInteger || cell.find_first_of("eE") < cell.size()) return false;
  const std::string_view significant = cell.substr(0, cell.find_last_of("123456789") + 1);
  return std::ranges::count_if(significant, is_digit) > std::numeric_limits<double>::digits10;
}

// Returns whether `cell` is MySQL's null date.
bool is_zero_date(std::string_view cell) { return cell.starts_with("0000-00-00"); }

}  // namespace

std::string_view to_string(ColumnKind kind) {
  switch (kind) {
    case ColumnKind::number:
      return "number";
    case ColumnKind::date:
      return "date";
    case ColumnKind::text:
      break;
  }
  return "text";
}

std::vector<double> ColumnType::parse_numbers(const DictionaryColumn& cells) const {
  const auto parse_cell = [&](std::string_view cell) -> double {
    if (kind == ColumnKind::date) {
      const auto timestamp = parse_time(cell, order);
      return timestamp ? timestamp->seconds : NAN;
    }
    const double value = parse_number_or_nan(cell, mark);
    return std::ranges::find(sentinels, value) == sentinels.end() ? value : NAN;
  };
  auto values = allocate_vector<double>(cells.raw_values.size());
  parallel_for_ranges(values.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) values[i] = parse_cell(cells.raw_values[i]);
  });
  return values;
}

std::vector<std::string_view> ColumnType::get_texts(const DictionaryColumn& cells) const {
  std::vector<std::string_view> values = cells.raw_values;
  std::ranges::replace_if(values, [&](std::string_view cell) { return is_null_text(cell); }, "");
  return values;
}

bool ColumnType::is_null_text(std::string_view cell) const {
  return cell.empty() || (is_null_marker(cell) && !(na_is_code && cell == "NA"));
}

std::string ColumnType::format_warning() const {
  std::vector<std::string> warnings;
  warnings.reserve(sentinels.size());
  for (const double sentinel : sentinels)
    warnings.push_back(fmt::format("{} is read as missing", format_number(sentinel)));
  if (mark_is_assumed) {
    warnings.emplace_back(
        "numbers like 1.352 or 1,352 could be read two ways; as is usual with semicolons, the "
        "comma is taken as the decimal mark");
  }
  if (order_is_ambiguous) {
    warnings.emplace_back(
        "dates like 03/04/2012 may have the day or the month first, and none of them shows which");
  }
  if (century_is_ambiguous) warnings.emplace_back("years of two digits are read as 1940 to 2039");
  if (!date_rejection_reason.empty())
    warnings.push_back("it is read as text because " + date_rejection_reason);
  if (!unparsable_example.empty())
    warnings.push_back(fmt::format("it is read as text because of \"{}\"", unparsable_example));
  return fmt::to_string(fmt::join(warnings, "; "));
}

void TypeInferrer::NumberStats::add(double number, std::uint32_t row_count) {
  is_valid = is_valid && !std::isnan(number);
  if (!is_valid) return;
  if (number != std::trunc(number)) non_integer_count += row_count;
  sentinel_detector.add(number, row_count);
}

void TypeInferrer::NumberStats::merge(const NumberStats& other) {
  is_valid = is_valid && other.is_valid;
  non_integer_count += other.non_integer_count;
  sentinel_detector.merge(other.sentinel_detector);
}

bool TypeInferrer::may_be_number_or_date() const {
  return unparsable_count_ <= kMaxUnparsableRows &&
         (point_stats_.is_valid || comma_stats_.is_valid || may_be_date_);
}

bool TypeInferrer::try_add_number(std::string_view cell, std::uint32_t row_count) {
  if (!point_stats_.is_valid && !comma_stats_.is_valid) return false;
  const double point_value = parse_number_or_nan(cell, DecimalMark::point);
  double comma_value = point_value;
  // Skip parsing with a decimal comma once it has been ruled out.
  if (comma_stats_.is_valid && !is_all_digits(cell))
    comma_value = parse_number_or_nan(cell, DecimalMark::comma);
  const bool needs_comma = std::isnan(point_value);
  const double number = needs_comma ? comma_value : point_value;
  if (std::isnan(number)) return false;

  point_stats_.add(point_value, row_count);
  comma_stats_.add(comma_value, row_count);
  marks_disagree_ = marks_disagree_ || point_value != comma_value;
  number_count_ += row_count;
  if (number == 0) zero_count_ += row_count;
  if (comma_stats_.is_valid && cell.find(',') < cell.size()) comma_count_ += row_count;
  if (needs_comma && std::ranges::count(cell, '.') == 2) has_point_millions_ = true;
  if (first_numbers_.size() < kMaxRecordedNumbers) first_numbers_.insert(number);
  update_digit_stats(cell, number, row_count);
  return true;
}

void TypeInferrer::update_digit_stats(std::string_view cell, double number, std::uint32_t count) {
  has_long_id_ = has_long_id_ || is_long_id(cell, number);
  if (!is_all_digits(cell)) {
    has_comma_ = has_comma_ || std::ranges::find(cell, ',') != cell.end();
    if (consume_suffix(cell, "-") && is_all_digits(cell)) open_range_count_ += count;
    return;
  }
  min_digits_ = std::min(min_digits_, cell.size());
  if (cell[0] == '0') max_padded_digits_ = std::max(max_padded_digits_, cell.size());
}

void TypeInferrer::add_non_number(std::string_view cell, std::uint32_t row_count) {
  if (may_be_date_ && date_inferrer_.add(cell)) {
    date_count_ += row_count;
    point_stats_.is_valid = comma_stats_.is_valid = false;
  } else if (const bool is_suppressed = is_suppression_letter(cell);
             is_suppressed || is_numeric_null_marker(cell) || is_zero_date(cell)) {
    if (is_suppressed) suppression_letters_.insert(cell[0]);
    if (null_markers_.size() < kMaxRecordedNullMarkers) null_markers_.emplace(cell);
  } else if (is_total_label(cell)) {
    total_label_count_ += row_count;
    null_markers_.emplace(cell);
  } else {
    if (unparsable_count_ == 0 && cell.size() <= kMaxUnparsableExampleBytes) first_unparsed_ = cell;
    unparsable_count_ += row_count;
  }
}

// Most chunks of a long numeric column hold only numbers, so they can be processed in parallel.
void TypeInferrer::add(const DictionaryColumn& cells) {
  const std::size_t count = cells.raw_values.size();
  add_range(cells, 1, std::min(count, kRangeSize));
  if (count <= kRangeSize) return;

  std::vector<std::optional<TypeInferrer>> chunk_inferrers(count_ranges(count));
  if (may_be_number_or_date() && first_numbers_.size() == kMaxRecordedNumbers) {
    parallel_for_ranges(count, [&](std::size_t begin, std::size_t end) {
      if (begin == 0) return;
      TypeInferrer inferrer;
      inferrer.point_stats_.is_valid = point_stats_.is_valid;
      inferrer.comma_stats_.is_valid = comma_stats_.is_valid;
      inferrer.add_range(cells, begin, end);
      chunk_inferrers[begin / kRangeSize] = std::move(inferrer);
    });
  }
  const bool point_was_valid = point_stats_.is_valid;
  const bool comma_was_valid = comma_stats_.is_valid;
  for (std::size_t begin = kRangeSize; begin < count; begin += kRangeSize) {
    const std::optional<TypeInferrer>& other = chunk_inferrers[begin / kRangeSize];
    const bool same_marks_valid =
        point_stats_.is_valid == point_was_valid && comma_stats_.is_valid == comma_was_valid;
    if (!other || !same_marks_valid || !try_merge_numeric(*other))
      add_range(cells, begin, std::min(count, begin + kRangeSize));
  }
}

// Merges `other` and returns true if it saw only numbers. `other` must have started with the same
// valid decimal marks as this inferrer.
bool TypeInferrer::try_merge_numeric(const TypeInferrer& other) {
  if (!may_be_number_or_date() || other.number_count_ != other.non_empty_count_ ||
      !other.null_markers_.empty())
    return false;
  point_stats_.merge(other.point_stats_);
  comma_stats_.merge(other.comma_stats_);
  marks_disagree_ |= other.marks_disagree_;
  has_long_id_ |= other.has_long_id_;
  has_comma_ |= other.has_comma_;
  has_point_millions_ |= other.has_point_millions_;
  max_padded_digits_ = std::max(max_padded_digits_, other.max_padded_digits_);
  min_digits_ = std::min(min_digits_, other.min_digits_);
  non_empty_count_ += other.non_empty_count_;
  number_count_ += other.number_count_;
  zero_count_ += other.zero_count_;
  comma_count_ += other.comma_count_;
  open_range_count_ += other.open_range_count_;
  return true;
}

void TypeInferrer::add_range(const DictionaryColumn& cells, std::size_t begin, std::size_t end) {
  for (std::size_t code = begin; code < end; ++code) {
    const std::string_view cell = cells.raw_values[code];
    const std::uint32_t row_count = cells.row_counts[code];
    if (cell != "NA") non_empty_count_ += row_count;
    if (is_two_letter_code(cell)) two_letter_code_count_ += row_count;
    if (!may_be_number_or_date()) {
      if (is_null_marker(cell)) null_markers_.emplace(cell);
    } else if (try_add_number(cell, row_count)) {
      may_be_date_ = false;
    } else {
      add_non_number(cell, row_count);
    }
  }
}

// Ids are typed as text, because distinct ids could parse to one number: ids too long for a double,
// and ids whose leading zeros are not fixed-width padding (7 and 007). So are lists of padded ids
// (356,064 beside 008), and open ranges (1935-), which count as negative only beside other numbers.
bool TypeInferrer::is_numeric() const {
  const NumberStats& stats = point_stats_.is_valid ? point_stats_ : comma_stats_;
  const bool are_ids =
      stats.non_integer_count == 0 &&
      (has_long_id_ || min_digits_ < max_padded_digits_ || (has_comma_ && max_padded_digits_ > 1));
  return stats.is_valid && !are_ids && open_range_count_ < number_count_ &&
         first_numbers_.size() > suppression_letters_.size();
}

std::optional<DecimalMark> TypeInferrer::infer_decimal_mark() const {
  if (has_text() || !is_numeric() || point_stats_.is_valid == comma_stats_.is_valid) return {};
  if (point_stats_.is_valid) return DecimalMark::point;
  if (kMaxNumbersPerDecimalComma * comma_count_ < number_count_ && !has_point_millions_) return {};
  return DecimalMark::comma;
}

bool TypeInferrer::is_mark_ambiguous() const {
  return !has_text() && is_numeric() && marks_disagree_ && !infer_decimal_mark();
}

void TypeInferrer::set_date_type(ColumnType& type) const {
  type.date_rejection_reason = date_inferrer_.get_rejection_reason();
  if (!type.date_rejection_reason.empty()) return;
  type.kind = ColumnKind::date;
  type.unit = date_inferrer_.infer_unit();
  type.order = date_inferrer_.infer_order();
  type.order_is_ambiguous = date_inferrer_.is_order_ambiguous();
  type.clock = date_inferrer_.clock_format();
  type.century_is_ambiguous = date_inferrer_.is_century_ambiguous();
}

ColumnType TypeInferrer::infer_type(DecimalMark default_mark, bool is_certain) const {
  ColumnType type{.mark = infer_decimal_mark().value_or(default_mark), .can_be_key = true};
  const NumberStats& stats = type.mark == DecimalMark::point ? point_stats_ : comma_stats_;
  const bool has_dates = may_be_date_ && date_inferrer_.has_dates();
  if (has_text()) {
    const bool is_mostly_parsable = may_be_number_or_date() && (has_dates || is_numeric());
    const std::size_t parsed_count = number_count_ + date_count_;
    if (is_mostly_parsable && parsed_count >= kMinParsedPerUnparsableRow * unparsable_count_)
      type.unparsable_example = first_unparsed_;
  } else if (has_dates) {
    set_date_type(type);
  } else if (is_numeric() && stats.is_valid) {
    type.kind = ColumnKind::number;
    type.mark_is_assumed = is_mark_ambiguous() && point_stats_.is_valid && !is_certain &&
                           type.mark == DecimalMark::comma;
    // Zeros are excluded because many continuous measurements are mostly zero.
    type.can_be_key =
        kMinKeyRowsPerNonInteger * stats.non_integer_count <= number_count_ - zero_count_;
    type.sentinels = stats.sentinel_detector.find_sentinels();
  }
  type.na_is_code = two_letter_code_count_ > 0 &&
                    kMaxRowsPerTwoLetterCode * two_letter_code_count_ >= non_empty_count_;
  for (const std::string& cell : null_markers_) {
    if (type.kind != ColumnKind::text || type.is_null_text(cell)) type.null_markers.push_back(cell);
  }
  return type;
}

std::vector<ColumnType> resolve_column_types(std::span<const TypeInferrer> inferrers,
                                             bool prefers_decimal_comma) {
  const auto count_votes = [&](DecimalMark mark) {
    return std::ranges::count(inferrers, mark, &TypeInferrer::infer_decimal_mark);
  };
  const auto point_votes = count_votes(DecimalMark::point);
  const auto comma_votes = count_votes(DecimalMark::comma);
  const bool is_certain = point_votes != comma_votes;
  const bool use_comma = is_certain ? comma_votes > point_votes : prefers_decimal_comma;
  const DecimalMark mark = use_comma ? DecimalMark::comma : DecimalMark::point;

  std::vector<ColumnType> types;
  types.reserve(inferrers.size());
  for (const auto& inferrer : inferrers) types.push_back(inferrer.infer_type(mark, is_certain));
  return types;
}

}  // namespace lakelift
