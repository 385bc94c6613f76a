#include "execution/executor.h"

#include <algorithm>
#include <cmath>
#include <iterator>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/parallel_ranges.h"
#include "execution/aggregate.h"
#include "execution/parameters.h"
#include "execution/staleness.h"
#include "execution/table_join.h"

namespace lakelift {
namespace {

// The result of executing one join path for a range of input rows.
class ExecutedPath {
 public:
  ExecutedPath(const JoinPath& path, const ProbeSideCache& input, const PlanTables& lake)
      : input_(input.table()), table_(lake.get_table(path.last())) {
    const std::span<const JoinPlan> joins = path.joins();
    std::shared_ptr<const ProbeSet> probes = input.get_probes(joins.front());
    for (std::size_t step = 0; step < joins.size(); ++step) {
      const JoinPlan& plan = joins[step];
      TableJoin join(input, probes, plan.keys, lake.get_table(plan), lake.make_parent_opener());
      std::ranges::copy(join.key_result().fuzzy_examples, std::back_inserter(fuzzy_examples_));
      if (step + 1 < joins.size()) {
        probes = std::make_shared<const ProbeSet>(join.follow_lookup(plan, joins[step + 1]));
        continue;
      }
      result_ = join.execute(plan);
      if (plan.is_as_of())
        age_meter_.emplace(input.get_intervals(*probes, *plan.temporal),
                           join.get_row_times(*plan.temporal));
    }
    row_ranges_ = std::make_shared<const std::vector<std::uint32_t>>(
        gather(result_.matches.probe_ranges, result_.grouping->row_groups));

    JoinPlan displayed_join = joins.front();
    displayed_join.temporal = path.last().temporal;
    unmatched_examples_ = find_top_unmatched(displayed_join.get_left_columns());
  }

  ExecutedFeature compute_feature(const FeaturePlan& plan) const {
    const JoinMatches& matches = result_.matches;
    const RowGrouping& probes = *result_.grouping;
    if (plan.aggregate == Aggregate::distance) {
      const std::vector<double>& km = result_.distances_km;
      const auto has_value = [&](std::size_t probe) { return !std::isnan(km[probe]); };
      const auto row_groups = std::make_shared<const std::vector<std::uint32_t>>(probes.row_groups);
      return {{"", row_groups, {.values = km}},
              false,
              probes.count_rows_if(has_value),
              fuzzy_examples_};
    }
    ExecutedFeature feature{
        {"", row_ranges_}, matches.fans_out, 0, fuzzy_examples_, unmatched_examples_};
    std::vector<double> value_times;
    feature.column.groups = compute_values(plan, value_times);
    const auto has_value = [&](std::size_t probe) {
      return !std::isnan(feature.column.groups.values[matches.probe_ranges[probe]]);
    };
    std::vector<std::uint32_t> probe_ranges = matches.probe_ranges;
    for (std::size_t probe = 0; age_meter_ && probe < probe_ranges.size(); ++probe) {
      if (!has_value(probe)) continue;
      const double value_time = value_times.empty() ? NAN : value_times[probe_ranges[probe]];
      const DataAges ages = age_meter_->measure(probe, value_time);
      feature.max_ages = get_max_ages(feature.max_ages, ages);
      if (!plan.max_ages || !is_stale(ages, *plan.max_ages)) continue;
      probe_ranges[probe] = JoinMatches::kNullProbe;
      feature.stale_row_count += probes.group_sizes[probe];
    }
    if (feature.stale_row_count > 0) {
      feature.column.row_groups = std::make_shared<const std::vector<std::uint32_t>>(
          gather(probe_ranges, probes.row_groups));
    }
    feature.matched_row_count = probes.count_rows_if([&](std::size_t probe) {
      return probe_ranges[probe] >= JoinMatches::kFirstMatch && has_value(probe);
    });
    return feature;
  }

 private:
  // For `latest`, also sets `value_times` to the availability time of each range's value.
  GroupValues compute_values(const FeaturePlan& plan, std::vector<double>& value_times) const {
    if (plan.aggregate == Aggregate::count) return {.values = count_matched_rows(result_.matches)};
    const DecodedColumn column(table_, plan.column);
    if (plan.aggregate == Aggregate::latest)
      value_times = find_latest_times(result_.matches, column);
    GroupValues groups = make_group_values(
        compute_aggregate(result_.matches, column, plan.aggregate), column, plan.aggregate);
    groups.kind = plan.result_kind();  // a column that is now all null has no inferable kind
    return groups;
  }

  std::vector<std::string> find_top_unmatched(const std::vector<std::string>& columns) const {
    const RowGrouping& probes = *result_.grouping;
    std::vector<std::uint32_t> unmatched = find_indices(
        probes.group_count, [&](std::size_t probe) { return !result_.matches.is_matched(probe); });
    const auto examples_end = unmatched.begin() + std::min(unmatched.size(), kMaxUnmatchedExamples);
    std::ranges::partial_sort(unmatched, examples_end, {}, [&](std::uint32_t probe) {
      return std::pair(UINT32_MAX - probes.group_sizes[probe], probe);
    });
    std::vector<std::string> examples;
    for (const std::uint32_t probe : std::span(unmatched.begin(), examples_end)) {
      std::vector<std::string_view> cells;
      for (const std::string& name : columns) {
        const DictionaryColumn& column = input_.cells(input_.require_column(name, "join on"));
        const std::string_view cell = column.raw_values[column.row_codes[probes.first_rows[probe]]];
        cells.push_back(cell.empty() ? "(empty)" : cell);
      }
      examples.push_back(fmt::to_string(fmt::join(cells, ", ")));
    }
    return examples;
  }

  const InputTable& input_;
  const TypedTable& table_;
  JoinResult result_{};
  std::optional<AgeMeter> age_meter_;  // as-of joins only
  std::shared_ptr<const std::vector<std::uint32_t>> row_ranges_;
  std::vector<FuzzyMatch> fuzzy_examples_;
  std::vector<std::string> unmatched_examples_;
};

// Concatenates row slices of a numeric feature.
ExecutedFeature concatenate_slices(std::vector<ExecutedFeature> slices) {
  ExecutedFeature result = std::move(slices.front());
  if (slices.size() == 1) return result;
  std::vector<std::uint32_t> row_groups = *result.column.row_groups;
  std::vector<double>& values = result.column.groups.values;
  for (const ExecutedFeature& part : std::span(slices).subspan(1)) {
    for (const auto group : *part.column.row_groups) row_groups.push_back(values.size() + group);
    values.insert(values.end(), part.column.groups.values.begin(), part.column.groups.values.end());
    result.fans_out = result.fans_out || part.fans_out;
    result.matched_row_count += part.matched_row_count;
    result.stale_row_count += part.stale_row_count;
    result.max_ages = get_max_ages(result.max_ages, part.max_ages);
  }
  result.column.row_groups = std::make_shared<std::vector<std::uint32_t>>(std::move(row_groups));
  return result;
}

bool is_sliced(const JoinPath& path, std::size_t row_count) {
  return path.last().is_radius_join() && row_count > kRadiusJoinSliceRows;
}

// All `plans` must have the same path.
std::vector<ExecutedFeature> execute_path(std::span<const FeaturePlan> plans,
                                          const ProbeSideCache& input, const PlanTables& lake) {
  const JoinPath& path = plans.front().path;
  const std::size_t row_count = input.table().row_count();
  const bool sliced = is_sliced(path, row_count);
  const std::size_t slice_count =
      sliced ? (row_count + kRadiusJoinSliceRows - 1) / kRadiusJoinSliceRows : 1;

  std::vector parts(plans.size(), std::vector<ExecutedFeature>(slice_count));
  parallel_for(slice_count, [&](std::size_t slice) {
    const auto begin = static_cast<std::uint32_t>(slice * kRadiusJoinSliceRows);
    const ProbeSideCache slice_input(
        input.table(), {begin, std::min<std::uint32_t>(begin + kRadiusJoinSliceRows, row_count)});
    const ExecutedPath joined(path, sliced ? slice_input : input, lake);
    parallel_for(plans.size(), [&](auto i) { parts[i][slice] = joined.compute_feature(plans[i]); });
  });
  std::vector<ExecutedFeature> results;
  results.reserve(parts.size());
  for (auto& slices : parts) results.push_back(concatenate_slices(std::move(slices)));
  return results;
}

}  // namespace

void prepare_probes(std::span<const FeaturePlan> plans, const ProbeSideCache& input) {
  const InputTable& table = input.table();
  // Serial, so that the missing column that is reported does not depend on thread scheduling.
  for (const FeaturePlan& plan : plans) {
    const JoinPlan& first = plan.path.joins().front();
    for (const std::string& name : first.get_left_columns()) table.require_column(name, "join on");
    if (!is_sliced(plan.path, table.row_count())) input.get_probes(first);
  }
}

std::vector<ExecutedFeature> execute_plans(std::span<const FeaturePlan> plans,
                                           const ProbeSideCache& input, const PlanTables& lake) {
  prepare_probes(plans, input);
  std::vector<std::vector<std::uint32_t>> plans_by_path;
  for (std::uint32_t i = 0; i < plans.size(); ++i) {
    const auto found = std::ranges::find(plans_by_path, plans[i].path, [&](const auto& members) {
      return plans[members.front()].path;
    });
    (found == plans_by_path.end() ? plans_by_path.emplace_back() : *found).push_back(i);
  }

  std::vector<ExecutedFeature> results(plans.size());
  parallel_for(plans_by_path.size(), [&](std::size_t path) {
    const std::vector<std::uint32_t>& members = plans_by_path[path];
    std::vector<FeaturePlan> path_plans;
    path_plans.reserve(members.size());
    for (const std::uint32_t i : members) path_plans.push_back(plans[i]);
    std::vector<ExecutedFeature> features = execute_path(path_plans, input, lake);
    for (std::size_t i = 0; i < members.size(); ++i) results[members[i]] = std::move(features[i]);
  });
  return results;
}

std::vector<ExecutedFeature> execute_plans(std::span<const FeaturePlan> plans,
                                           const InputTable& table, const Index& index) {
  return execute_plans(plans, ProbeSideCache(table), PlanTables(plans, make_index_opener(index)));
}

}  // namespace lakelift
