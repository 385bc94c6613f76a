#pragma once

#include <cstddef>
#include <optional>

#include "stats/joined_target.h"
#include "table/order_index.h"

// COCOA's rank correlation coefficients, each computed in one scan of the column's order index
// without allocating. `target` must be ranked for this column. The result is nullopt if either side
// is constant on the rows where both are non-null.

namespace lakelift {

// Returns Spearman's coefficient, using average ranks for ties.
std::optional<double> compute_spearman(const OrderIndex& column, const TargetRanks& target);

// The rank-biserial coefficient of the category with dictionary code `code`.
struct CategoryCoefficient {
  double coefficient = 0;
  std::size_t code = 0;
};

// Returns the category whose indicator has the largest absolute Spearman coefficient.
std::optional<CategoryCoefficient> compute_rank_biserial(const OrderIndex& column,
                                                         const TargetRanks& target);

}  // namespace lakelift
