#pragma once

#include "catalog/catalog.h"
#include "features/filter_candidates.h"
#include "objectives/objective.h"

// The last stage of a discovery: builds the parts of the result that no objective determines.

namespace lakelift {

// Executes the plans of the selected candidates on all rows of `table`. Returns a result with the
// output table, the recipe, a description of each added column and the statistics of the search.
DiscoverResult materialize(const Selection& selection, const CandidateSet& candidates,
                           const Catalog& catalog, const Table& table,
                           const DiscoverOptions& options, Monitor& monitor);

// Returns, sorted by table, each leaking column followed by the other columns of its table.
std::vector<Suspect> list_suspects(const CandidateStore& store, const LeaksByTable& leaks);

// Adds to the findings of `result` the `proxies` that were excluded and, if `selection` has
// held-out predictions, their disparity between the sensitive groups.
void add_fairness_report(const SensitiveProxies& proxies, const CandidateStore& store,
                         const Selection& selection, const Target& target, DiscoverResult& result);

}  // namespace lakelift
