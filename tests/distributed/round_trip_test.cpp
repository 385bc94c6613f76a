#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "distributed/sharded_calls.h"
#include "distributed/table_projection.h"
#include "support/synthetic_lake.h"

namespace lakelift {
namespace {

template <typename T>
T copy_value(const T& value) {
  return value;
}

// Sends `value` to a worker, and returns the copy that the worker sends back.
template <typename T>
T send_and_receive(const T& value) {
  InProcessCluster cluster(1);
  return map_on_cluster<&copy_value<T>>(cluster, std::vector<T>{value}).front();
}

struct Record {
  bool flag = false;  // one byte, so the next field needs padding
  std::vector<double> numbers;
  std::string text;
  std::optional<std::int64_t> count;
  std::vector<std::vector<std::string>> lists;
  bool operator==(const Record&) const = default;
};

TEST(RoundTrip, PreservesNestedAndEmptyFields) {
  const Record record{true, {0.1, -1e300}, std::string("a\0é", 4), -7, {{"x", ""}, {}, {"y"}}};
  EXPECT_EQ(send_and_receive(record), record);
  EXPECT_EQ(send_and_receive(Record{}), Record{});
}

TEST(RoundTrip, PreservesNanAndNegativeZero) {
  const std::vector<double> numbers = send_and_receive(std::vector<double>{NAN, -0.0});
  EXPECT_TRUE(std::isnan(numbers.at(0)));
  EXPECT_TRUE(std::signbit(numbers.at(1)));
}

TEST(RoundTrip, OfATableProjectionPreservesAllNamesAndTheProjectedColumns) {
  const auto table = make_input_table(
      "city,comment,day\n"
      "Oslo,first,2024-01-31\n"
      ",second,2024-02-01\n"
      "Lima,third,2024-02-02\n");

  const TableProjection copy = send_and_receive(TableProjection{table, {0, 2}});

  EXPECT_THAT(copy.columns, testing::ElementsAre(0, 2));
  EXPECT_THAT(copy.table->names(), testing::ElementsAre("city", "comment", "day"));
  EXPECT_EQ(copy.table->type(2).kind, ColumnKind::date);
  const DictionaryColumn& cities = copy.table->cells(0);
  std::vector<std::string> cells(copy.table->row_count());
  for (std::size_t row = 0; row < cells.size(); ++row)
    cells[row] = cities.raw_values[cities.row_codes[row]];
  EXPECT_THAT(cells, testing::ElementsAre("Oslo", "", "Lima"));
}

}  // namespace
}  // namespace lakelift
