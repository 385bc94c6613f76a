#include "stats/joined_target.h"

namespace lakelift {
namespace {

void add_rank(PackedRankTotal& total, std::int64_t rank) { total += rank << kCountBits | 1; }

void add_rank(RankTotal& total, std::int64_t rank) {
  total = {total.row_count + 1, total.rank_sum + rank};
}

std::vector<std::uint32_t> find_tied_codes(std::span<const std::uint32_t> run_starts) {
  const std::size_t code_count = run_starts.size() - 1;
  std::vector<std::uint32_t> tied(std::min(code_count, run_starts.back() - code_count) + 1);
  std::size_t count = 0;
  for (std::uint32_t code = 0; code < code_count && count + 1 < tied.size(); ++code) {
    tied[count] = code;
    count += run_starts[code + 1] - run_starts[code] > 1;
  }
  tied.resize(count);
  return tied;
}

// The squared ranks of m rows sum to (m^3 - m) / 3, minus the same term for each tie.
double sum_squared_ranks(std::span<const std::uint32_t> run_starts,
                         std::span<const std::uint32_t> tied_codes) {
  const auto term = [](std::uint64_t row_count) {
    return __uint128_t{row_count * row_count - 1} * row_count;
  };
  __uint128_t sum = term(run_starts.back());
  for (const std::uint32_t code : tied_codes) sum -= term(run_starts[code + 1] - run_starts[code]);
  return static_cast<double>(sum) / 3;
}

// Returns whether `row_count` rows fit in `totals` without overflow; then any subset does too.
bool fits_packed_totals(std::span<const PackedRankTotal> totals, std::size_t row_count) {
  std::uint32_t counted = 0;
  std::int16_t max_rows = 0;
  for (const PackedRankTotal total : totals) {
    counted += total & kCountMask;
    max_rows = std::max<std::int16_t>(max_rows, total & kCountMask);
  }
  return counted == row_count && max_rows * row_count <= kMaxPackedRanks;
}

}  // namespace

// These loops are branch-free, because matches, nulls and ties are unpredictable.
JoinedTarget::JoinedTarget(const OrderIndex& target, std::span<const std::uint32_t> match_of_row,
                           std::size_t candidate_row_count)
    : matches_(target.size()), candidate_row_count_(candidate_row_count) {
  const auto gather_matches = [&](auto sorted) {
    std::ranges::transform(sorted, matches_.begin(), [=](auto row) { return match_of_row[row]; });
  };
  std::visit(gather_matches, target.rows);
  drop_unmatched(target.run_ends);
  tied_codes_ = find_tied_codes(run_starts_);

  if (matches_.size() <= kMaxPackedRanks) {
    compute_ranks(full_ranks_);
    const auto& totals = std::get<std::vector<PackedRankTotal>>(full_ranks_.row_totals);
    if (fits_packed_totals(totals, matches_.size())) return;
  }
  full_ranks_.row_totals = partial_ranks_.row_totals = std::vector<RankTotal>();
  compute_ranks(full_ranks_);
}

void JoinedTarget::drop_unmatched(std::span<const std::uint64_t> run_ends) {
  codes_.resize(matches_.size());
  run_starts_.resize(matches_.size() + 2);
  std::size_t matched = 0;
  std::size_t code = 0;
  std::uint64_t run_has_match = 0;
  for (std::size_t i = 0; i < matches_.size(); ++i) {
    const std::uint32_t match = matches_[matched] = matches_[i];
    codes_[matched] = code;
    run_starts_[code + 1] = matched += match != kNoMatch;
    run_has_match |= match != kNoMatch;
    const std::uint64_t ends = run_has_match & run_ends[i / 64] >> i % 64;
    code += ends;
    run_has_match ^= ends;
  }
  matches_.resize(matched);
  codes_.resize(matched);
  run_starts_.resize(code + 1);
}

void JoinedTarget::compute_ranks(TargetRanks& ranks) const {
  const std::int64_t row_count = ranks.row_count = run_starts_.back();
  ranks.sum_squares = sum_squared_ranks(run_starts_, tied_codes_);
  const auto add_all = [&](auto& totals) {
    totals.clear();
    totals.resize(candidate_row_count_);
    const std::uint32_t* code = codes_.data();
#pragma GCC unroll 4
    for (const std::uint32_t match : matches_) {
      const std::uint32_t* start = &run_starts_[*code++];
      add_rank(totals[match], start[0] - row_count + start[1]);
    }
  };
  std::visit(add_all, ranks.row_totals);
}

const TargetRanks& JoinedTarget::get_ranks(const OrderIndex& column) {
  if (column.size() == candidate_row_count_) return full_ranks_;

  has_value_.assign(candidate_row_count_, 0);
  std::uint8_t* has_value = has_value_.data();
  const auto mark = [has_value](auto sorted) {
    visit_prefetched(sorted, 0, sorted.size(), [=](std::size_t, auto row) { has_value[row] = 1; });
  };
  std::visit(mark, column.rows);

  std::uint32_t row_count = 0;
  std::uint32_t* run_stops = run_starts_.data() + 1;
  const std::uint32_t* code = codes_.data();
#pragma GCC unroll 4
  for (const std::uint32_t match : matches_) run_stops[*code++] = row_count += has_value[match];
  if (row_count == matches_.size()) return full_ranks_;
  compute_ranks(partial_ranks_);
  return partial_ranks_;
}

}  // namespace lakelift
