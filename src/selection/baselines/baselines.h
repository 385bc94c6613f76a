#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "selection/search.h"
#include "table/feature.h"

// The baseline selectors of the METAM paper's evaluation.

namespace lakelift {

// Multiplicative weights, with each profile as an expert that ranks the candidates. An expert is
// sampled by weight and proposes its best untried candidate, which is kept if the score improves.
//
// With one profile this queries the candidates in that profile's order, which gives the Overlap and
// iARDA baselines, and Uniform if the profile is constant.
class MultiplicativeWeights : public ProfileSearch {
 public:
  explicit MultiplicativeWeights(std::uint64_t seed = 0) : seed_(seed) {}

  SearchResult search(const Scorer& scorer, const SearchSpace& space, const SearchBudget& budget,
                      Monitor& monitor) const override;

 private:
  std::uint64_t seed_;
};

// Adds all candidates in one query, or none if that does not improve the score. If there are more
// than `budget.max_columns`, takes those with the highest sum of profiles.
class JoinAll : public ProfileSearch {
 public:
  explicit JoinAll(std::uint64_t seed = 0) : seed_(seed) {}

  SearchResult search(const Scorer& scorer, const SearchSpace& space, const SearchBudget& budget,
                      Monitor& monitor) const override;

 private:
  std::uint64_t seed_;
};

// Ranks candidates by ARDA's random injection feature selection (Chepurko et al.), as one profile.
// Each batch of candidates is fitted together with `base_features` and shuffled copies of the
// candidates, by a forest and a sparse regression. A candidate's score is how often its importance
// exceeds that of every shuffled copy.
//
// `load_candidate` must be thread-safe, and return the same rows as the other features.
ProfileMatrix compute_arda_ranking(std::size_t candidate_count,
                                   const std::function<Feature(CandidateId)>& load_candidate,
                                   std::span<const Feature> base_features,
                                   std::span<const Feature> targets, std::uint64_t seed);

}  // namespace lakelift
