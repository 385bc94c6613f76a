#include "ml/folds.h"

#include <algorithm>
#include <map>

#include <gmock/gmock.h>

#include "base/random.h"

namespace lakelift {
namespace {

TEST(AssignFolds, StratifiesByClass) {
  Target target{.class_count = 3};
  for (int row = 0; row < 103; ++row) target.values.push_back(row < 5 ? 2 : row % 2);
  const auto folds = assign_folds(make_row_range(0, 103), target, {}, 5, 1);

  EXPECT_EQ(concat_other_folds(folds, folds.size()), make_row_range(0, 103));
  for (const RowList& fold : folds) {
    EXPECT_THAT(fold.size(), testing::AnyOf(20, 21));
    EXPECT_EQ(std::ranges::count_if(fold, [](auto row) { return row < 5; }), 1);
  }
}

TEST(AssignFolds, StratifiesByTargetDecile) {
  Target target;
  for (int row = 0; row < 140; ++row) target.values.push_back(row * row);
  for (const RowList& fold : assign_folds(make_row_range(100, 40), target, {}, 4, 1)) {
    ASSERT_EQ(fold.size(), 10);
    for (std::size_t i = 0; i < 10; ++i) EXPECT_EQ((fold[i] - 100) / 4, i);
  }
}

TEST(AssignFolds, KeepsGroupsTogetherAndBalancesFoldSizes) {
  Random random(1);
  Target target;
  std::vector<std::uint32_t> groups;
  for (int row = 0; row < 1000; ++row) {
    groups.push_back(1000000 * random.next_index(1 + random.next_index(60)));
    target.values.push_back(groups.back() * random.next_double());
  }
  const auto folds = assign_folds(make_row_range(0, 1000), target, groups, 5, 1);

  std::map<std::uint32_t, const RowList*> group_to_fold;
  for (const RowList& fold : folds) {
    EXPECT_NEAR(fold.size(), 200, 15);
    for (const auto row : fold)
      EXPECT_EQ(group_to_fold.emplace(groups[row], &fold).first->second, &fold);
  }
}

TEST(AssignFolds, FoldIsEmptyOnlyWithFewerGroupsThanFolds) {
  const auto folds =
      assign_folds({0, 1, 2}, {{1, 2, 3}}, std::vector<std::uint32_t>{7, 4, 7}, 3, 1);
  EXPECT_THAT(folds, testing::UnorderedElementsAre(RowList{0, 2}, RowList{1}, RowList{}));
}

TEST(AssignFolds, SeedDeterminesAssignment) {
  const auto assign_with_seed = [](std::uint64_t seed) {
    return assign_folds(make_row_range(0, 50), {std::vector<double>(50)}, {}, 3, seed);
  };
  EXPECT_EQ(assign_with_seed(1), assign_with_seed(1));
  EXPECT_NE(assign_with_seed(1), assign_with_seed(2));
}

}  // namespace
}  // namespace lakelift
