#pragma once

#include <string_view>
#include <vector>

#include "table/column_type.h"

// The aggregates and their properties. No switch over Aggregate has a default, so after you add an
// enumerator, -Wswitch reports each location that must handle it.

namespace lakelift {

// The function that reduces the matching lake rows to one value. Nulls are ignored.
enum class Aggregate {
  mean,
  sum,
  min,
  max,
  most_frequent,  // ties go to the first value in sort order
  latest,         // the default aggregate at the last timestamp with a non-null value
  distinct,       // number of distinct values; 0 if no row matches
  count,          // number of rows, including those with nulls; 0 if no row matches
  distance,       // km to the nearest point, even beyond `max_km`
};

// One row of the table in get_aggregate_info().
struct AggregateInfo {
  // The kinds of column that an aggregate reads.
  enum class Input { none, number, number_or_date, any_kind };
  enum class Result {
    value,     // has the column's kind, and the aggregate of a single value is that value
    quantity,  // a number, whatever the column's kind
    count,     // a number that is 0 rather than null if no row matches
  };
  // The condition that the last join of the plan must have.
  enum class Join { any_join, temporal, nearest };

  std::string_view name;         // used in recipes and plan hashes, so it must not change
  std::string_view description;  // followed by the column's name, unless `input` is `none`
  Input input;
  Result result;
  Join join;
  int complexity;  // added to the plan's, unless this is the column's default aggregate
};

// Returns an empty `name` if `aggregate` is not an enumerator.
constexpr AggregateInfo get_aggregate_info(Aggregate aggregate) {
  using enum AggregateInfo::Input;
  using enum AggregateInfo::Result;
  using enum AggregateInfo::Join;
  switch (aggregate) {
    case Aggregate::mean:
      return {"mean", "mean of", number_or_date, value, any_join, 1};
    case Aggregate::sum:
      return {"sum", "sum of", number, value, any_join, 1};
    case Aggregate::min:
      return {"min", "min of", number_or_date, value, any_join, 1};
    case Aggregate::max:
      return {"max", "max of", number_or_date, value, any_join, 1};
    case Aggregate::most_frequent:
      return {"most_frequent", "most frequent", any_kind, value, any_join, 1};
    case Aggregate::latest:
      return {"latest", "latest", any_kind, value, temporal, 0};
    case Aggregate::distinct:
      return {"distinct", "count of distinct", any_kind, count, any_join, 1};
    case Aggregate::count:
      return {"count", "count of rows", none, count, any_join, 0};
    case Aggregate::distance:
      return {"distance", "km to the nearest row", none, quantity, nearest, 0};
  }
  return {};
}

constexpr std::string_view to_string(Aggregate aggregate) {
  return get_aggregate_info(aggregate).name;
}

// Returns whether the result of `aggregate` is of the same kind as its column.
constexpr bool preserves_kind(Aggregate aggregate) {
  return get_aggregate_info(aggregate).result == AggregateInfo::Result::value;
}

constexpr Aggregate get_default_aggregate(ColumnKind kind) {
  return kind == ColumnKind::text ? Aggregate::most_frequent : Aggregate::mean;
}

// Returns every enumerator of Aggregate.
inline std::vector<Aggregate> list_aggregates() {
  std::vector<Aggregate> aggregates;
  for (int i = 0; !to_string(Aggregate{i}).empty(); ++i) aggregates.push_back(Aggregate{i});
  return aggregates;
}

}  // namespace lakelift
