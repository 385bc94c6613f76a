#include "features/filters/leakage.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "distributed/sharded_calls.h"
#include "execution/executor.h"
#include "features/filters/leakage_checks.h"
#include "features/filters/leakage_detector.h"
#include "features/parameters.h"
#include "join_discovery/plan_serialization.h"
#include "ml/dataset/dataset.h"

namespace lakelift {
namespace {

enum class LeakKind : std::uint8_t { monotone, partial_copy, superset, group_statistic };

// A detector and its budget of exact checks.
struct LeakTest {
  LeakKind kind;  // also the index in kLeakTests
  std::unique_ptr<LeakDetector> (*make_detector)(const CandidateShard&, const LeakageInput&);
  std::size_t max_checks_per_table;
  std::size_t max_tables;
};

constexpr std::array kLeakTests{
    LeakTest{LeakKind::monotone, make_monotone_detector, kMaxMonotoneChecksPerTable, SIZE_MAX},
    LeakTest{LeakKind::partial_copy, make_partial_copy_detector, kMaxPartialCopyChecksPerTable,
             kMaxPartialCopyTables},
    LeakTest{LeakKind::superset, make_superset_detector, 1, kMaxSupersetTables},
    LeakTest{LeakKind::group_statistic, make_group_statistic_detector,
             kMaxGroupStatisticChecksPerTable, kMaxGroupStatisticTables}};

const LeakTest& get_leak_test(LeakKind kind) {
  return kLeakTests.at(static_cast<std::size_t>(kind));
}

// The result of one LeakTest on one table.
struct LeakTestResult {
  std::uint32_t table = 0;
  // These three describe the table's most suspicious candidate.
  double score = 0;
  int complexity = 0;
  std::uint64_t plan_hash = 0;
  std::optional<Leak> leak{};

  auto get_sort_key() const { return std::tuple(score, complexity, plan_hash); }
};

// Returns the names of the tables in `leaks`, ascending.
std::vector<TableName> list_leaking_tables(const LeaksByTable& leaks) {
  std::vector<TableName> tables;
  for (const auto& [table, leak] : leaks) tables.push_back(leak.plan.table());
  std::ranges::sort(tables);
  return tables;
}

// Returns whether `plan` reads any of `tables` (ascending), as its source or as a lookup table.
bool reads_any_table(const FeaturePlan& plan, const std::vector<TableName>& tables) {
  return !tables.empty() && std::ranges::any_of(plan.path.joins(), [&](const JoinPlan& join) {
    return std::ranges::binary_search(tables, join.table);
  });
}

std::vector<std::uint32_t> find_shard_readers(const CandidateShard& shard,
                                              const std::vector<TableName>& tables) {
  return find_indices(shard.plans.size(),
                      [&](std::size_t i) { return reads_any_table(*shard.plans[i], tables); });
}

// Runs one test on the most suspicious candidates of `shard` that read no `skipped` table.
std::vector<LeakTestResult> run_shard_leak_test(const CandidateShard& shard, LeakKind kind,
                                                const LeakageInput& input,
                                                const std::vector<TableName>& skipped) {
  const LeakTest& test = get_leak_test(kind);
  const std::unique_ptr<const LeakDetector> detector = test.make_detector(shard, input);
  const std::vector<Candidate>& candidates = shard.candidates;
  std::vector<std::optional<double>> scores(candidates.size());
  for_each_candidate(candidates.size(),
                     [&](std::size_t i) { scores[i] = detector->score_candidate(i); });
  const auto make_result = [&](std::size_t i) {
    const Candidate& candidate = candidates[i];
    return LeakTestResult{candidate.table, *scores[i], candidate.complexity, candidate.plan_hash};
  };
  std::vector<std::size_t> suspects;
  for (std::size_t i = 0; i < candidates.size(); ++i)
    if (scores[i] && !reads_any_table(*shard.plans[i], skipped)) suspects.push_back(i);
  std::ranges::sort(suspects, {}, [&](std::size_t i) {
    return std::tuple(*scores[i], candidates[i].complexity, candidates[i].plan_hash);
  });

  std::vector<LeakTestResult> results;
  std::map<std::uint32_t, std::vector<std::size_t>> by_table;
  for (const std::size_t i : suspects) {
    std::vector<std::size_t>& checked = by_table[candidates[i].table];
    if (checked.empty() && results.size() < test.max_tables) results.push_back(make_result(i));
    if (checked.size() < test.max_checks_per_table) checked.push_back(i);
  }
  parallel_for(results.size(), [&](std::size_t k) {
    for (const std::size_t candidate : by_table.at(results[k].table)) {
      results[k].leak = detector->check_candidate(candidate);
      if (results[k].leak) return;
    }
  });
  return results;
}

// Returns the results that have a leak, those with the fewest joins first.
std::vector<LeakTestResult> run_leak_test(const CandidateStore& store, LeakKind kind,
                                          const LeakageInput& input,
                                          const std::vector<TableName>& skipped) {
  std::vector<LeakTestResult> results =
      concatenate(store.shards().call_all<&run_shard_leak_test>(kind, input, skipped));
  std::ranges::sort(results, {}, &LeakTestResult::get_sort_key);
  results.resize(std::min(results.size(), get_leak_test(kind).max_tables));
  std::erase_if(results, [](const LeakTestResult& result) { return !result.leak; });
  std::ranges::stable_sort(results, {}, [](const LeakTestResult& result) {
    return result.leak->plan.path.joins().size();
  });
  return results;
}

// Returns whether the target is the product or sum of the column of `plan` and another column. A
// price equals the total wherever the quantity is 1, but is no copy of it.
bool is_formula_operand(const FeaturePlan& plan, const CandidateStore& store,
                        const Dataset& dataset, const LeakageInput& input) {
  const AddedColumn added = execute_plans({&plan, 1}, *dataset.table, store.index()).front().column;
  std::vector<std::uint32_t> rows(input.target.values.size());
  std::iota(rows.begin(), rows.end(), 0);
  for (Feature& operand :
       compute_missing_operands(input.target, added.groups.gather(*added.row_groups))) {
    const LeakageInput remainder{std::move(operand)};
    const auto is_operand = [&](const Feature& column) {
      return is_monotone_transform(remainder.target, column, rows);
    };
    if (std::ranges::any_of(dataset.task.base_features, is_operand)) return true;
    if (!run_leak_test(store, LeakKind::monotone, remainder, {}).empty()) return true;
  }
  return false;
}

}  // namespace

LeaksByTable find_leaks(const CandidateStore& store, const Dataset& dataset,
                        const TableFilter& exempt) {
  const LeakageInput input = make_leakage_input(dataset);
  LeaksByTable leaks;
  for (const LeakTest& test : kLeakTests) {
    // A column that is reached through a leaking table may only reflect that table's key. Its own
    // table is then tested again, on the other join paths.
    for (bool has_inherited_leak = true; std::exchange(has_inherited_leak, false);) {
      for (auto& result : run_leak_test(store, test.kind, input, list_leaking_tables(leaks))) {
        const FeaturePlan& plan = result.leak->plan;
        if (reads_any_table(plan, list_leaking_tables(leaks))) {
          has_inherited_leak = true;
        } else if (test.kind != LeakKind::partial_copy ||
                   !is_formula_operand(plan, store, dataset, input)) {
          leaks.emplace(result.table, std::move(*result.leak));
        }
      }
    }
  }
  std::erase_if(leaks, [&](const auto& entry) { return exempt(entry.second.plan.table()); });
  return leaks;
}

std::vector<bool> find_leaking_candidates(const CandidateStore& store, const LeaksByTable& leaks) {
  std::vector<bool> is_leaking(store.size());
  if (leaks.empty()) return is_leaking;
  const auto per_shard = store.shards().call_all<&find_shard_readers>(list_leaking_tables(leaks));
  for (std::size_t shard = 0; shard < per_shard.size(); ++shard)
    for (const std::uint32_t i : per_shard[shard])
      is_leaking[store.to_global_index(shard, i)] = true;
  return is_leaking;
}

}  // namespace lakelift
