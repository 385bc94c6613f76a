#include "features/screening/screener.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "base/parallel.h"
#include "distributed/sharded_calls.h"
#include "features/parameters.h"

namespace lakelift {
namespace {

constexpr std::size_t kPrefetchDistance = 2;  // candidates

// Each candidate's bins are a separate allocation, which the hardware prefetcher cannot predict.
void prefetch_bins(BinSpan bins) {
  for (std::size_t i = 0; i < std::min<std::size_t>(bins.size(), 1024); i += 64)
    __builtin_prefetch(&bins[i]);
}

struct TopKEntry {
  std::uint32_t store_index = 0;
  float priority = 0;
  float unexplained_fraction = 1;
};

// Returns the best of `scored`, best last, with a limit per table.
std::vector<TopKEntry> select_top_k(std::vector<TopKEntry> scored, const CandidateSet& candidates) {
  const auto is_worse = [&](const TopKEntry& a, const TopKEntry& b) {
    if (a.priority != b.priority) return a.priority < b.priority;
    return candidates.get_stored(a.store_index).plan_hash >
           candidates.get_stored(b.store_index).plan_hash;
  };
  std::ranges::make_heap(scored, is_worse);
  std::vector<TopKEntry> best;
  std::map<std::uint32_t, std::size_t> table_counts;
  for (; !scored.empty() && best.size() < kMaxCandidatesPerRound; scored.pop_back()) {
    std::ranges::pop_heap(scored, is_worse);
    const std::uint32_t table = candidates.get_stored(scored.back().store_index).table;
    if (++table_counts[table] <= kMaxRoundCandidatesPerTable) best.push_back(scored.back());
  }
  std::ranges::reverse(best);
  return best;
}

// Merges the shards' top-k lists into that of all `candidates`, best last.
std::vector<ScoredCandidate> merge_top_k(std::vector<std::vector<TopKEntry>> per_shard,
                                         const CandidateSet& candidates) {
  for (std::size_t shard = 0; shard < per_shard.size(); ++shard)
    for (TopKEntry& entry : per_shard[shard])
      entry.store_index = candidates.to_global_index(shard, entry.store_index);
  std::vector<ScoredCandidate> merged;
  for (const TopKEntry& entry : select_top_k(concatenate(std::move(per_shard)), candidates))
    merged.push_back({candidates.to_id(entry.store_index), entry.unexplained_fraction});
  return merged;
}

struct ShardScreeningResult {
  std::vector<TopKEntry> scored;
  std::vector<ScreeningScore> sample{};
};

}  // namespace

Screener::Screener(const CandidateSet& candidates, const Observations& observations, float ridge)
    : candidates_(candidates),
      observations_(observations),
      tester_(candidates.groupings(), observations),
      ridge_(ridge),
      active_(candidates.size()),
      new_directions_(candidates.groupings().size()),
      moments_(candidates.size()),
      unexplained_(candidates.size(), 1) {
  std::iota(active_.begin(), active_.end(), 0);
  for_each_candidate(candidates.size(), [&](std::size_t id) {
    if (id + kPrefetchDistance < candidates.size())
      prefetch_bins(candidates.load(id + kPrefetchDistance).bins);
    moments_[id] = tester_.compute_moments(candidates.load(id));
  });
}

std::vector<ScreeningScore> Screener::screen(const Residuals& residuals) {
  std::vector<std::vector<GroupResiduals>> grouped(new_directions_.size());
  parallel_for(grouped.size(), [&](std::size_t g) {
    for (const auto& output : residuals) grouped[g].push_back(tester_.sum_by_group(g, output));
  });
  std::vector<ScreeningScore> scores(candidates_.size());
  for_each_candidate(active_.size(), [&](std::size_t i) {
    if (i + kPrefetchDistance < active_.size())
      prefetch_bins(candidates_.load(active_[i + kPrefetchDistance]).bins);
    const std::uint32_t id = active_[i];
    const std::uint32_t grouping = candidates_[id].grouping;
    for (const auto& direction : new_directions_[grouping]) update_unexplained(id, direction);
    scores[id] = compute_score(id, grouped[grouping]);
  });
  for (auto& directions : new_directions_) directions.clear();
  return scores;
}

void Screener::drop_below(std::span<const ScreeningScore> scores, ScreeningScore min_score) {
  std::erase_if(active_, [&](std::uint32_t id) { return scores[id] < min_score; });
}

void Screener::partial_out(FloatSpan direction) {
  parallel_for(new_directions_.size(), [&](std::size_t g) {
    new_directions_[g].emplace_back(candidates_.groupings()[g], observations_.rows, direction);
  });
}

void Screener::update_unexplained(std::size_t id, const GroupWeights& direction) {
  const ShapeMoments& moments = moments_[id].shape;
  if (moments.sum_squares[kLinearCurve] == 0) return;
  const float product =
      moments.get_centered_sum(sum_shapes(candidates_.load(id).bins, direction), kLinearCurve);
  const float explained = product * product / moments.sum_squares[kLinearCurve];
  unexplained_[id] = std::max(unexplained_[id] - explained, kMinUnexplainedFraction);
}

ScreeningScore Screener::compute_score(std::size_t id,
                                       std::span<const GroupResiduals> outputs) const {
  const Candidate& candidate = candidates_.load(id);
  ScreeningScore score;
  for (const GroupResiduals& output : outputs) {
    if (output.between_sum_squares == 0) continue;
    const ShapeFit shape = fit_candidate(candidate, moments_[id], output, unexplained_[id], ridge_);
    const float cost = shape.penalty + kComplexityCost * candidate.complexity;
    score.penalized_gain += std::max(shape.explained - cost * output.noise_floor, 0.0F);
    // The likelihood-ratio statistic of a fit to the group means.
    const float r_squared = std::min(shape.explained * (1 + ridge_) / output.between_sum_squares,
                                     kMaxScreeningRSquared);
    score.z_squared =
        std::max(score.z_squared, -output.group_count * std::log(1 - r_squared) - shape.penalty);
  }
  score.penalized_gain *= 1 - kComplexityPenalty * candidate.complexity;
  score.penalized_gain *= 1 - kMissingValuePenalty * (1 - candidate.match_rate);
  return score;
}

// The part of a TopKScreener that runs where one shard's candidates are stored.
class TopKScreener::Shard {
 public:
  Shard(const CandidateSet& candidates, Observations observations, float ridge,
        float train_fraction)
      : candidates_(candidates),
        observations_(std::move(observations)),
        train_fraction_(train_fraction),
        screener_(candidates, observations_, ridge) {}

  ShardScreeningResult screen_round(const ShardUpdate& update) {
    if (marginal_scores_.empty())
      marginal_scores_ = screener_.screen(observations_.null_model_residuals);
    apply_update(update);
    std::vector<TopKEntry> scored;
    for (const std::uint32_t id : screener_.active_ids()) {
      const float z_squared = std::max(scores_[id].z_squared, marginal_scores_[id].z_squared);
      if (scores_[id].penalized_gain > 0 &&
          z_squared >= kMinCriticalValueFraction * candidates_.critical_value(id, train_fraction_))
        scored.push_back(make_entry(id, scores_[id].penalized_gain));
    }
    ShardScreeningResult result{select_top_k(std::move(scored), candidates_)};
    if (update.stride == 0) return result;
    for (const std::uint32_t id : screener_.active_ids())
      if (candidates_[id].plan_hash % update.stride == 0) result.sample.push_back(scores_[id]);
    return result;
  }

  std::vector<TopKEntry> rank_by_significance(const ShardUpdate& update) {
    apply_update(update);
    std::vector<TopKEntry> scored;
    for (const std::uint32_t id : screener_.active_ids()) {
      const float critical_value = candidates_.critical_value(id, train_fraction_);
      scored.push_back(make_entry(id, scores_[id].z_squared / critical_value));
    }
    return select_top_k(std::move(scored), candidates_);
  }

 private:
  void apply_update(const ShardUpdate& update) {
    if (update.cutoff) screener_.drop_below(scores_, *update.cutoff);
    for (const std::vector<float>& direction : update.directions) screener_.partial_out(direction);
    scores_ = update.residuals ? screener_.screen(*update.residuals) : marginal_scores_;
  }

  TopKEntry make_entry(std::uint32_t id, float priority) const {
    return {candidates_.to_store_index(id), priority, screener_.unexplained_fraction(id)};
  }

  const CandidateSet& candidates_;
  Observations observations_;
  float train_fraction_;
  Screener screener_;
  std::vector<ScreeningScore> marginal_scores_;  // against the target
  std::vector<ScreeningScore> scores_;
};

TopKScreener::TopKScreener(const CandidateSet& candidates, const Observations& observations,
                           float ridge, float train_fraction)
    : candidates_(candidates),
      shards_(std::make_shared<Sharded<Shard>>(
          candidates.shards().construct<Shard>(observations, ridge, train_fraction))) {}

void TopKScreener::partial_out(FloatSpan direction) {
  pending_.directions.emplace_back(direction.begin(), direction.end());
}

std::vector<ScoredCandidate> TopKScreener::screen_round(std::optional<Residuals> residuals) {
  const auto keep_count = std::max(candidates_.size() / ++round_count_, kMinActiveCandidates);
  const bool should_prune = round_count_ >= kFullScanRounds && keep_count < candidates_.size();
  const std::size_t stride = should_prune ? keep_count / kCutoffSampleCandidates : 0;
  pending_.residuals = std::move(residuals);
  pending_.stride = stride;

  std::vector<std::vector<TopKEntry>> per_shard;
  std::vector<ScreeningScore> sample;
  for (auto& result : shards_->call_all<&Shard::screen_round>(std::exchange(pending_, {}))) {
    per_shard.push_back(std::move(result.scored));
    sample.insert(sample.end(), result.sample.begin(), result.sample.end());
  }
  if (should_prune && keep_count / stride < sample.size()) {
    const auto last_kept = sample.begin() + keep_count / stride;
    std::ranges::nth_element(sample, last_kept, std::greater());
    pending_.cutoff = *last_kept;
  }
  return merge_top_k(std::move(per_shard), candidates_);
}

std::vector<ScoredCandidate> TopKScreener::rank_by_significance(Residuals residuals) {
  pending_.residuals = std::move(residuals);
  return merge_top_k(shards_->call_all<&Shard::rank_by_significance>(std::exchange(pending_, {})),
                     candidates_);
}

}  // namespace lakelift
