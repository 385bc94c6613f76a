#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/cache.h"
#include "execution/key_join.h"
#include "execution/probe_side_cache.h"

namespace lakelift {

// The matching rows of a join, before any value column is read.
struct JoinResult {
  const RowGrouping* grouping;  // its groups are the probes of `matches`
  JoinMatches matches;
  std::vector<double> distances_km{};  // per probe; nearest-point joins only

  // Returns the number of input rows that match at least one lake row.
  std::size_t count_matched_rows() const {
    return grouping->count_rows_if([&](std::size_t probe) { return matches.is_matched(probe); });
  }
};

// Executes joins of one probe set to one table on the same keys. Up to four steps narrow the
// matches: key, filter, spatial and temporal. Each step caches its last result, so consecutive
// plans that differ only in later steps are cheap. Not thread-safe.
class TableJoin {
 public:
  // `lake` must already be unpivoted if the plans require it. `input` and `lake` must outlive this.
  // `open_parent` is needed only for plans whose rows inherit their time.
  TableJoin(const ProbeSideCache& input, std::shared_ptr<const ProbeSet> probes,
            std::span<const KeyPair> keys, const TypedTable& lake, ParentOpener open_parent = {});
  TableJoin(const TableJoin&) = delete;
  TableJoin& operator=(const TableJoin&) = delete;

  JoinResult execute(const JoinPlan& plan);

  // Executes `lookup`, and returns the probes of the `next` join. A value is null if the matching
  // rows disagree, since no match is preferable to a wrong match.
  ProbeSet follow_lookup(const JoinPlan& lookup, const JoinPlan& next);
  // Returns the rows that follow_lookup() reads: in an as-of join, only the latest.
  JoinResult execute_lookup(const JoinPlan& lookup);

  // Returns the time of each lake row, before any `condition.available_at`. NaN is null.
  const std::vector<double>& get_row_times(const TemporalCondition& condition);

  // Intermediate results, for deciding which plans to generate. The references returned by the last
  // two are valid until the next call of any method.
  const ProbeSet& probes() const { return *probes_; }
  const KeyJoinResult& key_result() const { return key_result_; }
  const CategoryIndex& get_category_index(const std::vector<std::string>& columns);
  const SpatialIndex& get_spatial_index(const JoinPlan& plan);

 private:
  using FilterList = std::vector<Filter>;

  const JoinMatches& get_filtered_matches(const FilterList& where);
  const std::vector<GeoPoint>& get_row_locations(const CoordinateColumns& columns);
  const std::vector<double>& get_availability_times(const TemporalCondition& condition);
  JoinResult run_spatial_step(const JoinPlan& plan);

  const ProbeSideCache& input_;
  std::shared_ptr<const ProbeSet> probes_;
  const TypedTable& lake_;
  ParentOpener open_parent_;
  KeyJoinResult key_result_;

  SingleEntryCache<std::vector<std::string>, CategoryIndex> category_index_;
  SingleEntryCache<FilterList, JoinMatches> filtered_;
  SingleEntryCache<CoordinateColumns, std::vector<GeoPoint>> row_locations_;
  SingleEntryCache<std::pair<FilterList, CoordinateColumns>, std::unique_ptr<SpatialIndex>>
      spatial_index_;
  SingleEntryCache<TemporalCondition, std::vector<double>> row_times_;
  SingleEntryCache<TemporalCondition, std::vector<double>> availability_times_;
  SingleEntryCache<JoinPlan, JoinResult> spatial_result_;
  SingleEntryCache<JoinPlan, JoinResult> sorted_result_;
};

}  // namespace lakelift
