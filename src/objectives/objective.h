#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "base/monitors.h"
#include "catalog/catalog.h"
#include "lakelift/cluster.h"
#include "ml/gain_estimate.h"
#include "selection/selector.h"

namespace lakelift {

// What an objective is built from, before the lake is searched. A view.
struct ObjectiveInput {
  const Table& table;  // all the input rows, of which `dataset` may be a sample
  const Dataset& dataset;
  const DiscoverOptions& options;
  TableFilter allowed_tables{};
  Cluster* cluster = nullptr;  // null on a single machine
  std::function<CatalogSettings(const Index&)> make_catalog_settings{};
};

// The columns that an objective selected.
struct Selection {
  SearchResult search;
  std::vector<CandidateId> selected;  // those of `search`, or none if their gain is not confirmed
  // Adds the objective's scores and findings to a result whose columns are `selected`. It refers
  // to the objective and to the arguments of select(), which must outlive it.
  std::function<void(DiscoverResult&)> annotate;
  // For the fairness report; set by a cross-fitted objective if there is a sensitive column.
  std::optional<HeldOutPredictions> predictions{};
};

// What a discovery optimizes (--goal): decides how a set of candidates is scored, on which rows the
// selector runs, and what the result reports.
class Objective {
 public:
  virtual ~Objective() = default;

  // Runs `selector` on `candidates`. Returns the best selection so far if `deadline` stops it.
  virtual Selection select(const CandidateSet& candidates, const Selector& selector,
                           DeadlineMonitor& deadline) const = 0;
};

// An entry of the objective registry.
struct ObjectiveType {
  std::string_view name;
  // Throws InputError if the options are invalid for the table.
  std::unique_ptr<Objective> (*make)(const ObjectiveInput& input);
  // Whether joins on keys with few values can help, although they add nothing to a model.
  bool uses_small_keys = false;
};

// Returns the objective that `options` name. Throws InputError if an option does not apply to it.
const ObjectiveType& find_objective_type(const DiscoverOptions& options);

// The registered factories, each defined in its objective's subdirectory.

// Predicts the target, with a cross-fitted estimate of the gain.
std::unique_ptr<Objective> make_prediction_objective(const ObjectiveInput& input);
// Find the effects ("what-if") and the causes ("how-to") of the target.
std::unique_ptr<Objective> make_what_if_objective(const ObjectiveInput& input);
std::unique_ptr<Objective> make_how_to_objective(const ObjectiveInput& input);
// Finds columns that separate the input rows into distinct clusters.
std::unique_ptr<Objective> make_clustering_objective(const ObjectiveInput& input);
// Finds columns that disambiguate entities with the same name.
std::unique_ptr<Objective> make_linking_objective(const ObjectiveInput& input);
// Maximizes the score that the user's shell command or function gives to a table.
std::unique_ptr<Objective> make_black_box_objective(const ObjectiveInput& input);

}  // namespace lakelift
