#include "stats/rank_correlation.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>
#include <variant>

#include "stats/rank_sums.h"

namespace lakelift {
namespace {

// The `count` entries of an order index that begin at `start`.
template <typename Row>
struct OrderBatch {
  std::span<const Row> sorted;
  std::size_t start;
  std::size_t count;
  std::span<const std::uint64_t> run_ends;  // one bit per entry
};

// Both overloads advance `totals` through a batch. They have no unpredictable branch between loads,
// so many loads are in flight at once.

template <typename Row>
void accumulate_batch(OrderBatch<Row> batch, const RankTotal* row_totals, RunTotals& totals) {
  const Row* ahead =
      &batch.sorted[std::min(batch.start + kBatchRows / 4, batch.sorted.size() - batch.count)];
  RankTotal sum = totals.running;
  std::size_t run_count = 0;
  for (std::size_t offset = 0; offset < batch.count; offset += 64) {
    std::uint64_t ends = batch.run_ends[offset / 64];
    const auto word_rows =
        batch.sorted.subspan(batch.start + offset, std::min<std::size_t>(64, batch.count - offset));
#pragma GCC unroll 4
    for (const Row row : word_rows) {
      __builtin_prefetch(row_totals + *ahead++);
      totals.row_counts[run_count + 1] = sum.row_count += row_totals[row].row_count;
      totals.rank_sums[run_count + 1] = sum.rank_sum += row_totals[row].rank_sum;
      run_count += ends & 1;
      ends >>= 1;
    }
  }
  totals.run_count = run_count;
  totals.running = sum;
}

// Scalar loads are as fast as a gather instruction, which is very slow on some CPUs.
template <typename Row>
void accumulate_batch(OrderBatch<Row> batch, const PackedRankTotal* row_totals, RunTotals& totals) {
  PackedBatch packed;  // NOLINT(*-member-init): filled as far as it is read
  packed.run_ends = batch.run_ends;
  PackedRankTotal* gathered = packed.entries.data();
  visit_prefetched(batch.sorted, batch.start, batch.count,
                   [=](std::size_t i, Row row) { gathered[i] = row_totals[row]; });
  std::fill(gathered + batch.count, gathered + 64 * batch.run_ends.size(), 0);
  accumulate_packed(packed, totals);
}

// Scans the order index, and calls `consume(totals)` for each batch of runs of equal values.
template <typename Consume>
void scan_runs(const OrderIndex& column, const TargetRanks& target, Consume consume) {
  RunTotals totals;
  const auto scan = [&]<typename Row>(std::span<const Row> sorted, const auto& row_totals) {
    for (std::size_t start = 0; start < sorted.size(); start += kBatchRows) {
      const std::size_t count = std::min(kBatchRows, sorted.size() - start);
      const auto run_ends = column.run_ends.subspan(start / 64, (count + 63) / 64);
      accumulate_batch<Row>({sorted, start, count, run_ends}, row_totals.data(), totals);
      if (totals.run_count == 0) continue;
      consume(totals);
      totals.row_counts[0] = totals.row_counts[totals.run_count];
      totals.rank_sums[0] = totals.rank_sums[totals.run_count];
    }
  };
  std::visit(scan, column.rows, target.row_totals);
}

}  // namespace

std::optional<double> compute_spearman(const OrderIndex& column, const TargetRanks& target) {
  if (target.sum_squares == 0) return std::nullopt;
  SpearmanSums sums;
  scan_runs(column, target, [&](auto& runs) { accumulate_runs(runs, target.row_count, sums); });
  const double products = std::accumulate(sums.products.begin(), sums.products.end(), 0.0);
  const double sum_squares = std::accumulate(sums.squares.begin(), sums.squares.end(), 0.0);
  if (sum_squares == 0) return std::nullopt;
  return std::clamp(products / std::sqrt(sum_squares * target.sum_squares), -1.0, 1.0);
}

std::optional<CategoryCoefficient> compute_rank_biserial(const OrderIndex& column,
                                                         const TargetRanks& target) {
  if (target.sum_squares == 0) return std::nullopt;
  // COCOA's Equation 6 is s / sqrt(sum_squares * n (m - n) / m), for a category of n rows whose
  // centered ranks sum to s. Comparing s^2 / (n (m - n)) needs no root or division.
  const auto row_count = static_cast<double>(target.row_count);
  double best_sum = 0;
  double best_balance = 0;
  std::size_t best_code = 0;
  std::size_t first_code = 0;
  scan_runs(column, target, [&](const RunTotals& totals) {
    for (std::size_t i = 0; i < totals.run_count; ++i) {
      const double count = totals.row_counts[i + 1] - totals.row_counts[i];
      const double sum = totals.rank_sums[i + 1] - totals.rank_sums[i];
      const double balance = count * (row_count - count);
      const double score = sum * sum * best_balance;
      const double best_score = best_sum * best_sum * balance;
      if (score < best_score || balance == 0) continue;
      // Two categories have opposite coefficients; the positive one is easier to interpret.
      if (score == best_score && best_balance > 0 && (best_sum >= 0 || sum < 0)) continue;
      best_sum = sum;
      best_balance = balance;
      best_code = first_code + i;
    }
    first_code += totals.run_count;
  });
  if (best_balance == 0) return std::nullopt;
  const double coefficient = best_sum / std::sqrt(target.sum_squares * best_balance / row_count);
  return CategoryCoefficient{std::clamp(coefficient, -1.0, 1.0), best_code};
}

}  // namespace lakelift
