#include "features/candidate_set.h"

#include <algorithm>

#include <gmock/gmock.h>

#include "ml/folds.h"

namespace lakelift {
namespace {

using testing::ElementsAre;

// Candidates on 100 rows, each a separate group. A candidate's plan hash is its index.
class CandidateSetTest : public testing::Test {
 protected:
  // Adds a candidate that is non-null on the first `covered_rows` rows, and duplicates no other.
  Candidate& add_candidate(std::size_t covered_rows = 100, int complexity = 0) {
    Candidate candidate{{.fingerprint = candidates_.size(),
                         .plan_hash = candidates_.size(),
                         .match_rate = covered_rows / 100.0F,
                         .complexity = complexity},
                        std::vector<std::uint8_t>(100)};
    std::fill_n(candidate.bins.begin(), covered_rows, 1);
    return candidates_.emplace_back(std::move(candidate));
  }

  CandidateSet make_set(const RowList& unlabeled_rows = {}) const {
    return {{&grouping_, 1}, candidates_, unlabeled_rows};
  }

  static std::vector<std::uint32_t> list_members(const CandidateSet& set) {
    std::vector<std::uint32_t> indices(set.size());
    for (std::size_t id = 0; id < set.size(); ++id) indices[id] = set.to_store_index(id);
    return indices;
  }

 private:
  RowGrouping grouping_{make_row_range(0, 100), 100};
  std::vector<Candidate> candidates_;
};

TEST_F(CandidateSetTest, ExcludesLowLabeledCoverage) {
  for (const std::size_t covered_rows : {4, 6, 100}) add_candidate(covered_rows);

  const CandidateSet set = make_set();

  EXPECT_THAT(list_members(set), ElementsAre(1, 2));
  EXPECT_EQ(set.to_id(2), 1);
  EXPECT_EQ(set.low_unlabeled_coverage_count(), 0);
}

TEST_F(CandidateSetTest, ExcludesAndCountsLowUnlabeledCoverage) {
  for (const std::size_t covered_rows : {50, 70, 90}) add_candidate(covered_rows);

  const CandidateSet set = make_set(make_row_range(50, 50));

  EXPECT_THAT(list_members(set), ElementsAre(2));
  EXPECT_EQ(set.low_unlabeled_coverage_count(), 2);
}

TEST_F(CandidateSetTest, OneNullUnlabeledRowDoesNotExcludeAPartialCandidate) {
  add_candidate(50);

  EXPECT_EQ(make_set({99}).size(), 1);
}

TEST_F(CandidateSetTest, KeepsSimplestDuplicateAndBreaksTiesByPlanHash) {
  for (const int complexity : {2, 1, 1}) add_candidate(100, complexity).fingerprint = 7;
  add_candidate(100, 3);

  const CandidateSet set = make_set();

  EXPECT_THAT(list_members(set), ElementsAre(1, 3));
  EXPECT_THAT(set.usable_indices(), testing::SizeIs(4));
}

TEST_F(CandidateSetTest, SingleCandidateIsTestedAtHalfTheFamilyWiseErrorRate) {
  add_candidate();

  const CandidateSet set = make_set();

  EXPECT_NEAR(set.critical_value(0), 2.326 * 2.326, 0.15);  // a two-sided test at 2%
  EXPECT_FLOAT_EQ(set.critical_value(0, 0.5F), set.critical_value(0) / 2);
}

TEST_F(CandidateSetTest, ComplexCandidatesDoNotRaiseCriticalValueOfSimpleOnes) {
  add_candidate();
  const float expected = make_set().critical_value(0);
  for (const int complexity : {1, 4, 9}) add_candidate(100, complexity);

  const CandidateSet set = make_set();

  EXPECT_EQ(set.critical_value(0), expected);
  EXPECT_GT(set.critical_value(1), set.critical_value(0));
  EXPECT_GT(set.critical_value(2), set.critical_value(1));
  EXPECT_EQ(set.critical_value(3), set.critical_value(2));  // both are in the last tier
}

}  // namespace
}  // namespace lakelift
