#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "execution/hashed_view.h"
#include "plan/profile.h"

// Compares the sampled cells of a column with the same cells now. Each function takes the current
// cell and value of each row, and returns the change as a phrase that follows the column's name.

namespace lakelift {

// Returns the cell of each of `samples`.
std::vector<SampleHash> list_sample_cells(std::span<const CellSample> samples);

// Detects a change of unit or sign. `is_dated` says that a cell's value should never change.
std::optional<std::string> find_scale_change(std::span<const CellSample> samples,
                                             const RowHashes& cells,
                                             std::span<const double> numbers, bool is_dated);

// Describes the change of unit or sign that multiplies the values by `factor`.
std::string describe_factor(double factor);

// Detects a column that has one value in all rows, although the sampled cells had others.
std::optional<std::string> find_constant_value(std::span<const CellSample> samples,
                                               const RowHashes& cells,
                                               std::span<const double> numbers);

// Returns the value of a row as CellSample::label would record it, or nullopt for null.
using LabelGetter = std::function<std::optional<SampleHash>(std::size_t row)>;

// Detects that most sampled cells are now null. Unless `is_dated`, other cells may have gained
// values instead, which is no drift.
std::optional<std::string> find_lost_values(std::span<const CellSample> samples,
                                            const RowHashes& cells, const LabelGetter& get_label,
                                            bool is_dated);

// Detects labels that no longer occur and whose cells have new labels instead. If `may_be_reset`,
// as statuses are in an earlier export, only a one-to-one renaming of all labels counts.
std::optional<std::string> find_renamed_labels(std::span<const CellSample> samples,
                                               const RowHashes& cells, const RowHashes& labels,
                                               bool may_be_reset);

}  // namespace lakelift
