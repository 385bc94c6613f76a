#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "join_discovery/join_discovery_context.h"

// The search for each kind of join. discover_joins() combines their results.

namespace lakelift {

// Finds joins on input columns: each column alone, and composite keys where one column matches
// several lake rows. Of equivalent joins to a table, only the best is returned.
JoinCandidates find_input_key_joins(const ShardedDiscovery& discovery);

// Returns whether the input columns of `finer` almost functionally determine those of `coarser`.
bool has_functional_dependency(const QueryTable& query, const JoinCandidate& finer,
                               const JoinCandidate& coarser);

// Finds joins on hierarchical codes, where the parent's code is a prefix of the child's: from input
// counties to a table of states, or from input states to a table of counties.
JoinCandidates find_hierarchical_joins(const JoinDiscoveryContext& context);

// Finds nearest-neighbor joins to tables with points in the region of the probes. The last join of
// `path` has only its left side, which names the coordinate columns.
JoinCandidates find_spatial_joins(const JoinDiscoveryContext& context,
                                  std::span<const JoinPlan> path, const JoinSearch& search);

// Returns up to `max_count` widely spaced radii in km that contain a moderate number of rows.
std::vector<double> select_radii(const SpatialIndex& points, const std::vector<GeoPoint>& probes,
                                 std::size_t max_count);

// Finds joins on time alone, to tables whose time range overlaps the input's.
JoinCandidates find_time_joins(const JoinDiscoveryContext& context);

// For a fixed sample of input rows, the hash of each row's key, or 0 for null.
using KeySignature = std::vector<std::uint64_t>;

// Extends join paths by one join (METAM's join paths). A lookup table maps each input key to one
// value of another key, the bridge key. Hundreds of tables may provide the same bridge key, such as
// a country's ISO code, so only the one that covers the most rows is followed, into all shards.
class JoinPathExpander {
 public:
  // `discovery` must outlive it.
  explicit JoinPathExpander(const ShardedDiscovery& discovery);

  // Returns joins through the tables of `joins`, on keys that no earlier call has followed.
  JoinCandidates expand(std::span<const JoinCandidate> joins);

 private:
  const ShardedDiscovery& discovery_;
  const QueryTable& query_;
  std::vector<KeySignature> followed_;  // of the input's keys and of the bridge keys so far
  bool has_location_;                   // the input or a followed lookup table has coordinates
};

}  // namespace lakelift
