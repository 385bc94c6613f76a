#include "lakelift/hooks.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "lakelift/error.h"
#include "lakelift/lake.h"
#include "support/test_directory.h"

namespace lakelift {
namespace {

// Row i has y = 3 * good + 1, where good is get_signal(i). The other lake columns are noise.
class Hooks : public testing::Test {
 protected:
  static double get_signal(std::size_t row) { return 1000 + 0.25 * (row * 37 % 101); }

  Hooks() {
    std::string input = "code,y\n";
    std::string lake = "code,good,other,another\n";
    for (std::size_t row = 0; row < 100; ++row) {
      input += fmt::format("k{},{}\n", row, 3 * get_signal(row) + 1);
      lake +=
          fmt::format("k{},{},{}.5,{}.5\n", row, get_signal(row), row * row % 13, row * 11 % 17);
    }
    directory_.write_file("input.csv", input);
    directory_.write_file("lake/facts.csv", lake);
  }

  DiscoverResult discover(const DiscoverOptions& options) const {
    const Lake lake(directory_.path() / "lake", {.index = directory_.path() / "index"});
    return lake.discover(Table::read(directory_.path() / "input.csv"), options);
  }

 private:
  TestDirectory directory_;
};

TEST_F(Hooks, GoalFunctionReceivesExactValuesOncePerQuery) {
  std::size_t call_count = 0;
  const auto goal = [&](const Table& table) {
    ++call_count;
    const auto names = table.column_names();
    const std::size_t signal_column = std::ranges::find(names, "good") - names.begin();
    return signal_column < names.size() ? std::stod(table.cell(1, signal_column)) : 0;
  };
  const DiscoverResult result = discover({.goal = {.function = goal}});
  ASSERT_EQ(result.columns.size(), 1);
  EXPECT_EQ(result.columns[0].reject, "facts.csv:good");
  EXPECT_EQ(result.utility->after, get_signal(1));
  EXPECT_EQ(result.queries, call_count);
}

TEST_F(Hooks, ModelReceivesExactValuesAndNeverTrainsOnTestRows) {
  const auto model = [](const ModelJob& job) {
    const std::size_t column_count = job.categorical.size();
    std::vector<double> predicted(job.test.size() / column_count);
    for (std::size_t index = 0; index < job.test.size(); ++index) {
      if (job.test[index] < 1000) continue;
      EXPECT_EQ(std::ranges::count(job.train, job.test[index]), 0);
      predicted[index / column_count] = 3 * job.test[index] + 1;
    }
    return predicted;
  };
  const DiscoverResult result = discover(
      {.target = "y", .allow = {"*"}, .prediction = {.metric = "mae", .own_model = model}});
  ASSERT_EQ(result.columns.size(), 1);
  EXPECT_EQ(result.holdout.after, 0);
}

TEST_F(Hooks, ProfileReceivesNamesAndExactValues) {
  std::atomic<int> match_count = 0;
  const auto profile = [&](const SampledColumn& column) {
    for (std::size_t i = 0; column.column == "good" && i < column.rows.size(); ++i)
      match_count += column.table == "facts.csv" && column.values[i] == get_signal(column.rows[i]);
    return 0.5;
  };
  discover({.goal = {.function = [](const Table&) { return 0; }}, .profiles = {profile}});
  EXPECT_EQ(match_count, 100);
}

TEST_F(Hooks, ExceptionsPropagateToCaller) {
  struct CustomError {};
  const auto throw_error = [](const auto&) -> double { throw CustomError(); };
  const auto goal = [&](const Table& t) {
    return t.column_names().size() > 2 ? throw_error(t) : 0;
  };
  const auto model = [&](const ModelJob& job) { return std::vector{throw_error(job)}; };
  EXPECT_THROW(discover({.goal = {.function = goal, .batch = 3}}), CustomError);
  EXPECT_THROW(discover({.target = "y", .allow = {"*"}, .prediction = {.own_model = model}}),
               CustomError);
  EXPECT_THROW(discover({.target = "y", .allow = {"*"}, .profiles = {throw_error}}), CustomError);
}

TEST_F(Hooks, InvalidReturnValuesThrowInputError) {
  const auto return_nan = [](const auto&) { return NAN; };
  const auto return_too_few = [](const ModelJob&) { return std::vector{1.0}; };
  EXPECT_THROW(discover({.goal = {.function = return_nan}}), InputError);
  EXPECT_THROW(
      discover({.target = "y", .allow = {"*"}, .prediction = {.own_model = return_too_few}}),
      InputError);
  EXPECT_THROW(discover({.target = "y", .allow = {"*"}, .profiles = {return_nan}}), InputError);
}

}  // namespace
}  // namespace lakelift
