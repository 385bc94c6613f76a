#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include "table/order_index.h"

// Ranks here are doubled and centered: rank r of m is 2r - (m + 1). The mean rank of a tie is then
// an integer, and the ranks sum to zero.

namespace lakelift {

// The count and target rank sum of the input rows that join one lake row. Both are integers, and
// any sum of them is exact for up to 189 million rows.
struct RankTotal {
  double row_count = 0;
  double rank_sum = 0;
};

// A small RankTotal, as `rank_sum << kCountBits | row_count`. A scan is bound by random loads of
// totals, and four times as many of these fit in a cache or a SIMD register.
using PackedRankTotal = std::int32_t;
constexpr int kCountBits = 9;
constexpr PackedRankTotal kCountMask = (1 << kCountBits) - 1;
constexpr std::size_t kMaxPackedRanks = std::size_t{1} << (31 - kCountBits);

// The target, ranked over exactly the rows that enter a coefficient.
struct TargetRanks {
  // For each row of the candidate column; unspecified where the column is null.
  std::variant<std::vector<PackedRankTotal>, std::vector<RankTotal>> row_totals;
  std::int64_t row_count = 0;
  double sum_squares = 0;  // of the ranks; 0 if the target is constant
};

// The target's ranks after one join. A partial join changes them, so they are recomputed in one
// pass over its order and reused for all columns with no null in a matched row. Not thread-safe.
class JoinedTarget {
 public:
  static constexpr std::uint32_t kNoMatch = UINT32_MAX;

  // `match_of_row` maps each input row to a row below `candidate_row_count`, or to kNoMatch.
  JoinedTarget(const OrderIndex& target, std::span<const std::uint32_t> match_of_row,
               std::size_t candidate_row_count);

  // Returns the ranks over the rows whose match is non-null in `column`. Valid until the next call.
  const TargetRanks& get_ranks(const OrderIndex& column);

 private:
  void drop_unmatched(std::span<const std::uint64_t> run_ends);
  // Computes `ranks` from `run_starts_`.
  void compute_ranks(TargetRanks& ranks) const;

  // For each matched row, by ascending target: its row of the candidate, and the dense code of its
  // target among the matched values.
  std::vector<std::uint32_t> matches_;
  std::vector<std::uint32_t> codes_;
  std::vector<std::uint32_t> tied_codes_;
  std::size_t candidate_row_count_;
  TargetRanks full_ranks_;

  // Buffers reused across columns.
  TargetRanks partial_ranks_;
  std::vector<std::uint8_t> has_value_;
  std::vector<std::uint32_t> run_starts_;  // included rows below each code, then their total
};

// Calls `step(i, rows[start + i])` for each i below `count`. Prefetches `rows` explicitly, because
// random accesses in `step` defeat the hardware prefetcher.
template <typename Row, typename Step>
void visit_prefetched(std::span<const Row> rows, std::size_t start, std::size_t count, Step step) {
  constexpr std::size_t kUnrollCount = 16;
  constexpr std::size_t kPrefetchDistance = 512;
  std::size_t i = 0;
  for (; i + kUnrollCount <= count; i += kUnrollCount) {
    __builtin_prefetch(&rows[std::min(start + i + kPrefetchDistance, rows.size() - 1)]);
#pragma GCC unroll 16
    for (std::size_t j = 0; j < kUnrollCount; ++j) step(i + j, rows[start + i + j]);
  }
  for (; i < count; ++i) step(i, rows[start + i]);
}

}  // namespace lakelift
