#include "plan/plan.h"

#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "plan/description.h"

namespace lakelift {
namespace {

using testing::ElementsAre;

FeaturePlan make_two_join_plan(Aggregate aggregate) {
  const JoinPlan lookup{.table = {"codes.csv"}, .keys = {{"country", "name"}}};
  const JoinPlan source{.table = {"data/trade.csv"},
                        .keys = {{"iso", "geo"}},
                        .where = {{"flow", "export"}, {"unit", "usd"}}};
  return {JoinPath({lookup, source}), "value", ColumnKind::number, aggregate};
}

TEST(FeaturePlan, SourceColumnsAreValueAndFilterColumnsButNotJoinKeys) {
  const FeaturePlan plan = make_two_join_plan(Aggregate::sum);
  const TableName table{"data/trade.csv"};

  EXPECT_THAT(plan.list_source_columns(),
              ElementsAre(SourceColumn{table, "value"}, SourceColumn{table, "flow"},
                          SourceColumn{table, "unit"}));
  EXPECT_THAT(plan.list_input_join_columns(), ElementsAre("country"));
}

TEST(FeaturePlan, DescriptionOmitsMeanUnlessJoinFansOut) {
  const std::string source =
      " in data/trade.csv where flow = export and unit = usd, by iso = geo, through codes.csv by "
      "country = name";

  EXPECT_EQ(make_two_join_plan(Aggregate::mean).describe(), "value" + source);
  EXPECT_EQ(make_two_join_plan(Aggregate::mean).describe(true), "mean of value" + source);
  EXPECT_EQ(make_two_join_plan(Aggregate::max).describe(), "max of value" + source);
  EXPECT_EQ(make_two_join_plan(Aggregate::count).describe(), "count of rows" + source);
}

TEST(FeaturePlan, HashIgnoresFormatExtensionButNotOtherDottedParts) {
  const auto hash_path = [](const char* path) { return JoinPath({{.table = {path}}}).plan_hash(); };

  EXPECT_EQ(hash_path("sales.2019.csv.gz"), hash_path("sales.2019.parquet"));
  EXPECT_NE(hash_path("sales.2019.csv"), hash_path("sales.2020.csv"));
}

TEST(ColumnNamer, UsedNameGetsTablePrefixThenNumericSuffix) {
  const FeaturePlan plan = make_two_join_plan(Aggregate::mean);
  ColumnNamer namer(std::vector<std::string>{"Value", "CLUSTER", "cluster_2"});

  EXPECT_EQ(namer.reserve_name("price", plan), "price");
  EXPECT_EQ(namer.reserve_name("value", plan), "trade_value");
  EXPECT_EQ(namer.reserve_name("value", plan), "trade_value_2");
  EXPECT_EQ(namer.reserve_name("cluster"), "cluster_3");
}

}  // namespace
}  // namespace lakelift
