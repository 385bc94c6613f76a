#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lakelift/monitor.h"
#include "selection/scorer.h"

// The inputs and the result of a search over sets of candidates.

namespace lakelift {

// METAM's data profiles: `profile_count` values in [0, 1] per candidate; higher is better.
struct ProfileMatrix {
  std::size_t profile_count = 0;
  std::vector<float> values;  // row-major, one row per candidate

  std::size_t candidate_count() const {
    return profile_count == 0 ? 0 : values.size() / profile_count;
  }
  std::span<const float> row(std::size_t candidate) const {
    return std::span(values).subspan(candidate * profile_count, profile_count);
  }
};

// Computes one profile value per candidate, conditional on the `selected` candidates.
using DynamicProfile = std::function<std::vector<float>(IdSpan selected)>;

// What a ProfileSearch knows about the candidates before it queries the scorer.
struct SearchSpace {
  ProfileMatrix profiles;
  // One per candidate. Tie-breaking and random draws depend on it, never on the candidate's index.
  std::vector<std::uint64_t> plan_hashes;
  DynamicProfile dynamic_profile{};  // if set, recomputes the last profile

  // Appends `profile` as the last profile, with its values for an empty selection.
  void add_dynamic_profile(DynamicProfile profile);
};

// The limits at which a search stops.
struct SearchBudget {
  std::size_t max_columns = 10;        // in the result, and in every queried set
  std::size_t max_queries = 1000;      // at least 1, for the baseline
  std::optional<double> target_score;  // METAM's theta: the search stops at this score
  // For a scorer with no noise estimate: a column must add this fraction of the gain so far.
  double min_gain_fraction = 0;
};

// Why a search ended.
enum class StopReason {
  reached_score,
  no_gain,  // a round gained nothing or, with a target score, no set is left to query
  column_budget,
  query_budget,
  interrupted,  // by the monitor, which also enforces time limits
  scorer_failed,
};

struct SearchResult {
  std::vector<CandidateId> selected;  // in the order added
  double baseline_score = 0;          // the baseline score, with no column added
  double final_score = 0;             // the score with `selected`
  std::size_t query_count = 0;        // calls of Scorer::score()
  StopReason stop_reason = StopReason::no_gain;
  std::vector<double> score_history{};  // of the successful queries, in order
  std::string error_message;            // the scorer's error, if it failed
};

// An algorithm that decides which sets of candidates to query from their profiles alone: METAM or
// one of its baselines.
class ProfileSearch {
 public:
  virtual ~ProfileSearch() = default;

  // Returns the best selection so far when `budget` is exhausted or `monitor` requests a stop.
  virtual SearchResult search(const Scorer& scorer, const SearchSpace& space,
                              const SearchBudget& budget, Monitor& monitor) const = 0;
};

// A scorer and its candidates, renumbered in a random order that depends only on their plan hashes
// and a seed. A selector can then break ties by index, and its result is still independent of the
// original order. This provides METAM's CHOOSE-RANDOM. The scorer and the space must outlive it.
class ShuffledSpace : public Scorer {
 public:
  ShuffledSpace(const Scorer& scorer, const SearchSpace& space, std::uint64_t seed);

  double score(IdSpan added) const override;
  std::vector<QueryOutcome> score_batch(QueryBatch sets) const override;
  double min_gain() const override { return scorer_.min_gain(); }
  std::size_t batch_size() const override { return scorer_.batch_size(); }

  const ProfileMatrix& profiles() const { return profiles_; }
  // Recomputes the dynamic profile given `selected`, or returns false if there is none. Rescales it
  // to its initial maximum, so that its learned weight remains valid.
  bool update_dynamic_profile(IdSpan selected);

  // Returns `result` with its candidate ids mapped back to the original numbering.
  SearchResult restore_ids(SearchResult result) const;

 private:
  const Scorer& scorer_;
  const SearchSpace& space_;
  std::vector<CandidateId> original_ids_;
  ProfileMatrix profiles_;
};

}  // namespace lakelift
