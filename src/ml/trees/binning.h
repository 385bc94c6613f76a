#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "ml/folds.h"
#include "table/feature.h"

namespace lakelift {

inline constexpr std::uint8_t kNullBin = 0;
inline constexpr std::size_t kMaxBins = 256;

// A column quantized to one byte per row. Binning does not use the target, so one binning serves
// every fold and every query.
struct BinnedColumn {
  std::vector<std::uint8_t> bins;
  std::size_t bin_count = 1;  // always includes kNullBin
  bool categorical = false;
  bool has_nulls = false;
  std::uint64_t fingerprint = 0;  // a content hash, which gives columns a canonical order
  std::vector<double> values;     // replaces `bins` for a user-supplied model
};

// Bins the given `rows` of `feature`; bins[i] belongs to rows[i]. Numbers get ascending quantile
// bins. Each frequent category gets a bin, and all rare categories get one together.
BinnedColumn bin_column(const Feature& feature, RowSpan rows);

}  // namespace lakelift
