#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "features/filters/leakage_input.h"

// The statistics of the target by group that a lake column may have been computed as.

namespace lakelift {

// A statistic of one group's target, and how much it would vary between samples of that group.
struct GroupEstimate {
  double value = 0;
  double standard_error = 0;
  // Set for means and sums. The error of another statistic gives only its order of magnitude.
  bool has_unbiased_variance = false;
};

// A group of input rows, of which at least two are labeled.
struct TargetGroup {
  std::vector<std::uint32_t> rows;  // the labeled ones, by ascending target
  std::size_t row_count = 0;        // including the unlabeled ones

  bool is_fully_labeled() const { return rows.size() == row_count; }
};

// Computes group statistics of `target`, which must outlive it. Thread-safe.
class TargetStatistics {
 public:
  explicit TargetStatistics(const Feature& target);

  // Returns the groups of `row_groups` with at least two labeled rows.
  std::vector<TargetGroup> make_groups(std::span<const std::uint32_t> row_groups) const;

  // Returns one vector per statistic, with one entry for each of `groups`. For a numeric target,
  // these are means, sums, the median, extremes and standard deviations. For a categorical one,
  // they are the rate and count of each of the largest classes.
  std::vector<std::vector<GroupEstimate>> compute_estimates(
      std::span<const TargetGroup> groups) const;

  // Returns the fraction of the variance within `groups` that is noise. The rest is an effect of,
  // or a trend in, one of `partitions`, such as a season. That part is the same in every sample, so
  // a standard error must omit it.
  double estimate_noise_fraction(std::span<const TargetGroup> groups,
                                 std::span<const RowPartition> partitions) const;

 private:
  std::vector<GroupEstimate> compute_group_estimates(const TargetGroup& group) const;

  const Feature& target_;
  std::vector<std::uint32_t> sorted_rows_;  // labeled, by ascending target
  // By row: a numeric target and, if it is positive, its logarithm; or indicators of classes.
  std::vector<std::vector<double>> responses_;
};

}  // namespace lakelift
