#include "ml/trees/binning.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include <gmock/gmock.h>

#include "base/random.h"
#include "support/simd_targets.h"

namespace lakelift {
namespace {

using testing::ElementsAre;

BinnedColumn bin_all_rows(const Feature& feature) {
  std::vector<std::uint32_t> rows(feature.values.size());
  std::iota(rows.begin(), rows.end(), 0);
  return bin_column(feature, rows);
}

TEST(Binning, FewValuesGetAscendingBinsAndNullsGetNullBin) {
  const BinnedColumn column =
      bin_all_rows({{7.5, NAN, -2, 7.5, std::numeric_limits<double>::infinity()}});
  EXPECT_THAT(column.bins, ElementsAre(2, kNullBin, 1, 2, 3));
  EXPECT_EQ(column.bin_count, 4);
  EXPECT_TRUE(column.has_nulls);
}

TEST(Binning, UsesOnlyGivenRows) {
  const BinnedColumn column = bin_column({{1, NAN, 2, 3}}, std::vector<std::uint32_t>{3, 0});
  EXPECT_THAT(column.bins, ElementsAre(2, 1));
  EXPECT_FALSE(column.has_nulls);
}

TEST(Binning, FrequentValueUsesOnlyOneBin) {
  Random random(1);
  Feature feature;
  for (int row = 0; row < 40000; ++row)
    feature.values.push_back(row % 2 == 0 ? 0 : std::exp(20 * random.next_double()));
  const BinnedColumn column = bin_all_rows(feature);

  ASSERT_EQ(column.bin_count, 64);
  std::vector<int> counts(64);
  for (const std::uint8_t bin : column.bins) ++counts[bin];
  EXPECT_NEAR(counts[1], 20000, 5);  // the bin edges come from a sample
  for (int bin = 2; bin < 64; ++bin) EXPECT_NEAR(counts[bin], 20000 / 62.0, 100) << bin;
}

TEST(Binning, IsIdenticalOnEverySimdTarget) {
  Random random(2);
  const std::array special_values{-INFINITY, -0.0F, 0.0F, INFINITY, NAN};
  Feature feature;
  for (int row = 0; row < 2000; ++row)
    feature.values.push_back(row % 3 == 0 ? special_values[random.next_index(5)]
                                          : random.next_index(500) - 99.0);
  const BinnedColumn column = bin_all_rows(feature);
  for_each_simd_target([&] { EXPECT_EQ(bin_all_rows(feature).bins, column.bins); });
}

TEST(Binning, RareCategoriesAreMergedIntoOneBin) {
  EXPECT_THAT(bin_all_rows({{5, 5, 5, 0, 6, 8, 8, 8, 9, NAN}, true}).bins,
              ElementsAre(2, 2, 2, 1, 1, 3, 3, 3, 1, kNullBin));
}

TEST(Binning, TheMostFrequentCategoriesKeepTheirBinsWhenThereAreTooMany) {
  Feature feature{.categorical = true};
  for (int category = 0; category < 400; ++category)
    feature.values.insert(feature.values.end(), category < 146 ? 3 : 4, category);
  const BinnedColumn column = bin_all_rows(feature);
  EXPECT_EQ(column.bin_count, kMaxBins);
  EXPECT_EQ(std::ranges::count(column.bins, 1), 146 * 3);
  EXPECT_EQ(column.bins.back(), 255);
}

}  // namespace
}  // namespace lakelift
