#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <vector>

#include "base/cache.h"
#include "table/input_table.h"
#include "table/typed_table.h"

// Matches a lake table's columns to the input table's, allowing for name variants and reordering.

namespace lakelift {

// For each input column, the index of the corresponding lake column, if any.
using ColumnAlignment = std::vector<std::optional<std::size_t>>;

std::size_t count_aligned_columns(const ColumnAlignment& alignment);

// Thread-safe. The input table must outlive it.
class SchemaAligner {
 public:
  explicit SchemaAligner(const InputTable& input);

  // Aligns columns by name, ignoring case, accents, spacing and punctuation. Reads no column data.
  ColumnAlignment align_by_name(const TableInfo& lake) const;

  // Returns `alignment` without the columns whose type or value range differs from the input's.
  ColumnAlignment drop_incompatible(ColumnAlignment alignment, const TypedTable& lake) const;

  // A column's median, and its range without the tails.
  struct Quantiles {
    double low = NAN;
    double median = NAN;
    double high = NAN;
  };

 private:
  bool is_compatible(std::size_t input_column, const TypedTable& lake, std::size_t column) const;

  const InputTable& input_;
  std::vector<std::string> names_;                             // of the input columns, normalized
  mutable ConcurrentCache<std::size_t, Quantiles> quantiles_;  // by input column index
};

}  // namespace lakelift
