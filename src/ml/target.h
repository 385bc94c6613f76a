#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "lakelift/discovery.h"
#include "lakelift/monitor.h"
#include "table/input_table.h"

namespace lakelift {

// The prediction target: one value per input row, NaN for an unlabeled row.
struct Target {
  std::vector<double> values;   // finite; for classification, integers below `class_count`
  std::size_t class_count = 0;  // 0 for regression

  // Returns the number of values that a model predicts per row.
  std::size_t output_count() const { return class_count == 0 ? 1 : class_count; }
};

// Reads `column` as a target. Without `task`, text and a few distinct integers become classes,
// numbered in sorted order. Throws InputError if the column is constant, has fewer than `min_rows`
// non-null values, or is invalid for `task`.
Target read_target(const InputTable& table, std::size_t column, std::optional<Task> task,
                   std::size_t min_rows, Monitor& monitor);

// Returns a few contrasts that summarize the target's outputs, each with one weight per output.
// Regression and binary classification have a single contrast.
std::vector<std::vector<double>> make_contrasts(const Target& target);

// Returns the value of the contrast `weights` for each row. Every row must be labeled.
std::vector<double> apply_contrast(const Target& target, std::span<const double> weights);

}  // namespace lakelift
