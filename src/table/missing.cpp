#include "table/missing.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "base/text.h"
#include "table/number.h"
#include "table/parameters.h"

namespace lakelift {
namespace {

constexpr auto kNullMarkers = std::to_array<std::string_view>(
    {"NA", "N/A", "n/a", "NULL", "null", "NaN", "nan", "NaT", "<NA>", "\\N", "#N/A", "#NULL!",
     "#VALUE!", "#DIV/0!", "#REF!", "#NUM!", "#NAME?"});

// The next three lists are in lower case.
constexpr auto kNullAbbreviations =
    std::to_array<std::string_view>({"na", "n/a", "n.a.", "n.a", "n/d", "n.d.", "nd", "n/s", "nr",
                                     "n/r", "np", "n.p.", "k.a.", "s/d"});
constexpr auto kNullKeywords = std::to_array<std::string_view>(
    {"nan", "null", "none", "nil", "#nv", "inf", "-inf", "+inf", "infinity", "-infinity"});
constexpr auto kNullPhrases = std::to_array<std::string_view>(
    {"missing", "unknown", "no data", "not available", "not applicable", "not reported",
     "unavailable", "suppressed", "supp", "privacysuppressed", "redacted", "withheld",
     "confidential"});

bool is_punctuation(std::string_view cell) {
  constexpr auto kMarks =
      std::to_array<std::string_view>({"-", ".", "*", "?", ":", "_", "/", "#", "~", " ", "$", "'",
                                       "–", "—", "−", "…", "†", "‡", "·"});
  if (!cell.empty() && (is_letter(cell.front()) || is_digit(cell.front()))) return false;
  while (std::ranges::any_of(kMarks, [&](auto mark) { return consume_prefix(cell, mark); })) {
  }
  return cell.empty();
}

bool is_bracketed_code(std::string_view cell) {
  const bool bracketed = (consume_prefix(cell, "(") && consume_suffix(cell, ")")) ||
                         (consume_prefix(cell, "[") && consume_suffix(cell, "]"));
  return bracketed && !cell.empty() && cell.size() <= 3 && std::ranges::all_of(cell, is_letter);
}

// Matches Eurostat's colon followed by flag letters.
bool is_flagged_colon(std::string_view cell) {
  return consume_prefix(cell, ": ") && cell.size() <= 3 && std::ranges::all_of(cell, is_lower);
}

bool is_null_word(std::string_view cell) {
  if (std::ranges::any_of(cell, is_digit)) return false;
  const auto is_listed = [lower = to_lower(cell)](const auto& words) {
    return std::ranges::find(words, lower) != words.end();
  };
  return is_listed(kNullAbbreviations) || is_listed(kNullKeywords) || is_listed(kNullPhrases);
}

// Matches a suppressed small count, a detection limit, or a percentage near 100: <5, <.05, >95%.
bool is_censored_value(std::string_view cell) {
  const bool below = consume_prefix(cell, "<") || consume_prefix(cell, "≤");
  if (!below && !consume_prefix(cell, ">") && !consume_prefix(cell, "≥")) return false;
  consume_prefix(cell, "=");
  auto bound = parse_number(trim(cell), DecimalMark::point);
  if (!bound) bound = parse_number(trim(cell), DecimalMark::comma);
  if (!bound) return false;
  return below ? *bound < kCensoredBoundLimit : *bound >= kMinCensoredPercent && *bound < 100;
}

// Matches 999 and longer or -99 and longer, optionally with decimal nines; or, as in census data, a
// minus sign and six or more repeats of any digit.
bool matches_sentinel_pattern(double number) {
  if (number > -99 && number < 999) return false;
  const double magnitude = std::abs(number);
  if (magnitude > 1e12) return false;
  auto integer_part = static_cast<long long>(magnitude);
  const long long digit = integer_part % 10;
  if (digit != 9 && (number > -111111 || !is_exact_integer(number))) return false;
  while (integer_part % 10 == digit && integer_part > 0) integer_part /= 10;
  if (integer_part != 0) return false;
  return is_exact_integer(magnitude) ||
         format_number(magnitude).find_first_not_of("9.") == std::string::npos;
}

}  // namespace

bool is_null_marker(std::string_view cell) {
  return cell.size() <= 7 && std::ranges::find(kNullMarkers, cell) != kNullMarkers.end();
}

bool is_numeric_null_marker(std::string_view cell) {
  if (cell.size() > 20) return false;
  return is_null_marker(cell) || is_punctuation(cell) || is_bracketed_code(cell) ||
         is_censored_value(cell) || is_flagged_colon(cell) || is_null_word(cell);
}

bool is_suppression_letter(std::string_view cell) {
  return cell.size() == 1 && std::string_view("sSxXczmND").find(cell[0]) != std::string_view::npos;
}

bool is_total_label(std::string_view cell) {
  constexpr auto kLabels =
      std::to_array<std::string_view>({"total", "totals", "grand total", "sum", "summe", "gesamt",
                                       "insgesamt", "totale", "totaal"});
  consume_suffix(cell, ":");
  return cell.size() <= 11 && std::ranges::find(kLabels, to_lower(cell)) != kLabels.end();
}

void SentinelDetector::add(double number, std::size_t row_count) {
  if (matches_sentinel_pattern(number)) {
    candidate_counts_[number] += row_count;
    return;
  }
  min_value_ = std::min(min_value_, number);
  max_value_ = std::max(max_value_, number);
}

void SentinelDetector::merge(const SentinelDetector& other) {
  for (const auto& [number, count] : other.candidate_counts_) candidate_counts_[number] += count;
  min_value_ = std::min(min_value_, other.min_value_);
  max_value_ = std::max(max_value_, other.max_value_);
}

std::vector<double> SentinelDetector::find_sentinels() const {
  std::vector<double> sentinels;
  if (min_value_ >= max_value_) return sentinels;
  const double range = max_value_ - min_value_;
  for (const auto& [number, row_count] : candidate_counts_) {
    const bool is_outlier = number < min_value_ - kSentinelDistanceBelow * range ||
                            number > max_value_ + kSentinelDistanceAbove * range;
    const bool only_negative = number < 0 && min_value_ >= 0;
    if (row_count >= kMinSentinelRows && (is_outlier || only_negative)) sentinels.push_back(number);
  }
  return sentinels;
}

}  // namespace lakelift
