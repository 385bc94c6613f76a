#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "catalog/catalog.h"
#include "catalog/spurious_join_detector.h"
#include "distributed/sharded_index.h"
#include "join_discovery/join_candidate.h"

// COCOA's table finder: equi-joins, found by counting the input's keys in the postings. A search
// returns at most one join per table, by descending overlap, and omits spurious joins.

namespace lakelift {

// The index to search for joins, and the limits of the search.
struct JoinSearch {
  const Index& index;
  const Catalog& catalog;
  TableFilter allowed;
  std::size_t min_matched_rows = 1;
  std::size_t max_joins = 1000;  // COCOA's k_t
  bool use_fuzzy_match = false;
};

// The columns of one table that contain some of the keys, by descending overlap.
using ColumnOverlaps = std::vector<KeyOverlap>;
using OverlapsByTable = std::map<std::size_t, ColumnOverlaps>;

// Returns the overlaps of `keys` by table. The weights of repeated keys are summed.
OverlapsByTable find_overlaps(const std::vector<WeightedKey>& keys, const JoinSearch& search);

// The lake columns that overlap one key column, found by counting over the postings. `key` must
// outlive it. Thread-safe.
class KeyOverlapFinder {
 public:
  // `role` is that of `key`, or nullopt if the user chose the key.
  KeyOverlapFinder(const KeyColumn& key, std::optional<ColumnRole> role, const JoinSearch& search);

  const OverlapsByTable& tables() const { return tables_; }

  // A lake column that the key column may join.
  struct Match {
    KeyOverlap overlap;
    KeyPair pair;
    JoinEvidence evidence;
  };
  // Returns the best `limit` columns of `table` whose evidence is at least `min_evidence`.
  std::vector<Match> find_best_matches(std::size_t table, const TypedTable& lake,
                                       JoinEvidence min_evidence, std::size_t limit) const;

 private:
  void add_fuzzy_overlaps(const JoinSearch& search);

  const KeyColumn& key_;

  SpuriousJoinDetector detector_;
  KeyMatchMode match_mode_;
  OverlapsByTable tables_;
};

using JoinCandidateFilter = std::function<bool(const JoinCandidate&)>;

// Finds joins on the key column of `overlaps`. If `filter` is set, keeps only those it accepts.
JoinCandidates find_single_key_joins(const ProbeSet& probes, const KeyOverlapFinder& overlaps,
                                     JoinEvidence min_evidence, const JoinSearch& search,
                                     const JoinCandidateFilter& filter = {});

// Finds joins on all columns of a user-specified key.
JoinCandidates find_explicit_key_joins(const ProbeSet& probes, const JoinSearch& search);

// A join with exact statistics, and the number of lake rows that it matches.
struct MeasuredJoin {
  JoinCandidate candidate;
  std::size_t matched_lake_rows = 0;
};

// Returns the join on exactly `keys`, with statistics measured by executing it.
MeasuredJoin measure_join(const ProbeSet& probes, std::vector<KeyPair> keys, std::size_t table,
                          const TypedTable& lake, const Index& index);

}  // namespace lakelift
