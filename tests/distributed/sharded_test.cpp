#include "distributed/sharded.h"

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "distributed/sharded_calls.h"
#include "index/index.h"
#include "lakelift/error.h"
#include "support/in_process_cluster.h"

namespace lakelift {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

struct Item {
  std::size_t table = 0;
};

// The per-shard object of these tests. Each result starts with the name of the shard that made it.
struct NamedShard {
  std::string name;
  int call_count = 0;

  static NamedShard create(const std::string& name) { return {name}; }

  std::string append(const std::string& suffix) const { return name + suffix; }
  NamedShard extend(const std::string& suffix) const { return {name + suffix}; }
  int count_call() { return ++call_count; }

  std::string format_item(const Item& item) const { return fmt::format("{}{}", name, item.table); }
  std::string format_items(const std::vector<Item>& items) const {
    std::string text = name;
    for (const Item& item : items) text += std::to_string(item.table);
    return text;
  }
};

// Shards a, b and c. Table t belongs to shard t % 3.
class ShardedCalls : public testing::Test {
 protected:
  InProcessCluster cluster{3};
  RpcSession session{cluster, 3, [](std::size_t table) { return table % 3; }};
  Sharded<NamedShard> shards =
      create_sharded<&NamedShard::create>(session, std::vector<std::string>{"a", "b", "c"});
};

TEST_F(ShardedCalls, CallAllReturnsOneResultPerShardInShardOrder) {
  EXPECT_THAT(shards.call_all<&NamedShard::append>(std::string("!")),
              ElementsAre("a!", "b!", "c!"));
}

TEST_F(ShardedCalls, ObjectsKeepTheirStateBetweenCalls) {
  shards.call_all<&NamedShard::count_call>();
  EXPECT_THAT(shards.call_all<&NamedShard::count_call>(), ElementsAre(2, 2, 2));
}

TEST_F(ShardedCalls, CallPartitionedRoutesItemsByTableAndSkipsShardsWithoutItems) {
  const std::vector<Item> items{{5}, {3}, {2}, {0}};
  EXPECT_THAT(shards.call_partitioned<&NamedShard::format_items>(items),
              ElementsAre("a30", "", "c52"));
  EXPECT_THAT(cluster.message_counts(), ElementsAre(1, 0, 1));
}

TEST_F(ShardedCalls, CallPerItemReturnsResultsInItemOrder) {
  const std::vector<Item> items{{5}, {3}, {1}, {2}, {0}, {5}};
  EXPECT_THAT(shards.call_per_item<&NamedShard::format_item>(items),
              ElementsAre("c5", "a3", "b1", "c2", "a0", "c5"));
}

TEST_F(ShardedCalls, CallPerItemWithoutItemsSendsNoMessage) {
  EXPECT_THAT(shards.call_per_item<&NamedShard::format_item>(std::vector<Item>()), ElementsAre());
  EXPECT_THAT(cluster.message_counts(), ElementsAre(0, 0, 0));
}

TEST_F(ShardedCalls, DerivedObjectsAreCreatedInTheSameMessageAsTheirFirstCall) {
  const auto child = shards.derive<&NamedShard::extend>(std::string("x"));
  const auto grandchild =
      child.derive_per_shard<&NamedShard::extend>(std::vector<std::string>{"1", "2", "3"});
  EXPECT_THAT(grandchild.call_all<&NamedShard::append>(std::string()),
              ElementsAre("ax1", "bx2", "cx3"));
  EXPECT_THAT(cluster.message_counts(), ElementsAre(1, 1, 1));
}

// Adds 1 to the `call_count` of a shard for as long as it exists. Neither copyable nor movable.
class CountGuard {
 public:
  explicit CountGuard(NamedShard& shard) : shard_(shard) { ++shard_.call_count; }
  CountGuard(const CountGuard&) = delete;
  CountGuard& operator=(const CountGuard&) = delete;
  ~CountGuard() { --shard_.call_count; }

 private:
  NamedShard& shard_;
};

int get_call_count(const NamedShard& shard) { return shard.call_count; }

TEST_F(ShardedCalls, WorkersDestroyAnObjectAfterItsLastHandle) {
  std::vector handles(2, shards.construct<CountGuard>());
  handles.pop_back();
  EXPECT_THAT(shards.call_all<&get_call_count>(), ElementsAre(1, 1, 1));
  handles.pop_back();
  EXPECT_THAT(shards.call_all<&get_call_count>(), ElementsAre(0, 0, 0));
}

template <typename Error>
int throw_on_shard_b(const NamedShard& shard) {
  if (shard.name == "b") throw Error("failure in b");
  return 0;
}

int throw_corrupt_segment(const NamedShard& /*shard*/) {
  throw CorruptSegmentError("segment", std::runtime_error("wrong checksum"));
}

TEST_F(ShardedCalls, ErrorsThatTheDriverHandlesKeepTheirTypeAndMessage) {
  EXPECT_THAT([&] { shards.call_all<&throw_on_shard_b<InputError>>(); },
              ThrowsMessage<InputError>(HasSubstr("failure in b")));
  EXPECT_THAT([&] { shards.call_all<&throw_on_shard_b<IndexMismatchError>>(); },
              ThrowsMessage<IndexMismatchError>(HasSubstr("failure in b")));
  EXPECT_THAT([&] { shards.call_all<&throw_corrupt_segment>(); },
              ThrowsMessage<CorruptSegmentError>(HasSubstr("wrong checksum")));
}

TEST_F(ShardedCalls, OtherErrorsBecomeRuntimeErrorsAndLeaveTheSessionUsable) {
  EXPECT_THAT([&] { shards.call_all<&throw_on_shard_b<std::out_of_range>>(); },
              ThrowsMessage<std::runtime_error>(HasSubstr("on a worker: failure in b")));
  EXPECT_THAT(shards.call_all<&NamedShard::count_call>(), ElementsAre(1, 1, 1));
}

TEST(LocalShard, ReceivesAllItemsAndIsCalledWithoutACopy) {
  const auto instance = std::make_shared<NamedShard>(NamedShard::create("a"));
  const Sharded<NamedShard> shards(instance);
  const std::vector<Item> items{{5}, {3}, {1}};

  EXPECT_THAT(shards.call_partitioned<&NamedShard::format_items>(items), ElementsAre("a531"));
  EXPECT_THAT(shards.call_per_item<&NamedShard::format_item>(items), ElementsAre("a5", "a3", "a1"));
  EXPECT_EQ(shards.derive<&NamedShard::extend>(std::string("x")).local()->name, "ax");
  shards.call_all<&NamedShard::count_call>();
  EXPECT_EQ(instance->call_count, 1);
}

int multiply(int a, int b) { return a * b; }

TEST(MapOnCluster, ReturnsResultsInItemOrder) {
  InProcessCluster cluster(2);
  EXPECT_THAT(map_on_cluster<&multiply>(cluster, std::vector{3, 1, 2}, 10),
              ElementsAre(30, 10, 20));
}

}  // namespace
}  // namespace lakelift
