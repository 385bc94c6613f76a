#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "execution/matches.h"
#include "execution/probe_side_cache.h"

// The key step of a join.

namespace lakelift {

// A left value and the lake value that it matched approximately.
using FuzzyMatch = std::pair<std::string, std::string>;

struct KeyJoinResult {
  JoinMatches matches;                       // with disjoint ranges
  std::vector<FuzzyMatch> fuzzy_examples{};  // empty if there was no fuzzy match

  // Changes `fuzzy` keys to `normalized` if fuzzy matching found no additional match.
  void drop_unused_fuzzy_mode(std::vector<KeyPair>& keys) const {
    if (!fuzzy_examples.empty()) return;
    for (KeyPair& key : keys)
      if (key.mode == KeyMatchMode::fuzzy) key.mode = KeyMatchMode::normalized;
  }
};

// Resolves the column names in `keys`, which has one pair per key column of `probes`.
std::vector<BoundKeyPair> bind_key_pairs(const ProbeSet& probes, std::span<const KeyPair> keys,
                                         const TableInfo& lake);

// Matches each probe to the rows that equal it in all `keys`, or to all rows if `keys` is empty. A
// `fuzzy` key with no exact match is looked up among the rows that match on the other keys.
KeyJoinResult join_on_keys(const ProbeSet& probes, std::span<const KeyPair> keys,
                           const TypedTable& lake);

}  // namespace lakelift
