#include "execution/drift.h"

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "execution/hashed_view.h"
#include "execution/profiler.h"
#include "io/typed_reader.h"
#include "plan/recipe.h"
#include "support/synthetic_lake.h"

namespace lakelift {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr PartSize kSinglePartSize{1 << 24};
constexpr PartSize kTinyPartSize{1 << 10};

std::vector<TableProfile> profile_lake(const SyntheticLake& lake, const FeaturePlan& plan) {
  std::vector<TableProfile> profiles;
  lake.run_locally([&](const ShardedIndex& shards) {
    profiles = profile_tables({&plan, 1}, Catalog(shards.index(), {}));
  });
  return profiles;
}

TableGetter make_table_getter(const SyntheticLake& lake, PartSize size = kSinglePartSize) {
  return [&lake, size](const TableName& name) {
    return load_table(resolve_table_source(lake.path() / name.path), size,
                      [](const std::string&) { return true; });
  };
}

FeaturePlan make_plan_by_key(const std::string& column, ColumnKind kind = ColumnKind::number) {
  return {JoinPath({{.table = {"t.csv"}, .keys = {{"k", "k"}}}}), column, kind,
          get_default_aggregate(kind)};
}

std::string format_day(int index) { return format_time(index * kDaySeconds, TimeUnit::day); }

// Saved recipes hold these hashes. If one changes, every such recipe reports drift.
TEST(Drift, SampleHashesNeverChange) {
  const SyntheticLake lake;
  lake.add_table("t.csv",
                 "name,id,code,day,lat,label\nSão Paulo,42,aB3,2012-04-03,48.857,Urban\n"
                 "Lima,7,cD4,2013-05-06,-12.05,Rural\n");
  const auto table = make_table_getter(lake)({"t.csv"});
  const auto hash_first_cell = [&](const CellDefinition& definition, const TableView& view = {}) {
    return HashedView(table, definition, view).cells().front();
  };
  const std::vector<SampleHash> hashes{
      hash_first_cell({.key_columns = {"name"}}),
      hash_first_cell({.key_columns = {"id", "day"}}),
      hash_first_cell({.key_columns = {"code"}, .is_case_sensitive = true}),
      hash_first_cell({.key_columns = {"lat"}}, {.has_coordinate_keys = true}),
      hash_first_cell({.time_columns = {"day"}}, {.time = TimeColumnSpec{{"day"}}}),
      HashedView(table, {}, {}).read_labels("label", SampleType::categories).front()};

  EXPECT_EQ(fmt::format("{:x}", fmt::join(hashes, " ")),
            "dfea75d323f2 54fea1fefa75 9e87b9eb343d d26f9688bba1 dd6154f590a1 bbb95d4696ea");
}

TEST(Drift, HashesAndValuesDoNotDependOnPartBoundaries) {
  const SyntheticLake lake;
  lake.add_table("t.csv", make_csv("k,day,v", 3000, [](int i) {
                   return fmt::format("k{},{},{}.1", i % 70, format_day(i % 400), i);
                 }));
  const auto read_view = [&](PartSize size) {
    const auto table = make_table_getter(lake, size)({"t.csv"});
    EXPECT_EQ(table->info().part_count > 1, size.bytes == kTinyPartSize.bytes);
    return HashedView(table, {.key_columns = {"k"}, .time_columns = {"day"}},
                      {.time = TimeColumnSpec{{"day"}}});
  };
  const HashedView whole = read_view(kSinglePartSize);
  const HashedView split = read_view(kTinyPartSize);

  EXPECT_EQ(whole.cells(), split.cells());
  EXPECT_EQ(whole.times(), split.times());
  EXPECT_EQ(whole.read_numbers("v"), split.read_numbers("v"));
}

TEST(Drift, TimeParentIsCheckedAndDatesItsChild) {
  const SyntheticLake lake;
  const auto write_orders = [&](int first, const std::string& prefix) {
    lake.add_table("orders.csv", make_csv("order,day", 300, [&](int i) {
                     return fmt::format("{}{},{}", prefix, first + i, format_day(first + i));
                   }));
    lake.add_table("t.csv", make_csv("order,v", 600, [&](int i) {
                     return fmt::format("o{},{}", first + i / 2, i);
                   }));
  };
  const TemporalCondition temporal{.type = TemporalJoinType::as_of,
                                   .left = {{"day"}},
                                   .right = {{{"day"}}},
                                   .parents = {{{"orders.csv"}, {"order"}, {"order"}}}};
  const FeaturePlan plan{
      JoinPath({{.table = {"t.csv"}, .keys = {{"order", "order"}}, .temporal = temporal}}), "v"};
  write_orders(0, "o");
  const std::vector<TableProfile> profiles = profile_lake(lake, plan);

  write_orders(1000, "o");  // the window has moved past every profiled order
  EXPECT_THAT(find_drift({&plan, 1}, profiles, make_table_getter(lake)), IsEmpty());
  write_orders(0, "x");
  EXPECT_THAT(
      find_drift({&plan, 1}, profiles, make_table_getter(lake)),
      ElementsAre(HasSubstr("orders.csv no longer fits the recipe: the keys in \"order\"")));
}

TEST(Drift, ColumnThatNoPlanReadsIsNotChecked) {
  const SyntheticLake lake;
  lake.add_table("t.csv", make_csv("k,v,w", 100, "k{0},{0}.5,{0}"));
  const std::vector<TableProfile> profiles = profile_lake(lake, make_plan_by_key("v"));
  lake.add_table("t.csv", make_csv("k,w", 100, "k{0},{0}"));
  const FeaturePlan edited = make_plan_by_key("w");

  EXPECT_THAT(find_drift({&edited, 1}, profiles, make_table_getter(lake)), IsEmpty());
}

}  // namespace
}  // namespace lakelift
