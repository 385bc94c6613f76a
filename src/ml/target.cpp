#include "ml/target.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <boost/unordered/unordered_flat_set.hpp>
#include <fmt/format.h>

#include "base/parallel_ranges.h"
#include "base/random.h"
#include "base/text.h"
#include "lakelift/error.h"
#include "ml/parameters.h"
#include "table/missing.h"
#include "table/order_index.h"

namespace lakelift {
namespace {

// How many distinct values of a text column parse as numbers.
struct NumericParseStats {
  std::size_t numeric_count = 0;
  std::size_t non_numeric_count = 0;
  std::string example;  // describes the first non-numeric value
};

NumericParseStats count_numeric_values(const DictionaryColumn& cells) {
  NumericParseStats stats;
  for (std::size_t code = 1; code < cells.raw_values.size(); ++code) {
    const std::string_view cell = cells.raw_values[code];
    if (parse_number(cell, DecimalMark::point) || parse_number(cell, DecimalMark::comma)) {
      ++stats.numeric_count;
    } else if (!is_numeric_null_marker(cell) && stats.non_numeric_count++ == 0) {
      const auto row = std::ranges::find(cells.row_codes, code) - cells.row_codes.begin();
      stats.example = fmt::format("row {} has \"{:.60}\", which is not a number", row + 1, cell);
    }
  }
  return stats;
}

// Returns the distinct `values` in ascending order, stopping after kMaxClassCount + 1 of them.
std::vector<double> collect_distinct_values(const std::vector<double>& values) {
  boost::unordered_flat_set<double> seen;
  for (std::size_t row = 0; row < values.size() && seen.size() <= kMaxClassCount; ++row)
    if (!std::isnan(values[row])) seen.insert(values[row]);
  std::vector<double> distinct(seen.begin(), seen.end());
  std::ranges::sort(distinct);
  return distinct;
}

bool is_class_like(const std::vector<double>& distinct, std::size_t labeled_count) {
  return distinct.size() == 2 || (distinct.size() <= kMaxIntegerClassCount &&
                                  labeled_count >= kMinRowsPerIntegerClass * distinct.size() &&
                                  std::ranges::all_of(distinct, is_exact_integer));
}

}  // namespace

Target read_target(const InputTable& table, std::size_t column, std::optional<Task> task,
                   std::size_t min_rows, Monitor& monitor) {
  const auto make_error = [&](const std::string& cause, const std::string& remedy) {
    return InputError(fmt::format("the target \"{}\" {}", table.names()[column], cause),
                      {"try: " + remedy});
  };
  Feature feature = table.make_feature(column);
  const std::size_t labeled_count =
      parallel_count_if(feature.values, [](double value) { return !std::isnan(value); });
  const std::vector<double> distinct = collect_distinct_values(table.values(column));
  if (labeled_count == 0) throw make_error("is empty", "a table with rows whose target is known");
  if (labeled_count < min_rows) {
    throw make_error(fmt::format("is known for too few rows: {}", labeled_count),
                     fmt::format("a table with at least {} such rows", min_rows));
  }
  if (distinct.size() == 1) throw make_error("is constant", "a column whose values differ");

  if (feature.categorical && task != Task::classification) {
    // A typo in a numeric column must not silently turn a regression into a classification.
    const NumericParseStats stats = count_numeric_values(table.cells(column));
    if (task == Task::regression ||
        stats.numeric_count > kMaxIntegerClassCount + stats.non_numeric_count) {
      throw make_error(
          "is text: " + (stats.non_numeric_count > 0 ? stats.example
                                                     : "its numbers are ids, or mix decimal marks"),
          "correcting or emptying such cells, or --task classification");
    }
  }
  if (const std::string caveat = table.type(column).format_warning(); !caveat.empty())
    monitor.notice(fmt::format("{}, \"{}\": {}", table.label(), table.names()[column], caveat));

  if (task ? task == Task::regression
           : !feature.categorical && !is_class_like(distinct, labeled_count)) {
    return {std::move(feature.values)};
  }
  if (distinct.size() > kMaxClassCount) {
    const std::size_t class_count = OwnedOrderIndex::build(feature.values).view().distinct_count();
    throw make_error(fmt::format("has {} classes, over the limit of {}",
                                 format_integer(class_count), kMaxClassCount),
                     feature.categorical ? "merging the rare ones" : "--task regression");
  }
  const auto to_class_index = [&](double value) -> double {
    return std::isnan(value) ? value : std::ranges::lower_bound(distinct, value) - distinct.begin();
  };
  return {parallel_map(feature.values, to_class_index), distinct.size()};
}

std::vector<std::vector<double>> make_contrasts(const Target& target) {
  if (target.class_count == 0) return {{1}};
  if (target.class_count == 2) return {{0, 1}};
  std::vector weights(std::min(target.class_count, kMaxContrastCount),
                      std::vector<double>(target.class_count));
  Random random(target.class_count);
  for (std::size_t k = 0; k < weights.size(); ++k) {
    for (std::size_t label = 0; label < target.class_count; ++label) {
      // With too many classes for one-vs-rest contrasts, the weights are random.
      weights[k][label] =
          target.class_count <= kMaxContrastCount ? label == k : random.next_double() - 0.5;
    }
  }
  return weights;
}

std::vector<double> apply_contrast(const Target& target, std::span<const double> weights) {
  std::vector<double> sums = target.values;
  if (target.class_count > 0)
    for (double& sum : sums) sum = weights[static_cast<std::size_t>(sum)];
  return sums;
}

}  // namespace lakelift
