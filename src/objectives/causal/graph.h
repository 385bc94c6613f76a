#pragma once

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "objectives/causal/independence.h"

namespace lakelift {

// A partially directed graph over variables.
class CausalGraph {
 public:
  void add_edge(VariableId a, VariableId b);
  bool has_edge(VariableId a, VariableId b) const;
  // Returns the neighbors of `node` in ascending order.
  VariableIds get_neighbors(VariableId node) const;

  // Orients each edge whose direction is the same in every graph consistent with the tests: out of
  // exogenous variables, into colliders, then by Meek's rules. An edge stays undirected if the
  // tests are ambiguous or conflict, or a model of its neighborhood does not confirm the direction.
  void orient_edges(const IndependenceTester& tester);

  bool has_directed_edge(VariableId from, VariableId to) const {
    return directed_.contains({from, to}) && !directed_.contains({to, from});
  }

 private:
  using DirectedEdge = std::pair<VariableId, VariableId>;
  // An unshielded triple: `first` and `last` are adjacent to `middle` but not to each other.
  struct Triple {
    VariableId first = 0;
    VariableId middle = 0;
    VariableId last = 0;
    auto operator<=>(const Triple&) const = default;
  };
  enum class TripleKind { ambiguous, possible_collider, collider, non_collider };

  std::vector<Triple> list_unshielded_triples() const;
  TripleKind classify_triple(const Triple& triple, const IndependenceTester& tester) const;
  void propose_direction(const CausalData& data, VariableId from, VariableId to);
  void orient_colliders(const IndependenceTester& tester);
  bool is_implied_by_meek_rules(VariableId from, VariableId to) const;
  VariableIds get_neighborhood(const DirectedEdge& edge) const;
  void erase_unconfirmed_directions(const IndependenceTester& tester);

  std::map<VariableId, std::set<VariableId>> adjacency_;
  std::set<DirectedEdge> directed_;
  std::set<DirectedEdge> tentative_;  // too uncertain to orient, but can veto the reverse
  std::set<Triple> non_colliders_;    // stored in both orders
};

}  // namespace lakelift
