#include "selection/profiles/search_space.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "base/parallel.h"
#include "base/random.h"
#include "execution/executor.h"
#include "lakelift/error.h"
#include "selection/baselines/baselines.h"
#include "selection/parameters.h"
#include "selection/profiles/partial_correlation.h"

namespace lakelift {
namespace {

// Adjacent candidates in the store have joins in common, so they are executed in batches.
constexpr std::size_t kProfileBatchSize = 256;

class MaxProfile : public Profile {
 public:
  explicit MaxProfile(Profiles parts) : parts_(std::move(parts)) {}

  double measure(const CandidateSample& candidate) const override {
    double maximum = 0;
    for (const auto& part : parts_) maximum = std::max(maximum, part->measure(candidate));
    return maximum;
  }

 private:
  Profiles parts_;
};

// Returns what candidates are compared with, at `rows`: the target, or else base features.
std::vector<Feature> get_reference_features(const Dataset& dataset, const RowList& rows) {
  const PredictionTask& task = dataset.task;
  if (dataset.has_target())
    return {{gather(task.target.values, rows), task.target.class_count > 0}};
  std::vector<Feature> features;
  for (std::size_t k = 0; k < std::min(task.base_features.size(), kMaxReferenceColumns); ++k) {
    Feature& feature = features.emplace_back(gather(task.base_features[k].values, rows),
                                             task.base_features[k].categorical);
    if (!feature.categorical) continue;
    for (double& value : feature.values) value = std::isnan(value) ? 0 : value + 1;
  }
  return features;
}

// Returns the base features at `rows`, or nothing if there is no target.
std::vector<Feature> get_base_predictors(const Dataset& dataset, const RowList& rows) {
  std::vector<Feature> features;
  if (!dataset.has_target()) return features;
  for (const Feature& feature : dataset.task.base_features)
    features.push_back({gather(feature.values, rows), feature.categorical});
  return features;
}

Profiles make_default_profiles(const Dataset& dataset, const RowList& rows) {
  Profiles profiles;
  for (const auto make : {make_correlation_profile, make_mutual_information_profile}) {
    Profiles parts;
    for (const auto& target : get_reference_features(dataset, rows)) parts.push_back(make(target));
    profiles.push_back(std::make_unique<MaxProfile>(std::move(parts)));
  }
  profiles.push_back(make_metadata_profile(dataset.table->names()));
  profiles.push_back(make_overlap_profile());
  return profiles;
}

float evaluate_custom_profile(const ProfileFunction& profile, const SampledColumn& column) {
  const double value = profile(column);
  if (value >= 0 && value <= 1) return static_cast<float>(value);
  throw InputError(fmt::format("a profile gave {} for {}", value, column.description),
                   {"try: a number from 0 to 1"});
}

// Custom profiles receive exact values, whereas the default profiles use bins.
ProfileMatrix append_custom_profiles(const ProfileMatrix& defaults, const CandidateSet& candidates,
                                     const ProfileSources& sources, const RowList& sample) {
  const std::span custom = sources.custom_profiles;
  const std::size_t count = candidates.size();
  const auto table = sources.dataset.table->select_rows(sample);
  const RowList rows = gather(sources.dataset.sample_rows, sample);

  ProfileMatrix matrix{defaults.profile_count + custom.size()};
  matrix.values.resize(count * matrix.profile_count);
  parallel_for((count + kProfileBatchSize - 1) / kProfileBatchSize, [&](std::size_t batch) {
    const std::size_t first = batch * kProfileBatchSize;
    const std::vector<FeaturePlan> plans =
        candidates.load_plans(make_row_range(first, std::min(count - first, kProfileBatchSize)));
    const auto executed = execute_plans(plans, *table, candidates.store().index());
    for (std::size_t i = 0; i < plans.size(); ++i) {
      const AddedColumn& added = executed[i].column;
      const SampledColumn column{plans[i].table().label(),
                                 plans[i].column_name(),
                                 plans[i].describe(),
                                 {rows.begin(), rows.end()},
                                 added.groups.gather(*added.row_groups).values,
                                 added.groups.categories};
      float* next = &matrix.values[(first + i) * matrix.profile_count];
      for (const float value : defaults.row(first + i)) *next++ = value;
      for (const auto& profile : custom) *next++ = evaluate_custom_profile(profile, column);
    }
  });
  return matrix;
}

RowList sample_profile_rows(const Dataset& dataset, RowList rows) {
  Random(dataset.task.seed).shuffle(rows);
  const std::size_t max_rows = dataset.has_target() ? kProfiledRows : kProfiledRowsWithoutTarget;
  rows.resize(std::min(rows.size(), max_rows));
  return rows;
}

SearchSpace make_search_space(const CandidateSet& candidates, ProfileMatrix profiles) {
  SearchSpace space{std::move(profiles)};
  for (std::size_t id = 0; id < candidates.size(); ++id)
    space.plan_hashes.push_back(candidates[id].plan_hash);
  return space;
}

}  // namespace

SearchSpace make_profiled_space(const SelectionTask& task, const ProfileSources& sources) {
  const Dataset& dataset = sources.dataset;
  const RowList rows = sample_profile_rows(dataset, task.train_rows);
  Profiles profiles = make_default_profiles(dataset, rows);
  if (sources.semantic_similarity) profiles.push_back(sources.semantic_similarity->make_profile());
  if (task.make_profiles) std::ranges::move(task.make_profiles(), std::back_inserter(profiles));

  const auto get_plan = [&](std::size_t id) -> auto& { return task.candidates.load_plan(id); };
  ProfileMatrix matrix = measure_profiles(task.candidates, get_plan, rows, profiles);
  if (!sources.custom_profiles.empty())
    matrix = append_custom_profiles(matrix, task.candidates, sources, rows);
  SearchSpace space = make_search_space(task.candidates, std::move(matrix));
  if (dataset.has_target()) {
    space.add_dynamic_profile(PartialCorrelation(
        task.candidates, task.train_rows, get_reference_features(dataset, task.train_rows).front(),
        get_base_predictors(dataset, task.train_rows)));
  }
  return space;
}

SearchSpace make_overlap_space(const SelectionTask& task, const ProfileSources& /*sources*/) {
  ProfileMatrix overlap{1};
  for (std::size_t id = 0; id < task.candidates.size(); ++id)
    overlap.values.push_back(task.candidates[id].match_rate);
  return make_search_space(task.candidates, std::move(overlap));
}

SearchSpace make_uniform_space(const SelectionTask& task, const ProfileSources& /*sources*/) {
  return make_search_space(task.candidates, {1, std::vector<float>(task.candidates.size())});
}

SearchSpace make_arda_space(const SelectionTask& task, const ProfileSources& sources) {
  const Dataset& dataset = sources.dataset;
  const RowList rows = sample_profile_rows(dataset, task.train_rows);
  const auto load_sample = [&](CandidateId id) {
    return Feature{gather(task.candidates.load_binned_feature(id).values, rows)};
  };
  ProfileMatrix ranking =
      compute_arda_ranking(task.candidates.size(), load_sample, get_base_predictors(dataset, rows),
                           get_reference_features(dataset, rows), dataset.task.seed);
  return make_search_space(task.candidates, std::move(ranking));
}

}  // namespace lakelift
