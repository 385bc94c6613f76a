#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "stats/linear_algebra.h"
#include "table/row_grouping.h"

namespace lakelift {

// A non-owning view of an input column or a candidate, for causal analysis.
struct CausalVariable {
  std::span<const std::uint8_t> bins;  // one for each group, encoded as in Candidate
  const RowGrouping* grouping = nullptr;
  bool categorical = false;
  double critical_value = 0;  // the -log(p) that its tests must reach for it to get an edge
  bool exogenous = false;     // has no causes, such as time
};

// An index into CausalData::variables.
using VariableId = std::uint32_t;
using VariableIds = std::vector<VariableId>;

struct CausalData {
  std::vector<CausalVariable> variables;  // the `base_count` input columns come first
  std::size_t base_count = 0;
  const RowGrouping* row_grouping = nullptr;  // one group for each row
  // Groupings within which rows may be correlated, such as by store or by time block.
  std::vector<RowGrouping> clusterings;
  bool quadratic = true;  // conditioning on a numeric variable includes a quadratic term

  // Returns the coarser grouping of `a` and `b`, whose groups (units) are a test's observations. A
  // column joined by state has 50 observations, however many rows repeat them.
  const RowGrouping& get_test_units(VariableId a, VariableId b) const;
};

// Returns the normal scores of a numeric `variable` (and their squares if `quadratic`), or one
// indicator per category. Each is averaged within each unit, and is NaN for a unit with no value.
FloatColumns encode_variable(const CausalVariable& variable, const RowGrouping& units,
                             bool quadratic = false);

}  // namespace lakelift
