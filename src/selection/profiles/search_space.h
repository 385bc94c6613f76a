#pragma once

#include <span>

#include "selection/profiles/semantic_similarity.h"
#include "selection/selector.h"

namespace lakelift {

// What profiles are computed from, besides the candidates. A view.
struct ProfileSources {
  const Dataset& dataset;
  std::span<const ProfileFunction> custom_profiles{};
  const SemanticSimilarity* semantic_similarity = nullptr;
};

// Computes the data profiles (line 2 of METAM's Algorithm 1) on a sample of the task's training
// rows: the defaults, the semantic one, the objective's and the custom ones. Without a target,
// candidates are compared with the base features.
SearchSpace make_profiled_space(const SelectionTask& task, const ProfileSources& sources);

// Single-profile spaces for the baselines: the match rate, a constant, and ARDA's ranking.
SearchSpace make_overlap_space(const SelectionTask& task, const ProfileSources& sources);
SearchSpace make_uniform_space(const SelectionTask& task, const ProfileSources& sources);
SearchSpace make_arda_space(const SelectionTask& task, const ProfileSources& sources);

}  // namespace lakelift
