#include <array>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "lakelift/error.h"
#include "objectives/objective.h"

namespace lakelift {
namespace {

// The values of --goal. The first is the default.
constexpr auto kNamedObjectives = std::to_array<ObjectiveType>({
    {"prediction", make_prediction_objective},
    {"what-if", make_what_if_objective},
    {"how-to", make_how_to_objective},
    {"clustering", make_clustering_objective},
    // A lookup from state code to state name can disambiguate entities.
    {.name = "linking", .make = make_linking_objective, .uses_small_keys = true},
});

constexpr ObjectiveType kCommandObjective{
    .name = "command", .make = make_black_box_objective, .uses_small_keys = true};
constexpr ObjectiveType kFunctionObjective{
    .name = "function", .make = make_black_box_objective, .uses_small_keys = true};

const ObjectiveType& look_up_goal(const GoalOptions& goal) {
  if (!goal.name.empty() + !goal.command.empty() + (goal.function != nullptr) > 1) {
    throw InputError("a search has one goal, but several are given",
                     {"try: only one of --goal and --command"});
  }
  if (!goal.command.empty()) return kCommandObjective;
  if (goal.function) return kFunctionObjective;
  std::vector<std::string_view> names;
  for (const ObjectiveType& type : kNamedObjectives) {
    if (goal.name.empty() || goal.name == type.name) return type;
    names.push_back(type.name);
  }
  throw InputError(fmt::format("there is no goal \"{}\"", goal.name),
                   {fmt::format("try: {}, or --command", fmt::join(names, ", "))});
}

void check_flag_applies(bool is_given, std::string_view flags, std::string_view required_goal,
                        const ObjectiveType& type) {
  if (!is_given || type.name == required_goal) return;
  throw InputError(fmt::format("the goal \"{}\" has no use for {}", type.name, flags),
                   {fmt::format("try: --goal {}", required_goal)});
}

void check_prediction_options(const DiscoverOptions& options) {
  if (options.target.empty()) {
    throw InputError("--target is required: there is nothing to predict",
                     {"try: --target COL, or another goal with --goal or --command"});
  }
  if (options.unions && options.prediction.sensitive) {
    throw InputError("--unions cannot go with --sensitive: added rows are not checked for bias",
                     {"try: one of the two"});
  }
}

void check_no_prediction_options(const DiscoverOptions& options, const ObjectiveType& type) {
  const PredictionOptions& given = options.prediction;
  if (!given.metric.empty() || given.model != PredictionOptions{}.model || given.own_model) {
    throw InputError(fmt::format("the goal \"{}\" has its own score and model", type.name),
                     {"try: leaving out --metric and --model"});
  }
  if (options.unions) {
    throw InputError("--unions needs rows to hold out, which only the goal of prediction has",
                     {"try: leaving out --unions, or --goal and --command"});
  }
}

}  // namespace

const ObjectiveType& find_objective_type(const DiscoverOptions& options) {
  const ObjectiveType& type = look_up_goal(options.goal);
  check_flag_applies(options.clustering.clusters.has_value(), "--clusters", "clustering", type);
  check_flag_applies(!options.linking.column.empty() || options.linking.entities,
                     "--link and --entities", "linking", type);
  if (type.make != make_black_box_objective && (options.goal.batch || options.goal.min_gain)) {
    throw InputError(fmt::format("the goal \"{}\" takes no --batch or --min-gain", type.name),
                     {"try: leaving them out; they are for --command"});
  }
  if (type.make == make_prediction_objective) {
    check_prediction_options(options);
  } else {
    check_no_prediction_options(options, type);
  }
  return type;
}

}  // namespace lakelift
