#include "api/discover_result.h"

#include <algorithm>
#include <set>
#include <utility>

#include "api/parameters.h"
#include "base/parallel_ranges.h"
#include "execution/augment.h"
#include "execution/profiler.h"
#include "execution/staleness.h"
#include "features/similarity.h"
#include "io/table_data.h"

namespace lakelift {
namespace {

std::string_view to_string(StopReason reason) {
  switch (reason) {
    case StopReason::reached_score:
      return "reached_score";
    case StopReason::no_gain:
      return "no_gain";
    case StopReason::column_budget:
      return "column_budget";
    case StopReason::query_budget:
      return "query_budget";
    case StopReason::interrupted:
      return "interrupted";
    case StopReason::scorer_failed:
      return "goal_failed";
  }
  return {};
}

// Lists the near-duplicates of each of `columns`, which are the candidates `selected`.
void add_alternatives(std::span<DiscoveredSource> columns, std::span<const CandidateId> selected,
                      const CandidateSet& candidates) {
  const auto duplicates = find_near_duplicates(candidates, selected, kMaxAlternatives);
  candidates.store().prefetch(concatenate(duplicates));
  for (std::size_t k = 0; k < columns.size(); ++k)
    for (const std::uint32_t index : duplicates[k])
      columns[k].alternatives.push_back(to_lake_column(candidates.store().load_plan(index)));
}

}  // namespace

DiscoverResult materialize(const Selection& selection, const CandidateSet& candidates,
                           const Catalog& catalog, const Table& table,
                           const DiscoverOptions& options, Monitor& monitor) {
  const std::vector<FeaturePlan> plans = candidates.load_plans(selection.selected);
  const AugmentedTable augmented = augment_table(table, ProbeSideCache(*table.data().input), plans,
                                                 candidates.store().index(), monitor);
  auto recipe = std::make_shared<Recipe::Data>();
  recipe->tables = profile_tables(plans, catalog);
  DiscoverResult result{
      .target = options.target, .table = augmented.table, .recipe = Recipe(recipe)};
  for (std::size_t i = 0; i < plans.size(); ++i) {
    const ColumnSource& source = augmented.sources[i];
    result.columns.push_back({source});
    result.columns.back().reject = format_reject_value(plans[i]);
    recipe->columns.push_back({source.name, plans[i], source.match_rate});
    recipe->columns.back().plan.max_ages =
        choose_age_limits(plans[i], augmented.max_ages[i], candidates.store().index());
  }
  if (!plans.empty()) add_alternatives(result.columns, selection.selected, candidates);

  result.joins = candidates.store().join_count();
  result.candidates = candidates.size();
  result.uncovering = candidates.low_unlabeled_coverage_count();
  result.queries = selection.search.query_count;
  result.search_score = selection.search.final_score;
  result.query_scores = selection.search.score_history;
  result.failure = selection.search.error_message;
  result.stopped = to_string(selection.search.stop_reason);
  return result;
}

std::vector<Suspect> list_suspects(const CandidateStore& store, const LeaksByTable& leaks) {
  std::vector<Suspect> suspects;
  std::set<std::pair<std::string, std::string>> listed;
  const auto add = [&](const FeaturePlan& plan, std::string_view reason, bool holds_target) {
    if (listed.emplace(plan.table().label(), plan.column_name()).second)
      suspects.push_back({to_lake_column(plan), std::string(reason), holds_target});
  };
  for (const auto& [table, leak] : leaks) add(leak.plan, leak.reason, true);
  const std::vector<std::uint32_t> in_leaking_tables =
      find_indices(store.size(), [&](std::size_t i) { return leaks.contains(store[i].table); });
  store.prefetch(in_leaking_tables);
  for (const std::uint32_t index : in_leaking_tables)
    add(store.load_plan(index), "its table holds the target", false);
  std::ranges::stable_sort(suspects, {}, &Suspect::table);
  return suspects;
}

}  // namespace lakelift
