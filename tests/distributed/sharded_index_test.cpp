#include "distributed/sharded_index.h"

#include <array>
#include <functional>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "support/synthetic_lake.h"
#include "table/key.h"

namespace lakelift {
namespace {

using TablesByShard = std::vector<std::vector<std::string>>;

// Returns the paths of the tables in which a key lookup on `shard` finds the key K0.
std::vector<std::string> find_tables_with_first_key(const IndexShard& shard) {
  const std::array keys{WeightedKey{make_text_key("K0"), 1}};
  std::vector<std::string> paths;
  for (const KeyOverlap& overlap : shard.index.find_overlaps(keys, shard.allowed))
    paths.push_back(shard.index.table_name(overlap.table).path);
  return paths;
}

// Tables a to d, whose sizes are in the ratio 2 : 8 : 4 : 5. Each contains the key K0.
class Segments : public testing::Test {
 protected:
  Segments() {
    lake.add_table("a.csv", make_csv("key,value", 200, "K{0},{0}.5"));
    lake.add_table("b.csv", make_csv("key,value", 800, "K{0},{0}.5"));
    lake.add_table("c.csv", make_csv("key,value", 400, "K{0},{0}.5"));
    lake.add_table("d.csv", make_csv("key,value", 500, "K{0},{0}.5"));
  }

  TablesByShard search_shards(std::size_t process_count, const TableFilter& allowed) const {
    TablesByShard found;
    lake.run_on_cluster(process_count, [&](const ShardedIndex& shards) {
      found = shards.filter_tables(allowed).call_all<&find_tables_with_first_key>();
    });
    return found;
  }

  SyntheticLake lake;
};

TEST_F(Segments, AreAssignedLargestFirstToTheShardWithFewestBytes) {
  EXPECT_EQ(lake.list_tables_by_shard(2), (TablesByShard{{"a.csv", "b.csv"}, {"c.csv", "d.csv"}}));
  EXPECT_EQ(lake.list_tables_by_shard(3),
            (TablesByShard{{"b.csv"}, {"d.csv"}, {"a.csv", "c.csv"}}));
}

TEST_F(Segments, LimitTheShardCount) {
  EXPECT_EQ(lake.list_tables_by_shard(9),
            (TablesByShard{{"b.csv"}, {"d.csv"}, {"c.csv"}, {"a.csv"}}));
}

TEST_F(Segments, AreSearchedOnlyByTheShardThatTheirTablesAreRoutedTo) {
  EXPECT_EQ(search_shards(3, allow_all_tables), lake.list_tables_by_shard(3));
}

TEST_F(Segments, AreSearchedWithTheDriversTableFilter) {
  const auto allow_b_and_d = [](const TableName& name) {
    return name.path == "b.csv" || name.path == "d.csv";
  };
  const auto allow_a_and_c = std::not_fn(allow_b_and_d);
  EXPECT_EQ(search_shards(2, allow_b_and_d), (TablesByShard{{"b.csv"}, {"d.csv"}}));
  EXPECT_EQ(search_shards(2, allow_a_and_c), (TablesByShard{{"a.csv"}, {"c.csv"}}));
}

TEST_F(Segments, OfAnotherIndexOnTheWorkersThrowIndexMismatchError) {
  const SyntheticLake other;
  other.add_table("other.csv", make_csv("key,value", 10, "K{0},{0}.5"));
  other.run_locally([](const ShardedIndex& /*shards*/) {});
  lake.run_locally([&](const ShardedIndex& local) {
    InProcessCluster cluster(2);
    const ShardedIndex shards(local.index(), other.make_settings(), cluster);
    EXPECT_THROW(shards.check_unmodified(), IndexMismatchError);
  });
}

}  // namespace
}  // namespace lakelift
