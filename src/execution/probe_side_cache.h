#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/cache.h"
#include "catalog/key_column.h"
#include "execution/matches.h"
#include "execution/spatial_index.h"
#include "execution/temporal_join.h"

namespace lakelift {

// The left side of a join: the join values of each group of input rows, taken from the input table
// or from a lookup table.
struct ProbeSet {
  std::vector<std::size_t> source_columns;  // input columns that the values derive from, sorted
  const RowGrouping* grouping;              // groups by `source_columns`
  std::vector<KeyColumn> keys{};            // one per key pair of the join
  std::vector<GeoPoint> locations{};        // spatial joins only
};

// Probes subdivided by timestamp. `parent_probes` and `times` have one entry per subgroup.
struct ProbeTimestamps {
  const RowGrouping* grouping;
  std::vector<std::uint32_t> parent_probes;
  std::vector<Timestamp> times;
};

// Returns the fields of `join` that determine its probes, for use as a cache key.
JoinPlan extract_left_side(const JoinPlan& join);

// Caches the input-side structures that joins have in common, and never evicts them. The table must
// outlive it. Thread-safe. Methods throw InputError for a missing column or an unparsable date.
class ProbeSideCache {
 public:
  explicit ProbeSideCache(const InputTable& table)
      : ProbeSideCache(table, {0, static_cast<std::uint32_t>(table.row_count())}) {}
  ProbeSideCache(const InputTable& table, RowRange rows) : table_(table), rows_(rows) {}

  const InputTable& table() const { return table_; }

  // Returns the input rows grouped by the columns at the indices `columns`, in any order.
  const RowGrouping& get_grouping(std::vector<std::size_t> columns) const;

  // Returns the probes for the first join of a path. Reads only the left side of `join`.
  std::shared_ptr<const ProbeSet> get_probes(const JoinPlan& join) const;

  // Returns `probes` subdivided by the input time columns in `spec`.
  const ProbeTimestamps& get_timestamps(const ProbeSet& probes, const TimeColumnSpec& spec) const;

  // Returns one interval per entry of get_timestamps().
  const std::vector<TimeInterval>& get_intervals(const ProbeSet& probes,
                                                 const TemporalCondition& condition) const;

 private:
  using Columns = std::vector<std::size_t>;

  Columns add_columns(Columns columns, const std::vector<std::string>& names) const;
  ProbeSet make_probes(const JoinPlan& join) const;
  std::vector<double> read_degrees(const std::string& name, const RowGrouping& probes) const;

  const InputTable& table_;
  RowRange rows_;
  mutable ConcurrentCache<Columns, RowGrouping> groupings_;
  mutable ConcurrentCache<JoinPlan, std::shared_ptr<const ProbeSet>> probes_;
  mutable ConcurrentCache<std::pair<Columns, TimeColumnSpec>, ProbeTimestamps> timestamps_;
  mutable ConcurrentCache<std::pair<Columns, TemporalCondition>, std::vector<TimeInterval>>
      intervals_;
};

}  // namespace lakelift
