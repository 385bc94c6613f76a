#include "correlation/top_correlated.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <tuple>
#include <utility>

#include "base/parallel_ranges.h"
#include "catalog/column_detection.h"
#include "distributed/sharded_calls.h"
#include "distributed/table_projection.h"
#include "execution/aggregate.h"
#include "execution/key_join.h"
#include "execution/matches.h"
#include "join_discovery/key_joins.h"
#include "join_discovery/plan_serialization.h"
#include "join_discovery/query_table.h"
#include "stats/joined_target.h"
#include "stats/rank_correlation.h"

namespace lakelift {
namespace {

// A large table's columns are processed in parallel batches, each of which ranks the target again.
constexpr std::size_t kMinColumnsPerBatch = 4;  // unless they need sorting, which costs more
constexpr std::size_t kMinCellsPerBatch = 500'000;

JoinedTarget make_joined_target(const OrderIndex& target, const JoinMap& map, bool by_lake_row) {
  const std::vector<std::uint32_t>& group_of_lake_row = map.lake_row_groups.front();
  std::vector<std::uint32_t> match_of_group(map.group_count);
  if (by_lake_row) {
    for (std::uint32_t row = 0; row < group_of_lake_row.size(); ++row)
      match_of_group[group_of_lake_row[row]] = row;
  } else {
    std::iota(match_of_group.begin() + 1, match_of_group.end(), 0);
  }
  match_of_group[0] = JoinedTarget::kNoMatch;

  return {target, gather(match_of_group, map.probe_groups),
          by_lake_row ? group_of_lake_row.size() : map.matched_key_count()};
}

// Returns the value of each group's single row, so that only matched values need sorting.
std::vector<double> gather_matched_numbers(std::span<const Column> parts, const JoinMap& map) {
  std::vector<double> numbers(map.matched_key_count(), NAN);
  parallel_for(parts.size(), [&](std::size_t p) {
    const std::vector<std::uint32_t>& groups = map.lake_row_groups[p];
    parts[p].order().for_each([&](std::uint32_t row, std::uint32_t code) {
      if (groups[row] != 0) numbers[groups[row] - 1] = parts[p].number(code);
    });
  });
  return numbers;
}

template <typename GetCategory>
std::optional<Correlation> compute_correlation(const OrderIndex& order, ColumnKind kind,
                                               JoinedTarget& target, std::size_t min_rows,
                                               GetCategory get_category) {
  const TargetRanks& ranks = target.get_ranks(order);
  const auto row_count = static_cast<std::size_t>(ranks.row_count);
  if (row_count < min_rows) return std::nullopt;
  if (kind != ColumnKind::text) {
    if (const auto coefficient = compute_spearman(order, ranks))
      return Correlation{*coefficient, {}, row_count};
  } else if (const auto best = compute_rank_biserial(order, ranks)) {
    return Correlation{best->coefficient, std::string(get_category(best->code)), row_count};
  }
  return std::nullopt;
}

// Returns whether each match is a single row of a single-part table, so that the stored order index
// can be used. Otherwise each column's matched values must be sorted.
bool uses_stored_order(const JoinMap& map) {
  return !map.fans_out && map.lake_row_groups.size() == 1;
}

// Correlates the columns of one lake table with the target, without materializing the join. Not
// thread-safe. `map` must outlive it.
class TableCorrelator {
 public:
  // `target` holds probe ids in place of row ids, so a probe appears once for each of its rows.
  TableCorrelator(const OrderIndex& target, const JoinMap& map)
      : map_(map),
        by_lake_row_(uses_stored_order(map)),
        target_(make_joined_target(target, map, by_lake_row_)) {}

  // Returns nullopt if fewer than `min_rows` rows are non-null, or a side is constant on them.
  std::optional<Correlation> correlate(std::span<const Column> parts, std::size_t min_rows) {
    const ColumnKind kind = parts.front().kind();
    if (by_lake_row_) {
      return compute_correlation(parts.front().order(), kind, target_, min_rows,
                                 [&](std::size_t code) { return parts.front().text(code); });
    }
    if (!map_.fans_out && kind != ColumnKind::text) {
      const OwnedOrderIndex order = OwnedOrderIndex::build(gather_matched_numbers(parts, map_));
      return compute_correlation(order.view(), kind, target_, min_rows, [](auto) { return ""; });
    }
    if (!matches_) matches_ = JoinMatches::from_join_map(map_);
    const DecodedColumn column(parts);
    const Aggregate function = get_default_aggregate(kind);
    const GroupValues groups =
        make_group_values(compute_aggregate(*matches_, column, function), column, function);
    const OwnedOrderIndex order =
        OwnedOrderIndex::build(std::span(groups.values).subspan(JoinMatches::kFirstMatch));
    return compute_correlation(order.view(), kind, target_, min_rows,
                               [&](std::size_t code) { return groups.categories[code]; });
  }

 private:
  const JoinMap& map_;
  bool by_lake_row_;
  std::optional<JoinMatches> matches_;  // computed when a column first needs aggregation
  JoinedTarget target_;
};

struct RankedJoin {
  std::size_t table = 0;
  std::size_t rank = 0;
  std::vector<KeyPair> keys;
};

struct RankedCorrelation {
  std::size_t join_rank = 0;
  std::size_t column = 0;  // of the lake table
  Correlation correlation;
  std::optional<FeaturePlan> plan{};  // set only for a shard's top results
};

using Ranking = std::vector<RankedCorrelation>;

Ranking merge_rankings(std::vector<Ranking> lists, std::size_t max_count) {
  Ranking all = concatenate(std::move(lists));
  const auto kept = all.begin() + std::min(all.size(), max_count);
  std::ranges::partial_sort(all, kept, {}, [](const RankedCorrelation& c) {
    return std::tuple(-std::abs(c.correlation.coefficient), c.join_rank, c.column);
  });
  all.erase(kept, all.end());
  return all;
}

// Executes a CorrelationQuery on one shard.
class ShardCorrelator {
 public:
  ShardCorrelator(const IndexShard& shard, const TableProjection& keys,
                  const CorrelationQuery& query)
      : catalog_(shard.index, query.catalog),
        search_{shard.index, catalog_, shard.allowed, query.min_rows, query.max_tables},
        max_columns_(query.max_columns),
        table_(keys.table),
        probe_side_(*table_) {
    OwnedOrderIndex target;
    parallel_for(2, [&](std::size_t task) {
      if (task == 0) target = OwnedOrderIndex::build(query.target);
      if (task == 1) probes_ = get_key_probes(probe_side_, query.key);
    });
    const auto rows = std::get<std::span<const std::uint32_t>>(target.view().rows);
    probes_by_target_ = gather(probes_->grouping->row_groups, rows);
    run_ends_.assign(target.view().run_ends.begin(), target.view().run_ends.end());
  }

  JoinCandidates find_joins() const { return find_explicit_key_joins(*probes_, search_); }

  Ranking correlate(const std::vector<RankedJoin>& joins) const {
    auto best = merge_rankings(invoke_per_item<&ShardCorrelator::correlate_table>(*this, joins),
                               max_columns_);
    for (RankedCorrelation& found : best) {
      const auto& join = *std::ranges::lower_bound(joins, found.join_rank, {}, &RankedJoin::rank);
      found.plan = FeaturePlan::from_join(
          {.table = search_.index.table_name(join.table), .keys = join.keys},
          search_.index.open_table(join.table)->info().columns[found.column]);
    }
    return best;
  }

 private:
  Ranking correlate_table(const RankedJoin& join) const {
    const auto lake = search_.index.open_table(join.table);
    const std::vector<ColumnInfo>& columns = lake->info().columns;
    const JoinMap map = build_join_map(bind_key_pairs(*probes_, join.keys, lake->info()), *lake);
    const OrderIndex target{std::span(probes_by_target_), run_ends_};
    const std::size_t cell_count = columns.size() * std::max(lake->info().row_count, target.size());
    std::vector<Ranking> batches(std::clamp<std::size_t>(
        std::min(columns.size() / (uses_stored_order(map) ? kMinColumnsPerBatch : 1),
                 cell_count / kMinCellsPerBatch),
        1, get_thread_count()));
    parallel_for(batches.size(), [&](std::size_t batch) {
      TableCorrelator correlator(target, map);
      for (std::size_t c = batch; c < columns.size(); c += batches.size()) {
        const bool is_key = is_lake_key(join.keys, columns[c].name);
        if (is_key || columns[c].distinct_count < 2 || is_row_number_column(columns[c])) continue;
        if (auto correlation = correlator.correlate(lake->column(c), search_.min_matched_rows))
          batches[batch].push_back({join.rank, c, std::move(*correlation)});
      }
    });
    return merge_rankings(std::move(batches), max_columns_);
  }

  Catalog catalog_;
  JoinSearch search_;
  std::size_t max_columns_;
  std::shared_ptr<const InputTable> table_;
  ProbeSideCache probe_side_;
  std::shared_ptr<const ProbeSet> probes_;
  // The target's order with probe ids in place of row ids, so no join is expanded to rows.
  std::vector<std::uint32_t> probes_by_target_;
  std::vector<std::uint64_t> run_ends_;
};

}  // namespace

std::vector<CorrelatedColumn> find_top_correlated(const Sharded<const IndexShard>& shards,
                                                  std::shared_ptr<const InputTable> table,
                                                  const CorrelationQuery& query) {
  const auto correlators =
      shards.construct<ShardCorrelator>(TableProjection{std::move(table), query.key}, query);
  std::vector<RankedJoin> joins;
  JoinCandidates candidates = concatenate(correlators.call_all<&ShardCorrelator::find_joins>());
  for (const JoinCandidate& join : select_top_joins(std::move(candidates), query.max_tables))
    joins.push_back({join.table, joins.size(), join.last_join().keys});

  std::vector<CorrelatedColumn> top;
  for (RankedCorrelation& found : merge_rankings(
           correlators.call_partitioned<&ShardCorrelator::correlate>(joins), query.max_columns))
    top.push_back({std::move(*found.plan), std::move(found.correlation)});
  return top;
}

}  // namespace lakelift
