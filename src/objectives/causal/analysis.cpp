#include "objectives/causal/analysis.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include "base/cache.h"
#include "features/candidate_set.h"
#include "objectives/causal/graph.h"
#include "objectives/parameters.h"

namespace lakelift {
namespace {

struct NeighborSet {
  VariableIds ids;
  bool complete = true;  // false if `max_count` was exceeded or the monitor requested a stop
};

// Finds the `candidates` that no subset of the others separates from `node`: its direct causes and
// effects. They are added one at a time, strongest first (HITON-PC), so near-duplicates cannot
// eliminate each other. Candidates that the current set explains are dropped permanently, which
// keeps later passes short. A near-duplicate of a variable in `preferred` is replaced by it.
class NeighborSearch {
 public:
  NeighborSearch(const IndependenceTester& tester, VariableId node,
                 std::span<const VariableId> candidates, std::span<const VariableId> preferred)
      : tester_(tester), data_(tester.data()), node_(node), preferred_(preferred) {
    for (const VariableId id : candidates)
      if (id != node) queue_.push_back({id});
  }

  NeighborSet run(std::size_t max_count, Monitor& monitor) {
    screen_queue();
    while (!queue_.empty()) {
      if (monitor.stop_requested()) return {members_, false};
      const VariableId next = queue_.back().id;
      queue_.pop_back();
      if (!try_add_member(next)) continue;
      remove_separated_members();
      if (members_.size() > max_count) {
        members_.pop_back();
        return {members_, false};
      }
      screen_queue();
    }
    return {members_};
  }

 private:
  struct QueueEntry {
    VariableId id = 0;
    double neg_log_p = 0;
  };

  double get_critical_value(VariableId id) const { return data_.variables[id].critical_value; }

  bool is_adjacent(VariableId id) const {
    return tester_.find_weakest_test(id, node_, members_, get_critical_value(id)).neg_log_p >=
           get_critical_value(id);
  }

  // Drops the queued variables that `members_` explain, and sorts the strongest last.
  void screen_queue() {
    ConcurrentCache<const RowGrouping*, Residualizer> residualizers;
    for_each_candidate(queue_.size(), [&](std::size_t i) {
      const RowGrouping& units = data_.get_test_units(queue_[i].id, node_);
      const Residualizer& residualizer =
          residualizers.get(&units, [&] { return Residualizer(data_, node_, members_, units); });
      queue_[i].neg_log_p = residualizer.screen(queue_[i].id).neg_log_p;
    });
    std::erase_if(queue_, [&](const QueueEntry& entry) {
      return entry.neg_log_p < kCausalScreeningFraction * get_critical_value(entry.id);
    });
    std::ranges::sort(queue_, {}, [&](const QueueEntry& entry) {
      return std::pair(entry.neg_log_p - get_critical_value(entry.id), ~entry.id);
    });
  }

  VariableId find_representative(VariableId id) const {
    const auto is_representative = [&](VariableId other) {
      return other == id || are_near_duplicates(data_, id, other);
    };
    const auto representative = std::ranges::find_if(preferred_, is_representative);
    return representative == preferred_.end() ? id : *representative;
  }

  bool try_add_member(VariableId id) {
    if (!is_adjacent(id)) return false;
    id = find_representative(id);
    const auto is_duplicate = [&](auto other) { return are_near_duplicates(data_, id, other); };
    if (is_duplicate(node_) || std::ranges::any_of(members_, is_duplicate) || !is_adjacent(id))
      return false;
    members_.push_back(id);
    return true;
  }

  // Removes the members that were only proxies for the newest one, weakest first.
  void remove_separated_members() {
    for (std::size_t k = members_.size() - 1; k-- > 0;)
      if (!is_adjacent(members_[k])) members_.erase(members_.begin() + k);
  }

  const IndependenceTester& tester_;
  const CausalData& data_;
  VariableId node_;
  std::span<const VariableId> preferred_;
  std::vector<QueueEntry> queue_;
  VariableIds members_;
};

CausalDirection reverse_direction(CausalDirection direction) {
  return direction == CausalDirection::cause ? CausalDirection::effect : CausalDirection::cause;
}

// Learns the causal graph around `target`, by neighbor searches outward from it.
class LocalGraphLearner {
 public:
  LocalGraphLearner(const CausalData& data, VariableId target,
                    std::span<const VariableId> candidates)
      : tester_(data), target_(target), variables_(data.base_count), preferred_{target} {
    std::iota(variables_.begin(), variables_.end(), 0);
    for (const VariableId id : variables_) add_preferred(id);
    variables_.insert(variables_.end(), candidates.begin(), candidates.end());
  }

  CausalAnalysis run(CausalDirection direction, Monitor& monitor) {
    CausalAnalysis analysis;
    expand_from_target(monitor);
    add_symmetric_edges();
    graph_.orient_edges(tester_);
    analysis.relations = list_relations(direction);
    analysis.complete = neighbors_.at(target_).complete;
    analysis.test_count = tester_.test_count();
    return analysis;
  }

 private:
  // Maps each reachable variable to the intermediate variables on its path from the target.
  using Paths = std::map<VariableId, VariableIds>;

  void add_preferred(VariableId id) {
    if (std::ranges::count(preferred_, id) == 0) preferred_.push_back(id);
  }

  bool depends_on_target(VariableId id) const {
    return tester_.test(id, target_, {}).neg_log_p >= kIndependenceNegLogP;
  }

  // Breadth-first search. Nodes independent of the target can orient edges but are not expanded.
  void expand_from_target(Monitor& monitor) {
    VariableIds queue{target_};
    for (std::size_t k = 0; k < std::min(queue.size(), kMaxNeighborSearches); ++k) {
      if (k > 0 && monitor.stop_requested()) return;
      monitor.progress("Following links", k, kMaxNeighborSearches);
      const VariableId node = queue[k];
      neighbors_[node] = NeighborSearch(tester_, node, variables_, preferred_)
                             .run(k == 0 ? kMaxTargetDegree : kMaxNonTargetDegree, monitor);
      for (const VariableId id : neighbors_[node].ids) {
        add_preferred(id);
        if (std::ranges::count(queue, id) == 0 && depends_on_target(id)) queue.push_back(id);
      }
    }
  }

  // Retests each edge with separating sets from both ends. The neighbor search already corrected
  // for multiple testing, so the uncorrected threshold applies here.
  void add_symmetric_edges() {
    for (const auto& [node, neighbors] : neighbors_) {
      for (const VariableId id : neighbors.ids)
        if (test_edge(node, id).neg_log_p >= kIndependenceNegLogP) graph_.add_edge(node, id);
    }
  }

  // Returns the neighbors of `end` that may separate it from `other`. One that depends on `other`
  // only through `end` cannot: as a proxy for `end`, it would only remove the test's power.
  VariableIds list_separators(VariableId end, VariableId other) const {
    if (!neighbors_.contains(end)) return {};
    VariableIds ids = neighbors_.at(end).ids;
    if (end == target_) return ids;
    std::erase_if(ids, [&](VariableId id) {
      return id == other || tester_.test(id, other, {end}).neg_log_p < kMinSeparatorNegLogP;
    });
    return ids;
  }

  ConditionalDependence test_edge(VariableId a, VariableId b) const {
    ConditionalDependence weakest{tester_.test(a, b, {}), {}};
    for (const auto& [end, other] : {std::pair(a, b), std::pair(b, a)}) {
      ConditionalDependence next =
          tester_.find_weakest_test(a, b, list_separators(end, other), kIndependenceNegLogP);
      if (next.neg_log_p < weakest.neg_log_p) weakest = std::move(next);
    }
    return weakest;
  }

  // Returns the shortest paths from the target in `direction`: along directed edges if
  // `directed_only`, otherwise along any edge that does not point the opposite way.
  Paths find_paths(CausalDirection direction, bool directed_only) const {
    const auto can_traverse = [&](VariableId current, VariableId next) {
      if (direction == CausalDirection::cause) std::swap(current, next);
      return directed_only ? graph_.has_directed_edge(current, next)
                           : !graph_.has_directed_edge(next, current);
    };
    Paths paths;
    VariableIds queue{target_};
    for (std::size_t k = 0; k < queue.size(); ++k) {
      const VariableId current = queue[k];
      for (const VariableId next : graph_.get_neighbors(current)) {
        if (next == target_ || paths.contains(next) || !can_traverse(current, next)) continue;
        if (k > 0 && !depends_on_target(next)) continue;
        VariableIds& path = paths[next];
        if (k > 0) (path = paths[current]).push_back(current);
        queue.push_back(next);
      }
    }
    return paths;
  }

  std::vector<CausalRelation> list_relations(CausalDirection direction) const {
    const Paths forward = find_paths(direction, true);
    const Paths backward = find_paths(reverse_direction(direction), true);
    std::vector<CausalRelation> relations;
    const auto add = [&](VariableId id, CausalDirection relation_direction, bool is_oriented,
                         const VariableIds& path) {
      relations.push_back({id, relation_direction, is_oriented, path,
                           test_edge(id, path.empty() ? target_ : path.back()),
                           tester_.test(id, target_, {})});
    };
    // A directed cycle makes a variable both a cause and an effect, so it is left unoriented.
    const auto is_only_in = [](const Paths& one, const Paths& other, VariableId id) {
      return one.contains(id) && !other.contains(id);
    };
    for (const auto& [id, path] : find_paths(direction, false)) {
      if (is_only_in(backward, forward, id)) continue;
      const bool is_oriented = is_only_in(forward, backward, id);
      add(id, direction, is_oriented, is_oriented ? forward.at(id) : path);
    }
    for (const VariableId id : graph_.get_neighbors(target_))
      if (is_only_in(backward, forward, id)) add(id, reverse_direction(direction), true, {});

    std::ranges::sort(relations, {}, [](const CausalRelation& relation) {
      return std::tuple(!relation.is_oriented, relation.intermediates.size(),
                        -relation.marginal.neg_log_p, relation.id);
    });
    return relations;
  }

  IndependenceTester tester_;
  VariableId target_;
  VariableIds variables_;
  VariableIds preferred_;
  std::map<VariableId, NeighborSet> neighbors_;
  CausalGraph graph_;
};

}  // namespace

CausalAnalysis discover_causal_relations(const CausalData& data, VariableId target,
                                         CausalDirection direction,
                                         std::span<const VariableId> candidates, Monitor& monitor) {
  return LocalGraphLearner(data, target, candidates).run(direction, monitor);
}

}  // namespace lakelift
