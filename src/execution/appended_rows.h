#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "execution/hashed_view.h"

namespace lakelift {

// Compares the rows that are later than any that discovery saw with the other rows of the same
// table, so it needs no samples from the recipe. A view: `keys` must outlive it.
class AppendedRows {
 public:
  // `keys` and `times` have an entry for each row. `last_old_time` is the last time at discovery.
  AppendedRows(std::span<const SampleHash> keys, std::vector<double> times, double last_old_time);

  // Returns whether most old keys have rows at several times, and yet no new row has an old key.
  bool has_replaced_keys() const;

  // Returns the factor of an abrupt, large and lasting step in `numbers` at the first new rows.
  // Ignores the rows for which `cells` is 0.
  std::optional<double> find_step_factor(const RowHashes& cells,
                                         std::span<const double> numbers) const;

 private:
  bool is_new(std::size_t row) const { return times_[row] > last_old_time_; }

  std::span<const SampleHash> keys_;
  std::vector<double> times_;
  double last_old_time_;
};

}  // namespace lakelift
