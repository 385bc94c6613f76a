#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "catalog/table_roles.h"
#include "catalog/time_columns.h"
#include "catalog/time_names.h"

// Compares the several dates of a table's rows, to tell the event time from the others.

namespace lakelift {

// A time column with its values.
struct RowDate {
  TimeColumnSpec spec;
  std::size_t column;          // index of the first of `spec.columns`
  std::vector<double> starts;  // for each row; NaN for null and for an open end such as 9999-12-31
  std::size_t count = 0;       // of the starts that are not NaN
  double min_start = 0;
  double max_start = 0;

  static RowDate read(const TypedTable& table, TimeColumnSpec spec);

  bool has_hint(TimeNameHint hint) const { return has_time_hint(spec.columns.front(), hint); }
};

// Returns whether the values of a column are distinct, apart from a few duplicated rows.
bool has_one_row_per_value(const TypedTable& table, std::size_t column);

// Returns whether `a` is earlier than `b` in more rows than it is later.
bool precedes(const RowDate& a, const RowDate& b);

// Returns whether `coarse` only repeats the year or month of `fine`.
bool is_redundant_period(const RowDate& coarse, const RowDate& fine);

// The times of a regular series: evenly spaced, and either days apart or with equal numbers of
// rows.
struct TimeSeries {
  Duration spacing;
  bool is_panel;      // the times have equal numbers of rows, and more than one
  bool is_month_end;  // so each time ends its period
};

// Returns nullopt if `date` does not label a regular series.
std::optional<TimeSeries> find_time_series(const RowDate& date);

// Returns whether `later` usually follows `first` by a large part of the table's history.
bool has_long_delay(const RowDate& first, const RowDate& later);

// Returns whether `later` looks like a date of last activity, which each new event overwrites.
bool is_last_activity(const RowDate& creation, const RowDate& later);

// The ways to group a table's rows into entities: by each id or category, and by all ids together.
class EntityGroupings {
 public:
  EntityGroupings(const TypedTable& table, std::span<const InferredRole> roles);

  // Returns whether `fixed` is constant within the entities of some grouping, and `varying` is not.
  bool is_attribute(const RowDate& fixed, const RowDate& varying) const;

  // Returns whether, for some grouping, each entity's rows cover consecutive, disjoint intervals.
  bool has_consecutive_intervals(const RowDate& start, const RowDate& end) const;

 private:
  struct Grouping {
    std::vector<std::uint32_t> row_entities;
    bool is_by_id;
  };
  std::vector<Grouping> groupings_;
};

}  // namespace lakelift
