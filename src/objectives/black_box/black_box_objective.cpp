#include <algorithm>
#include <cmath>
#include <vector>

#include <fmt/format.h>

#include "base/parallel.h"
#include "base/text.h"
#include "execution/augment.h"
#include "io/table_data.h"
#include "lakelift/error.h"
#include "objectives/black_box/scoring_command.h"
#include "objectives/in_sample.h"
#include "objectives/parameters.h"

namespace lakelift {
namespace {

// Scores the input table and the added columns with the user's function or shell command.
class BlackBoxScorer : public InSampleScorer {
 public:
  BlackBoxScorer(const ObjectiveInput& input, const CandidateSet& candidates,
                 DeadlineMonitor& deadline)
      : input_(input),
        goal_(input.options.goal),
        candidates_(candidates),
        deadline_(deadline),
        probe_side_(*input.table.data().input) {}

  double score(std::span<const CandidateId> added) const override {
    const std::vector<CandidateId> set(added.begin(), added.end());
    const QueryOutcome outcome = score_batch({&set, 1}).front();
    if (!outcome.error_message.empty()) throw ScorerError(outcome.error_message);
    if (!outcome.score) throw QueryCanceled();
    return *outcome.score;
  }

  std::vector<QueryOutcome> score_batch(
      std::span<const std::vector<CandidateId>> sets) const override {
    std::vector<Table> tables;
    for (const std::vector<CandidateId>& set : sets) tables.push_back(make_table(set));
    // The baseline score ignores the deadline, because a result after a timeout still needs it.
    const bool is_baseline = sets.size() == 1 && sets.front().empty();
    std::vector<QueryOutcome> outcomes =
        goal_.function
            ? score_by_function(tables)
            : score_by_command({goal_.command, goal_.command_seconds}, tables, input_.cluster,
                               is_baseline ? deadline_.parent() : deadline_);
    for (std::size_t i = 0; i < sets.size(); ++i) {
      std::string& failure = outcomes.at(i).error_message;
      if (!failure.empty()) failure += "\n  it was given: " + describe_set(sets[i]);
    }
    return outcomes;
  }

  double min_gain() const override { return goal_.min_gain.value_or(0); }
  std::size_t batch_size() const override {
    return goal_.batch.value_or(goal_.function ? 1 : kDefaultCommandBatchSize);
  }
  std::string metric_name() const override { return "score"; }
  std::string purpose() const override {
    return fmt::format("to raise the {}'s score", goal_.function ? "goal" : "command");
  }

  void configure_task(SelectionTask& task) const override {
    if (!goal_.min_gain && !task.budget.target_score)
      task.budget.min_gain_fraction = kBlackBoxMinGainFraction;
  }

 private:
  Table make_table(std::span<const CandidateId> added) const {
    const std::vector<FeaturePlan> plans = candidates_.load_plans(added);
    const Index& index = candidates_.store().index();
    return augment_table(input_.table, probe_side_, plans, index, get_null_monitor()).table;
  }

  std::vector<QueryOutcome> score_by_function(const std::vector<Table>& tables) const {
    std::vector<double> scores(tables.size());
    if (goal_.batch_function && batch_size() > 1) {
      scores = goal_.batch_function(tables);
    } else {
      parallel_for(tables.size(), [&](std::size_t i) { scores[i] = goal_.function(tables[i]); });
    }
    std::vector<QueryOutcome> outcomes(scores.size());
    std::ranges::transform(scores, outcomes.begin(), [](double score) -> QueryOutcome {
      if (std::isfinite(score)) return {.score = score};
      return {.error_message = fmt::format("the goal gave {}, not a finite number", score)};
    });
    return outcomes;
  }

  std::string describe_set(std::span<const CandidateId> added) const {
    std::string text = added.empty() ? "your table as it is" : "your table";
    for (const CandidateId id : added) text += "\n    and " + candidates_.load_plan(id).describe();
    return text;
  }

  const ObjectiveInput& input_;
  const GoalOptions& goal_;
  const CandidateSet& candidates_;
  DeadlineMonitor& deadline_;
  ProbeSideCache probe_side_;
};

}  // namespace

std::unique_ptr<Objective> make_black_box_objective(const ObjectiveInput& input) {
  const GoalOptions& goal = input.options.goal;
  if (!goal.function && trim(goal.command).empty())
    throw InputError("the command is blank", {"try: --command 'python score.py'"});
  if (goal.batch == 0U) throw InputError("a batch needs at least one query", {"try: --batch 1"});
  if (!(goal.command_seconds > 0))
    throw InputError("a command needs some time to run", {"try: --command-seconds 600"});
  if (!(goal.min_gain.value_or(0) >= 0))
    throw InputError("the minimum gain cannot be below 0", {"try: --min-gain 0.005"});
  const auto make_scorer = [input](const CandidateSet& candidates, DeadlineMonitor& deadline) {
    return std::make_unique<BlackBoxScorer>(input, candidates, deadline);
  };
  return make_in_sample_objective(input, make_scorer);
}

}  // namespace lakelift
