#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "features/candidate_store.h"

namespace lakelift {

struct Dataset;

// A candidate that contains the target, and how it does.
struct Leak {
  FeaturePlan plan;
  std::string reason;
};

// Maps a table's index to one of its columns that contains the target in some form.
using LeaksByTable = std::map<std::uint32_t, Leak>;

// Searches all of `store` for leakage of the target of `dataset`. Omits
// `exempt` tables, and those that leak only by a join path through another leaking table. Using all
// labels cannot inflate an estimate, because this only removes columns.
LeaksByTable find_leaks(const CandidateStore& store, const Dataset& dataset,
                        const TableFilter& exempt);

// Returns, for each candidate in `store`, whether it reads a table in `leaks`. That includes lookup
// tables, whose keys may derive from the target like their other columns.
std::vector<bool> find_leaking_candidates(const CandidateStore& store, const LeaksByTable& leaks);

}  // namespace lakelift
