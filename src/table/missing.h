#pragma once

#include <cstddef>
#include <limits>
#include <map>
#include <string_view>
#include <vector>

// Detection of missing-value markers. Every `cell` must be trimmed and non-empty.

namespace lakelift {

// Returns whether `cell` means null in a column of any type: NA, NULL, nan, #N/A.
bool is_null_marker(std::string_view cell);

// Returns whether `cell` means null in a number or date column: any null marker, or one that could
// be a value in a text column, such as -, .., (X), <5, >95%, ": c" or "suppressed".
bool is_numeric_null_marker(std::string_view cell);

// Returns whether `cell` is a letter, such as s, that marks a suppressed official statistic.
bool is_suppression_letter(std::string_view cell);

// Returns whether `cell` labels a row of totals: Total, Grand total, Summe.
bool is_total_label(std::string_view cell);

// Finds numbers that encode null, such as -9999: one repeated digit, occurring in several rows and
// far outside the range of the column's other values.
class SentinelDetector {
 public:
  // Adds a distinct `number` of the column, which occurs in `row_count` rows.
  void add(double number, std::size_t row_count);
  void merge(const SentinelDetector& other);

  std::vector<double> find_sentinels() const;

 private:
  std::map<double, std::size_t> candidate_counts_;
  double min_value_ = std::numeric_limits<double>::infinity();
  double max_value_ = -std::numeric_limits<double>::infinity();
};

}  // namespace lakelift
