#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "features/candidate_set.h"
#include "features/screening/residual_tester.h"

namespace lakelift {

// A fast estimate of how well a candidate explains the residuals.
struct ScreeningScore {
  float penalized_gain = 0;  // explained sum of squares, minus degrees-of-freedom penalties
  float z_squared = 0;       // assumes that the candidate's groups are independent
  auto operator<=>(const ScreeningScore&) const = default;
};

// Scores all candidates against residuals in one pass over their bins. Used for one search. Its
// arguments must outlive it.
class Screener {
 public:
  // `ridge` must equal that of the LinearSpan whose directions are passed to partial_out().
  Screener(const CandidateSet& candidates, const Observations& observations, float ridge);

  // Returns a score for each candidate, zero if it was dropped. `residuals` must be centered.
  std::vector<ScreeningScore> screen(const Residuals& residuals);

  // Excludes the candidates that score below `min_score` from later passes.
  void drop_below(std::span<const ScreeningScore> scores, ScreeningScore min_score);
  std::span<const std::uint32_t> active_ids() const { return active_; }

  // Records a direction added to the model. From the next pass on, candidates are scored by their
  // component orthogonal to it, as in forward selection, so a correlated candidate can still win.
  void partial_out(FloatSpan direction);
  float unexplained_fraction(std::size_t id) const { return unexplained_[id]; }

 private:
  void update_unexplained(std::size_t id, const GroupWeights& direction);
  ScreeningScore compute_score(std::size_t id, std::span<const GroupResiduals> outputs) const;

  const CandidateSet& candidates_;
  const Observations& observations_;
  ResidualTester tester_;
  float ridge_;
  std::vector<std::uint32_t> active_;
  std::vector<std::vector<GroupWeights>> new_directions_;  // by grouping
  // Indexed by candidate id.
  std::vector<CandidateMoments> moments_;
  std::vector<float> unexplained_;  // fractions of variance; see fit_shape()
};

// A candidate that passed screening.
struct ScoredCandidate {
  CandidateId id = 0;
  float unexplained_fraction = 1;  // see fit_shape()
};

// Finds the top candidates of each round of forward selection. The scan runs where the candidates
// are stored, so only residuals and top-k lists are transferred. Used for one search. The
// candidates must outlive it.
class TopKScreener {
 public:
  // See Screener for `ridge`, and CandidateSet::critical_value() for `train_fraction`.
  TopKScreener(const CandidateSet& candidates, const Observations& observations, float ridge,
               float train_fraction);

  // Calls Screener::partial_out() with `direction` before the next round.
  void partial_out(FloatSpan direction);

  // Returns the top candidates that may reach their critical value, by ascending penalized gain.
  // Without `residuals`, screens against the target.
  std::vector<ScoredCandidate> screen_round(std::optional<Residuals> residuals);

  // Returns the top candidates by ratio of squared z-score to critical value, best last.
  std::vector<ScoredCandidate> rank_by_significance(Residuals residuals);

 private:
  class Shard;

  // State updates not yet sent to the shards.
  struct ShardUpdate {
    std::optional<ScreeningScore> cutoff{};  // drops candidates that last scored below it
    std::vector<std::vector<float>> directions{};
    std::optional<Residuals> residuals{};
    std::uint64_t stride = 0;  // samples one score in this many; 0 for none
  };

  const CandidateSet& candidates_;
  std::shared_ptr<Sharded<Shard>> shards_;
  ShardUpdate pending_;
  std::size_t round_count_ = 0;
};

}  // namespace lakelift
