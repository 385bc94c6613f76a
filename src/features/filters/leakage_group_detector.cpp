// The detector of columns that hold a statistic of the target by group.

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/parallel.h"
#include "base/random.h"
#include "execution/executor.h"
#include "features/filters/leakage_detector.h"
#include "features/filters/leakage_group_check.h"
#include "features/filters/leakage_sketch.h"
#include "features/parameters.h"

namespace lakelift {
namespace {

// The target's statistics in a sample of the groups of one partition of the input rows.
class PartitionSketch {
 public:
  PartitionSketch() = default;
  PartitionSketch(const TargetStatistics& statistics, std::span<const std::uint32_t> row_groups)
      : row_groups_(row_groups) {
    std::vector<TargetGroup> groups = statistics.make_groups(row_groups);
    if (groups.size() < kMinStatisticGroups) return;
    Random(0).shuffle(groups);
    std::ranges::stable_partition(groups, &TargetGroup::is_fully_labeled);
    groups.resize(std::min(groups.size(), kSketchGroups));
    std::vector<std::uint32_t> first_rows;
    for (const TargetGroup& group : groups) {
      first_rows.push_back(group.rows.front());
      row_pairs_.emplace_back(group.rows.front(), group.rows.back());
    }
    sketch_ = CorrelationSketch(std::move(first_rows));
    for (const std::vector<GroupEstimate>& estimates : statistics.compute_estimates(groups)) {
      std::vector<double> values(estimates.size());
      std::ranges::transform(estimates, values.begin(), &GroupEstimate::value);
      sketch_.add_response(values);
    }
  }

  std::span<const std::uint32_t> row_groups() const { return row_groups_; }

  // Returns whether some sampled group has rows in different groups of `other`.
  bool spans_groups_of(std::span<const std::uint32_t> other) const {
    return std::ranges::any_of(row_pairs_,
                               [&](const auto& p) { return other[p.first] != other[p.second]; });
  }

  // Returns the z-score of the candidate's strongest correlation with a statistic. Returns 0 if it
  // is weak, or if the candidate varies within a group.
  double score_bins(const BinsByRow& bins) const {
    const auto differs = [&](const auto& pair) { return bins[pair.first] != bins[pair.second]; };
    if (row_pairs_.empty() || std::ranges::any_of(row_pairs_, differs)) return 0;
    const auto [coefficient, group_count] = sketch_.correlate(bins);
    if (group_count < kMinStatisticGroups || coefficient < kMinStatisticCorrelation) return 0;
    return std::atanh(std::min(coefficient, kMaxSketchCorrelation)) * std::sqrt(group_count);
  }

 private:
  std::span<const std::uint32_t> row_groups_;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> row_pairs_;  // two rows of each group
  CorrelationSketch sketch_;
};

struct GroupColumn {
  Feature feature;
  bool is_aggregate = false;  // of lake rows with different values, unlike a stored statistic
};

GroupColumn execute_group_column(const CandidateShard& shard, const FeaturePlan& plan) {
  std::vector<FeaturePlan> plans{plan};
  const bool selects_value = plan.has_default_aggregate() || plan.aggregate == Aggregate::latest;
  if (selects_value) {
    plans.push_back(plan);
    plans.back().aggregate = Aggregate::distinct;
  }
  const std::vector<ExecutedFeature> executed = execute_plans(plans, *shard.table, shard.index);
  const AddedColumn& column = executed.front().column;
  const auto has_several = [](double distinct_count) { return distinct_count > 1; };
  const bool is_aggregate =
      selects_value ? std::ranges::any_of(executed.back().column.groups.values, has_several)
                    : executed.front().fans_out;
  return {column.groups.gather(*column.row_groups), is_aggregate};
}

class GroupStatisticDetector : public LeakDetector {
 public:
  GroupStatisticDetector(const CandidateShard& shard, const LeakageInput& input)
      : shard_(shard),
        input_(input),
        statistics_(input.target),
        sketches_(shard.groupings.size() + input.partitions.size()),
        sketches_by_grouping_(shard.groupings.size()) {
    const std::size_t grouping_count = shard.groupings.size();
    parallel_for(sketches_.size(), [&](std::size_t i) {
      sketches_[i] = {statistics_, i < grouping_count
                                       ? shard.groupings[i].row_groups
                                       : input.partitions[i - grouping_count].row_groups};
    });
    for (std::size_t g = 0; g < grouping_count; ++g) {
      sketches_by_grouping_[g].push_back(&sketches_[g]);
      for (const PartitionSketch& sketch : std::span(sketches_).subspan(grouping_count))
        if (sketch.spans_groups_of(shard.groupings[g].row_groups))
          sketches_by_grouping_[g].push_back(&sketch);
    }
  }

  std::optional<double> score_candidate(std::size_t candidate) const override {
    const Candidate& stored = shard_.candidates[candidate];
    if (stored.categorical) return std::nullopt;
    const BinsByRow bins(stored, shard_.groupings);
    double z_score = 0;
    for (const PartitionSketch* sketch : sketches_by_grouping_[stored.grouping])
      z_score = std::max(z_score, sketch->score_bins(bins));
    if (z_score == 0 || shard_.plans[candidate]->is_lagged()) return std::nullopt;
    return -z_score;
  }

  std::optional<Leak> check_candidate(std::size_t candidate) const override {
    const Candidate& stored = shard_.candidates[candidate];
    const auto [column, is_aggregate] = execute_group_column(shard_, *shard_.plans[candidate]);
    for (const PartitionSketch* sketch : sketches_by_grouping_[stored.grouping]) {
      if (sketch->score_bins({stored, shard_.groupings}) > 0 &&
          is_group_statistic(statistics_, input_, column, sketch->row_groups(), is_aggregate))
        return Leak{*shard_.plans[candidate], "is a group statistic of the target"};
    }
    return std::nullopt;
  }

 private:
  const CandidateShard& shard_;
  const LeakageInput& input_;
  TargetStatistics statistics_;
  std::vector<PartitionSketch> sketches_;  // of the shard's groupings, then of the input partitions
  // For each grouping: its own sketch, and those of the partitions that are not finer than it.
  std::vector<std::vector<const PartitionSketch*>> sketches_by_grouping_;
};

}  // namespace

std::unique_ptr<LeakDetector> make_group_statistic_detector(const CandidateShard& shard,
                                                            const LeakageInput& input) {
  return std::make_unique<GroupStatisticDetector>(shard, input);
}

}  // namespace lakelift
