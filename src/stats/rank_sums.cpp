#include "stats/rank_sums.h"

#include <bit>

// Highway compiles this file once for each instruction set. On x86, the sets between SSE2 and AVX2
// and those after AVX-512 give no speedup.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "stats/rank_sums.cpp"
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | (HWY_AVX3 - 1))
#include <hwy/foreach_target.h>  // IWYU pragma: keep
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lakelift::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Ints = hn::CappedTag<std::int32_t, 2 * kMaxLanes>;
using IntVector = hn::Vec<Ints>;

// Returns `total` plus the prefix sums of `values`, and adds their sum to every lane of `total`.
HWY_INLINE IntVector compute_prefix_sums(IntVector values, IntVector& total) {
  const Ints ints;
#pragma GCC unroll 4
  for (std::size_t step = 1; step < hn::Lanes(ints); step *= 2)
    values = hn::Add(values, hn::SlideUpLanes(ints, values, step));
  const IntVector running = hn::Add(total, values);
  const auto last = hn::IndicesFromVec(ints, hn::Set(ints, hn::Lanes(ints) - 1));
  total = hn::Add(total, hn::TableLookupLanes(values, last));
  return running;
}

HWY_INLINE IntVector unpack_counts(IntVector packed) {
  return hn::And(packed, hn::Set(Ints(), kCountMask));
}

HWY_INLINE IntVector unpack_ranks(IntVector packed) { return hn::ShiftRight<kCountBits>(packed); }

// Sums a range in which no run ends, so that no prefix sums are needed.
HWY_INLINE void sum_packed_range(const PackedRankTotal* begin, const PackedRankTotal* end,
                                 IntVector& rows, IntVector& ranks) {
  if (begin == end) return;
  const Ints ints;
  IntVector range_rows = hn::Zero(ints);
  IntVector range_ranks = hn::Zero(ints);
  for (; begin != end; begin += hn::Lanes(ints)) {
    range_rows = hn::Add(range_rows, unpack_counts(hn::Load(ints, begin)));
    range_ranks = hn::Add(range_ranks, unpack_ranks(hn::Load(ints, begin)));
  }
  rows = hn::Add(rows, hn::SumOfLanes(ints, range_rows));
  ranks = hn::Add(ranks, hn::SumOfLanes(ints, range_ranks));
}

void accumulate_packed(const PackedBatch& batch, RunTotals& totals) {
  const Ints ints;
  // Sums from the start of the batch to the end of each run, and to `next`.
  std::array<std::int32_t, kBatchRows> run_rows;   // NOLINT(*-member-init): filled as far as read
  std::array<std::int32_t, kBatchRows> run_ranks;  // NOLINT(*-member-init)
  IntVector rows = hn::Zero(ints);
  IntVector ranks = hn::Zero(ints);
  const PackedRankTotal* next = batch.entries.data();
  std::size_t run_count = 0;
  for (std::size_t word = 0; word < batch.run_ends.size(); ++word) {
    const std::uint64_t ends = batch.run_ends[word];
    if (ends == 0) continue;
    sum_packed_range(next, &batch.entries[64 * word], rows, ranks);
    next = &batch.entries[64 * word];
    for (std::size_t i = 0; i < 64; i += hn::Lanes(ints), next += hn::Lanes(ints)) {
      const auto bits = std::bit_cast<std::array<std::uint8_t, 8>>(ends >> i);
      const auto end_mask = hn::LoadMaskBits(ints, bits.data());
      const IntVector packed = hn::Load(ints, next);
      const IntVector running_rows = compute_prefix_sums(unpack_counts(packed), rows);
      const IntVector running_ranks = compute_prefix_sums(unpack_ranks(packed), ranks);
      hn::StoreU(hn::Compress(running_rows, end_mask), ints, &run_rows[run_count]);
      hn::StoreU(hn::Compress(running_ranks, end_mask), ints, &run_ranks[run_count]);
      run_count += hn::CountTrue(ints, end_mask);
    }
  }
  sum_packed_range(next, batch.entries.data() + 64 * batch.run_ends.size(), rows, ranks);

  const RankTotal before = totals.running;
  for (std::size_t i = 0; i < run_count; ++i) {
    totals.row_counts[i + 1] = before.row_count + run_rows[i];
    totals.rank_sums[i + 1] = before.rank_sum + run_ranks[i];
  }
  totals.run_count = run_count;
  totals.running = {before.row_count + hn::GetLane(rows), before.rank_sum + hn::GetLane(ranks)};
}

void accumulate_runs(const RunTotals& totals, std::int64_t row_count, SpearmanSums& sums) {
  const hn::CappedTag<double, kMaxLanes> doubles;
  const auto all = hn::Set(doubles, static_cast<double>(row_count));
  for (std::size_t part = 0; part < kMaxLanes; part += hn::Lanes(doubles)) {
    auto products = hn::LoadU(doubles, &sums.products[part]);
    auto squares = hn::LoadU(doubles, &sums.squares[part]);
    for (std::size_t i = part; i < totals.run_count; i += kMaxLanes) {
      const auto before = hn::LoadU(doubles, &totals.row_counts[i]);
      const auto after = hn::LoadU(doubles, &totals.row_counts[i + 1]);
      // The rows of a run occupy positions `before` to `after`, and all get their mean rank.
      const auto rank = hn::IfThenElseZero(hn::FirstN(doubles, totals.run_count - i),
                                           hn::Sub(hn::Add(before, after), all));
      const auto target = hn::Sub(hn::LoadU(doubles, &totals.rank_sums[i + 1]),
                                  hn::LoadU(doubles, &totals.rank_sums[i]));
      products = hn::Add(products, hn::Mul(rank, target));
      squares = hn::Add(squares, hn::Mul(hn::Mul(rank, rank), hn::Sub(after, before)));
    }
    hn::StoreU(products, doubles, &sums.products[part]);
    hn::StoreU(squares, doubles, &sums.squares[part]);
  }
}

}  // namespace lakelift::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lakelift {

HWY_EXPORT(accumulate_packed);
HWY_EXPORT(accumulate_runs);

void accumulate_packed(const PackedBatch& batch, RunTotals& totals) {
  HWY_DYNAMIC_DISPATCH(accumulate_packed)(batch, totals);
}

void accumulate_runs(const RunTotals& totals, std::int64_t row_count, SpearmanSums& sums) {
  HWY_DYNAMIC_DISPATCH(accumulate_runs)(totals, row_count, sums);
}

}  // namespace lakelift
#endif
