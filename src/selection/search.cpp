#include "selection/search.h"

#include <algorithm>
#include <cassert>
#include <limits>
#include <utility>

#include "base/hash.h"
#include "base/parallel_ranges.h"

namespace lakelift {

void SearchSpace::add_dynamic_profile(DynamicProfile profile) {
  const std::vector<float> values = profile({});
  ProfileMatrix extended{profiles.profile_count + 1};
  extended.values.reserve(extended.profile_count * values.size());
  for (std::size_t id = 0; id < values.size(); ++id) {
    extended.values.insert(extended.values.end(), profiles.row(id).begin(), profiles.row(id).end());
    extended.values.push_back(values[id]);
  }
  profiles = std::move(extended);
  dynamic_profile = std::move(profile);
}

ShuffledSpace::ShuffledSpace(const Scorer& scorer, const SearchSpace& space, std::uint64_t seed)
    : scorer_(scorer), space_(space), profiles_{.profile_count = space.profiles.profile_count} {
  assert(space.plan_hashes.size() == space.profiles.candidate_count());
  std::vector<std::pair<std::uint64_t, CandidateId>> keyed_ids;
  keyed_ids.reserve(space.plan_hashes.size());
  for (CandidateId id = 0; id < space.plan_hashes.size(); ++id)
    keyed_ids.emplace_back(hash_combine(seed, space.plan_hashes[id]), id);
  std::ranges::sort(keyed_ids);

  original_ids_.reserve(keyed_ids.size());
  profiles_.values.reserve(space.profiles.values.size());
  for (const auto& [key, id] : keyed_ids) {
    const auto profile = space.profiles.row(id);
    original_ids_.push_back(id);
    profiles_.values.insert(profiles_.values.end(), profile.begin(), profile.end());
  }
}

double ShuffledSpace::score(IdSpan added) const {
  return scorer_.score(to_sorted_ids(gather(original_ids_, added)));
}

std::vector<QueryOutcome> ShuffledSpace::score_batch(QueryBatch sets) const {
  std::vector<std::vector<CandidateId>> originals;
  for (const std::vector<CandidateId>& set : sets)
    std::ranges::sort(originals.emplace_back(gather(original_ids_, set)));
  return scorer_.score_batch(originals);
}

bool ShuffledSpace::update_dynamic_profile(IdSpan selected) {
  if (!space_.dynamic_profile) return false;
  const std::vector<float> values = space_.dynamic_profile(gather(original_ids_, selected));
  float initial_max = 0;
  float current_max = std::numeric_limits<float>::min();
  for (std::size_t id = 0; id < values.size(); ++id) {
    initial_max = std::max(initial_max, space_.profiles.row(id).back());
    current_max = std::max(current_max, values[id]);
  }
  for (std::size_t id = 0; id < values.size(); ++id)
    profiles_.values[(id + 1) * profiles_.profile_count - 1] =
        values[original_ids_[id]] / current_max * initial_max;
  return true;
}

SearchResult ShuffledSpace::restore_ids(SearchResult result) const {
  result.selected = gather(original_ids_, result.selected);
  return result;
}

}  // namespace lakelift
