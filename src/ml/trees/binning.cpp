#include "ml/trees/binning.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include <hwy/contrib/sort/vqsort.h>

#include "base/hash.h"
#include "ml/parameters.h"

namespace lakelift {
namespace {

struct ValueCount {
  double value;
  std::size_t count;
};

// Returns the distinct values and their counts, in ascending order of value.
std::vector<ValueCount> count_values(std::vector<double> values) {
  hwy::VQSort(values.data(), values.size(), hwy::SortAscending());
  std::vector<ValueCount> counts;
  for (const double value : values) {
    if (counts.empty() || counts.back().value != value) counts.push_back({value, 0});
    ++counts.back().count;
  }
  return counts;
}

// Keeps about `count` values, chosen by hash to avoid aliasing with periodic row order.
void subsample_values(std::vector<double>& values, std::size_t count) {
  const std::size_t step = values.size() / count;
  if (step < 2) return;
  for (std::size_t i = 0; i < count; ++i) values[i] = values[i * step + hash_integer(i) % step];
  values.resize(count);
}

// Returns the lower edge of each bin but the first. A value frequent enough to fill a bin gets a
// separate one, and the other rows are divided evenly among the remaining bins.
std::vector<double> compute_bin_edges(std::vector<double> values) {
  const std::size_t max_bins =
      values.size() < kMinRowsForFineBins ? kCoarseNumericBins : kFineNumericBins;
  subsample_values(values, kBinEdgeSampleRows);
  std::size_t rows_left = values.size();
  const std::vector<ValueCount> counts = count_values(std::move(values));

  std::vector<double> edges;
  std::size_t bin_rows = 0;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const std::size_t bins_left = max_bins - edges.size();
    const bool is_full = (2 * bin_rows + counts[i].count) * bins_left > 2 * rows_left;
    const bool has_spare_bins = counts.size() - i < bins_left;
    if (bin_rows > 0 && bins_left > 1 && (is_full || has_spare_bins)) {
      edges.push_back(counts[i].value);
      rows_left -= bin_rows;
      bin_rows = 0;
    }
    bin_rows += counts[i].count;
  }
  return edges;
}

// Returns the categories that get a separate bin, in ascending order.
std::vector<double> find_frequent_categories(std::vector<double> values) {
  std::vector<ValueCount> counts = count_values(std::move(values));
  std::erase_if(counts, [](const auto& entry) { return entry.count < kMinRowsPerCategoryBin; });
  std::ranges::stable_sort(counts, std::greater{}, &ValueCount::count);
  std::vector<double> categories(std::min(counts.size(), kMaxBins - 2));
  for (std::size_t i = 0; i < categories.size(); ++i) categories[i] = counts[i].value;
  std::ranges::sort(categories);
  return categories;
}

// A branchless std::upper_bound, because random values would cause branch mispredictions.
std::size_t count_less_equal(std::span<const double> sorted, double value) {
  if (sorted.empty()) return 0;
  std::size_t first = 0;
  for (std::size_t size = sorted.size(); size > 1; size -= size / 2)
    first += static_cast<std::size_t>(sorted[first + size / 2] <= value) * (size / 2);
  return first + static_cast<std::size_t>(sorted[first] <= value);
}

}  // namespace

BinnedColumn bin_column(const Feature& feature, RowSpan rows) {
  std::vector<double> values;
  values.reserve(rows.size());
  for (const std::uint32_t row : rows)
    if (!std::isnan(feature.values[row])) values.push_back(feature.values[row]);

  BinnedColumn column{.categorical = feature.categorical, .has_nulls = values.size() < rows.size()};
  const std::vector<double> edges = feature.categorical
                                        ? find_frequent_categories(std::move(values))
                                        : compute_bin_edges(std::move(values));
  column.bin_count = edges.size() + 2;
  column.bins.reserve(rows.size());
  for (const std::uint32_t row : rows) {
    const double value = feature.values[row];
    std::size_t index = count_less_equal(edges, value);
    // A rare category is not among `edges`.
    if (feature.categorical && index > 0 && edges[index - 1] != value) index = 0;
    column.bins.push_back(std::isnan(value) ? kNullBin : static_cast<std::uint8_t>(index + 1));
  }
  column.fingerprint = hash_bytes(std::as_bytes(std::span(column.bins)), feature.categorical);
  return column;
}

}  // namespace lakelift
