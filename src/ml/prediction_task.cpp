#include "ml/prediction_task.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ml/parameters.h"

namespace lakelift {
namespace {

std::vector<Fold> make_leave_one_out_folds(std::span<const RowList> parts) {
  std::vector<Fold> folds;
  for (std::size_t k = 0; k < parts.size(); ++k)
    if (!parts[k].empty()) folds.push_back({concat_other_folds(parts, k), parts[k]});
  return folds;
}

// Returns one fold per period from index `first` on, trained on all earlier periods. Latest first.
std::vector<Fold> make_expanding_window_folds(std::span<const RowList> periods, std::size_t first) {
  std::vector<Fold> folds;
  for (std::size_t k = periods.size(); k-- > first;)
    folds.push_back({concat_other_folds(periods.first(k + 1), k), periods[k]});
  return folds;
}

// Adjacent times are autocorrelated, so a long series is split into fewer, longer periods.
std::vector<RowList> make_independent_periods(const PredictionTask& task, const RowList& rows) {
  const auto count = static_cast<std::size_t>(kPeriodsPerSqrtRow * std::sqrt(rows.size()));
  return split_by_time(rows, task.times,
                       std::clamp(count, kMinIndependentBlocks, kMaxIndependentPeriods));
}

// Returns the block index of each of `rows`. Rows in no block form one extra cluster.
RowClustering make_clustering(std::span<const RowList> blocks, const RowList& rows,
                              std::size_t row_count) {
  IdList cluster_ids(row_count, blocks.size());
  for (std::uint32_t k = 0; k < blocks.size(); ++k)
    for (const std::uint32_t row : blocks[k]) cluster_ids[row] = k;
  return {gather(cluster_ids, rows), blocks.size() + 1};
}

}  // namespace

std::vector<Fold> make_cv_folds(const PredictionTask& task, const RowList& rows,
                                std::size_t fold_count, std::uint64_t seed) {
  if (!task.times.empty()) {
    std::vector<RowList> periods = split_by_time(rows, task.times, fold_count);
    if (periods.size() > 1) {
      for (const std::uint32_t row : rows)
        if (std::isnan(task.times[row])) periods.front().push_back(row);
      // The earliest rows have too little history, so they are cross-validated among themselves.
      const std::size_t early_count = periods.size() / 2;
      const auto early = concat_other_folds(std::span(periods).first(early_count), early_count);
      std::vector<Fold> folds = make_expanding_window_folds(periods, early_count);
      const auto early_parts = assign_folds(early, task.target, {}, kEarlyRowFoldCount, seed);
      for (Fold& fold : make_leave_one_out_folds(early_parts)) folds.push_back(std::move(fold));
      return folds;
    }
  }
  return make_leave_one_out_folds(assign_folds(rows, task.target, task.groups, fold_count, seed));
}

std::vector<Fold> make_outer_folds(const PredictionTask& task, const RowList& rows,
                                   std::size_t fold_count) {
  if (task.times.empty()) return make_cv_folds(task, rows, fold_count, task.seed);
  // Only the later half is tested, so no fold has far fewer training rows than the final model.
  const std::vector<RowList> periods = split_by_time(rows, task.times, 2 * fold_count);
  return make_expanding_window_folds(periods, (periods.size() + 1) / 2);
}

std::vector<RowList> make_independent_blocks(const PredictionTask& task, const RowList& rows) {
  if (!task.times.empty()) {
    std::vector<RowList> periods = make_independent_periods(task, rows);
    if (periods.size() >= kMinIndependentBlocks / 2) return periods;
  }
  return group_rows(rows, task.groups);
}

Observations make_observations(const PredictionTask& task, RowList rows) {
  Observations observations{.independent_count = rows.size()};
  const auto add = [&](std::span<const RowList> blocks, std::size_t min_count) {
    if (blocks.size() >= min_count)
      observations.clusterings.push_back(make_clustering(blocks, rows, task.target.values.size()));
  };
  if (!task.groups.empty()) {
    const std::vector<RowList> groups = group_rows(rows, task.groups);
    observations.independent_count = groups.size();
    add(groups, 0);
  }
  if (!task.times.empty()) add(make_independent_periods(task, rows), kMinIndependentBlocks);
  for (const IdList& ids : task.target_encoded) add(group_rows(rows, ids), kMinIndependentBlocks);
  observations.rows = std::move(rows);
  return observations;
}

}  // namespace lakelift
