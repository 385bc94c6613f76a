// Times two steps with the index already open. Prints their wall-clock milliseconds: generating the
// candidates for every join kind, then correlating on one key.
//
// usage: steps_bench LAKE INDEX TABLE TARGET KEY GROUP [EXCLUDED_GLOB...]

#include <algorithm>
#include <array>
#include <chrono>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "api/lake_context.h"
#include "correlation/top_correlated.h"
#include "features/candidate_store.h"
#include "join_discovery/discover_joins.h"

namespace lakelift {
namespace {

template <typename Job>
double measure_median_ms(Job job) {
  std::array<double, 3> times{};
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    job();
    time =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(times);
  return times[1];
}

void time_queries(const std::vector<std::string>& arguments) {
  const Table table = Table::read(arguments.at(2));
  const InputTable& input = *table.data().input;
  const std::size_t target = input.require_column(arguments.at(3), "predict");
  const std::vector key{input.require_column(arguments.at(4), "join on")};
  const auto is_allowed = [&](const TableName& name) {
    return !matches_any_glob(name, std::span(arguments).subspan(6));
  };
  JoinDiscoveryOptions join_options{.excluded_columns = {target}};
  if (!arguments.at(5).empty()) join_options.group = input.require_column(arguments[5], "group by");

  Monitor monitor;
  Index::refresh_and_run(
      {open_lake(arguments[0]), open_index_store(arguments[1])}, monitor, [&](const Index& index) {
        const ShardedIndex shards(index);
        const double generation_ms = measure_median_ms([&] {
          const ShardedDiscovery discovery(
              shards, is_allowed,
              std::make_shared<const QueryTable>(table.data().input, join_options),
              DiscoveryPurpose::prediction);
          generate_features(discovery, discover_joins(discovery), monitor);
        });
        const double correlate_ms = measure_median_ms([&] {
          find_top_correlated(
              shards.filter_tables(is_allowed), table.data().input,
              {key, input.make_feature(target).values, input.row_count() / 4, 1000, 10});
        });
        fmt::print("{} {}\n", generation_ms, correlate_ms);
      });
}

}  // namespace
}  // namespace lakelift

// NOLINTNEXTLINE(bugprone-exception-escape): a benchmark may abort on invalid arguments
int main(int argc, char** argv) { lakelift::time_queries({argv + 1, argv + argc}); }
