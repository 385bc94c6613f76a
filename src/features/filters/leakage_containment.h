#pragma once

#include <vector>

namespace lakelift {

// The target of an input row, and a lake column's non-null values in the rows that it matches.
struct MatchedValues {
  double target = 0;
  std::vector<double> values;
};

// Returns whether most of `rows` have their target among their values exactly once, after rounding
// and multiplication by a constant, and far fewer have the next lower or higher target. A value
// that recurs, such as a product's usual price, is history and does not count.
bool contains_target_values(std::vector<MatchedValues> rows);

}  // namespace lakelift
