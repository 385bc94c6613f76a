#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "base/parallel.h"
#include "catalog/spurious_join_detector.h"
#include "execution/probe_side_cache.h"
#include "table/decoded_column.h"

namespace lakelift {

// Returns the column `name` of `table`. Throws InputError if there is none.
inline const ColumnInfo& get_column_info(const TableInfo& table, const std::string& name) {
  return table.columns[require_column(table, name)];
}

// Returns whether the lake column `name` is the right side of one of `keys`.
inline bool is_lake_key(std::span<const KeyPair> keys, const std::string& name) {
  return std::ranges::count(keys, name, &KeyPair::right) > 0;
}

// A join path from the input table to an indexed table, before any filter or time condition. If its
// last join has neither keys nor a spatial condition, rows are matched by time alone.
struct JoinCandidate {
  std::size_t table = 0;
  std::vector<JoinPlan> path;
  std::vector<std::size_t> source_columns;  // where the path starts; sorted
  // Estimated from the postings, which ignore the quality of fuzzy and spatial matches.
  std::size_t overlap = 0;       // distinct keys present on both sides
  std::size_t matched_rows = 0;  // input rows
  bool requires_time = false;    // the key is too coarse to be useful without a time condition
  std::size_t lake_row_count = 0;
  std::size_t lake_key_count = 0;  // distinct values of the first lake key column; 0 if none
  JoinEvidence evidence = JoinEvidence::strong;  // of the last join

  // Returns a candidate with the single join `join` and zero overlap.
  static JoinCandidate create(std::size_t table, const TableInfo& info, JoinPlan join,
                              const ProbeSet& probes);

  const JoinPlan& last_join() const { return path.back(); }
  bool is_key(const ColumnInfo& column) const { return is_lake_key(last_join().keys, column.name); }
};

using JoinCandidates = std::vector<JoinCandidate>;

// Returns a key that sorts joins best first: by overlap, then matched rows, then shortest path.
template <typename RankedPath>
auto make_join_rank_key(const RankedPath& join) {
  return std::tuple(SIZE_MAX - join.overlap, SIZE_MAX - join.matched_rows, join.path.size());
}

// Returns the best `max_count` joins, breaking ties by table. Only joins to the same table can
// still tie, so merging each shard's top candidates gives the global top.
JoinCandidates select_top_joins(JoinCandidates joins, std::size_t max_count = SIZE_MAX);

// Calls `make(item)` for each of `items` in parallel, and appends the results that are not nullopt
// to `joins`, in the order of `items`.
template <typename Items, typename Make>
void append_joins(JoinCandidates& joins, const Items& items, Make make) {
  std::vector<std::optional<JoinCandidate>> results(items.size());
  parallel_for(items.size(), [&](std::size_t i) { results[i] = make(items[i]); });
  for (auto& result : results)
    if (result) joins.push_back(std::move(*result));
}

}  // namespace lakelift
