#include <memory>
#include <set>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "execution/executor.h"
#include "features/candidate_store.h"
#include "join_discovery/discover_joins.h"
#include "support/synthetic_lake.h"
#include "support/synthetic_warehouse.h"

// The point-in-time rule as a property: replaying a candidate on an earlier export of the lake
// leaves its values for the rows up to that time unchanged, unless it is marked as undated.

namespace lakelift {
namespace {

constexpr int kFirstCutoffDay = 200;
constexpr int kCutoffCount = 480;

void write_export(const SyntheticWarehouse& warehouse, int today, const SyntheticLake& lake) {
  for (const auto& [name, csv] : warehouse.export_tables(today)) lake.add_table(name, csv);
}

std::vector<FeaturePlan> generate_all_plans(const ShardedIndex& shards,
                                            const std::shared_ptr<const InputTable>& input,
                                            const JoinDiscoveryOptions& options) {
  const ShardedDiscovery discovery(shards, allow_all_tables,
                                   std::make_shared<const QueryTable>(input, options),
                                   DiscoveryPurpose::prediction);
  Monitor monitor;
  const CandidateStore store = generate_features(discovery, discover_joins(discovery), monitor);
  std::vector<FeaturePlan> plans;
  plans.reserve(store.size());
  for (std::size_t i = 0; i < store.size(); ++i) plans.push_back(store.load_plan(i));
  return plans;
}

bool have_equal_rows(const AddedColumn& a, const AddedColumn& b, std::size_t row_count) {
  for (std::size_t row = 0; row < row_count; ++row) {
    if (a.groups.format_value((*a.row_groups)[row]) != b.groups.format_value((*b.row_groups)[row]))
      return false;
  }
  return true;
}

class PointInTime : public testing::TestWithParam<int> {};

TEST_P(PointInTime, EveryDatedCandidateIsUnchangedInAnEarlierExport) {
  const int seed = GetParam();
  const SyntheticWarehouse warehouse(seed);
  const auto input = make_input_table(warehouse.make_input(kFirstCutoffDay, kCutoffCount));
  // The seeds cover each language with an inferred time, and with an explicit time and a lag.
  const int lag_days = seed % 4 < 2 ? 0 : 3;
  JoinDiscoveryOptions options{.infer_time = true};
  if (lag_days > 0) options = {.time = input->names().back(), .lag = "3d"};

  const SyntheticLake lake;
  write_export(warehouse, SyntheticWarehouse::kDayCount, lake);
  std::vector<FeaturePlan> plans;
  std::vector<ExecutedFeature> expected;
  lake.run_locally([&](const ShardedIndex& shards) {
    plans = generate_all_plans(shards, input, options);
    expected = execute_plans(plans, *input, shards.index());
  });

  const std::size_t row_count = 60 + Random(seed).next_index(kCutoffCount - 120);
  const SyntheticLake earlier;
  write_export(warehouse, kFirstCutoffDay + row_count - 1 - lag_days, earlier);
  std::vector<ExecutedFeature> actual;
  earlier.run_locally(
      [&](const ShardedIndex& shards) { actual = execute_plans(plans, *input, shards.index()); });

  std::set<std::string> dated_tables;
  std::set<std::string> changed_tables;
  std::vector<std::string> leaks;
  for (std::size_t i = 0; i < plans.size(); ++i) {
    const bool is_unchanged = have_equal_rows(expected[i].column, actual[i].column, row_count);
    if (!plans[i].is_undated) dated_tables.insert(plans[i].table().path);
    if (!is_unchanged) changed_tables.insert(plans[i].table().path);
    if (!is_unchanged && !plans[i].is_undated) leaks.push_back(plans[i].describe());
  }
  EXPECT_THAT(leaks, testing::IsEmpty());
  // The property would also hold if the tables were left out, or if no export changed anything.
  for (const auto& entry : warehouse.export_tables(0))
    EXPECT_TRUE(dated_tables.contains(entry.first) || entry.first == "customers.csv")
        << entry.first;
  EXPECT_THAT(changed_tables, testing::Contains("customers.csv"));
}

INSTANTIATE_TEST_SUITE_P(Seeds, PointInTime, testing::Range(0, 4));

}  // namespace
}  // namespace lakelift
