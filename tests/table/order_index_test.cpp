#include "table/order_index.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <string>

#include <gmock/gmock.h>

#include "base/random.h"
#include "support/simd_targets.h"

namespace lakelift {
namespace {

using RowsByCode = std::vector<std::vector<std::uint32_t>>;

// Rows with equal values may be in any order, so each group is sorted for comparison.
RowsByCode group_rows_by_code(const OwnedOrderIndex& order) {
  RowsByCode groups(order.view().distinct_count());
  order.view().for_each([&](auto row, auto code) { groups.at(code).push_back(row); });
  for (auto& rows : groups) std::ranges::sort(rows);
  return groups;
}

template <typename Value, typename IsNull>
void expect_matches_std_map(const std::vector<Value>& values, IsNull is_null) {
  std::map<Value, std::vector<std::uint32_t>> rows;
  for (std::uint32_t row = 0; row < values.size(); ++row) {
    if (!is_null(values[row])) rows[values[row]].push_back(row);
  }
  RowsByCode expected;
  expected.reserve(rows.size());
  for (const auto& entry : rows) expected.push_back(entry.second);
  for_each_simd_target(
      [&] { EXPECT_EQ(group_rows_by_code(OwnedOrderIndex::build(values)), expected); });
}

// The COCOA paper gives the six smallest values of Area; the other three only need this order.
TEST(OrderIndex, MatchesCocoaPaperExample) {
  const std::vector<double> area{0.29, 0.01, 0.5, 1, 0.14, 2, 3, 0.17, 0.3};
  const RowsByCode groups = group_rows_by_code(OwnedOrderIndex::build(area));
  ASSERT_EQ(groups.size(), area.size());

  // The paper numbers rows from 1, and points each row to the row with the next greater value.
  std::vector<int> next(area.size(), -1);
  for (std::size_t i = 1; i < groups.size(); ++i) next[groups[i - 1][0]] = groups[i][0] + 1;
  EXPECT_EQ(groups[0][0] + 1, 2);
  EXPECT_THAT(next, testing::ElementsAre(9, 5, 4, 6, 8, 7, -1, 1, 3));
}

TEST(OrderIndex, SignedZerosTieAndNullsAreOmitted) {
  const std::vector<double> values{0.0, NAN, INFINITY, -0.0, -INFINITY, 5e-324, -5e-324, -NAN};
  EXPECT_EQ(group_rows_by_code(OwnedOrderIndex::build(values)),
            (RowsByCode{{4}, {6}, {0, 3}, {5}, {2}}));
}

TEST(OrderIndex, NumbersMatchReferenceSort) {
  Random random(1);
  for (const std::size_t row_count : {0, 1, 63, 64, 65, 1000}) {
    std::vector<double> values(row_count);
    for (double& value : values)
      value = random.next_index(8) ? random.next_index(row_count) / 3.0 - 9 : NAN;
    expect_matches_std_map(values, [](double value) { return std::isnan(value); });
  }
}

TEST(OrderIndex, SortsMillionsOfNumbers) {
  Random random(3);
  std::vector<double> values((1 << 21) + 1);
  for (double& value : values) value = random.next_index(1000);
  std::size_t mismatch_count = 0;
  const OwnedOrderIndex order = OwnedOrderIndex::build(values);
  order.view().for_each([&](auto row, auto code) { mismatch_count += values[row] != code; });
  EXPECT_EQ(order.view().size(), values.size());
  EXPECT_EQ(mismatch_count, 0);
}

TEST(OrderIndex, TextMatchesReferenceSortForAnyPrefixLength) {
  Random random(2);
  const std::string letters("a\0\xff", 3);
  for (const std::size_t prefix_length : {0, 7, 8, 126, 200}) {
    std::vector<std::string> texts(400, std::string(prefix_length, 'x'));
    for (std::string& text : texts) {
      for (std::size_t n = random.next_index(5); n > 0; --n) text += letters[random.next_index(3)];
    }
    expect_matches_std_map(std::vector<std::string_view>(texts.begin(), texts.end()),
                           [](std::string_view text) { return text.empty(); });
  }
}

}  // namespace
}  // namespace lakelift
