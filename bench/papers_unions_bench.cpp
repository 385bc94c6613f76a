// The native part of the unions in bench/papers_tasks.py: runs METAM and its baselines with the
// lake's unionable tables as candidates, and the library's cross-validated score as the utility.
//
// usage: papers_unions_bench TARGET QUERIES LAKE INDEX TABLE
// Prints "STRATEGY SCORE..." for each search. For `auto`, the library's selection of tables, it
// prints only the score of that selection.

#include <cmath>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include <fmt/ranges.h>

#include "objectives/prediction/unions/union_selector.h"
#include "objectives/prediction/unions/unions.h"
#include "papers_context.h"
#include "selection/baselines/baselines.h"
#include "selection/metam/metam.h"
#include "stats/linear_algebra.h"

namespace lakelift {
namespace {

class UnionScorer : public Scorer {
 public:
  UnionScorer(const UnionSelector& selector, const PredictionTask& task,
              const RowList& labeled_rows)
      : selector_(selector), task_(task), folds_(make_outer_folds(task, labeled_rows, 4)) {
    for (const Fold& fold : folds_) std::ranges::copy(fold.test, std::back_inserter(test_rows_));
  }

  double score(std::span<const CandidateId> added) const override {
    const auto predicted =
        selector_.predict(folds_, std::vector<std::size_t>(added.begin(), added.end()));
    return score_held_out(task_, {test_rows_, predicted, predicted}).after;
  }
  double min_gain() const override { return 0.005; }

 private:
  const UnionSelector& selector_;
  const PredictionTask& task_;
  std::vector<Fold> folds_;
  RowList test_rows_;
};

// Returns each base feature's correlation with the target on `rows`; 0 if they lack the column.
std::vector<float> compute_target_correlations(const RowList& rows, const PredictionTask& task) {
  const auto standardize_column = [&](const std::vector<double>& source) {
    std::vector<float> values;
    for (const double value : gather(source, rows)) values.push_back(std::isnan(value) ? 0 : value);
    standardize(values);
    return values;
  };
  std::vector<float> correlations;
  correlations.reserve(task.base_features.size());
  for (const Feature& feature : task.base_features)
    correlations.push_back(
        dot(standardize_column(feature.values), standardize_column(task.target.values)));
  return correlations;
}

void run_strategies(const ObjectiveInput& input, const CandidateSet& candidates) {
  const Dataset& dataset = input.dataset;
  const UnionRequest request = make_union_request(input);
  const auto sources = find_union_candidates(Catalog(candidates.store().index(), {}),
                                             *dataset.table, request, get_null_monitor());
  const StackedRows stack(*dataset.table, sources, std::nullopt);
  const PredictionTask task = make_stacked_task(dataset, stack, request);
  const UnionSelector selector(stack, task, get_null_monitor());
  const UnionScorer scorer(selector, task, dataset.labeled_rows);

  // Two profiles: the similarity of the target correlations, and the fraction of columns present.
  SearchSpace combined{{2}};
  SearchSpace overlap{{1}};
  std::vector<float> input_correlations = compute_target_correlations(dataset.labeled_rows, task);
  standardize(input_correlations);
  for (std::size_t k = 0; k < sources.size(); ++k) {
    std::vector<float> source_correlations =
        compute_target_correlations(stack.candidate_rows(k), task);
    standardize(source_correlations);
    const float coverage = 1 - sources[k].summary.lacks.size() / (1.0F * input_correlations.size());
    combined.profiles.values.insert(
        combined.profiles.values.end(),
        {(1 + dot(input_correlations, source_correlations)) / 2, coverage});
    overlap.profiles.values.push_back(coverage);
    combined.plan_hashes.push_back(k);
  }
  overlap.plan_hashes = combined.plan_hashes;
  SearchSpace uniform{.plan_hashes = combined.plan_hashes};
  uniform.profiles = {1, std::vector<float>(sources.size())};

  const std::vector<std::size_t> selected = selector.select_candidates(dataset.labeled_rows);
  fmt::print("auto {}\n", scorer.score(std::vector<CandidateId>(selected.begin(), selected.end())));
  const SearchBudget budget{.max_queries = input.options.max_queries, .target_score = 1};
  const auto run = [&](const char* name, const ProfileSearch& algorithm, const SearchSpace& space) {
    const SearchResult result = algorithm.search(scorer, space, budget, get_null_monitor());
    fmt::print("{} {}\n", name, fmt::join(result.score_history, " "));
  };
  run("metam", Metam(), combined);
  run("mw", MultiplicativeWeights(), combined);
  run("overlap", MultiplicativeWeights(), overlap);
  run("uniform", MultiplicativeWeights(), uniform);
  run("join-all", JoinAll(), combined);
}

}  // namespace
}  // namespace lakelift

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() != 5) {
    std::cerr << "usage: papers_unions_bench TARGET QUERIES LAKE INDEX TABLE\n";
    return 2;
  }
  lakelift::with_candidates(std::span(arguments).subspan(2),
                            {.target = arguments[0], .max_queries = std::stoul(arguments[1])},
                            lakelift::run_strategies);
}
