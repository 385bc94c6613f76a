#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ml/folds.h"

// Measures how a column or a prediction depends on a sensitive attribute.

namespace lakelift {

// The partition of the input rows by a sensitive attribute.
struct SensitiveGroups {
  static constexpr std::uint8_t kMissing = 255;

  std::vector<std::uint8_t> row_to_group;
  std::vector<std::string> names;
  bool ordered = false;  // true for ordinal groups, such as age bands
};

// Returns how well a column predicts the sensitive group, from 0 to 1: the highest correlation,
// adjusted for degrees of freedom, of any function of `bins` with one group's indicator or, for
// ordered groups, with the group index. This also detects a proxy that is U-shaped, identifies only
// one small group, or acts through its missing values.
//
// `bins[i]` is below `bin_count`, and 0 if null. It belongs to `rows[i]`, which must have a group.
double compute_association(const SensitiveGroups& groups, RowSpan rows,
                           std::span<const std::uint8_t> bins, std::size_t bin_count,
                           bool categorical);

// Fairness metrics. Each is the difference between the highest and the lowest group rate, maximized
// over classes. A metric is empty unless two groups have kMinRowsPerGroupRate rows.
struct Disparity {
  std::optional<double> demographic_parity;  // of selection rates, or of mean predictions
  std::optional<double> equalized_odds;      // of per-class recall
};

// `predicted` has Target::output_count() values for each of `rows`; the argmax is the class.
Disparity compute_disparity(const SensitiveGroups& groups, const Target& target, RowSpan rows,
                            std::span<const double> predicted);

}  // namespace lakelift
