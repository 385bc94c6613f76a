#include "features/generation/aggregation_specs.h"

#include <algorithm>
#include <ranges>
#include <span>
#include <utility>

#include "catalog/table_grain.h"
#include "features/parameters.h"
#include "join_discovery/join_finders.h"
#include "join_discovery/point_in_time.h"

namespace lakelift {
namespace {

using Aggregates = std::vector<Aggregate>;

class SpecEnumerator {
 public:
  SpecEnumerator(const QueryTable& query, const JoinCandidate& candidate, const JoinPlan& base,
                 const TimeAlignment& alignment, const TypedTable& lake, TableJoin& join,
                 GenerationDepth depth, const std::function<bool(AggregationSpec)>& consume)
      : query_(query),
        candidate_(candidate),
        base_(base),
        alignment_(alignment),
        lake_(lake),
        join_(join),
        is_full_depth_(depth == GenerationDepth::full),
        consume_(consume) {}

  void emit_all() {
    emit_for_rows(base_, true);
    if (!allows(JoinKind::long_table) || !join_.key_result().matches.fans_out) return;
    std::vector<std::string> time_columns;
    const std::optional<TemporalCondition>& time = alignment_.match;
    if (time && !time->right.front().path_time)
      time_columns = time->parents.empty() ? time->right[0].columns : time->parents[0].columns;
    TableGrain grain = infer_grain(time_columns);
    if (base_.spatial) {
      grain.series_columns.clear();
      grain.is_regular = false;
    }
    // In a table joined on time alone, individual series are rarely relevant.
    if (!grain.series_columns.empty() && (is_full_depth_ || !base_.keys.empty()))
      emit_filtered(grain.series_columns);
    if (alignment_.match && alignment_.match->type == TemporalJoinType::order_only &&
        (grain.is_regular || is_full_depth_)) {
      emit_years(grain.series_columns, time_columns);
    }
    if (!is_full_depth_ || !allows(JoinKind::aggregate)) return;
    for (const std::string& column : grain.category_columns) emit_filtered({column});
  }

 private:
  bool allows(JoinKind kind) const { return query_.kinds.has(kind); }
  // A wide join, or one on a coarse key, adds no information without a time condition.
  bool requires_time() const { return candidate_.requires_time || !base_.unpivot_pattern.empty(); }

  TableGrain infer_grain(std::span<const std::string> time_columns) const {
    const JoinMatches& matches = join_.key_result().matches;
    std::vector<std::string> excluded_columns{base_.unpivot_pattern};
    for (const KeyPair& key : base_.keys) excluded_columns.push_back(key.right);
    // A filter reads its column, so that must be available too.
    for (std::size_t c = 0; c < alignment_.columns.size(); ++c) {
      if (!alignment_.is_readable(c)) excluded_columns.push_back(lake_.info().columns[c].name);
    }
    return infer_table_grain(lake_, matches.selection->rows,
                             std::span(matches.ranges).subspan(JoinMatches::kFirstMatch),
                             time_columns, excluded_columns);
  }

  void emit(JoinPlan plan, Aggregates aggregates, bool continues_series = false) {
    std::erase_if(aggregates, [&](Aggregate function) {
      using enum Aggregate;
      if (function == mean || function == latest || function == distance) return false;
      const bool is_spatial_count = plan.spatial && function == count;
      return (!allows(JoinKind::aggregate) && !is_spatial_count) ||
             (function == count && !base_.unpivot_pattern.empty());
    });
    if (should_continue_)
      should_continue_ = consume_({std::move(plan), std::move(aggregates), continues_series});
  }

  static Aggregates get_summary_aggregates(bool is_full) {
    using enum Aggregate;
    return is_full ? Aggregates{mean, count, sum, min, max, distinct} : Aggregates{mean, count};
  }

  // Emits the specs for each combination of values in `columns`.
  void emit_filtered(const std::vector<std::string>& columns) {
    JoinPlan plan = base_;
    for (std::vector<Filter>& where : join_.get_category_index(columns).list_filters()) {
      plan.where = std::move(where);
      if (should_continue_) emit_for_rows(plan, false);
    }
  }

  // Emits the specs for all matched rows, or for those that pass the filter of `plan`.
  void emit_for_rows(const JoinPlan& plan, bool is_unfiltered) {
    const bool is_full = is_full_depth_ && is_unfiltered;
    const bool is_one_to_many = plan.spatial || join_.key_result().matches.fans_out;
    if (alignment_.is_equality_only && query_.is_point_in_time()) {
      emit_temporal(plan, is_full);
    } else if (query_.is_point_in_time() && alignment_.match) {
      emit_point_in_time(plan, is_full, is_one_to_many);
    } else {
      Aggregates aggregates = get_summary_aggregates(is_full);
      if (is_full_depth_ && !is_unfiltered) aggregates.push_back(Aggregate::sum);
      if (plan.spatial) aggregates.push_back(Aggregate::distance);
      if (!requires_time()) emit(plan, aggregates);
      if (alignment_.match && (is_one_to_many || requires_time())) emit_temporal(plan, is_full);
    }
    if (plan.spatial && !requires_time() && !alignment_.is_equality_only) emit_radii(plan, is_full);
  }

  void emit_temporal(JoinPlan plan, bool is_full) {
    TemporalCondition time = *alignment_.match;
    plan.temporal = time;
    if (time.type == TemporalJoinType::order_only) {
      if (!allows(JoinKind::aggregate) || requires_time()) return;
      if (!plan.spatial || join_.execute(plan).matches.fans_out) emit(plan, {Aggregate::latest});
      return;
    }
    emit_same_period(plan, is_full);
    if (alignment_.is_equality_only || !allows(JoinKind::as_of)) return;
    time.type = TemporalJoinType::as_of;
    emit_as_of(plan, time, is_full, is_full);
  }

  void emit_same_period(const JoinPlan& plan, bool is_full) {
    const TemporalCondition& time = *plan.temporal;
    const bool has_same_unit = time.left.unit == time.right[0].unit;
    const bool keys_allowed = plan.keys.empty() || allows(JoinKind::composite) ||
                              query_.key_includes_time || !plan.unpivot_pattern.empty() ||
                              allows(JoinKind::date);
    if ((has_same_unit || allows(JoinKind::date) || !plan.unpivot_pattern.empty()) && keys_allowed)
      emit(plan, get_summary_aggregates(is_full));
  }

  void emit_point_in_time(JoinPlan plan, bool is_full, bool is_one_to_many) {
    const TemporalCondition& time = *alignment_.match;
    // Without --time the rows may be no forecast, so the plain join on the period comes first.
    if (query_.is_time_inferred && covers_same_period(time) && !alignment_.valid_to &&
        (is_one_to_many || requires_time())) {
      plan.temporal = time;
      plan.temporal->type = TemporalJoinType::same_period;
      emit_same_period(plan, is_full);
      if (!allows(JoinKind::as_of) && (plan.keys.empty() || query_.key_includes_time)) return;
    }
    if (alignment_.valid_to) {
      plan.temporal = time;
      plan.temporal->valid_to = alignment_.valid_to;
      emit(plan, {Aggregate::latest});
    }
    emit_as_of(plan, time, is_full, is_one_to_many);
  }

  void emit_as_of(JoinPlan plan, const TemporalCondition& time, bool is_full, bool with_history) {
    plan.temporal = time;
    Aggregates aggregates = with_history ? get_summary_aggregates(is_full) : Aggregates{};
    // Without a key, a cumulative aggregate only grows with time, whatever the table contains.
    if (plan.keys.empty() && !plan.spatial) aggregates.clear();
    if ((allows(JoinKind::as_of) || !with_history) && !alignment_.valid_to)
      aggregates.insert(aggregates.begin(), Aggregate::latest);
    if (query_.is_point_in_time() && !with_history) aggregates.push_back(Aggregate::count);
    if (plan.spatial) aggregates.push_back(Aggregate::distance);
    emit(plan, aggregates);
    if (!with_history) return;

    // In a point-in-time query, a window of one period replaces the same-period match.
    if (query_.is_point_in_time() &&
        (time.right[0].unit < time.left.unit || !allows(JoinKind::as_of))) {
      plan.temporal->window = get_period_length(time);
      if (plan.temporal->window) emit(plan, get_summary_aggregates(is_full));
    }
    if (!is_full_depth_ || !allows(JoinKind::as_of)) return;
    for (const Duration& window : get_trailing_windows(time)) {
      plan.temporal->window = window;
      using enum Aggregate;
      emit(plan, is_full ? Aggregates{mean, count, sum, max} : Aggregates{mean, count});
    }
  }

  // Emits the latest year first, so that it is the one kept among similar years.
  void emit_years(std::vector<std::string> columns, const std::vector<std::string>& time_columns) {
    const ColumnInfo& time_info = get_column_info(lake_.info(), time_columns.front());
    if (requires_time() || base_.spatial || time_columns.size() > 1) return;
    if (time_info.distinct_count > kMaxYearFilters) return;
    columns.push_back(time_columns.front());
    const auto filters = join_.get_category_index(columns).list_filters();
    JoinPlan plan = base_;
    for (const std::vector<Filter>& where : filters | std::views::reverse) {
      const bool same_series =
          !plan.where.empty() && std::equal(where.begin(), where.end() - 1, plan.where.begin());
      plan.where = where;
      emit(plan, {Aggregate::mean}, same_series && time_info.distinct_count > kMaxUnprunedYears);
    }
  }

  void emit_radii(JoinPlan plan, bool is_full) {
    using enum Aggregate;
    const auto radii = select_radii(join_.get_spatial_index(plan), join_.probes().locations,
                                    is_full ? kFullDepthRadiusCount : kBasicRadiusCount);
    Aggregates aggregates{count};
    if (plan.where.empty()) aggregates.push_back(sum);
    if (is_full) aggregates.push_back(mean);
    plan.spatial->is_radius_join = true;
    if (query_.is_point_in_time()) plan.temporal = alignment_.match;
    for (const double km : radii) {
      plan.spatial->max_km = km;
      if (plan.temporal) plan.temporal->window.reset();
      emit(plan, aggregates);
      if (!plan.temporal || !is_full) continue;
      for (const Duration& window : get_trailing_windows(*plan.temporal)) {
        plan.temporal->window = window;
        emit(plan, {count});
      }
    }
  }

  const QueryTable& query_;
  const JoinCandidate& candidate_;
  const JoinPlan& base_;
  const TimeAlignment& alignment_;
  const TypedTable& lake_;
  TableJoin& join_;
  bool is_full_depth_;
  const std::function<bool(AggregationSpec)>& consume_;
  bool should_continue_ = true;
};

}  // namespace

void for_each_aggregation_spec(const QueryTable& query, const JoinCandidate& candidate,
                               const JoinPlan& base, const TimeAlignment& alignment,
                               const TypedTable& lake, TableJoin& join, GenerationDepth depth,
                               const std::function<bool(AggregationSpec)>& consume) {
  SpecEnumerator(query, candidate, base, alignment, lake, join, depth, consume).emit_all();
}

}  // namespace lakelift
