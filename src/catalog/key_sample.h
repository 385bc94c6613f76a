#pragma once

#include <cstddef>
#include <vector>

#include "index/segment.h"
#include "table/typed_table.h"

namespace lakelift {

// Evenly spaced distinct values of a non-empty column, to estimate its inclusion in another. They
// do not depend on the part boundaries.
class KeySample {
 public:
  KeySample(const TypedTable& table, std::size_t column);

  // Returns the fraction of the values that occur in `column` of `table`.
  double measure_inclusion(const TypedTable& table, std::size_t column) const;

  // Returns up to kPostingKeyCount keys of the upper half, since small integers have long postings.
  std::vector<WeightedKey> select_posting_keys() const;

 private:
  std::vector<KeyHash> keys_;    // by ascending value
  std::vector<double> numbers_;  // the same values; empty unless the column has numbers
};

}  // namespace lakelift
