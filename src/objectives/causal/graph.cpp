#include "objectives/causal/graph.h"

#include <algorithm>
#include <cassert>
#include <cmath>

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include "base/parallel.h"
#include "objectives/parameters.h"

namespace lakelift {
namespace {

// -log(p) for a triple's endpoints given `conditioned_on`, without and with the middle variable.
struct EndpointTests {
  VariableIds conditioned_on;
  double without_middle = INFINITY;
  double with_middle = INFINITY;

  double get_minimum() const { return std::min(without_middle, with_middle); }
};

// A set of variables, with one bit for each.
using VariableMask = std::size_t;

struct VariableCorrelations {
  Eigen::MatrixXd matrix;
  std::vector<VariableMask> column_masks;  // the variable of each matrix column
};

// Imputes missing values with the mean.
VariableCorrelations compute_correlation_matrix(const CausalData& data,
                                                std::span<const VariableId> ids) {
  VariableCorrelations correlations;
  FloatColumns columns;
  for (std::size_t k = 0; k < ids.size(); ++k) {
    FloatColumns scores = encode_variable(data.variables[ids[k]], *data.row_grouping);
    if (scores.size() > 1) scores.pop_back();
    std::ranges::move(scores, std::back_inserter(columns));
    correlations.column_masks.resize(columns.size(), VariableMask{1} << k);
  }
  Eigen::MatrixXd x(data.row_grouping->group_count, columns.size());
  for (Eigen::Index j = 0; j < x.cols(); ++j) {
    const Eigen::ArrayXd values = Eigen::ArrayXf::Map(columns[j].data(), x.rows()).cast<double>();
    const double present_count = std::max<double>(1, values.isFinite().count());
    const double mean = values.isFinite().select(values, 0).sum() / present_count;
    x.col(j) = values.isFinite().select(values - mean, 0).matrix().normalized();
  }
  correlations.matrix = x.transpose().lazyProduct(x);
  correlations.matrix.diagonal().array() += kCorrelationJitter;
  return correlations;
}

// Returns, for each subset, the BIC-penalized log-likelihood of its complete graph. The score of a
// variable given its parents is then score(parents and variable) - score(parents).
std::vector<double> compute_subset_scores(const VariableCorrelations& correlations,
                                          std::size_t variable_count, double sample_size) {
  std::vector<double> scores(VariableMask{1} << variable_count);
  std::vector<Eigen::Index> members;
  for (VariableMask subset = 1; subset < scores.size(); ++subset) {
    members.clear();
    for (std::size_t j = 0; j < correlations.column_masks.size(); ++j)
      if (subset & correlations.column_masks[j]) members.push_back(j);
    const Eigen::LLT<Eigen::MatrixXd> cholesky(correlations.matrix(members, members));
    const double edge_count = members.size() * (members.size() - 1.0) / 2;
    scores[subset] = -sample_size * cholesky.matrixLLT().diagonal().array().log().sum() -
                     edge_count * std::log(sample_size) / 2;
  }
  return scores;
}

// Returns, for each subset without `child`, the best score of `child` with parents in that subset.
std::vector<double> compute_best_parent_scores(std::span<const double> scores, VariableMask child,
                                               bool exogenous) {
  std::vector<double> best(scores.size(), scores[child]);
  for (VariableMask parents = 1; parents < scores.size() && !exogenous; ++parents) {
    if (parents & child) continue;
    best[parents] = scores[parents | child] - scores[parents];
    for (VariableMask rest = parents; rest != 0; rest &= rest - 1)
      best[parents] = std::max(best[parents], best[parents ^ (rest & -rest)]);
  }
  return best;
}

// Returns the score of the best variable order in which `later` follows `earlier`, by dynamic
// programming over prefixes.
double compute_best_order_score(std::span<const std::vector<double>> parent_scores,
                                std::size_t earlier, std::size_t later) {
  std::vector<double> best(VariableMask{1} << parent_scores.size(), -INFINITY);
  best[0] = 0;
  for (VariableMask prefix = 0; prefix < best.size(); ++prefix) {
    for (std::size_t next = 0; next < parent_scores.size(); ++next) {
      if (prefix >> next & 1 || (next == later && !(prefix >> earlier & 1))) continue;
      double& extended = best[prefix | VariableMask{1} << next];
      extended = std::max(extended, best[prefix] + parent_scores[next][prefix]);
    }
  }
  return best.back();
}

// Returns the evidence that `ids[0]` is a direct or indirect cause of `ids[1]`: the
// log-likelihood ratio of the best linear model of all `ids` with the first ordered before
// the second, to the best with it after. Edges are penalized by BIC for `sample_size` rows.
//
// It uses all dependences jointly, whereas a collider test uses three variables, so the two seldom
// make the same error.
double compute_order_evidence(const CausalData& data, std::span<const VariableId> ids,
                              std::size_t sample_size) {
  assert(ids.size() >= 2 && ids.size() <= kMaxOrderedVariables);
  const std::vector<double> scores = compute_subset_scores(
      compute_correlation_matrix(data, ids), ids.size(), std::max<std::size_t>(sample_size, 1));
  std::vector<std::vector<double>> best;
  best.reserve(ids.size());
  for (std::size_t k = 0; k < ids.size(); ++k)
    best.push_back(
        compute_best_parent_scores(scores, VariableMask{1} << k, data.variables[ids[k]].exogenous));
  return compute_best_order_score(best, 0, 1) - compute_best_order_score(best, 1, 0);
}

}  // namespace

void CausalGraph::add_edge(VariableId a, VariableId b) {
  adjacency_[a].insert(b);
  adjacency_[b].insert(a);
}

bool CausalGraph::has_edge(VariableId a, VariableId b) const {
  return adjacency_.contains(a) && adjacency_.at(a).contains(b);
}

VariableIds CausalGraph::get_neighbors(VariableId node) const {
  if (!adjacency_.contains(node)) return {};
  return {adjacency_.at(node).begin(), adjacency_.at(node).end()};
}

std::vector<CausalGraph::Triple> CausalGraph::list_unshielded_triples() const {
  std::vector<Triple> triples;
  for (const auto& [middle, adjacent] : adjacency_) {
    for (const VariableId first : adjacent) {
      for (const VariableId last : adjacent)
        if (first < last && !has_edge(first, last)) triples.push_back({first, middle, last});
    }
  }
  return triples;
}

// Conditioning on a collider makes the endpoints dependent; conditioning on a non-collider
// separates them. Other paths between them are first blocked by greedily chosen neighbors.
CausalGraph::TripleKind CausalGraph::classify_triple(const Triple& triple,
                                                     const IndependenceTester& tester) const {
  using enum TripleKind;
  const auto test_endpoints = [&](VariableIds given) {
    EndpointTests tests{given, tester.test(triple.first, triple.last, given).neg_log_p};
    given.push_back(triple.middle);
    tests.with_middle = tester.test(triple.first, triple.last, given).neg_log_p;
    return tests;
  };
  std::set<VariableId> others = adjacency_.at(triple.first);
  others.insert(adjacency_.at(triple.last).begin(), adjacency_.at(triple.last).end());
  others.erase(triple.middle);

  const EndpointTests marginal = test_endpoints({});
  EndpointTests best = marginal;
  while (best.get_minimum() >= kIndependenceNegLogP) {
    if (others.empty() || best.conditioned_on.size() == kMaxSeparatingSetSize) return ambiguous;
    VariableIds given = best.conditioned_on;
    given.emplace_back();
    best = {};
    for (const VariableId other : others) {
      given.back() = other;
      const EndpointTests next = test_endpoints(given);
      if (next.get_minimum() < best.get_minimum()) best = next;
    }
    others.erase(best.conditioned_on.back());
  }
  if (std::abs(best.with_middle - best.without_middle) < kMinNegLogPDifference)
    return best.with_middle > kIndependenceNegLogP ? possible_collider : ambiguous;
  if (best.with_middle < best.without_middle) return non_collider;

  // Canceling paths also look like a collider, but seldom under every conditioning set. So the
  // middle variable must not separate the endpoints together with any single neighbor.
  const auto middle_separates = [](const EndpointTests& tests) {
    return tests.without_middle - tests.with_middle >= kMinNegLogPDifference;
  };
  const bool is_contradicted =
      middle_separates(marginal) || std::ranges::any_of(others, [&](VariableId other) {
        return middle_separates(test_endpoints({other}));
      });
  return is_contradicted || best.without_middle > kMaxColliderParentNegLogP ? possible_collider
                                                                            : collider;
}

bool CausalGraph::is_implied_by_meek_rules(VariableId from, VariableId to) const {
  const std::set<VariableId>& others = adjacency_.at(from);
  return std::ranges::any_of(others, [&](VariableId other) {
    const auto is_second_parent = [&](VariableId second) {
      return has_directed_edge(second, to) && non_colliders_.contains({other, from, second});
    };
    // Meek's rules 1 to 3: the reverse direction would create a new collider, a cycle, or either.
    return (has_directed_edge(other, from) && non_colliders_.contains({other, from, to})) ||
           (has_directed_edge(from, other) && has_directed_edge(other, to)) ||
           (has_directed_edge(other, to) && std::ranges::any_of(others, is_second_parent));
  });
}

void CausalGraph::propose_direction(const CausalData& data, VariableId from, VariableId to) {
  if (data.variables[to].exogenous) return;
  directed_.emplace(from, to);
  if (tentative_.contains({to, from}) && !data.variables[from].exogenous)
    directed_.emplace(to, from);
}

void CausalGraph::orient_colliders(const IndependenceTester& tester) {
  const CausalData& data = tester.data();
  const std::vector<Triple> triples = list_unshielded_triples();
  std::vector<TripleKind> kinds(triples.size());
  parallel_for(triples.size(), [&](auto i) { kinds[i] = classify_triple(triples[i], tester); });
  for (std::size_t i = 0; i < triples.size(); ++i) {
    const auto [first, middle, last] = triples[i];
    if (kinds[i] == TripleKind::possible_collider)
      tentative_.insert({{first, middle}, {last, middle}});
    if (kinds[i] == TripleKind::non_collider)
      non_colliders_.insert({{first, middle, last}, {last, middle, first}});
  }
  for (std::size_t i = 0; i < triples.size(); ++i) {
    if (kinds[i] != TripleKind::collider) continue;
    propose_direction(data, triples[i].first, triples[i].middle);
    propose_direction(data, triples[i].last, triples[i].middle);
  }

  // Two edges cannot both point into a non-collider, so one is wrong: leave both undirected.
  const std::set<DirectedEdge> proposed = directed_;
  for (const auto& [first, middle, last] : non_colliders_)
    if (proposed.contains({first, middle}) && proposed.contains({last, middle}))
      propose_direction(data, middle, first);
}

// Returns the endpoints of `edge`, followed by the nearest variables in breadth-first order.
VariableIds CausalGraph::get_neighborhood(const DirectedEdge& edge) const {
  VariableIds ids{edge.first, edge.second};
  for (std::size_t k = 0; k < ids.size(); ++k) {
    for (const VariableId id : adjacency_.at(ids[k]))
      if (ids.size() < kMaxOrderedVariables && std::ranges::count(ids, id) == 0) ids.push_back(id);
  }
  return ids;
}

// In a dense graph, nearly canceling paths create false colliders, which Meek's rules propagate.
void CausalGraph::erase_unconfirmed_directions(const IndependenceTester& tester) {
  const CausalData& data = tester.data();
  std::vector<DirectedEdge> edges;
  for (const auto& [a, b] : directed_)
    if (has_directed_edge(a, b) && !data.variables[a].exogenous) edges.emplace_back(a, b);
  std::vector<double> evidence(edges.size());
  parallel_for(edges.size(), [&](std::size_t i) {
    const std::size_t sample_size = tester.test(edges[i].first, edges[i].second, {}).unit_count;
    evidence[i] = compute_order_evidence(data, get_neighborhood(edges[i]), sample_size);
  });
  for (std::size_t i = 0; i < edges.size(); ++i)
    if (evidence[i] < kMinOrderLogLikelihoodRatio) directed_.erase(edges[i]);
}

void CausalGraph::orient_edges(const IndependenceTester& tester) {
  const CausalData& data = tester.data();
  for (const auto& [node, adjacent] : adjacency_) {
    for (const VariableId end : adjacent)
      if (data.variables[node].exogenous) propose_direction(data, node, end);
  }
  orient_colliders(tester);

  // Each round's directions are applied together, so the result is independent of variable order.
  for (std::size_t previous_count = 0; previous_count < directed_.size();) {
    previous_count = directed_.size();
    std::vector<DirectedEdge> implied;
    for (const auto& [from, adjacent] : adjacency_) {
      for (const VariableId to : adjacent)
        if (!directed_.contains({to, from}) && is_implied_by_meek_rules(from, to))
          implied.emplace_back(from, to);
    }
    for (const auto& [from, to] : implied) propose_direction(data, from, to);
  }
  erase_unconfirmed_directions(tester);
}

}  // namespace lakelift
