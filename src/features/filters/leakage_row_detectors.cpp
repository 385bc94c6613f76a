// The detectors of columns that hold the target of individual rows.

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "execution/plan_tables.h"
#include "execution/table_join.h"
#include "features/filters/leakage_checks.h"
#include "features/filters/leakage_detector.h"
#include "features/filters/leakage_linkage.h"
#include "features/filters/leakage_sketch.h"
#include "features/parameters.h"

namespace lakelift {
namespace {

Feature make_non_null_indicator(Feature column) {
  for (double& value : column.values) value = std::isnan(value) ? 0 : 1;
  column.categorical = false;
  return column;
}

class MonotoneDetector : public LeakDetector {
 public:
  MonotoneDetector(const CandidateShard& shard, const LeakageInput& input)
      : shard_(shard), input_(input), prefilter_(input.target) {}

  std::optional<double> score_candidate(std::size_t candidate) const override {
    const Candidate& stored = shard_.candidates[candidate];
    return prefilter_.score_monotone(stored, {stored, shard_.groupings});
  }

  std::optional<Leak> check_candidate(std::size_t candidate) const override {
    const auto& groups = shard_.groupings[shard_.candidates[candidate].grouping].row_groups;
    const Feature binned = shard_.make_binned_feature(candidate);
    if (restates_target(input_, binned, groups) &&
        restates_target(input_, shard_.compute_exact_feature(candidate), groups))
      return Leak{*shard_.plans[candidate], "restates the target"};
    if (input_.target.categorical &&
        restates_target(input_, make_non_null_indicator(binned), groups))
      return Leak{*shard_.plans[candidate], "its missing values restate the target"};
    return std::nullopt;
  }

 private:
  const CandidateShard& shard_;
  const LeakageInput& input_;
  LeakagePrefilter prefilter_;
};

class PartialCopyDetector : public LeakDetector {
 public:
  PartialCopyDetector(const CandidateShard& shard, const LeakageInput& input)
      : shard_(shard), input_(input), prefilter_(input.target) {}

  std::optional<double> score_candidate(std::size_t candidate) const override {
    // A lagged value is legitimate, even if it often equals the target, as a stable price does.
    if (shard_.plans[candidate]->is_lagged()) return std::nullopt;
    const Candidate& stored = shard_.candidates[candidate];
    return prefilter_.score_partial_copy(stored, {stored, shard_.groupings});
  }

  std::optional<Leak> check_candidate(std::size_t candidate) const override {
    if (!is_partial_copy(input_.target, shard_.compute_exact_feature(candidate)))
      return std::nullopt;
    return Leak{*shard_.plans[candidate], "copies the target in part"};
  }

 private:
  const CandidateShard& shard_;
  const LeakageInput& input_;
  LeakagePrefilter prefilter_;
};

// Returns whether `plan` aggregates all the rows that one key join matches, up to the row's time.
bool is_plain_key_join(const FeaturePlan& plan) {
  const JoinPlan& join = plan.path.last();
  return plan.path.joins().size() == 1 && !join.keys.empty() && join.where.empty() &&
         join.unpivot_pattern.empty() && !join.has_window() && !plan.is_lagged();
}

class SupersetDetector : public LeakDetector {
 public:
  SupersetDetector(const CandidateShard& shard, const LeakageInput& input)
      : shard_(shard), input_(input), sketch_(input.sample_rows) {
    std::vector<double> targets;
    targets.reserve(input.sample_rows.size());
    for (const std::uint32_t row : input.sample_rows) targets.push_back(input.target.values[row]);
    sketch_.add_response(targets);
    for (std::size_t i = 0; i < shard.candidates.size(); ++i) {
      const std::uint32_t table = shard.candidates[i].table;
      if (!tables_.contains(table) && is_plain_key_join(*shard.plans[i]))
        tables_.emplace(table, shard.index.open_table(table));
    }
  }

  // Prefers the tables with the most column names in common with the input. Among those, prefers
  // a correlation with the target, which a mean that includes the row's own target has.
  std::optional<double> score_candidate(std::size_t candidate) const override {
    const FeaturePlan& plan = *shard_.plans[candidate];
    if (!is_plain_key_join(plan)) return std::nullopt;
    const Candidate& stored = shard_.candidates[candidate];
    const TableInfo& info = tables_.at(stored.table)->info();
    const auto has_unique_values = [&](const KeyPair& key) {
      const ColumnInfo& column = get_column_info(info, key.right);
      return info.part_count == 1 && column.distinct_count == column.non_null_count;
    };
    if (std::ranges::any_of(plan.path.last().keys, has_unique_values)) return std::nullopt;
    const double common_name_count =
        std::ranges::count_if(input_.sampled_columns,
                              [&](const auto& c) { return info.find_column(c.name).has_value(); });
    const double correlation =
        stored.categorical ? 0 : sketch_.correlate({stored, shard_.groupings}).coefficient;
    return -std::max(common_name_count - plan.path.last().keys.size(), 0.0) - correlation;
  }

  std::optional<Leak> check_candidate(std::size_t candidate) const override {
    const JoinPlan& plan = shard_.plans[candidate]->path.last();
    const TypedTable& lake = *tables_.at(shard_.candidates[candidate].table);
    const auto column = find_linked_target(input_, lake, match_sample_rows(plan, lake));
    if (!column) return std::nullopt;
    return Leak{FeaturePlan::from_join(plan, lake.info().columns[*column]),
                "holds the input rows and their target"};
  }

 private:
  // Returns no rows for a join to single rows, which the other detectors cover.
  std::vector<LinkedRow> match_sample_rows(const JoinPlan& plan, const TypedTable& lake) const {
    const ProbeSideCache probe_side(*shard_.table);
    TableJoin join(probe_side, probe_side.get_probes(plan), plan.keys, lake,
                   make_parent_opener(shard_.index));
    const JoinResult joined = join.execute(plan);
    std::vector<LinkedRow> rows;
    if (!joined.matches.fans_out) return rows;
    std::size_t pair_count = 0;
    for (std::uint32_t i = 0; i < input_.sample_rows.size() && pair_count < kMaxLinkedPairs; ++i) {
      const std::uint32_t probe = joined.grouping->row_groups[input_.sample_rows[i]];
      if (!joined.matches.is_matched(probe)) continue;
      const auto lake_rows = joined.matches.get_rows(joined.matches.probe_ranges[probe]);
      rows.push_back({i, {lake_rows.begin(), lake_rows.end()}});
      pair_count += lake_rows.size();
    }
    return rows;
  }

  const CandidateShard& shard_;
  const LeakageInput& input_;
  CorrelationSketch sketch_;
  std::map<std::uint32_t, std::shared_ptr<const TypedTable>> tables_;
};

}  // namespace

std::unique_ptr<LeakDetector> make_monotone_detector(const CandidateShard& shard,
                                                     const LeakageInput& input) {
  return std::make_unique<MonotoneDetector>(shard, input);
}

std::unique_ptr<LeakDetector> make_partial_copy_detector(const CandidateShard& shard,
                                                         const LeakageInput& input) {
  return std::make_unique<PartialCopyDetector>(shard, input);
}

std::unique_ptr<LeakDetector> make_superset_detector(const CandidateShard& shard,
                                                     const LeakageInput& input) {
  return std::make_unique<SupersetDetector>(shard, input);
}

}  // namespace lakelift
