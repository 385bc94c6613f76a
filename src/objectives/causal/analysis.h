#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "lakelift/monitor.h"
#include "objectives/causal/independence.h"

namespace lakelift {

enum class CausalDirection { cause, effect };

// A variable that lies in the requested direction from the target, or is adjacent to it.
struct CausalRelation {
  VariableId id = 0;
  CausalDirection direction = CausalDirection::cause;
  bool is_oriented = false;         // if false, the tests allow either direction
  VariableIds intermediates;        // the variables on the path, starting from the target
  ConditionalDependence last_edge;  // the weakest test of the path's last edge
  DependenceResult marginal;        // the unconditional test against the target
};

struct CausalAnalysis {
  // Oriented relations first, then by path length, then by descending significance.
  std::vector<CausalRelation> relations;
  bool complete = true;        // whether all the target's neighbors were found
  std::size_t test_count = 0;  // excluding screening tests
};

// Learns the local causal graph around `target` from the base variables of `data` and `candidates`,
// and returns the variables that lie in `direction` from it.
CausalAnalysis discover_causal_relations(const CausalData& data, VariableId target,
                                         CausalDirection direction,
                                         std::span<const VariableId> candidates, Monitor& monitor);

}  // namespace lakelift
