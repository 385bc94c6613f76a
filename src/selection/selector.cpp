#include "selection/selector.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "lakelift/error.h"
#include "selection/baselines/baselines.h"
#include "selection/forward/forward_selection.h"
#include "selection/metam/metam.h"
#include "selection/profiles/search_space.h"

namespace lakelift {
namespace {

std::unique_ptr<ProfileSearch> make_metam(const DiscoverOptions& options) {
  return std::make_unique<Metam>(MetamOptions{options.epsilon, options.tau, options.seed});
}

template <typename Baseline>
std::unique_ptr<ProfileSearch> make_baseline(const DiscoverOptions& options) {
  return std::make_unique<Baseline>(options.seed);
}

// A value of --strategy: a search algorithm, and the profiles that guide it.
struct Strategy {
  std::string_view name;
  std::unique_ptr<ProfileSearch> (*make_search)(const DiscoverOptions&);
  SearchSpace (*make_space)(const SelectionTask&, const ProfileSources&);
};

// The entry for "auto" is the fallback of ForwardSelector.
constexpr auto kStrategies = std::to_array<Strategy>({
    {"auto", make_metam, make_profiled_space},
    {"metam", make_metam, make_profiled_space},
    {"mw", make_baseline<MultiplicativeWeights>, make_profiled_space},
    {"overlap", make_baseline<MultiplicativeWeights>, make_overlap_space},
    {"uniform", make_baseline<MultiplicativeWeights>, make_uniform_space},
    {"iarda", make_baseline<MultiplicativeWeights>, make_arda_space},
    {"join-all", make_baseline<JoinAll>, make_profiled_space},
});

const Strategy& find_strategy(std::string_view name) {
  const auto* found = std::ranges::find(kStrategies, name, &Strategy::name);
  if (found != kStrategies.end()) return *found;
  throw InputError(fmt::format("there is no strategy \"{}\"", name),
                   {"try: auto, metam, mw, overlap, uniform, iarda or join-all"});
}

// Profiles the candidates and runs METAM or a baseline on the profiles.
class ProfileSelector : public Selector {
 public:
  ProfileSelector(const DiscoverOptions& options, const ProfileSources& sources)
      : strategy_(find_strategy(options.strategy)),
        search_(strategy_.make_search(options)),
        sources_(sources) {}

  SearchResult select(const SelectionTask& task, Monitor& monitor) const override {
    return search_->search(task.scorer, strategy_.make_space(task, sources_), task.budget, monitor);
  }
  bool is_slow() const override { return true; }

 private:
  const Strategy& strategy_;
  std::unique_ptr<const ProfileSearch> search_;
  ProfileSources sources_;
};

// Adds one column at a time, guided by the task's residuals or by its own ranking. A task that has
// neither goes to `fallback`.
class ForwardSelector : public Selector {
 public:
  explicit ForwardSelector(std::unique_ptr<Selector> fallback) : fallback_(std::move(fallback)) {}

  SearchResult select(const SelectionTask& task, Monitor& monitor) const override {
    if (task.residual_scorer) {
      return run_forward_selection(*task.residual_scorer, task.candidates, task.budget, monitor,
                                   task.train_fraction);
    }
    if (task.custom_search) return task.custom_search(task.budget, monitor);
    return fallback_->select(task, monitor);
  }
  bool is_slow() const override { return false; }

 private:
  std::unique_ptr<const Selector> fallback_;
};

}  // namespace

void check_strategy(const DiscoverOptions& options) {
  find_strategy(options.strategy).make_search(options);
}

std::unique_ptr<Selector> make_selector(const DiscoverOptions& options, const Dataset& dataset,
                                        const SemanticSimilarity* semantic_similarity) {
  auto selector = std::make_unique<ProfileSelector>(
      options, ProfileSources{dataset, options.profiles, semantic_similarity});
  // Forward selection would ignore the profiles that the user asked for.
  if (options.strategy != "auto" || !options.profiles.empty() || options.semantic) return selector;
  return std::make_unique<ForwardSelector>(std::move(selector));
}

SearchBudget make_search_budget(const DiscoverOptions& options, const ScoringMetric& scoring) {
  SearchBudget budget{.max_columns = options.max_columns, .max_queries = options.max_queries};
  if (options.until) budget.target_score = scoring.to_score(*options.until);
  return budget;
}

}  // namespace lakelift
