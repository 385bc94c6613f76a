#include <memory>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "execution/profiler.h"
#include "lakelift/error.h"
#include "lakelift/lake.h"
#include "plan/recipe.h"
#include "support/synthetic_lake.h"

namespace lakelift {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class DriftMonitor : public Monitor {
 public:
  void progress(std::string_view stage, std::size_t /*done*/, std::size_t total) override {
    stages.push_back(fmt::format("{} {}", stage, total));
  }
  void notice(std::string_view message) override { notices.emplace_back(message); }

  std::vector<std::string> stages;
  std::vector<std::string> notices;
};

TEST(Apply, ThrowsOnDriftByDefaultAndReportsNoticeWithWarn) {
  const SyntheticLake files;
  files.add_table("t.csv", make_csv("k,v", 100, "k{0},{0}.5"));
  const FeaturePlan plan{JoinPath({{.table = {"t.csv"}, .keys = {{"k", "k"}}}}), "v"};
  std::vector<TableProfile> profiles;
  files.run_locally([&](const ShardedIndex& shards) {
    profiles = profile_tables({&plan, 1}, Catalog(shards.index(), {}));
  });
  const Recipe recipe(
      std::make_shared<const Recipe::Data>(Recipe::Data{{{"added", plan}}, profiles}));
  files.add_table("t.csv", make_csv("k,v", 100, "k{0},{0}500"));
  DriftMonitor monitor;
  const Lake lake(files.path(), {}, &monitor);
  const Table input = lake.read(files.path() / "t.csv");

  const ApplyResult result = lake.apply(recipe, input, {.on_drift = OnDrift::warn});

  EXPECT_EQ(result.table.cell(1, 2), "1500");
  EXPECT_THAT(monitor.notices, ElementsAre(HasSubstr("multiplied by about 1000")));
  EXPECT_THAT(monitor.stages, ElementsAre("Reading 1"));
  EXPECT_THROW(lake.apply(recipe, input), InputError);
  EXPECT_THROW(lake.to_sql(recipe), InputError);
}

}  // namespace
}  // namespace lakelift
