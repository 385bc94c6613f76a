#pragma once

#include <cstdint>
#include <vector>

#include "table/parameters.h"

namespace lakelift {

// A column as input to statistics and models: one value per input row, NaN if missing. The values
// of a categorical feature are category codes from 0, with no meaningful order.
struct Feature {
  std::vector<double> values;
  bool categorical = false;
};

// Identifies a candidate feature by its index in the set that a selector chooses from.
using CandidateId = std::uint32_t;

}  // namespace lakelift
