#pragma once

#include <span>

#include "lakelift/discovery.h"
#include "objectives/causal/analysis.h"
#include "objectives/causal/causal_study_adapter.h"

namespace lakelift {

// Adds to each column of `result` (the candidates `selected`) its causal relation to the target.
// Then lists the other variables adjacent to the target, and the assumptions of the analysis.
void add_causal_findings(const CausalAnalysis& analysis, const CausalStudyAdapter& study,
                         const CandidateSet& candidates, std::span<const CandidateId> selected,
                         DiscoverResult& result);

}  // namespace lakelift
