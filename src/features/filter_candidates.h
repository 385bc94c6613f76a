#pragma once

#include <optional>
#include <string>

#include "features/candidate_set.h"
#include "features/filters/leakage.h"
#include "features/filters/proxies.h"

namespace lakelift {

class ShardedIndex;
struct QueryTable;

// The candidates that pass every filter, and what the result reports about the others.
struct FilteredCandidates {
  CandidateSet candidates;
  LeaksByTable leaks;
  std::optional<SensitiveProxies> proxies;  // set if there is a sensitive column
};

// Removes target leakage, proxies for the sensitive column, rejected columns, duplicates and
// candidates with too little coverage. `store` must outlive the result. `index` is searched again
// for leakage if `options` restrict the joins. Throws InputError for an invalid filter option.
FilteredCandidates filter_candidates(const CandidateStore& store, const QueryTable& query,
                                     const Dataset& dataset, const DiscoverOptions& options,
                                     const ShardedIndex& index);

// Returns the --reject value, TABLE:COLUMN, that excludes the source column of `plan` from a rerun.
// This is METAM's flagging of augmentations.
std::string format_reject_value(const FeaturePlan& plan);

}  // namespace lakelift
