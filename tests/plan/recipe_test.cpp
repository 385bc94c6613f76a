#include "plan/recipe.h"

#include <array>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/random.h"
#include "lakelift/error.h"

namespace lakelift {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// Generates valid recipe columns, with a random value in every field.
class RecipeGenerator {
 public:
  explicit RecipeGenerator(std::uint64_t seed) : random_(seed) {}

  RecipeColumn draw_column(Aggregate aggregate) {
    std::vector<JoinPlan> joins(1 + random_.next_index(3));
    for (JoinPlan& join : joins) {
      join = draw_join();
      if (&join != &joins.back() && draw_bool()) join.temporal = draw_lookup_temporal();
    }
    JoinPlan& last = joins.back();
    const AggregateInfo info = get_aggregate_info(aggregate);
    if (info.join == AggregateInfo::Join::nearest) last.spatial = draw_spatial();
    if (info.join == AggregateInfo::Join::temporal || draw_bool()) last.temporal = draw_temporal();
    if (last.spatial || (last.has_time_interval() && draw_bool())) last.keys.clear();

    const ColumnKind kind = draw_kind(info.input);
    if (last.spatial && kind == ColumnKind::number && info.join != AggregateInfo::Join::nearest)
      last.spatial->is_radius_join = draw_bool();
    if (last.is_as_of() && aggregate == Aggregate::latest)
      last.temporal->valid_to = draw_time_spec();
    std::optional<DataAges> max_ages;
    if (last.is_as_of() && draw_bool())
      max_ages = {draw_from({0.0, 90.5, kDaySeconds}), draw_from({kHourSeconds, double{INFINITY}})};
    return {draw_name(),
            {JoinPath(std::move(joins)), draw_name(), kind, aggregate, draw_bool(), max_ages},
            random_.next_double()};
  }

 private:
  template <typename T>
  T draw_from(std::initializer_list<T> choices) {
    return choices.begin()[random_.next_index(choices.size())];
  }
  bool draw_bool() { return draw_from({false, true}); }
  std::string draw_name() { return draw_from({"zip", "Año 2020", "a\"b\\c", "x\ty\n", "{time}"}); }
  Duration draw_duration() {
    return {draw_from({0, 1, 18, 24}),
            draw_from({0.0, 0.5, 90.0, 5400.0, kHourSeconds, kDaySeconds})};
  }

  ColumnKind draw_kind(AggregateInfo::Input input) {
    using enum ColumnKind;
    if (input == AggregateInfo::Input::any_kind) return draw_from({number, date, text});
    return input == AggregateInfo::Input::number_or_date ? draw_from({number, date}) : number;
  }

  TimeColumnSpec draw_time_spec() {
    using enum TimeUnit;
    TimeColumnSpec spec{{draw_name()}, draw_from({instant, hour, day, month, quarter, year})};
    if (draw_bool()) spec.order = draw_from({DateOrder::day_first, DateOrder::month_first});
    spec.is_step_counter = spec.unit == instant && draw_bool();
    if (!spec.is_step_counter) spec.columns.resize(1 + random_.next_index(4), draw_name());
    if (draw_bool()) spec.period = Duration{.seconds = 7 * kDaySeconds};
    spec.utc_offset_seconds = draw_from({0, 19800, -3600});
    return spec;
  }

  TemporalCondition draw_temporal() {
    using enum TemporalJoinType;
    TemporalCondition temporal{.type = draw_from({order_only, same_period, as_of}),
                               .right = {draw_time_spec()}};
    if (draw_bool()) temporal.right.push_back(draw_time_spec());
    if (temporal.type != order_only) temporal.left = draw_time_spec();
    if (temporal.type == as_of) temporal.lag = draw_duration();
    if (temporal.type == as_of && draw_bool()) temporal.window = draw_duration();
    if (draw_bool())
      temporal.right.back() = {.columns = {"{path}"},
                               .path_time = draw_from({kDaySeconds, 5400.0})};
    if (temporal.type == as_of && draw_bool()) temporal.available_at = {draw_time_spec()};
    if (temporal.type == as_of && draw_bool())
      temporal.parents = {{{"b.xlsx", "2024"}, {draw_name()}, {draw_name()}}};
    return temporal;
  }

  TemporalCondition draw_lookup_temporal() {
    TemporalCondition temporal{TemporalJoinType::as_of, draw_time_spec(), {draw_time_spec()}};
    if (draw_bool()) temporal.valid_to = draw_time_spec();
    return temporal;
  }

  SpatialCondition draw_spatial() {
    return {{draw_name(), draw_name()}, {draw_name(), draw_name()}, 500 * random_.next_double()};
  }

  // Returns a join on keys or to the nearest point, with no temporal condition.
  JoinPlan draw_join() {
    using enum KeyMatchMode;
    JoinPlan join{{draw_from({"a.csv", "sub directory/b.xlsx"}), draw_from({"", "2024"}),
                   draw_from({"", "latin1"})},
                  draw_from({"", "pop_{time}"})};
    join.where.resize(random_.next_index(3));
    for (Filter& filter : join.where) filter = {draw_name(), draw_name()};
    join.keys.resize(random_.next_index(4));
    for (KeyPair& key : join.keys) {
      key = {draw_name(), draw_name(), draw_from({normalized, case_sensitive, date}),
             draw_from({0, 3}), draw_from({0, 64})};
    }
    if (join.keys.empty()) {
      join.spatial = draw_spatial();
    } else if (draw_bool()) {
      join.keys.back().mode = fuzzy;
    }
    return join;
  }

  Random random_;
};

Recipe make_recipe(std::vector<RecipeColumn> columns) {
  return Recipe(std::make_shared<const Recipe::Data>(Recipe::Data{std::move(columns)}));
}

Recipe generate_recipe() {
  RecipeGenerator generator(1);
  std::vector<RecipeColumn> columns;
  for (int round = 0; round < 40; ++round) {
    for (const Aggregate aggregate : list_aggregates())
      columns.push_back(generator.draw_column(aggregate));
  }
  return make_recipe(std::move(columns));
}

TEST(Recipe, RandomPlansSurviveJsonRoundTrip) {
  const Recipe original = generate_recipe();
  const std::string json = original.to_json();

  const Recipe parsed = Recipe::from_json(json);

  ASSERT_EQ(parsed.data().columns.size(), original.data().columns.size());
  for (std::size_t i = 0; i < parsed.data().columns.size(); ++i) {
    const RecipeColumn& actual = parsed.data().columns[i];
    const RecipeColumn& expected = original.data().columns[i];
    ASSERT_TRUE(actual == expected) << make_recipe({expected}).to_json();
    ASSERT_EQ(actual.plan.compute_plan_hash(), expected.plan.compute_plan_hash());
  }
  EXPECT_TRUE(parsed.to_json() == json);
}

TEST(Recipe, RandomPlansUseEveryOptionalFieldAndEnumerator) {
  const std::string json = generate_recipe().to_json();
  const auto expect_values = [&](std::string_view field,
                                 std::initializer_list<const char*> values) {
    for (const char* value : values)
      EXPECT_NE(json.find(fmt::format(R"("{}": "{}")", field, value)), std::string::npos) << value;
  };
  expect_values("aggregate", {"mean", "sum", "min", "max", "most_frequent", "latest", "distinct",
                              "count", "distance"});
  expect_values("type", {"number", "date", "text"});
  expect_values("form", {"loose", "case_sensitive", "near", "date"});
  expect_values("match", {"any", "same_period", "up_to"});
  expect_values("unit", {"instant", "hour", "day", "month", "quarter", "year"});
  expect_values("order", {"day_first", "month_first"});
  for (const char* field : {"sheet", "encoding", "wide", "where", "left_cut", "right_cut", "steps",
                            "lag", "window", "period", "utc_offset_seconds", "path_time", "parents",
                            "available_at", "valid_to", "undated", "max_age"})
    EXPECT_NE(json.find(fmt::format(R"("{}": )", field)), std::string::npos) << field;
  EXPECT_NE(json.find(R"("all_within": true)"), std::string::npos);
  EXPECT_NE(json.find(R"("all_within": false)"), std::string::npos);
}

// Users keep such files, so this text must never change.
constexpr std::string_view kVersion1Recipe = R"({
  "format": "lakelift-recipe",
  "version": 1,
  "columns": [
    {
      "name": "level_max",
      "joins": [
        {
          "table": "stations.xlsx",
          "sheet": "active",
          "place": {
            "left": {
              "latitude": "lat",
              "longitude": "lon"
            },
            "right": {
              "latitude": "y",
              "longitude": "x"
            },
            "km": 12.5,
            "all_within": false
          }
        },
        {
          "table": "rivers/levels.csv",
          "encoding": "latin1",
          "keys": [
            {
              "left": "basin",
              "right": "basin_code",
              "form": "case_sensitive",
              "left_cut": 2
            }
          ],
          "where": [
            {
              "column": "sensor",
              "value": "depth"
            }
          ],
          "time": {
            "match": "up_to",
            "left": {
              "columns": [
                "sold_on"
              ],
              "unit": "day",
              "order": "month_first"
            },
            "right": [
              {
                "columns": [
                  "year",
                  "month"
                ],
                "unit": "month"
              }
            ],
            "lag": "2d",
            "window": "18mo"
          }
        }
      ],
      "column": "level",
      "type": "number",
      "aggregate": "max",
      "match_rate": 0.75
    }
  ]
}
)";

// Returns `text` with the first occurrence of `original` replaced.
std::string replace_first(std::string_view text, std::string_view original,
                          std::string_view replacement) {
  return std::string(text).replace(text.find(original), original.size(), replacement);
}

TEST(Recipe, Version1MigratesToExpectedPlanWithoutProfiles) {
  const JoinPlan lookup{.table = {"stations.xlsx", "active"},
                        .spatial = SpatialCondition{{"lat", "lon"}, {"y", "x"}, 12.5}};
  const JoinPlan source{
      .table = {.path = "rivers/levels.csv", .encoding = "latin1"},
      .keys = {{"basin", "basin_code", KeyMatchMode::case_sensitive, 2}},
      .where = {{"sensor", "depth"}},
      .temporal = TemporalCondition{.type = TemporalJoinType::as_of,
                                    .left = {{"sold_on"}, TimeUnit::day, DateOrder::month_first},
                                    .right = {{{"year", "month"}, TimeUnit::month}},
                                    .lag = {.seconds = 2 * kDaySeconds},
                                    .window = Duration{.months = 18}}};
  const RecipeColumn expected{
      "level_max", {JoinPath({lookup, source}), "level", ColumnKind::number, Aggregate::max}, 0.75};

  const Recipe recipe = Recipe::from_json(kVersion1Recipe);

  EXPECT_THAT(recipe.data().columns, testing::ElementsAre(expected));
  EXPECT_THAT(recipe.data().tables, testing::IsEmpty());
  EXPECT_EQ(recipe.to_json(), replace_first(kVersion1Recipe, R"("version": 1)", R"("version": 2)"));
}

TEST(Recipe, FieldsThatVersion1IgnoredAreDroppedButAreErrorsInVersion2) {
  const std::string expected = Recipe::from_json(kVersion1Recipe).to_json();
  for (const char* field : {"columns", "aggregate", "km", "latitude", "value"}) {
    const std::string anchor = fmt::format(R"("{}":)", field);
    const std::string extended = R"("note": 1, "max_age": 1, "tables": 1, )" + anchor;

    EXPECT_EQ(Recipe::from_json(replace_first(kVersion1Recipe, anchor, extended)).to_json(),
              expected);
    EXPECT_THAT(
        [&] { Recipe::from_json(replace_first(expected, anchor, R"("note": 1, )" + anchor)); },
        ThrowsMessage<InputError>(HasSubstr(R"(there is no field "note")")));
  }
  EXPECT_EQ(
      Recipe::from_json(replace_first(kVersion1Recipe, R"(_cut": 2)", R"(_cut": 2.5)")).to_json(),
      expected);
}

// Users keep such files, so this text must never change.
constexpr std::string_view kVersion2Recipe = R"({"format": "lakelift-recipe", "version": 2,
 "columns": [{"name": "price", "joins": [
   {"table": "plans.csv", "keys": [{"left": "k", "right": "k", "form": "loose"}],
    "time": {"match": "up_to", "left": {"columns": ["day"], "unit": "day"},
      "right": [{"columns": ["{path}"], "unit": "month", "path_time": "1970-02-01"}]}},
   {"table": "lines.csv", "keys": [{"left": "due", "right": "due", "form": "date"}],
    "time": {"match": "up_to", "left": {"columns": ["day"], "unit": "day"},
      "right": [{"columns": ["week"], "unit": "day", "period": "7d", "utc_offset_seconds": 3600}],
      "parents": [{"table": "orders.csv", "columns": ["order"], "parent_columns": ["id"]}],
      "available_at": [{"columns": ["paid"], "unit": "day"}],
      "valid_to": {"columns": ["until"], "unit": "day"}}}],
   "column": "v", "type": "number", "aggregate": "latest", "undated": true,
   "max_age": {"value": "30d"}, "match_rate": 1}],
 "tables": [{"table": "lines.csv", "kind": "events", "primary_key": ["line"],
   "event_time": ["week"], "event_time_table": "orders.csv",
   "views": [{"wide": "v{time}", "keys": ["k"], "case_sensitive": true, "time": ["t"],
     "period_keys": ["order"], "rows": 9,
     "times": {"min": 1, "low": 2, "median": 3, "high": 4, "max": 5},
     "key_format": "digits", "key_sample": "a 1f",
     "subsets": [{"where": [{"column": "c", "value": "x"}], "rows": 4, "repeated": 0.5,
       "cells": "b 2c*3",
       "columns": [{"column": "v", "type": "numbers", "sample": "b=-1.5 2c*3=1e+20"},
                   {"column": "w", "type": "categories", "sample": "b:ff"}]}]}]}]})";

TEST(Recipe, Version2ParsesToExpectedValuesAndSurvivesRoundTrip) {
  const ViewProfile view{{"v{time}", {"k"}, true, {"t"}, {"order"}},
                         9,
                         TimeQuantiles{1, 2, 3, 4, 5},
                         "digits",
                         {0xa, 0x1f},
                         {{{{"c", "x"}},
                           4,
                           0.5,
                           {{0xb}, {0x2c, 3}},
                           {{"v", SampleType::numbers, {{0xb, 1, -1.5}, {0x2c, 3, 1e20}}},
                            {"w", SampleType::categories, {{.cell = 0xb, .label = 0xff}}}}}}};
  const TableProfile expected{{"lines.csv"}, TableKind::events, {"line"},
                              {"week"},      "orders.csv",      {view}};

  const Recipe recipe = Recipe::from_json(Recipe::from_json(kVersion2Recipe).to_json());

  const FeaturePlan& plan = recipe.data().columns.at(0).plan;
  EXPECT_EQ(plan.path.joins()[0].temporal->right[0].path_time, 31 * kDaySeconds);
  EXPECT_EQ(plan.max_ages, (DataAges{30 * kDaySeconds, INFINITY}));
  EXPECT_THAT(recipe.data().tables, testing::ElementsAre(expected));
}

TEST(Recipe, MalformedVersion2FieldThrowsInputErrorWithCause) {
  const std::vector<std::array<std::string_view, 3>> cases{
      {"orders.csv", "a/../../orders.csv", "not a path inside the lake"},
      {R"(["id"])", "[]", R"(as many "columns" as "parent_columns")"},
      {"{path}", "day", R"("path_time" needs the one column)"},
      {"1970-02-01", "01/02/1970", R"("path_time" must be an ISO date)"},
      {"7d", "0", R"("period" must be longer than 0)"},
      {"3600", "0.5", R"("utc_offset_seconds" must be an integer)"},
      {"3600", "1e9", R"("utc_offset_seconds" must be from)"},
      {"up_to", "same_period", "only the last join"},
      {R"("match")", R"("window": "1d", "match")", "only the last join"},
      {"latest", "mean", R"("valid_to" needs the aggregate "latest")"},
      {"30d", "1mo", "cannot be in months"},
      {"events", "facts", R"("kind" cannot be "facts")"},
      {R"("rows": 9)", R"("rows": -9)", R"("rows" has the wrong type)"},
      {"a 1f", "a 1g", R"(entry 2 of "key_sample")"},
      {"2c*3", "2c*0", R"(entry 2 of "cells")"},
      {"-1.5", "nan", R"(entry 1 of "sample")"},
  };
  for (const auto& test_case : cases) {
    const std::string json = replace_first(kVersion2Recipe, test_case[0], test_case[1]);
    EXPECT_THAT([&] { Recipe::from_json(json); },
                ThrowsMessage<InputError>(HasSubstr(test_case[2])));
  }
}

TEST(Recipe, MalformedRecipeThrowsInputErrorWithCause) {
  struct Case {
    std::string_view original;  // its first occurrence in kVersion1Recipe is replaced
    std::string replacement;
    std::string expected_message;
  };
  const std::vector<Case> cases{
      {"{", "", "it is not JSON"},
      {"0.75", std::string(20, '['), "nested too deeply"},
      {"lakelift-recipe", "other", "it is not a lakelift recipe"},
      {R"("version": 1)", R"("version": 3)", "it is of version 3"},
      {R"("name")", R"("title")", R"("name" is missing)"},
      {"level_max", "", "a column has no name"},
      {R"("joins")", R"("joins": [], "unused")", "a column has no joins"},
      {"0.75", "1.5", R"("match_rate" must be from 0 to 1)"},
      {"12.5", R"("12.5")", R"("km" has the wrong type)"},
      {"stations.xlsx", "../stations.xlsx", "not a path inside the lake"},
      {"stations.xlsx", "/stations.xlsx", "not a path inside the lake"},
      {R"("window")", R"("windw")", R"(there is no field "windw")"},
      {"case_sensitive", "exact", R"("form" cannot be "exact")"},
      {R"("left_cut": 2)", R"("left_cut": -1)", R"("left_cut" must be from 0 to 64)"},
      {R"("sheet")", R"("keys": [{"left": "a", "right": "b", "form": "loose"}], "sheet")",
       "both keys and a place"},
      {"false", "true", "only the last join"},
      {"2d", "soon", R"("lag" must be a duration)"},
      {"up_to", "same_period", R"("lag" needs a match of "up_to")"},
      {R"("sold_on")", "", R"("columns" must be one to four names)"},
      {R"("order")", R"("steps": true, "order")", R"("steps" needs one column)"},
      {R"("max")", R"("mode of")", R"("aggregate" cannot be "mode of")"},
      {R"("max")", R"("distance")", "needs a join to the nearest point"},
      {R"("number")", R"("text")", R"("max" needs numbers or dates)"},
  };
  for (const Case& test_case : cases) {
    const std::string json =
        replace_first(kVersion1Recipe, test_case.original, test_case.replacement);
    EXPECT_THAT([&] { Recipe::from_json(json); },
                ThrowsMessage<InputError>(HasSubstr(test_case.expected_message)));
  }
}

TEST(Recipe, EveryTruncatedRecipeThrowsInputError) {
  for (std::size_t size = 0; size <= kVersion1Recipe.rfind('}'); ++size)
    EXPECT_THROW(Recipe::from_json(kVersion1Recipe.substr(0, size)), InputError) << size;
}

}  // namespace
}  // namespace lakelift
