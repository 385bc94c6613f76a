#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "table/row_grouping.h"

namespace lakelift {

constexpr std::size_t kCandidateBinCount = 256;  // including the null bin
using BinSpan = std::span<const std::uint8_t>;

// The few bytes of a candidate feature that the driver holds for every candidate.
struct CandidateMetadata {
  std::uint32_t table = 0;        // index of the lake table that contains the column
  std::uint32_t grouping = 0;     // index into the store's groupings
  std::uint64_t fingerprint = 0;  // equal for candidates that give each row the same bin
  std::uint64_t plan_hash = 0;
  float match_rate = 0;  // fraction of rows that are not null
  int complexity = 0;    // of its FeaturePlan
};

// A candidate feature with its data: one byte per group of input rows.
struct Candidate : CandidateMetadata {
  // 0 is null. Categories are numbered from 1. A number is stored as its mid-rank among the
  // non-null groups, scaled to 1..255, which preserves order and ties.
  std::vector<std::uint8_t> bins{};
  bool categorical = false;
};

// A non-owning view of one candidate's bins, indexed by input row.
struct BinsByRow {
  BinsByRow(const Candidate& candidate, std::span<const RowGrouping> groupings)
      : bins(candidate.bins), group_of_row(groupings[candidate.grouping].row_groups) {}

  std::uint8_t operator[](std::uint32_t row) const { return bins[group_of_row[row]]; }
  // Returns the bin as a feature value: counted from 0, with NaN for null.
  double get_value(std::uint32_t row) const { return (*this)[row] == 0 ? NAN : (*this)[row] - 1.0; }
  // Returns the bin of each of `rows`.
  std::vector<std::uint8_t> gather_bins(std::span<const std::uint32_t> rows) const {
    std::vector<std::uint8_t> gathered(rows.size());
    std::ranges::transform(rows, gathered.begin(), [this](auto row) { return (*this)[row]; });
    return gathered;
  }

  BinSpan bins;
  std::span<const std::uint32_t> group_of_row;
};

// Calls `step(i)` for each i below `count`, in parallel batches, for steps too short to be tasks.
void for_each_candidate(std::size_t count, const std::function<void(std::size_t)>& step);

// Returns each group's sum of row hashes, from which fingerprints are computed.
std::vector<std::uint64_t> compute_group_salts(const RowGrouping& grouping);

// Converts one value per match range of a join into bins. The spans must outlive it. Thread-safe.
class CandidateBinner {
 public:
  CandidateBinner(const RowGrouping& grouping, std::span<const std::uint64_t> salts,
                  std::span<const std::uint32_t> range_of_group, std::size_t range_count);

  // Returns a candidate with `bins` and the fields derived from them, or nullopt if `values` cover
  // fewer than `min_rows` rows, are constant, or have too many categories.
  std::optional<Candidate> bin_values(std::span<const double> values, bool categorical,
                                      std::size_t min_rows) const;

 private:
  struct Range {
    std::uint32_t group_count = 0;
    std::uint32_t row_count = 0;
    std::uint64_t salt = 0;
  };

  std::span<const std::uint32_t> range_of_group_;
  std::vector<Range> ranges_;
  std::size_t row_count_;
};

// Returns whether `next` has about the same ranks as `kept`, and not much more coverage.
bool is_nearly_redundant(const Candidate& kept, const Candidate& next);

}  // namespace lakelift
