#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/parallel_ranges.h"
#include "ml/target.h"

namespace lakelift {

// Row indices into the input table.
using RowList = std::vector<std::uint32_t>;
using RowSpan = std::span<const std::uint32_t>;

// Returns `count` consecutive row indices, starting at `first`.
RowList make_row_range(std::size_t first, std::size_t count);

// Partitions `rows` by group, in order of group id. `groups` has one id per input row; if it is
// empty, each row is a separate group.
std::vector<RowList> group_rows(const RowList& rows, std::span<const std::uint32_t> groups);

// Stratified group k-fold: partitions the labeled `rows` into `fold_count` sorted folds of nearly
// equal size. Groups are never split; subject to that, each class or target quantile is distributed
// evenly. A fold is empty only if there are fewer groups than folds.
std::vector<RowList> assign_folds(const RowList& rows, const Target& target,
                                  std::span<const std::uint32_t> groups, std::size_t fold_count,
                                  std::uint64_t seed);

// Splits `rows` into at most `max_periods` non-empty periods of nearly equal size, earliest first.
// Rows with equal times stay together, and rows with a NaN time are omitted.
std::vector<RowList> split_by_time(const RowList& rows, std::span<const double> times,
                                   std::size_t max_periods);

// Returns the sorted rows of all `folds` except `fold`.
RowList concat_other_folds(std::span<const RowList> folds, std::size_t fold);

}  // namespace lakelift
