#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lakelift/discovery.h"
#include "table/added_column.h"

// Per-group summaries of the target as a function of an added column. A shared report therefore
// contains no row-level target values, and its size is independent of the row count.

namespace lakelift {

// The target's distribution over the rows in one bin or category of an added column.
struct TrendGroup {
  std::string label;  // the category, or the median value
  std::string range;  // the category, or the value range, such as "3.5 to 12"
  std::size_t row_count = 0;
  std::array<double, 3> quartiles{};  // of a numeric target
  double mean = 0;
  std::vector<double> fractions{};  // fraction of rows in each class
};

// The target's distribution in each group of one added column.
struct Trend {
  bool is_ordered = false;         // true for ascending numbers or dates, false for categories
  std::vector<TrendGroup> groups;  // empty if no row has both a target and a value
  std::optional<TrendGroup> null_group;  // labeled rows with a null value, unless very few
  std::size_t omitted_count = 0;         // categories too rare to show
};

// Computes a Trend for each added column, on a random sample of the rows if the table is large.
class TrendAnalyzer {
 public:
  // `result` must have a target and must outlive this object.
  explicit TrendAnalyzer(const DiscoverResult& result);

  // Class names by descending frequency; the last may pool the rest. Empty for a numeric target.
  const std::vector<std::string>& classes() const { return classes_; }
  std::string format_target(double value) const;

  // `column` is an index into result.columns.
  Trend compute_trend(std::size_t column) const;

 private:
  struct Point {
    double value;
    double target;
  };

  void encode_classes(std::size_t column);
  TrendGroup summarize_group(std::span<const Point> points) const;
  void group_numbers(std::span<const Point> points, const GroupValues& added, Trend& trend) const;
  void group_categories(std::span<const Point> points, const GroupValues& added,
                        Trend& trend) const;

  const DiscoverResult& result_;
  ColumnKind target_kind_;
  std::vector<std::size_t> rows_;
  std::vector<double> targets_;  // parallel to rows_; indices into classes_ if it is not empty
  std::vector<std::string> classes_;
};

}  // namespace lakelift
