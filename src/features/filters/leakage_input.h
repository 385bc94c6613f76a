#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "table/column_type.h"
#include "table/feature.h"

namespace lakelift {

struct Dataset;

// A partition of the input rows. Groups are numbered from 0 and may be empty.
struct RowPartition {
  std::vector<std::uint32_t> row_groups;
  std::uint32_t group_count = 0;
};

// The cells of an input column in the rows `LeakageInput::sample_rows`.
struct InputColumnSample {
  std::string name;
  ColumnKind kind = ColumnKind::number;
  std::vector<double> numbers{};     // for numbers and dates; NaN for null
  std::vector<std::string> texts{};  // for text; empty for null
};

// What leak detection needs of the input table. It is sent to each shard, because a worker has only
// the join columns.
struct LeakageInput {
  Feature target;  // NaN for unlabeled rows
  // The granularities at which a lake column may vary: the partitions by each input column with
  // repeated values, numbered in value order, and then by pairs of those columns.
  std::vector<RowPartition> partitions{};
  std::vector<std::uint32_t> sample_rows{};  // labeled, in random order, with classes balanced
  std::vector<InputColumnSample> sampled_columns{};  // all but the target
  std::vector<std::uint32_t> rows_by_time{};         // empty if the table has no dates
  double sampled_fraction = 1;  // of the user's rows, if the dataset is a sample of them
};

// `dataset` must have a target.
LeakageInput make_leakage_input(const Dataset& dataset);

// Returns the labeled rows in random order. For a categorical target, alternates between the two
// largest classes and omits the rest, because a transform of the target must separate those two.
std::vector<std::uint32_t> make_scan_order(const Feature& target);

// Returns each row's independent observation of `column`: its group in whichever of `join_groups`
// and the partitions of `input` has the fewest groups with a value, among those that determine that
// value. A column that is joined by city and month, but is constant for a city, has one observation
// per city. For a numeric target, so has each period during which the column does not change.
std::vector<std::uint32_t> find_observation_units(const LeakageInput& input, const Feature& column,
                                                  std::span<const std::uint32_t> join_groups);

}  // namespace lakelift
