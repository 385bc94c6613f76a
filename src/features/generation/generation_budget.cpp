#include <algorithm>
#include <numeric>

#include "distributed/sharded_calls.h"
#include "execution/unpivot.h"
#include "features/generation/feature_generator.h"
#include "features/parameters.h"
#include "table/column_roles.h"

namespace lakelift {
namespace {

struct GenerationCost {
  double basic_bytes = 0;
  double full_bytes = 0;
  double full_cells = 0;
  bool is_panel = false;  // nearly every key has every period, so sums and counts add little
};

GenerationCost estimate_cost(const JoinDiscoveryContext& context, const JoinCandidate& join) {
  const QueryTable& query = context.query();
  const auto lake = context.index().open_table(join.table);
  const TableInfo& info = lake->info();
  const bool has_key = !join.last_join().keys.empty();
  const double key_count = has_key ? join.lake_key_count : 1;
  const double column_count = info.columns.size();
  const bool is_as_of =
      query.is_point_in_time() &&
      (query.time_spec().is_step_counter || context.catalog().get_time(join.table).event_time ||
       !find_column_families(info).empty());
  const bool fans_out = info.row_count > kMinOneToManyRowsPerKey * key_count || is_as_of;
  double period_count = 0;
  for (const ColumnInfo& column : info.columns) {
    if (fans_out && detect_time_unit(column))
      period_count = std::max<double>(period_count, column.distinct_count);
  }
  const bool has_time = !query.time_columns.empty() && (period_count > 0 || is_as_of);
  const double probe_count = has_time ? query.row_count() : query.count_keys(join.source_columns);
  if (!fans_out) return {.basic_bytes = column_count * probe_count};

  const double feature_count = has_time ? kFullDepthTemporalFeatures : kFullDepthFeatures;
  const bool is_panel = has_key && period_count > 1 &&
                        (!query.is_point_in_time() || query.is_time_inferred) &&
                        key_count * period_count < kMaxPanelSparsity * info.row_count;
  // A long-format table produces about one byte per matched cell.
  const auto cell_count = std::min<double>(info.row_count, kMaxEstimatedRowsPerProbe * probe_count);
  return {.basic_bytes = column_count * (kBasicDepthFeatures * probe_count + cell_count),
          .full_bytes = column_count * feature_count * probe_count,
          .full_cells = column_count * feature_count * (probe_count + info.row_count / 2.0),
          .is_panel = is_panel};
}

}  // namespace

std::vector<GenerationBudget> allocate_budgets(const JoinCandidates& joins,
                                               const ShardedDiscovery& discovery) {
  std::vector<GenerationCost> estimates;
  double bytes = 0;
  double panel_cells = 0;
  for (const auto& next : discovery.per_shard.call_per_item<&estimate_cost>(joins)) {
    if (bytes > kMaxBasicBytes) break;
    estimates.push_back(next);
    bytes += next.basic_bytes;
    panel_cells += next.is_panel ? next.full_cells : 0;
  }

  // Lowest cost per matched row first. Panels are similar, so all or none get full depth.
  std::vector<std::size_t> order(estimates.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) {
    const bool is_time_only = joins[i].last_join().get_left_columns().empty();
    return std::pair(is_time_only, estimates[i].full_cells / joins[i].matched_rows);
  });
  std::vector<GenerationBudget> budgets(estimates.size());
  double used_cells = 0;
  for (const std::size_t i : order) {
    const GenerationCost& cost = estimates[i];
    // The first table is exempt from the limit, because it may be the lake's main table.
    const bool is_full = (used_cells + cost.full_cells <= kMaxFullDepthCells || used_cells == 0) &&
                         (!cost.is_panel || panel_cells <= kMaxPanelCells || used_cells == 0);
    used_cells += is_full ? cost.full_cells : 0;
    const double join_bytes = std::min(
        cost.basic_bytes + (is_full ? kFullDepthBytesMargin * cost.full_bytes : 0), kMaxBasicBytes);
    budgets[i] = {is_full ? GenerationDepth::full : GenerationDepth::basic,
                  static_cast<std::size_t>(join_bytes + kSpareBytes / estimates.size())};
  }
  return budgets;
}

}  // namespace lakelift
