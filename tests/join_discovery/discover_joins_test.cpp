#include "join_discovery/discover_joins.h"

#include <array>
#include <memory>
#include <string>
#include <vector>

#include <boost/pfr/ops_fields.hpp>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "lakelift/error.h"
#include "plan/description.h"
#include "support/synthetic_lake.h"

namespace lakelift {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Returns a line such as "prices.csv by sku = item: 30 keys, 60 rows" for each of `candidates`.
std::vector<std::string> summarize(const std::vector<JoinCandidate>& candidates) {
  std::vector<std::string> lines;
  lines.reserve(candidates.size());
  for (const JoinCandidate& candidate : candidates) {
    const JoinPlan& join = candidate.last_join();
    const bool is_time_only = join.keys.empty() && !join.spatial;
    lines.push_back(fmt::format("{} {}: {} keys, {} rows", join.table.path,
                                is_time_only ? "by time" : describe(candidate.path),
                                candidate.overlap, candidate.matched_rows));
  }
  return lines;
}

class DiscoverJoins : public testing::Test {
 protected:
  std::vector<JoinCandidate> discover_in(const ShardedIndex& shards,
                                         const JoinDiscoveryOptions& options = {}) const {
    const auto query = std::make_shared<const QueryTable>(make_input_table(input), options);
    return discover_joins(ShardedDiscovery(shards, allowed, query, purpose));
  }

  // Returns the summaries of the joins from `input` to `lake`.
  std::vector<std::string> discover(const JoinDiscoveryOptions& options = {}) const {
    std::vector<std::string> lines;
    lake.run_locally(
        [&](const ShardedIndex& shards) { lines = summarize(discover_in(shards, options)); });
    return lines;
  }

  SyntheticLake lake;
  std::string input;  // CSV text
  TableFilter allowed = allow_all_tables;
  DiscoveryPurpose purpose = DiscoveryPurpose::prediction;
};

// Row i has a store and a product. The 10 stores and 12 products form 120 distinct pairs.
std::string format_store_and_product(int i) { return fmt::format("S{},P{}", i / 12, i % 12); }

// Row i is a county whose code is a two-digit state code followed by three digits. There are 10
// states with 6 counties each.
int get_state_code(int state) { return 11 + 3 * state; }
int get_county_code(int i) { return 1000 * get_state_code(i / 6) + 1 + 2 * (i % 6); }

// Row i is a point on a meridian, 11 km from the next.
std::string format_point(int i) { return fmt::format("{:.2f},10.5", 45.05 + 0.1 * i); }

// Row i is day i % 28 of month i / 28.
std::string format_day(int i) { return fmt::format("2024-{:02}-{:02}", 1 + i / 28, 1 + i % 28); }

TEST_F(DiscoverJoins, FindsAnExactKeyAndCountsDistinctKeysAndInputRows) {
  input = make_csv("sku,sales", 80, [](int i) { return fmt::format("P{},{}.5", i / 2, i); });
  lake.add_table("prices.csv", make_csv("item,price", 30, "P{0},{0}.99"));
  lake.add_table("unrelated.csv", make_csv("sku,price", 30, "Q{0},{0}.99"));

  EXPECT_THAT(discover(), ElementsAre("prices.csv by sku = item: 30 keys, 60 rows"));
}

TEST_F(DiscoverJoins, ReturnsCandidatesByOverlapThenMatchedRowsThenTablePath) {
  // P0 to P9 have two rows each, and P10 to P39 have one.
  input = make_csv("sku,sales", 50, [](int i) { return fmt::format("P{},{}.5", i % 40, i); });
  lake.add_table("a.csv", make_csv("sku,a", 10, "P2{0},{0}.5"));
  lake.add_table("b.csv", make_csv("sku,b", 10, "P1{0},{0}.5"));
  lake.add_table("c.csv", make_csv("sku,c", 10, "P{0},{0}.5"));
  lake.add_table("d.csv", make_csv("sku,d", 40, "P{0},{0}.5"));

  EXPECT_THAT(
      discover(),
      ElementsAre("d.csv by sku = sku: 40 keys, 50 rows", "c.csv by sku = sku: 10 keys, 20 rows",
                  "a.csv by sku = sku: 10 keys, 10 rows", "b.csv by sku = sku: 10 keys, 10 rows"));
}

TEST_F(DiscoverJoins, FindsACompositeKeyWhereEachColumnMatchesSeveralLakeRows) {
  const auto make_row = [](int i) {
    return fmt::format("{},{}.5", format_store_and_product(i), i);
  };
  input = make_csv("store,product,sales", 120, make_row);
  lake.add_table("stock.csv", make_csv("store,product,stock", 108, make_row));

  EXPECT_THAT(discover(),
              ElementsAre("stock.csv by product = product and store = store: 108 keys, 108 rows"));
  EXPECT_THAT(discover({.kinds = {"exact"}}),
              ElementsAre("stock.csv by product = product: 12 keys, 120 rows",
                          "stock.csv by store = store: 9 keys, 108 rows"));
}

TEST_F(DiscoverJoins, FindsAPathThroughALookupTable) {
  input = make_csv("sku,sales", 60, "P{0},{0}.5");
  lake.add_table("products.csv", make_csv("sku,supplier", 60,
                                          [](int i) { return fmt::format("P{},V{}", i, i % 20); }));
  lake.add_table("suppliers.csv", make_csv("vendor,rating", 15, "V{0},{0}.5"));

  EXPECT_THAT(discover(), ElementsAre("products.csv by sku = sku: 60 keys, 60 rows",
                                      "suppliers.csv by supplier = vendor, through products.csv by "
                                      "sku = sku: 15 keys, 45 rows"));
  EXPECT_THAT(discover({.kinds = {"exact"}}),
              ElementsAre("products.csv by sku = sku: 60 keys, 60 rows"));
}

TEST_F(DiscoverJoins, FindsNamesThatDifferByASuffix) {
  constexpr std::array kNames{"Autauga", "Baldwin", "Barbour",  "Blount",   "Bullock",
                              "Calhoun", "Choctaw", "Cherokee", "Chambers", "Cleburne"};
  input = make_csv("county,sales", 10, [&](int i) { return fmt::format("{},{}.5", kNames[i], i); });
  lake.add_table("census.csv", make_csv("area,income", 10, [&](int i) {
                   return fmt::format("{} County,{}.5", kNames[i], i);
                 }));

  // A fuzzy overlap is reduced by 1, so that a column of exact matches would rank first.
  EXPECT_THAT(discover(), ElementsAre("census.csv by county ≈ area: 9 keys, 10 rows"));
  EXPECT_THAT(discover({.kinds = {"exact"}}), IsEmpty());
}

TEST_F(DiscoverJoins, FindsTheParentTableOfAHierarchicalCode) {
  input = make_csv("county_fips,sales", 60,
                   [](int i) { return fmt::format("{},{}.5", get_county_code(i), i); });
  lake.add_table("states.csv", make_csv("fips,tax", 10, [](int i) {
                   return fmt::format("{},{}.5", get_state_code(i), i);
                 }));

  EXPECT_THAT(
      discover(),
      ElementsAre("states.csv by county_fips less its last 3 characters = fips: 10 keys, 60 rows"));
  EXPECT_THAT(discover({.kinds = {"exact"}}), IsEmpty());
}

TEST_F(DiscoverJoins, FindsTheChildTableOfAHierarchicalCode) {
  input = make_csv("fips,sales", 10,
                   [](int i) { return fmt::format("{},{}.5", get_state_code(i), i); });
  lake.add_table("counties.csv", make_csv("county_fips,income", 60, [](int i) {
                   return fmt::format("{},{}.5", get_county_code(i), i);
                 }));

  EXPECT_THAT(discover(), ElementsAre("counties.csv by fips = county_fips less its last 3 "
                                      "characters: 10 keys, 10 rows"));
}

TEST_F(DiscoverJoins, FindsASpatialJoinOnlyToATableOfTheSameRegion) {
  input = make_csv("lat,lon", 40, format_point);
  lake.add_table("stations.csv", make_csv("latitude,longitude", 20, format_point));
  lake.add_table("distant.csv", make_csv("latitude,longitude", 20, "-30.{0}1,140.5"));

  // The 20 stations cover the first 20 rows, and 4 more rows are within 50 km of the last station.
  EXPECT_THAT(discover(),
              ElementsAre("stations.csv by the nearest latitude, longitude within 50 km "
                          "of lat, lon: 20 keys, 24 rows"));
  EXPECT_THAT(discover({.kinds = {"exact"}}), IsEmpty());
}

TEST_F(DiscoverJoins, FindsATimeOnlyJoinOnlyToASeriesOfTheSameYears) {
  const auto make_row = [](int i) { return fmt::format("{},{}.5", format_day(i), i); };
  input = make_csv("day,sales", 40, make_row);
  lake.add_table("weather.csv", make_csv("date,rain", 56, make_row));
  lake.add_table("archive.csv", make_csv("date,rain", 10, "1990-01-1{0},{0}.5"));

  EXPECT_THAT(discover(), ElementsAre("weather.csv by time: 40 keys, 40 rows"));
}

TEST_F(DiscoverJoins, RejectsRowNumbersUnlessTheNamesAreRelated) {
  input = make_csv("customer_id,sales", 50, "{0},{0}.5");
  lake.add_table("customers.csv", make_csv("id,income", 80, "{0},{0}.5"));
  lake.add_table("planets.csv", make_csv("id,mass", 80, "{0},{0}.25"));
  lake.add_table("export.csv", make_csv("rownames,mass", 50, "{0},{0}.5"));

  EXPECT_THAT(discover(), ElementsAre("customers.csv by customer_id = id: 50 keys, 50 rows"));
}

TEST_F(DiscoverJoins, RejectsSmallIntegersUnlessTheNamesAreRelated) {
  const auto make_row = [](int i) { return fmt::format("{},{}.5", 20 + i % 30, i); };
  input = make_csv("age,sales", 60, make_row);
  lake.add_table("mortality.csv", make_csv("age,rate", 90, make_row));
  lake.add_table("matches.csv", make_csv("points,attendance", 90, make_row));

  EXPECT_THAT(discover(), ElementsAre("mortality.csv by age = age: 30 keys, 60 rows"));
}

TEST_F(DiscoverJoins, KeepsALowCardinalityKeyOnlyForListingOrOnRequest) {
  input = make_csv("zone,sales", 40, [](int i) { return fmt::format("Z{},{}.5", i % 4, i); });
  lake.add_table("zones.csv", make_csv("zone,area", 4, "Z{0},{0}.5"));
  const auto has_zone_join = ElementsAre("zones.csv by zone = zone: 4 keys, 40 rows");

  EXPECT_THAT(discover(), IsEmpty());
  EXPECT_THAT(discover({.allow_small_keys = true}), has_zone_join);
  EXPECT_THAT(discover({.group = 0}), has_zone_join);
  purpose = DiscoveryPurpose::listing;
  EXPECT_THAT(discover(), has_zone_join);
}

TEST_F(DiscoverJoins, AddsDeclaredJoinsOfTheInputAndOfLookupTables) {
  input = make_csv("a,b,sales", 60, [](int i) { return fmt::format("{},{},0.5", i / 6, i % 6); });
  lake.add_table("parent.csv", make_csv("x,y,z", 60, [](int i) {
                   return fmt::format("{},{},{}", i / 6, i % 6, i % 4);
                 }));
  lake.add_table("grandparent.csv", make_csv("w,rate", 4, "{0},{0}.5"));
  lake.add_table("child.csv", make_csv("v,rate", 5, "{0},{0}.25"));
  JoinDiscoveryOptions options;
  options.catalog.corrections.relationships = {{"$input", {"a", "b"}, "parent.csv", {"x", "y"}},
                                               {"parent.csv", {"z"}, "grandparent.csv", {"w"}},
                                               {"child.csv", {"v"}, "$input", {"a"}}};

  EXPECT_THAT(discover(), IsEmpty());
  const std::vector<std::string> joins = discover(options);
  EXPECT_THAT(joins, ElementsAre("parent.csv by a = x and b = y: 60 keys, 60 rows",
                                 "child.csv by a = v: 5 keys, 30 rows",
                                 testing::StartsWith("grandparent.csv by z = w, through parent")));
  lake.run_on_cluster(2, [&](const ShardedIndex& shards) {
    EXPECT_EQ(summarize(discover_in(shards, options)), joins);
  });
}

TEST_F(DiscoverJoins, OmitsAColumnThatIsDeclaredToHaveNoParent) {
  input = make_csv("sku,sales", 40, "P{0},{0}.5");
  lake.add_table("prices.csv", make_csv("sku,price", 40, "P{0},{0}.99"));
  JoinDiscoveryOptions options;
  options.catalog.corrections.relationships = {{"$input", {"sku"}}};

  EXPECT_THAT(discover(options), IsEmpty());
}

// The input has the keys store and product, and the lake has a table for each.
class DiscoverJoinsOfTwoKeys : public DiscoverJoins {
 protected:
  static constexpr const char* kProductJoin =
      "products.csv by product = product: 12 keys, 120 rows";
  static constexpr const char* kStoreJoin = "stores.csv by store = store: 10 keys, 120 rows";

  DiscoverJoinsOfTwoKeys() {
    input = make_csv("store,product,sales", 120,
                     [](int i) { return fmt::format("{},{}.5", format_store_and_product(i), i); });
    lake.add_table("products.csv", make_csv("product,price", 12, "P{0},{0}.5"));
    lake.add_table("stores.csv", make_csv("store,area", 10, "S{0},{0}.5"));
  }
};

TEST_F(DiscoverJoinsOfTwoKeys, TriesEveryKeyColumn) {
  EXPECT_THAT(discover(), ElementsAre(kProductJoin, kStoreJoin));
}

TEST_F(DiscoverJoinsOfTwoKeys, SkipsTablesThatTheFilterRejects) {
  allowed = [](const TableName& name) { return name.path != "products.csv"; };
  EXPECT_THAT(discover(), ElementsAre(kStoreJoin));
}

TEST_F(DiscoverJoinsOfTwoKeys, SkipsExcludedColumns) {
  EXPECT_THAT(discover({.excluded_columns = {0}}), ElementsAre(kProductJoin));
}

TEST_F(DiscoverJoinsOfTwoKeys, UsesOnlyTablesThatHaveAllColumnsOfAnExplicitKey) {
  EXPECT_THAT(discover({.key = {"store"}}), ElementsAre(kStoreJoin));
  lake.add_table("stock.csv", make_csv("shop,item,stock", 60, [](int i) {
                   return fmt::format("{},{}.5", format_store_and_product(i), i);
                 }));
  EXPECT_THAT(discover({.key = {"store", "product"}}),
              ElementsAre("stock.csv by store = shop and product = item: 60 keys, 60 rows"));
}

TEST_F(DiscoverJoinsOfTwoKeys, ThrowsInputErrorForInvalidOptions) {
  EXPECT_THROW(discover({.key = {"absent"}}), InputError);
  EXPECT_THROW(discover({.key = {"store", "store"}}), InputError);
  EXPECT_THROW(discover({.key = {"sales"}}), InputError);
  EXPECT_THROW(discover({.kinds = {"unknown"}}), InputError);
  EXPECT_THROW(discover({.lag = "1d"}), InputError);
}

// A lake with one table for each kind of join.
class DiscoverJoinsOnCluster : public DiscoverJoins {
 protected:
  DiscoverJoinsOnCluster() {
    input = make_csv("store,product,county_fips,lat,lon,day", 120, [](int i) {
      return fmt::format("{},{},{},{}", format_store_and_product(i), get_county_code(i % 59),
                         format_point(i), format_day(i));
    });
    const auto add_table = [&](const char* name, const char* key, int row_count, auto format_key) {
      lake.add_table(name, make_csv(fmt::format("{},value", key), row_count, [&](int i) {
                       return fmt::format("{},{}.5", format_key(i), i);
                     }));
    };
    add_table("stock.csv", "store,product", 108, format_store_and_product);
    add_table("states.csv", "fips", 10, get_state_code);
    add_table("stations.csv", "latitude,longitude", 100, format_point);
    add_table("weather.csv", "date", 140, format_day);
    add_table("products.csv", "product,supplier", 12,
              [](int i) { return fmt::format("P{0},V{0}", i); });
    // These two tie in overlap and matched rows.
    lake.add_table("suppliers.csv", make_csv("supplier,rating", 12, "V{0},{0}.5"));
    lake.add_table("vendors.csv", make_csv("supplier,delay", 12, "V{0},{0}.25"));
  }

  void expect_same_candidates_for_any_shard_count(const JoinDiscoveryOptions& options,
                                                  std::size_t expected_count) const {
    std::vector<JoinCandidate> expected;
    lake.run_locally([&](const ShardedIndex& shards) { expected = discover_in(shards, options); });
    ASSERT_THAT(summarize(expected), testing::SizeIs(expected_count));

    for (const std::size_t shard_count : {1, 2, 3, 5}) {
      SCOPED_TRACE(fmt::format("{} shards", shard_count));
      ASSERT_THAT(lake.list_tables_by_shard(shard_count), testing::SizeIs(shard_count));
      lake.run_on_cluster(shard_count, [&](const ShardedIndex& shards) {
        const std::vector<JoinCandidate> actual = discover_in(shards, options);
        ASSERT_EQ(summarize(actual), summarize(expected));
        for (std::size_t i = 0; i < actual.size(); ++i)
          EXPECT_TRUE(boost::pfr::eq_fields(actual[i], expected[i])) << "candidate " << i;
      });
    }
  }
};

TEST_F(DiscoverJoinsOnCluster, FindsTheSameJoinsOfEveryKindAsOneMachine) {
  expect_same_candidates_for_any_shard_count({}, 7);
}

TEST_F(DiscoverJoinsOnCluster, FindsTheSameJoinsOnAnExplicitKeyAsOneMachine) {
  expect_same_candidates_for_any_shard_count({.key = {"product"}}, 4);
}

TEST_F(DiscoverJoinsOnCluster, FindsTheSameJoinsInAForecastAsOneMachine) {
  expect_same_candidates_for_any_shard_count({.time = "day", .lag = "7d"}, 7);
}

}  // namespace
}  // namespace lakelift
