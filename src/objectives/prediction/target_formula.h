#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "ml/target.h"
#include "table/feature.h"

namespace lakelift {

// Returns the indices of a minimal set of two or more `columns` from which a formula gives the
// target, or none. `columns` have exact values; categorical ones are never operands.
//
// A numeric target must equal the formula up to rounding, in nearly all rows. The formula is a
// ratio of multilinear polynomials of the columns or of their logarithms, which covers sums,
// differences, products, ratios, powers and their usual combinations. For a categorical target, a
// threshold on a weighted sum of the columns or of their logarithms must separate the two largest
// classes.
std::vector<std::size_t> find_formula_operands(const Target& target,
                                               std::span<const Feature> columns);

}  // namespace lakelift
