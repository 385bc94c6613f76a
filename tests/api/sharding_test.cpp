// A query must give the same answer on a cluster of any size as on one machine.

#include <algorithm>
#include <filesystem>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/random.h"
#include "lakelift/json.h"
#include "lakelift/lake.h"
#include "support/synthetic_lake.h"

namespace lakelift {
namespace {

// The target is y = 4 * size + 3 * quality + 2 * rating + noise. The lake has `size` in two tables,
// `rating` behind a lookup table, a rescaled copy of y, and columns of noise.
class Sharding : public testing::Test {
 protected:
  static constexpr int kRowCount = 150;
  static constexpr int kSupplierCount = 30;

  Sharding() {
    Random random(0);
    const auto sample = [&] { return static_cast<double>(random.next_index(10'000)) / 100; };
    const auto make_column = [&] {
      std::vector<double> values(kRowCount);
      std::ranges::generate(values, sample);
      return values;
    };
    const std::vector<double> size = make_column();
    const std::vector<double> quality = make_column();
    const std::vector<double> rating = make_column();
    std::vector<double> y = make_column();
    for (int i = 0; i < kRowCount; ++i)
      y[i] += 4 * size[i] + 3 * quality[i] + 2 * rating[i % kSupplierCount];

    input_file_ = directory_.write_file("input.csv", make_csv("sku,y", kRowCount, [&](int i) {
                                          return fmt::format("P{},{:.2f}", i, y[i]);
                                        }));
    // These are the two largest tables, so they are assigned to different shards.
    for (const char* name : {"sizes.csv", "sizes_copy.csv"}) {
      lake_.add_table(name, make_csv("sku,size,noise_a,noise_b", kRowCount, [&](int i) {
                        const double noise = sample();
                        return fmt::format("P{},{},{},{}", i, size[i], noise, sample());
                      }));
    }
    lake_.add_table("quality.csv", make_csv("sku,quality", kRowCount, [&](int i) {
                      return fmt::format("P{},{}", i, quality[i]);
                    }));
    lake_.add_table("products.csv", make_csv("sku,supplier", kRowCount, [&](int i) {
                      return fmt::format("P{},V{}", i, i % kSupplierCount);
                    }));
    lake_.add_table("suppliers.csv", make_csv("supplier,rating", kSupplierCount, [&](int i) {
                      return fmt::format("V{},{}", i, rating[i]);
                    }));
    lake_.add_table("leak.csv", make_csv("sku,y_in_thousands", kRowCount, [&](int i) {
                      return fmt::format("P{},{:.5f}", i, y[i] / 1000);
                    }));
    lake_.run_locally([](const ShardedIndex& /*shards*/) {});
  }

  // Expects `query(lake, input)` to give the same result with and without a cluster. Returns it.
  template <typename Query>
  auto run_with_and_without_cluster(Query query) const {
    const Table input = Table::read(input_file_);
    auto expected = query(Lake(lake_.path(), {.index = lake_.index_path()}), input);
    for (const std::size_t shard_count : {2, 5}) {
      SCOPED_TRACE(fmt::format("{} shards", shard_count));
      const auto cluster = std::make_shared<InProcessCluster>(shard_count);
      const Lake lake(lake_.path(), {.index = lake_.index_path(), .cluster = cluster});
      expect_same_result(query(lake, input), expected);
      EXPECT_THAT(cluster->message_counts(), testing::Each(testing::Gt(0)));
      expect_copies_in_different_shards(shard_count);
    }
    return expected;
  }

  DiscoverResult discover(const DiscoverOptions& options) const {
    return run_with_and_without_cluster(
        [&](const Lake& lake, const Table& input) { return lake.discover(input, options); });
  }

 private:
  template <typename Result>
  static void expect_same_result(const Result& actual, const Result& expected) {
    EXPECT_EQ(to_json(actual), to_json(expected));
    if constexpr (requires { actual.recipe; }) {
      EXPECT_EQ(actual.recipe.to_json(), expected.recipe.to_json());
    }
  }

  void expect_copies_in_different_shards(std::size_t shard_count) const {
    const auto shards = lake_.list_tables_by_shard(shard_count);
    EXPECT_EQ(shards.size(), shard_count);
    for (const std::vector<std::string>& tables : shards)
      EXPECT_THAT(tables, testing::Not(testing::IsSupersetOf({"sizes.csv", "sizes_copy.csv"})));
  }

  SyntheticLake lake_;
  TestDirectory directory_;
  std::filesystem::path input_file_;
};

template <typename Column>
std::vector<std::string> list_column_names(const std::vector<Column>& columns) {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &Column::column);
  return names;
}

TEST_F(Sharding, DoesNotChangeJoins) {
  const JoinsResult result = run_with_and_without_cluster(
      [](const Lake& lake, const Table& input) { return lake.joins(input); });

  ASSERT_EQ(result.joins.size(), 6);
  EXPECT_EQ(result.joins.back().path.size(), 2);
}

TEST_F(Sharding, DoesNotChangeTheTopCorrelationsOrTheOrderOfTies) {
  const CorrelateResult result =
      run_with_and_without_cluster([](const Lake& lake, const Table& input) {
        return lake.correlate(input, {.key = {"sku"}, .target = "y", .top = 4});
      });

  ASSERT_THAT(list_column_names(result.columns),
              testing::ElementsAre("y_in_thousands", "size", "size", "quality"));
  EXPECT_EQ(result.columns[1].table(), "sizes.csv");
}

TEST_F(Sharding, DoesNotChangeTheDefaultSelectionItsAlternativesOrItsLeaks) {
  const DiscoverResult result = discover({.target = "y"});

  ASSERT_THAT(list_column_names(result.columns), testing::ElementsAre("size", "quality", "rating"));
  EXPECT_THAT(list_column_names(result.columns[0].alternatives), testing::ElementsAre("size"));
  EXPECT_THAT(list_column_names(result.suspects), testing::ElementsAre("y_in_thousands"));
}

TEST_F(Sharding, DoesNotChangeTheMetamSelection) {
  const DiscoverResult result = discover({.target = "y", .strategy = "metam", .max_queries = 20});

  EXPECT_THAT(list_column_names(result.columns), testing::IsSupersetOf({"size", "quality"}));
  EXPECT_THAT(list_column_names(result.suspects), testing::ElementsAre("y_in_thousands"));
}

TEST_F(Sharding, DoesNotChangeTheReplacementOfARejectedColumnByItsCopy) {
  for (const auto& [rejected, expected] : {std::pair("sizes.csv:size", "sizes_copy.csv:size"),
                                           std::pair("sizes_copy.csv:size", "sizes.csv:size")}) {
    const DiscoverResult result = discover({.target = "y", .reject = {rejected}});

    ASSERT_EQ(result.columns.size(), 3);
    EXPECT_EQ(result.columns[0].reject, expected);
    EXPECT_THAT(result.columns[0].alternatives, testing::IsEmpty());
  }
}

}  // namespace
}  // namespace lakelift
