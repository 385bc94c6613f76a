#include "selection/selector.h"

#include <string>

#include <gmock/gmock.h>

#include "base/monitors.h"
#include "lakelift/error.h"
#include "selection/fake_scorers.h"

namespace lakelift {
namespace {

class CountingResidualScorer : public ResidualScorer {
 public:
  Evaluation evaluate(CandidateIds /*added*/) const override {
    ++query_count;
    return {};
  }
  const Observations& observations() const override { return observations_; }
  double negligible_gain() const override { return 0; }

  mutable int query_count = 0;

 private:
  Observations observations_;
};

struct OfferedGuidance {
  bool residuals = false;
  bool custom_search = false;
};

// Runs the selector for `options` on no candidates, and returns the guidance that it used.
std::string find_used_guidance(const DiscoverOptions& options, OfferedGuidance offered) {
  const Dataset dataset{.table = std::make_shared<const InputTable>("input", TextTable{})};
  const CandidateSet candidates(std::span<const RowGrouping>(), {}, {});
  const RecordingScorer scorer = make_additive_scorer({});
  const CountingResidualScorer residual_scorer;
  std::string used;

  SelectionTask task{scorer, candidates, {}, dataset.labeled_rows};
  task.make_profiles = [&] {
    used += "profiles";
    return Profiles();
  };
  if (offered.residuals) task.residual_scorer = &residual_scorer;
  if (offered.custom_search) {
    task.custom_search = [&](const SearchBudget& /*budget*/, Monitor& /*monitor*/) {
      used += "custom_search";
      return SearchResult{};
    };
  }
  make_selector(options, dataset, nullptr)->select(task, get_null_monitor());
  return residual_scorer.query_count > 0 ? used + "residuals" : used;
}

TEST(MakeSelector, AutoPrefersResidualsThenCustomSearchThenProfiles) {
  EXPECT_EQ(find_used_guidance({}, {.residuals = true, .custom_search = true}), "residuals");
  EXPECT_EQ(find_used_guidance({}, {.custom_search = true}), "custom_search");
  EXPECT_EQ(find_used_guidance({}, {}), "profiles");
}

TEST(MakeSelector, NamedStrategyUsesOnlyProfiles) {
  for (const char* strategy : {"metam", "mw", "join-all"}) {
    EXPECT_EQ(
        find_used_guidance({.strategy = strategy}, {.residuals = true, .custom_search = true}),
        "profiles");
  }
}

TEST(MakeSelector, AutoUsesProfilesIfOneIsRequested) {
  const ProfileFunction constant = [](const SampledColumn& /*column*/) { return 1.0; };

  EXPECT_EQ(find_used_guidance({.profiles = {constant}}, {.residuals = true}), "profiles");
  EXPECT_EQ(find_used_guidance({.semantic = "model"}, {.residuals = true}), "profiles");
}

TEST(CheckStrategy, RejectsUnknownNameAndInvalidSettings) {
  EXPECT_NO_THROW(check_strategy({}));
  EXPECT_THAT([] { check_strategy({.strategy = "best"}); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("no strategy \"best\"")));
  EXPECT_THROW(check_strategy({.strategy = "metam", .tau = 0}), InputError);
}

}  // namespace
}  // namespace lakelift
