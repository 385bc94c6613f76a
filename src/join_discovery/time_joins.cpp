#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <utility>

#include "base/cache.h"
#include "catalog/time_detection.h"
#include "join_discovery/join_finders.h"
#include "join_discovery/parameters.h"
#include "join_discovery/point_in_time.h"
#include "join_discovery/time_alignment.h"
#include "table/posting_keys.h"

namespace lakelift {
namespace {

constexpr std::size_t kTablesPerBatch = 16'384;

bool has_enough_periods(const QueryTable& query, const ParsedTimeColumn& input, TimeUnit unit) {
  if (query.key_includes_time) return true;
  const TimeUnit common_unit = std::max(unit, input.spec.unit);
  const std::size_t period_count = list_period_starts(input.times, common_unit).size();
  const bool is_forecast = query.is_point_in_time() && !query.is_time_inferred;
  return period_count >= kMinTimeJoinPeriods &&
         (common_unit != TimeUnit::year || is_forecast ||
          kMaxInputRowsPerYear * period_count >= query.row_count());
}

// Returns the posting keys of the input rows' years, or of their step numbers.
std::vector<WeightedKey> make_time_keys(const QueryTable& query, const TimeColumnSpec& spec) {
  const auto& timestamps = query.probe_side.get_timestamps(*query.probe_side.get_probes({}), spec);
  std::vector<WeightedKey> keys;
  for (std::size_t i = 0; i < timestamps.times.size(); ++i) {
    const double time = timestamps.times[i].seconds;
    if (std::isnan(time)) continue;
    keys.push_back({spec.is_step_counter ? make_integer_key(std::llround(time / kDaySeconds))
                                         : make_year_tag(get_year(time)),
                    timestamps.grouping->group_sizes[i]});
  }
  return keys;
}

}  // namespace

JoinCandidates find_time_joins(const JoinDiscoveryContext& context) {
  const QueryTable& query = context.query();
  const bool key_has_other_columns =
      query.has_explicit_key && (!query.keys.empty() || !query.coordinates.empty());
  if (query.time_columns.empty() || key_has_other_columns) return {};
  const ParsedTimeColumn& input = query.time_columns.front().front();
  // A table with a coarser unit can only distinguish fewer periods.
  if (!input.spec.is_step_counter && !has_enough_periods(query, input, input.spec.unit)) return {};
  const bool units_may_differ = query.kinds.has(JoinKind::date) || query.kinds.has(JoinKind::as_of);
  ConcurrentCache<TimeUnit, bool> is_unit_usable;
  const auto is_joinable = [&](std::size_t table, const TypedTable& lake) {
    if (input.spec.is_step_counter)
      return align_table_time(context, table, {}, lake).match.has_value();
    const std::vector<TimeColumnSpec> specs = detect_time_columns(lake);
    if (specs.empty()) return false;
    const TimeUnit unit = specs.front().unit;
    return is_unit_usable.get(unit, [&] { return has_enough_periods(query, input, unit); }) &&
           (units_may_differ || unit == input.spec.unit);
  };

  const auto probes = query.probe_side.get_probes({});
  const JoinSearch search = context.make_search(kMinUnconditionalMatchFraction * query.row_count());
  const auto make_join = [&](const KeyOverlap& overlap) -> std::optional<JoinCandidate> {
    const auto lake = search.index.open_table(overlap.table);
    if (!is_joinable(overlap.table, *lake)) return std::nullopt;
    JoinCandidate join = JoinCandidate::create(overlap.table, lake->info(),
                                               {search.index.table_name(overlap.table)}, *probes);
    join.overlap = std::min<std::size_t>(input.times.size(), join.lake_row_count);
    join.matched_rows = overlap.row_count;
    join.requires_time = true;
    return join;
  };

  // Most tables may have a time column, so they are examined in batches and only the best are kept.
  std::vector<KeyOverlap> dated_tables;
  for (const auto& entry : find_overlaps(make_time_keys(query, input.spec), search))
    dated_tables.push_back(entry.second.front());
  JoinCandidates joins;
  for (std::size_t first = 0; first < dated_tables.size(); first += kTablesPerBatch) {
    const std::size_t count = std::min(kTablesPerBatch, dated_tables.size() - first);
    append_joins(joins, std::span(dated_tables).subspan(first, count), make_join);
    joins = select_top_joins(std::move(joins), search.max_joins);
  }
  return joins;
}

}  // namespace lakelift
