#pragma once

#include <cstddef>
#include <vector>

#include "base/cache.h"
#include "features/candidate.h"
#include "features/generation/aggregation_specs.h"
#include "join_discovery/join_discovery_context.h"

namespace lakelift {

// The resources that one join candidate may use.
struct GenerationBudget {
  GenerationDepth depth = GenerationDepth::basic;
  std::size_t bytes = 0;  // for the bins of its features
};

// A candidate before it is added to a CandidateShard.
struct GeneratedFeature {
  Candidate candidate;  // its `grouping` index is not yet set
  FeaturePlan plan;
  const RowGrouping* grouping;
};

// The features generated from one join candidate.
struct FeatureBatch {
  std::vector<GeneratedFeature> features;
  bool has_ambiguous_dates = false;  // if true, the table was not joined by time
};

// Generates candidate features from join candidates. `context` must outlive it. Thread-safe.
class FeatureGenerator {
 public:
  explicit FeatureGenerator(const JoinDiscoveryContext& context)
      : context_(context), query_(context.query()) {}

  // Applies each aggregation spec to each column of the joined table, and removes duplicates.
  FeatureBatch generate(const JoinCandidate& join, GenerationBudget budget) const;

 private:
  class TableGenerator;

  // Appends the features of `lake` to `batch`, and subtracts their memory from `budget`.
  void generate_table(const JoinCandidate& source, const TypedTable& lake,
                      const std::string& unpivot_pattern, GenerationBudget& budget,
                      FeatureBatch& batch) const;

  const JoinDiscoveryContext& context_;
  const QueryTable& query_;
  mutable ConcurrentCache<const RowGrouping*, std::vector<std::uint64_t>> salts_;
};

// Divides a fixed amount of work and memory among `joins`, which are sorted best first. Uses
// table sizes, never elapsed time, so the result is the same on any machine. Returns budgets for a
// prefix of `joins`; the rest do not fit.
std::vector<GenerationBudget> allocate_budgets(const JoinCandidates& joins,
                                               const ShardedDiscovery& discovery);

}  // namespace lakelift
