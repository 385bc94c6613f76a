#pragma once

#include <cstddef>
#include <span>
#include <utility>

// Quantile binning and outlier clipping.

namespace lakelift {

// Assigns ascending values to equal-frequency bins by their mid-rank. Ties are never split, so a
// frequent value can leave some bins empty.
class MidRankBinner {
 public:
  // `reciprocal` avoids a division, but a mid-rank exactly on a bin edge may get the lower bin.
  enum class Division { exact, reciprocal };

  // `value_count` includes ties.
  MidRankBinner(std::size_t value_count, std::size_t bin_count, Division division = Division::exact)
      : value_count_(value_count),
        bin_count_(bin_count),
        division_(division),
        bins_per_half_rank_(bin_count / (2.0 * value_count)) {}

  // Returns the bin, from 0, of the next distinct value, which occurs `tie_count` times.
  std::size_t assign_next(std::size_t tie_count) {
    const std::size_t half_ranks = 2 * assigned_count_ + tie_count;
    assigned_count_ += tie_count;
    if (division_ == Division::exact) return half_ranks * bin_count_ / (2 * value_count_);
    return static_cast<std::size_t>(half_ranks * bins_per_half_rank_);
  }

 private:
  std::size_t value_count_;
  std::size_t bin_count_;
  Division division_;
  double bins_per_half_rank_;
  std::size_t assigned_count_ = 0;
};

// Returns the minimum and maximum of `sorted` without `tail_count` values at each end.
inline std::pair<double, double> get_trimmed_range(std::span<const double> sorted,
                                                   std::size_t tail_count) {
  return {sorted[tail_count], sorted[sorted.size() - 1 - tail_count]};
}

// Clamps outliers, which would dominate a squared error, to the trimmed range of `values` extended
// by its width on both sides. A light-tailed sample is unchanged.
void winsorize(std::span<double> values);

// Clamps `values` to the given `percentile` of their magnitudes, unless that is 0.
void clip_magnitudes(std::span<float> values, std::size_t percentile);

}  // namespace lakelift
