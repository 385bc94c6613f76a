#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "stats/joined_target.h"

// SIMD kernels for scanning an order index. A run is a sequence of equal values. The kernels use
// the widest instructions available, and their results are bit-identical on every CPU.

namespace lakelift {

// A batch's totals fit in the L1 cache, and the sum of its packed ranks fits in 32 bits.
constexpr std::size_t kBatchRows = 512;
static_assert(kBatchRows * (kMaxPackedRanks - 1) <= INT32_MAX && kBatchRows % 64 == 0);

constexpr std::size_t kMaxLanes = 8;  // of doubles

// Prefix sums: entry 0 is the total at the end of the last run before the batch, and entry i + 1
// the total at the end of the batch's run i. Padded by one SIMD vector.
struct RunTotals {
  std::array<double, 1 + kBatchRows + kMaxLanes> row_counts{};
  std::array<double, 1 + kBatchRows + kMaxLanes> rank_sums{};
  std::size_t run_count = 0;
  RankTotal running;  // of all rows scanned, including those of an unfinished run
};

// The totals of a range of an order index, in its order, zero-padded to a multiple of 64.
struct PackedBatch {
  alignas(64) std::array<PackedRankTotal, kBatchRows> entries;
  std::span<const std::uint64_t> run_ends;
};

// Advances `totals` through `batch`.
void accumulate_packed(const PackedBatch& batch, RunTotals& totals);

// The two sums of Spearman's coefficient that depend on the candidate's ranks. Each has eight
// accumulators regardless of the vector width, so that rounding is the same on every CPU.
struct SpearmanSums {
  std::array<double, kMaxLanes> products{};  // of the candidate's rank and the target's rank
  std::array<double, kMaxLanes> squares{};   // of the candidate's rank
};

// Adds the runs of `totals` to `sums`. `row_count` is the final count for the whole column.
void accumulate_runs(const RunTotals& totals, std::int64_t row_count, SpearmanSums& sums);

}  // namespace lakelift
