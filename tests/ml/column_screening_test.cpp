#include "ml/column_screening.h"

#include <vector>

#include <gtest/gtest.h>

#include "base/random.h"
#include "ml/parameters.h"

namespace lakelift {
namespace {

TEST(ColumnScreening, KeepsInformativeBaseColumnAndEveryAddedColumn) {
  constexpr std::size_t kRowCount = 200;
  constexpr std::size_t kBaseCount = 4 * kMaxModelBaseColumns;
  Random random(1);
  std::vector<BinnedColumn> binned(kBaseCount + 1, {.bin_count = 3});
  std::vector<const BinnedColumn*> columns;
  for (BinnedColumn& column : binned) {
    for (std::size_t row = 0; row < kRowCount; ++row) column.bins.push_back(random.next_index(3));
    columns.push_back(&column);
  }
  const BinnedColumn& informative = binned[kBaseCount - 1];
  const std::vector<double> target(informative.bins.begin(), informative.bins.end());

  for (const std::size_t class_count : {0, 3}) {
    const auto kept = screen_base_columns({columns, target, class_count, kBaseCount},
                                          make_row_range(0, kRowCount));

    ASSERT_EQ(kept.size(), kMaxModelBaseColumns + 1);
    EXPECT_EQ(kept[kept.size() - 2], &informative);
    EXPECT_EQ(kept.back(), &binned.back());
  }
}

}  // namespace
}  // namespace lakelift
