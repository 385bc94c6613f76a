#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/column_detection.h"
#include "catalog/key_column.h"
#include "plan/aggregate.h"
#include "table/table_name.h"
#include "table/typed_table.h"

// Logical plans, which recipes store. Each defines a feature for any input rows, using only names.

namespace lakelift {

// The join condition `left` = `right`.
struct KeyPair {
  std::string left;   // a column of the input table, or of the preceding lookup table
  std::string right;  // a column of the lake table
  KeyMatchMode mode = KeyMatchMode::normalized;
  // Number of trailing characters removed from a hierarchical code to get its parent code.
  int left_trim = 0;
  int right_trim = 0;
  auto operator<=>(const KeyPair&) const = default;
};

enum class TemporalJoinType {
  order_only,   // all rows match; time only determines which is the latest
  same_period,  // rows in the same period match, in the coarser of the two units
  as_of,        // rows available by the input row's timestamp minus the lag match
};

// Relates the timestamps of the lake rows to that of the input row.
struct TemporalCondition {
  TemporalJoinType type = TemporalJoinType::order_only;
  TimeColumnSpec left{};              // always refers to the input table
  std::vector<TimeColumnSpec> right;  // the rows' time: for each row, the latest that is not null
  Duration lag{};
  std::optional<Duration> window{};  // length of the lookback window

  // The rest is for as-of joins only.
  // If not empty, `right` names columns of the last of these tables, each a parent of the previous.
  std::vector<ParentLink> parents{};
  // Later dates in the row, such as a delivery date. The row matches only once all have passed,
  // and never if one is null, so that a pending date looks the same as a missing one.
  std::vector<TimeColumnSpec> available_at{};
  // The last time at which a row is valid; null means still valid. If set, only the valid rows that
  // started last match.
  std::optional<TimeColumnSpec> valid_to{};
  auto operator<=>(const TemporalCondition&) const = default;

  // Adds `date` to `available_at`, unless it is there.
  void require(const TimeColumnSpec& date) {
    if (std::ranges::count(available_at, date) == 0) available_at.push_back(date);
  }
};

// Returns the longest period that an input timestamp may cover. 2012-03-01 covers all of March only
// if the lake rows are also monthly, so that none can be dated later in that month.
TimeUnit get_max_period_unit(const TemporalCondition& condition);

// Returns the coarser of the two sides' units.
TimeUnit get_common_unit(const TemporalCondition& condition);

// Matches rows by the great-circle distance between their coordinates.
struct SpatialCondition {
  CoordinateColumns left;
  CoordinateColumns right;
  double max_km = 0;            // maximum distance between matching rows
  bool is_radius_join = false;  // if false, only the rows at the nearest point match
  auto operator<=>(const SpatialCondition&) const = default;
};

// The predicate `column = value`.
struct Filter {
  std::string column;
  std::string value;  // formatted as in an output table
  auto operator<=>(const Filter&) const = default;
};

// Stands for the year or date in the names of a wide table's columns, as in the pattern pop_{time}.
inline constexpr std::string_view kTimePlaceholder = "{time}";
// The column of an unpivoted table that holds the times from those names.
inline constexpr std::string_view kHeaderTimeColumn = "{heading}";

// A join to one lake table. A lake row matches a left row if it satisfies every condition.
struct JoinPlan {
  TableName table;
  std::string unpivot_pattern{};  // column family to unpivot, or empty; see execution/unpivot.h
  std::vector<KeyPair> keys{};
  std::vector<Filter> where{};
  std::optional<SpatialCondition> spatial{};  // mutually exclusive with `keys`
  std::optional<TemporalCondition> temporal{};
  auto operator<=>(const JoinPlan&) const = default;

  bool is_radius_join() const { return spatial && spatial->is_radius_join; }
  bool is_nearest_join() const { return spatial && !spatial->is_radius_join; }
  bool is_same_period() const {
    return temporal && temporal->type == TemporalJoinType::same_period;
  }
  bool is_as_of() const { return temporal && temporal->type == TemporalJoinType::as_of; }
  bool has_window() const { return temporal && temporal->window; }
  // Returns whether the input row's timestamp restricts the lake rows that match.
  bool has_time_interval() const { return is_same_period() || is_as_of(); }

  // Return the join columns of each side, in corresponding order.
  std::vector<std::string> get_left_columns() const;
  std::vector<std::string> get_right_columns() const;
};

// Zero or more joins to lookup tables, followed by the join to the feature's source table (METAM's
// join path). Immutable and cheap to copy.
class JoinPath {
 public:
  explicit JoinPath(std::vector<JoinPlan> joins);

  std::span<const JoinPlan> joins() const { return state_->joins; }
  const JoinPlan& last() const { return state_->joins.back(); }
  std::uint64_t plan_hash() const { return state_->plan_hash; }
  int complexity() const { return state_->complexity; }

  bool operator==(const JoinPath& other) const { return state_->joins == other.state_->joins; }

 private:
  struct State {
    std::vector<JoinPlan> joins;
    std::uint64_t plan_hash = 0;
    int complexity = 0;
  };
  std::shared_ptr<const State> state_;
};

// A column of a lake table.
struct SourceColumn {
  TableName table;
  std::string column;
  auto operator<=>(const SourceColumn&) const = default;
};

// Ages in seconds, measured back from the input row's timestamp minus the lag.
struct DataAges {
  double value = 0;  // of the lake row that gives a `latest` value; 0 for other aggregates
  double table = 0;  // of the newest row of the whole lake table; 0 if that row is later
  auto operator<=>(const DataAges&) const = default;
};

// The definition of one feature: an aggregate of a lake column that is reached by a join path. Only
// plan/, execution/, sql/ and features/generation/ may use the fields directly.
struct FeaturePlan {
  JoinPath path;
  std::string column;                    // for count and distance: the first join column
  ColumnKind kind = ColumnKind::number;  // of `column`; number for count and distance
  Aggregate aggregate = Aggregate::mean;
  // In a point-in-time query: some cell that it reads has no known availability time.
  bool is_undated = false;
  // For an as-of join: the value is stale, and so null, if either age exceeds its limit.
  std::optional<DataAges> max_ages{};

  // Creates a plan with the single join `join` and the default aggregate of its column `info`.
  static FeaturePlan from_join(JoinPlan join, const ColumnInfo& info);

  // Return the lake table and column that results attribute the feature to.
  const TableName& table() const { return path.last().table; }
  const std::string& column_name() const { return column; }

  // Returns that column, then each lake column that the feature filters on, but no join column.
  std::vector<SourceColumn> list_source_columns() const;

  // Returns the columns of the input table that the first join matches on.
  std::vector<std::string> list_input_join_columns() const {
    return path.joins().front().get_left_columns();
  }

  // Returns one line, such as "mean of temp in weather.csv, by day = date of time". The default
  // aggregate is omitted unless `fans_out`, which means that some key matched several rows.
  std::string describe(bool fans_out = false) const;

  // Returns whether the source rows are a history, of which a lag would select earlier periods.
  // Rows dated by a cutoff are not: their labels describe the time after it.
  bool has_earlier_periods() const;
  // Returns whether the source rows must be available a nonzero lag before the input row's time.
  bool is_lagged() const { return path.last().temporal && path.last().temporal->lag != Duration{}; }

  bool has_default_aggregate() const { return aggregate == get_default_aggregate(kind); }
  bool reads_column() const {
    return get_aggregate_info(aggregate).input != AggregateInfo::Input::none;
  }
  ColumnKind result_kind() const {
    return reads_column() && !preserves_kind(aggregate) ? ColumnKind::number : kind;
  }

  // Returns 0 for a plain column behind one exact join, plus 1 for each additional join, inexact
  // match, filter, window or non-default aggregate. Lower complexity breaks ties in gain.
  int compute_complexity() const;

  // Returns a hash that is stable across machines and runs, used for tie-breaking and seeds.
  std::uint64_t compute_plan_hash() const;
  bool operator==(const FeaturePlan&) const = default;
};

// Return the name used in recipes, which may differ from the enumerator and must not change.
std::string_view to_string(KeyMatchMode mode);
std::string_view to_string(TemporalJoinType type);

}  // namespace lakelift
