#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "objectives/objective.h"

// Objectives that have no rows to hold out, and so run one search on the whole table.

namespace lakelift {

// Scores the input table as a whole, and describes that score in the result.
class InSampleScorer : public Scorer {
 public:
  // Returns the name of the score in JSON output, such as "cluster_tightness".
  virtual std::string metric_name() const = 0;

  // Returns the end of "Added 2 columns ..." or "Nothing helps ...": "to tell the clusters apart".
  virtual std::string purpose() const = 0;

  // Adjusts the budget of `task`, or adds guidance to it. The scorer outlives `task`.
  virtual void configure_task(SelectionTask& task) const = 0;

  // Adds the objective's findings to a finished `result` whose columns are `selected`.
  virtual void add_findings(std::span<const CandidateId> /*selected*/,
                            DiscoverResult& /*result*/) const {}
};

// The factory and its arguments outlive the scorer.
using InSampleScorerFactory =
    std::function<std::unique_ptr<InSampleScorer>(const CandidateSet&, DeadlineMonitor&)>;

// Returns an objective that maximizes the scorer that `make_scorer` builds for the candidates.
std::unique_ptr<Objective> make_in_sample_objective(const ObjectiveInput& input,
                                                    InSampleScorerFactory make_scorer);

}  // namespace lakelift
