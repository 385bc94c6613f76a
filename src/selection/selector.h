#pragma once

#include <functional>
#include <memory>

#include "features/candidate_set.h"
#include "lakelift/discovery.h"
#include "ml/dataset/dataset.h"
#include "selection/profiles/profile.h"
#include "selection/search.h"

namespace lakelift {

class SemanticSimilarity;

// One feature selection problem, as an objective poses it to a selector. A view.
struct SelectionTask {
  const Scorer& scorer;
  const CandidateSet& candidates;
  SearchBudget budget;
  const RowList& train_rows;  // the only rows whose labels the selector may use
  double train_fraction = 1;  // of all labeled rows; below 1 in an outer fold

  // Optional guidance, which a selector uses if it can.

  // The same scores as `scorer`, with residuals.
  const ResidualScorer* residual_scorer = nullptr;
  // A forward selection over a ranking of the candidates that is specific to the objective.
  std::function<SearchResult(const SearchBudget&, Monitor&)> custom_search{};
  // Returns data profiles that are specific to the objective.
  std::function<Profiles()> make_profiles{};
};

// A feature selection strategy: forward selection, METAM or a baseline. Thread-safe.
class Selector {
 public:
  virtual ~Selector() = default;

  // Returns the best selection so far when the budget is exhausted or `monitor` requests a stop.
  virtual SearchResult select(const SelectionTask& task, Monitor& monitor) const = 0;

  // Returns whether a search may use its whole query budget, which makes each outer fold expensive.
  virtual bool is_slow() const = 0;
};

// Throws InputError if `options.strategy` or one of its settings is invalid.
void check_strategy(const DiscoverOptions& options);

// Returns the selector that `options.strategy` names. `semantic_similarity` is null unless that
// profile is requested. The arguments must outlive the selector.
std::unique_ptr<Selector> make_selector(const DiscoverOptions& options, const Dataset& dataset,
                                        const SemanticSimilarity* semantic_similarity);

// Returns the budget that `options` set. `scoring` converts `options.until` to a score.
SearchBudget make_search_budget(const DiscoverOptions& options, const ScoringMetric& scoring);

}  // namespace lakelift
