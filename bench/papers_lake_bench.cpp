// The native part of bench/papers_lake.py: runs every strategy on one table's candidates from a
// real lake, with the library's scorer and profiles. The candidates are found once.
//
// usage: papers_lake_bench GOAL TARGET QUERIES LAKE INDEX TABLE [EXCLUDE]...
// Prints "candidates COUNT"; "query metam SCORE CANDIDATE..." for each of METAM's queries;
// "answer STRATEGY SCORE QUERIES COLUMNS SCORE..." for each search; and "pair near|any DIFFERENCE"
// for the scores of two candidates that share a cluster, or that are drawn at random.
// With the goal `trivial` it runs only METAM, and prints the counts of candidates and queries, then
// the CPU seconds of joining, of profiling and of searching.

#include <functional>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/random.h"
#include "objectives/prediction/prediction_scorer.h"
#include "papers_context.h"
#include "selection/metam/metam.h"
#include "selection/metam/profile_clusters.h"
#include "selection/profiles/search_space.h"

namespace lakelift {
namespace {

class LoggingScorer : public Scorer {
 public:
  LoggingScorer(const Scorer& scorer, std::string label)
      : scorer_(scorer), label_(std::move(label)) {}

  double score(std::span<const CandidateId> added) const override {
    const double score = scorer_.score(added);
    fmt::print("query {} {} {}\n", label_, score, fmt::join(added, " "));
    return score;
  }
  double min_gain() const override { return scorer_.min_gain(); }

 private:
  const Scorer& scorer_;
  std::string label_;
};

using TaskFunction = std::function<void(const SelectionTask&)>;

// Passes an objective's task to a function, and selects nothing.
class TaskInterceptor : public Selector {
 public:
  explicit TaskInterceptor(TaskFunction function) : function_(std::move(function)) {}

  SearchResult select(const SelectionTask& task, Monitor& /*monitor*/) const override {
    function_(task);
    return {};
  }
  bool is_slow() const override { return false; }

 private:
  TaskFunction function_;
};

// Calls `function` with the objective's task on all labeled rows. Each call makes a new scorer,
// since a custom search may cache state in it.
void with_task(const ObjectiveInput& input, const CandidateSet& candidates,
               const TaskFunction& function) {
  const ObjectiveType& type = find_objective_type(input.options);
  if (type.make != make_prediction_objective) {
    DeadlineMonitor no_deadline(get_null_monitor(), std::nullopt);
    type.make(input)->select(candidates, TaskInterceptor(function), no_deadline);
    return;
  }
  PredictionTask task = input.dataset.task;
  task.load_candidate = [&](CandidateId id) { return candidates.load_binned_feature(id); };
  const RowList& rows = input.dataset.labeled_rows;
  const PredictionScorer scorer(task, rows);
  function({scorer, candidates, make_search_budget(input.options, task.scoring), rows, 1, &scorer});
}

void run_strategy(const std::string& name, const ObjectiveInput& input, const SelectionTask& task) {
  DiscoverOptions options = input.options;
  options.strategy = name;
  const LoggingScorer logging_scorer(task.scorer, name);
  const SelectionTask logged_task{logging_scorer, task.candidates, task.budget, task.train_rows};
  const SearchResult result =
      make_selector(options, input.dataset, nullptr)
          ->select(name == "metam" ? logged_task : task, get_null_monitor());
  fmt::print("answer {} {} {} {} {}\n", name, result.final_score, result.query_count,
             result.selected.size(), fmt::join(result.score_history, " "));
}

void compare_pairs(const ObjectiveInput& input, const SelectionTask& task) {
  const SearchSpace space = make_profiled_space(task, {input.dataset});
  const ProfileClusters clusters = cluster_partition(space.profiles, input.options.epsilon);
  const auto score = [&](CandidateId id) { return task.scorer.score({&id, 1}); };
  const std::size_t pair_count = input.options.max_queries / 10;
  Random random(0);
  for (std::size_t pair = 0; pair < pair_count && !clusters.labels.empty(); ++pair) {
    const CandidateId candidate = random.next_index(clusters.labels.size());
    std::vector<CandidateId> cluster_members = clusters.members[clusters.labels[candidate]];
    std::erase(cluster_members, candidate);
    if (cluster_members.empty()) continue;
    const double candidate_score = score(candidate);
    fmt::print("pair near {}\n",
               candidate_score - score(cluster_members[random.next_index(cluster_members.size())]));
    fmt::print("pair any {}\n", candidate_score - score(random.next_index(clusters.labels.size())));
  }
}

void run_strategies(const ObjectiveInput& input, const CandidateSet& candidates) {
  fmt::print("candidates {}\n", candidates.size());
  for (const char* name : {"auto", "metam", "mw", "overlap", "uniform", "iarda", "join-all"})
    with_task(input, candidates,
              [&](const SelectionTask& task) { run_strategy(name, input, task); });
  with_task(input, candidates, [&](const SelectionTask& task) { compare_pairs(input, task); });
}

void time_metam(const ObjectiveInput& input, const CandidateSet& candidates) {
  const double join_seconds = get_process_cpu_seconds();
  const TrivialScorer scorer;
  const SearchBudget budget{.max_queries = input.options.max_queries, .target_score = 1};
  const SelectionTask task{scorer, candidates, budget, input.dataset.labeled_rows};
  SearchSpace space;
  SearchResult result;
  const double profile_seconds =
      measure_cpu_seconds([&] { space = make_profiled_space(task, {input.dataset}); });
  const double search_seconds = measure_cpu_seconds(
      [&] { result = Metam().search(scorer, space, budget, get_null_monitor()); });
  fmt::print("{} {} {} {} {}\n", space.plan_hashes.size(), result.query_count, join_seconds,
             profile_seconds, search_seconds);
}

}  // namespace
}  // namespace lakelift

int main(int argc, char** argv) {
  using namespace lakelift;
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() < 6) {
    std::cerr << "usage: papers_lake_bench GOAL TARGET QUERIES LAKE INDEX TABLE [EXCLUDE]...\n";
    return 2;
  }
  const DiscoverOptions options{.target = arguments[1],
                                .goal = {.name = arguments[0]},
                                .max_queries = std::stoul(arguments[2])};
  with_candidates(std::span(arguments).subspan(3), options,
                  arguments[0] == "trivial" ? time_metam : run_strategies);
}
