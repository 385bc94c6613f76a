#include "features/candidate.h"

#include <bit>
#include <cstdlib>

#include <hwy/contrib/sort/vqsort.h>

#include "base/hash.h"
#include "base/parallel.h"
#include "features/parameters.h"
#include "stats/quantiles.h"
#include "table/feature.h"
#include "table/order_index.h"

namespace lakelift {

void for_each_candidate(std::size_t count, const std::function<void(std::size_t)>& step) {
  constexpr std::size_t kBatchSize = 256;
  parallel_for((count + kBatchSize - 1) / kBatchSize, [&](std::size_t b) {
    for (std::size_t i = b * kBatchSize; i < std::min(count, (b + 1) * kBatchSize); ++i) step(i);
  });
}

std::vector<std::uint64_t> compute_group_salts(const RowGrouping& grouping) {
  std::vector<std::uint64_t> salts(grouping.group_count);
  for (std::size_t row = 0; row < grouping.row_groups.size(); ++row)
    salts[grouping.row_groups[row]] += hash_integer(row + 1);
  return salts;
}

CandidateBinner::CandidateBinner(const RowGrouping& grouping, std::span<const std::uint64_t> salts,
                                 std::span<const std::uint32_t> range_of_group,
                                 std::size_t range_count)
    : range_of_group_(range_of_group),
      ranges_(range_count),
      row_count_(grouping.row_groups.size()) {
  for (std::size_t group = 0; group < grouping.group_count; ++group) {
    Range& range = ranges_[range_of_group[group]];
    ++range.group_count;
    range.row_count += grouping.group_sizes[group];
    range.salt += salts[group];
  }
}

std::optional<Candidate> CandidateBinner::bin_values(std::span<const double> values,
                                                     bool categorical, std::size_t min_rows) const {
  // The range index replaces the low bits of the sort key, which are too small to affect the bin.
  const std::uint64_t mask = std::bit_ceil(ranges_.size()) - 1;
  std::vector<std::uint64_t> sorted(ranges_.size() + 1);
  std::size_t size = 0;
  std::size_t group_count = 0;
  std::size_t row_count = 0;
  for (std::size_t r = 0; r < ranges_.size(); ++r) {
    const bool has_value = !std::isnan(values[r]) && ranges_[r].group_count > 0;
    sorted[size] = (make_sort_key(values[r]) & ~mask) | r;
    size += has_value;
    group_count += has_value ? ranges_[r].group_count : 0;
    row_count += has_value ? ranges_[r].row_count : 0;
  }
  if (row_count < std::max<std::size_t>(min_rows, 1)) return std::nullopt;
  hwy::VQSort(sorted.data(), size, hwy::SortAscending());
  if ((sorted[0] ^ sorted[size - 1]) <= mask) return std::nullopt;

  Candidate candidate{{.match_rate = static_cast<float>(row_count) / row_count_}, {}, categorical};
  std::vector<std::uint8_t> bin_of_range(ranges_.size());
  MidRankBinner binner(group_count, kCandidateBinCount - 1, MidRankBinner::Division::reciprocal);
  for (std::size_t begin = 0, end = 0, code = 0; begin < size; begin = end, ++code) {
    if (categorical && code == kMaxCategories) return std::nullopt;
    std::size_t tied_groups = 0;
    for (; end < size && (sorted[end] ^ sorted[begin]) <= mask; ++end)
      tied_groups += ranges_[sorted[end] & mask].group_count;
    const std::uint8_t bin = 1 + (categorical ? code : binner.assign_next(tied_groups));
    for (std::size_t i = begin; i < end; ++i) {
      bin_of_range[sorted[i] & mask] = bin;
      candidate.fingerprint += ranges_[sorted[i] & mask].salt * bin;
    }
  }
  candidate.bins = gather(bin_of_range, range_of_group_);
  return candidate;
}

bool is_nearly_redundant(const Candidate& kept, const Candidate& next) {
  if (next.grouping != kept.grouping) return false;
  if (next.match_rate > kept.match_rate + kMaxRedundantCoverageGain) return false;
  std::uint32_t total_difference = 0;
  std::uint32_t common_count = 0;
  for (std::size_t group = 0; group < kept.bins.size(); ++group) {
    const bool has_both = kept.bins[group] != 0 && next.bins[group] != 0;
    total_difference += has_both ? std::abs(kept.bins[group] - next.bins[group]) : 0;
    common_count += has_both;
  }
  return total_difference < kMinMeanBinDifference * common_count;
}

}  // namespace lakelift
