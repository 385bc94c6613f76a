#include "catalog/value_histogram.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "catalog/parameters.h"

namespace lakelift {

ValueHistogram::ValueHistogram(std::span<const Column> parts) {
  std::vector<std::pair<double, std::uint64_t>> runs;
  for (const Column& part : parts) {
    const std::size_t first_run = runs.size();
    const std::span<const std::uint64_t> run_ends = part.order().run_ends;
    std::size_t run_begin = 0;
    for (std::size_t word = 0; word < run_ends.size(); ++word) {
      for (std::uint64_t bits = run_ends[word]; bits != 0; bits &= bits - 1) {
        const std::size_t run_end = 64 * word + std::countr_zero(bits) + 1;
        runs.emplace_back(part.number(runs.size() - first_run), run_end - run_begin);
        run_begin = run_end;
      }
    }
    std::ranges::inplace_merge(runs, runs.begin() + first_run);
  }
  for (const auto& [value, row_count] : runs) {
    if (values_.empty() || values_.back() != value) {
      values_.push_back(value);
      row_counts_.push_back(0);
    }
    row_counts_.back() += row_count;
  }
}

bool ValueHistogram::is_balanced() const {
  const std::uint64_t max_count = std::ranges::max(row_counts_);
  const std::size_t full_count = std::ranges::count_if(
      row_counts_, [&](std::uint64_t count) { return count >= kMinBalancedRowRatio * max_count; });
  return max_count > 1 && 2 * full_count > values_.size();
}

bool ValueHistogram::is_enumeration() const {
  const double first = values_.front();
  const double density = values_.size() / (values_.back() - first + 1);
  const bool has_serial_start = first == 0 || first == 1 || first >= kMinSerialOffset;
  if (!has_serial_start || density < kMinSerialDensity) return false;
  return is_uniform() || (values_.size() >= kMinSkewedSerialCount && density >= kMinRangeDensity);
}

bool ValueHistogram::is_clustered() const {
  if (values_.size() < kMinCodeCount) return false;
  const std::span<const double> central = get_central_values();
  const double mean_gap = (central.back() - central.front()) / (central.size() - 1);
  const double max_gap = std::min(kMaxGapInCodeBlock, mean_gap / kMinMeanToMedianCodeGap);
  std::size_t small_gap_count = 0;
  for (std::size_t i = 1; i < central.size(); ++i)
    small_gap_count += central[i] - central[i - 1] <= max_gap;
  return 2 * small_gap_count >= central.size();
}

bool ValueHistogram::is_rounded() const {
  const std::size_t round_count =
      std::ranges::count_if(values_, [](double value) { return std::fmod(value, 10) == 0; });
  return 2 * round_count > values_.size();
}

double ValueHistogram::estimate_collision_count() const {
  const std::span<const double> central = get_central_values();
  const double pair_count = central.size() * (central.size() - 1.0) / 2;
  return pair_count / (central.back() - central.front() + 1);
}

std::span<const double> ValueHistogram::get_central_values() const {
  const std::size_t tail_size = values_.size() / 4;
  return values().subspan(tail_size, values_.size() - 2 * tail_size);
}

// Bounds the Kolmogorov-Smirnov distance from equal row counts.
bool ValueHistogram::is_uniform() const {
  const double row_count = std::reduce(row_counts_.begin(), row_counts_.end());
  double cumulative_count = 0;
  for (std::size_t i = 0; i < values_.size(); ++i) {
    cumulative_count += row_counts_[i];
    if (std::abs(cumulative_count / row_count - (i + 1.0) / values_.size()) > kMaxUniformDistance)
      return false;
  }
  return true;
}

bool may_hold_serial_numbers(const TypedTable& table, std::size_t column) {
  const ColumnInfo& info = table.info().columns[column];
  if (info.kind != ColumnKind::number || !info.is_integral) return false;
  if (compute_density(info, info.distinct_count) < kMinSerialDensity) return false;
  const ValueHistogram histogram(table.column(column));
  return histogram.values().size() >= kMinSerialCount && histogram.is_enumeration();
}

}  // namespace lakelift
