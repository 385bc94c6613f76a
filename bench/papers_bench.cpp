// The native part of bench/papers_planted.py: runs strategies on instances with planted columns.
//
// usage: papers_bench GOAL FIRST_SEED INSTANCES PLANTED generated ROWS IRRELEVANT ERRONEOUS RUNS
//        papers_bench GOAL FIRST_SEED INSTANCES PLANTED real CANDIDATES LAKE INDEX TABLE RUNS
// GOAL is trivial or one of papers_utility.h. RUNS is one argument, with STRATEGY PROFILES EPSILON
// TAU for each run. A tau of 0 is the default. PROFILES has a letter for each: c correlation,
// i information, m metadata, o overlap, a ARDA, r random, u uniform, and p partial correlation,
// which must come last, or s for the same measured only once. For each instance and run it prints
// the CPU seconds of the search, then the utility of each query.

#include <algorithm>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include <fmt/ranges.h>

#include "base/parallel.h"
#include "papers_context.h"
#include "papers_utility.h"
#include "selection/baselines/baselines.h"
#include "selection/metam/metam.h"
#include "selection/profiles/partial_correlation.h"
#include "selection/profiles/profile.h"

namespace lakelift {
namespace {

constexpr double kTheta = 0.95;

struct RunConfig {
  std::string strategy;
  std::string profiles;
  double epsilon = 0;
  std::size_t tau = 0;
};

std::unique_ptr<ProfileSearch> make_search(const RunConfig& run, std::uint64_t seed) {
  if (run.strategy == "experts") return std::make_unique<MultiplicativeWeights>(seed);
  if (run.strategy == "join-all") return std::make_unique<JoinAll>(seed);
  return std::make_unique<Metam>(
      MetamOptions{.epsilon = run.epsilon,
                   .tau = run.tau > 0 ? std::optional(run.tau) : std::nullopt,
                   .seed = seed,
                   .equal_importance = run.strategy.ends_with("Eq"),
                   .no_clusters = run.strategy.starts_with("Nc")});
}

// Computes the library's profiles for an instance, by letter. Each is computed on first use.
class InstanceProfiler {
 public:
  InstanceProfiler(const PlantedInstance& instance, std::uint64_t seed)
      : instance_(instance),
        seed_(seed),
        row_grouping_{make_row_range(0, instance.row_count()), instance.row_count()},
        candidates_({&row_grouping_, 1}, instance.candidates, {}),
        correlation_(candidates_, row_grouping_.row_groups, instance.target,
                     instance.base_features) {}

  SearchSpace make_search_space(std::string letters) {
    const bool is_dynamic = letters.ends_with('p');
    if (is_dynamic) letters.pop_back();
    SearchSpace space{{letters.size()}};
    Random random(~seed_);
    for (CandidateId id = 0; id < candidates_.size(); ++id) {
      space.plan_hashes.push_back(candidates_[id].plan_hash);
      for (const char letter : letters)
        space.profiles.values.push_back(letter == 'r' ? random.next_double()
                                                      : get_profile(letter)[id]);
    }
    if (is_dynamic) space.add_dynamic_profile(correlation_);
    return space;
  }

 private:
  const std::vector<float>& get_profile(char letter) {
    std::vector<float>& cached = profile_cache_[letter];
    if (cached.empty()) cached = compute_profile(letter);
    return cached;
  }

  std::vector<float> compute_profile(char letter) const {
    if (letter == 'u') return std::vector<float>(candidates_.size());
    if (letter == 's') return correlation_({});
    if (letter == 'a') {
      return compute_arda_ranking(
                 candidates_.size(),
                 std::bind_front(&PlantedInstance::get_centered_feature, &instance_),
                 instance_.base_features, {&instance_.target, 1}, seed_)
          .values;
    }
    Profiles profiles;
    if (letter == 'c') profiles.push_back(make_correlation_profile(instance_.target));
    if (letter == 'i') profiles.push_back(make_mutual_information_profile(instance_.target));
    if (letter == 'm') profiles.push_back(make_metadata_profile(instance_.base_names));
    if (letter == 'o') profiles.push_back(make_overlap_profile());
    const auto get_plan = [&](std::size_t id) -> const FeaturePlan& { return instance_.plans[id]; };
    return measure_profiles(candidates_, get_plan, row_grouping_.row_groups, profiles).values;
  }

  const PlantedInstance& instance_;
  std::uint64_t seed_;
  RowGrouping row_grouping_;
  CandidateSet candidates_;
  PartialCorrelation correlation_;
  std::map<char, std::vector<float>> profile_cache_;
};

void split_at_median(Feature& target) {
  std::vector<double> sorted = target.values;
  std::ranges::sort(sorted);
  for (double& value : target.values) value = value >= sorted[sorted.size() / 2];
  target.categorical = true;
}

void run_configs(PlantedInstance instance, const std::string& metric,
                 std::span<const RunConfig> runs, std::uint64_t seed) {
  if (metric == "f1") split_at_median(instance.target);
  std::unique_ptr<Scorer> scorer = std::make_unique<TrivialScorer>();
  if (metric != "trivial") scorer = std::make_unique<PlantedScorer>(instance, metric);
  InstanceProfiler profiler(instance, seed);
  for (const RunConfig& run : runs) {
    const SearchSpace space = profiler.make_search_space(run.profiles);
    Monitor monitor;
    SearchResult result;
    const double seconds = measure_cpu_seconds([&] {
      result = make_search(run, seed)->search(*scorer, space, {.target_score = kTheta}, monitor);
    });
    fmt::print("{} {:.6f}\n", seconds, fmt::join(result.score_history, " "));
  }
}

}  // namespace
}  // namespace lakelift

int main(int argc, char** argv) {
  using namespace lakelift;
  const std::vector<std::string> arguments(argv + 1, argv + argc - (argc > 1));
  if (arguments.size() < 8) {
    std::cerr << "usage: see the head of papers_bench.cpp\n";
    return 2;
  }
  std::vector<RunConfig> runs;
  std::istringstream run_stream(argv[argc - 1]);
  for (RunConfig run; run_stream >> run.strategy >> run.profiles >> run.epsilon >> run.tau;)
    runs.push_back(run);
  const auto parse_argument = [&](std::size_t i) { return std::stoul(arguments[i]); };
  const auto run_each = [&](const auto& make_instance) {
    for (std::uint64_t seed = parse_argument(1); seed < parse_argument(1) + parse_argument(2);
         ++seed)
      run_configs(make_instance(Random(seed)), arguments[0], runs, seed);
  };
  if (arguments[4] == "generated") {
    const InstanceSpec spec{parse_argument(5), parse_argument(3), parse_argument(6),
                            parse_argument(7)};
    run_with_threads(
        1, [&] { run_each([&](Random random) { return InstanceGenerator(spec, random).run(); }); });
    return 0;
  }
  with_candidates(std::span(arguments).subspan(6), {},
                  [&](const ObjectiveInput& input, const CandidateSet& candidates) {
                    run_each([&](Random random) {
                      return make_semi_synthetic_instance(
                          input.dataset, candidates, parse_argument(5), parse_argument(3), random);
                    });
                  });
}
