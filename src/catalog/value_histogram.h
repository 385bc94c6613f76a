#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "table/typed_table.h"

// The distribution of a column's values, which tells identifiers from quantities in any language.

namespace lakelift {

// Returns `distinct_count` per integer between the minimum and maximum of the number `column`.
inline double compute_density(const ColumnInfo& column, std::size_t distinct_count) {
  return distinct_count / (column.max_value - column.min_value + 1);
}

// The distinct values of a non-empty number column with their row counts. It is read from the
// dictionaries, not the rows, and does not depend on the part boundaries.
class ValueHistogram {
 public:
  explicit ValueHistogram(std::span<const Column> parts);

  std::span<const double> values() const { return values_; }  // ascending

  // Returns whether most values have the same number of rows, as the entities of a panel do.
  bool is_balanced() const;
  // Returns whether the values may be serial numbers: they fill their range, and lack the peak and
  // the tails of a quantity.
  bool is_enumeration() const;
  // Returns whether the values form dense blocks that are far apart, as hierarchical codes do.
  bool is_clustered() const;
  // Returns whether most values are multiples of 10, as prices and estimates are.
  bool is_rounded() const;
  // Returns how many equal pairs a quantity with as many values and the same spread would have.
  double estimate_collision_count() const;

 private:
  // Returns the values between the first and third quartile, where a quantity's density is even.
  std::span<const double> get_central_values() const;
  bool is_uniform() const;

  std::vector<double> values_;
  std::vector<std::uint64_t> row_counts_;
};

// Returns whether `column` has enough integers to tell that they are an enumeration, and they are.
bool may_hold_serial_numbers(const TypedTable& table, std::size_t column);

}  // namespace lakelift
