#include "features/similarity.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "base/hash.h"
#include "distributed/sharded_calls.h"
#include "stats/linear_algebra.h"

namespace lakelift {
namespace {

// Replaces each category with a pseudorandom number that depends only on its first position.
void hash_categories(std::span<float> bins) {
  std::array<float, kCandidateBinCount> numbers{};
  for (std::size_t i = 0; i < bins.size(); ++i) {
    float& number = numbers[static_cast<std::size_t>(bins[i])];
    if (number == 0) number = 1 + hash_integer(i + 1) % 1000;
    bins[i] = number;
  }
}

void impute_mean_bin(std::span<float> bins) {
  float sum = 0;
  float count = 0;
  for (const float bin : bins) {
    sum += bin;
    count += bin > 0 ? 1 : 0;
  }
  if (count > 0) std::ranges::replace(bins, 0.0F, sum / count);
}

// A column whose near-duplicates are searched for.
struct ReferenceSketch {
  CandidateSketch coarse;
  CandidateSketch sketch;
  std::uint64_t fingerprint = 0;
  std::uint64_t plan_hash = 0;
};

struct NearDuplicate {
  float similarity = 0;
  std::uint32_t reference = 0;
  std::uint32_t index = 0;  // in the store
};

// Keeps the `limit` most similar duplicates of each reference.
std::vector<NearDuplicate> keep_most_similar(std::vector<NearDuplicate> duplicates,
                                             const CandidateSet& candidates, std::size_t limit) {
  std::ranges::sort(duplicates, {}, [&](const NearDuplicate& entry) {
    const CandidateMetadata& metadata = candidates.get_stored(entry.index);
    return std::tuple(-entry.similarity, metadata.complexity, metadata.plan_hash, entry.index);
  });
  std::map<std::uint32_t, std::size_t> counts;
  std::erase_if(duplicates, [&](const auto& entry) { return ++counts[entry.reference] > limit; });
  return duplicates;
}

std::vector<NearDuplicate> find_shard_duplicates(const CandidateSet& shard,
                                                 const std::vector<ReferenceSketch>& references,
                                                 std::size_t limit) {
  std::vector<NearDuplicate> duplicates(shard.usable_indices().size());
  for_each_candidate(duplicates.size(), [&](std::size_t i) {
    const std::uint32_t index = shard.usable_indices()[i];
    const Candidate& other = shard.load_stored(index);
    const auto make_sketch = [&](std::size_t max_rows) {
      return CandidateSketch::from_candidate(other, shard.groupings(), max_rows);
    };
    const CandidateSketch coarse = make_sketch(kCoarseSketchRows);
    for (std::uint32_t k = 0; k < references.size(); ++k) {
      const ReferenceSketch& reference = references[k];
      if (other.plan_hash == reference.plan_hash) continue;
      const bool is_copy = other.fingerprint == reference.fingerprint;
      if (!is_copy && coarse.compute_similarity(reference.coarse) < kMinCoarseSimilarity) continue;
      const float similarity =
          is_copy ? 1 : make_sketch(kCandidateSketchRows).compute_similarity(reference.sketch);
      if (similarity > duplicates[i].similarity) duplicates[i] = {similarity, k, index};
    }
  });
  std::erase_if(duplicates,
                [](auto& entry) { return entry.similarity < kNearDuplicateSimilarity; });
  return keep_most_similar(std::move(duplicates), shard, limit);
}

}  // namespace

CandidateSketch CandidateSketch::from_candidate(const Candidate& candidate,
                                                std::span<const RowGrouping> groupings,
                                                std::size_t max_rows) {
  const BinsByRow bins(candidate, groupings);
  const std::size_t row_count = bins.group_of_row.size();
  std::vector<float> values(std::min(row_count, max_rows));
  // A prime stride larger than any table visits each row once and avoids periodic patterns.
  constexpr std::uint64_t kStride = 4294967311;
  const std::size_t stride = kStride % row_count;
  std::size_t row = 0;
  for (float& value : values) {
    value = bins[row];
    row += row + stride < row_count ? stride : stride - row_count;
  }
  candidate.categorical ? hash_categories(values) : impute_mean_bin(values);
  standardize(values);
  return {std::move(values)};
}

float CandidateSketch::compute_similarity(const CandidateSketch& other) const {
  return std::abs(dot(values, other.values));
}

std::vector<std::vector<std::uint32_t>> find_near_duplicates(
    const CandidateSet& candidates, std::span<const std::uint32_t> selected, std::size_t limit) {
  if (selected.empty()) return {};
  std::vector<ReferenceSketch> references;
  for (const std::uint32_t id : selected) {
    const Candidate& candidate = candidates.load(id);
    references.push_back(
        {CandidateSketch::from_candidate(candidate, candidates.groupings(), kCoarseSketchRows),
         CandidateSketch::from_candidate(candidate, candidates.groupings()), candidate.fingerprint,
         candidate.plan_hash});
  }
  auto per_shard = candidates.shards().call_all<&find_shard_duplicates>(references, limit);
  for (std::size_t shard = 0; shard < per_shard.size(); ++shard)
    for (NearDuplicate& duplicate : per_shard[shard])
      duplicate.index = candidates.to_global_index(shard, duplicate.index);

  std::vector<std::vector<std::uint32_t>> duplicates(selected.size());
  for (const NearDuplicate& duplicate :
       keep_most_similar(concatenate(std::move(per_shard)), candidates, limit))
    duplicates[duplicate.reference].push_back(duplicate.index);
  return duplicates;
}

}  // namespace lakelift
