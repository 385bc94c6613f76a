#include "execution/temporal_join.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "base/parallel_ranges.h"
#include "lakelift/error.h"
#include "table/order_index.h"

namespace lakelift {
namespace {

constexpr Timestamp kNullTimestamp{NAN, TimeUnit::instant};

Timestamp parse_written_timestamp(std::string_view cell, const InputTable& table,
                                  std::size_t column, const TimeColumnSpec& spec) {
  if (cell.empty()) return kNullTimestamp;
  if (spec.is_step_counter) return {parse_step_time(cell), TimeUnit::instant};
  if (spec.period) {
    if (const auto monday = parse_week_label(cell)) return {*monday, TimeUnit::day};
    if (!parse_time(cell, DateOrder::day_first) && !parse_time(cell, DateOrder::month_first))
      return kNullTimestamp;
  }
  // In a yearly column, 2011-12 is a season, not December 2011.
  if (spec.unit == TimeUnit::year && find_year_range(cell) == cell)
    return decode_time_code(cell).value_or(kNullTimestamp);
  const auto day_first = parse_time(cell, DateOrder::day_first);
  const auto month_first = parse_time(cell, DateOrder::month_first);
  if (!day_first && !month_first) return decode_time_code(cell).value_or(kNullTimestamp);
  const bool orders_agree = day_first && month_first && day_first->seconds == month_first->seconds;
  if (orders_agree || (!spec.order && spec.unit == TimeUnit::year))
    return day_first ? *day_first : *month_first;

  const auto make_error = [&](std::string_view cause) {
    return InputError(fmt::format(R"(cannot read "{}" in "{}" of {}: {})", cell,
                                  table.names()[column], table.label(), cause),
                      {"try: dates in the form 2012-04-03"});
  };
  if (!spec.order && day_first && month_first) {
    const ColumnType& type = table.type(column);
    if (type.kind != ColumnKind::date || type.order_is_ambiguous)
      throw make_error("nothing says whether the day or the month comes first");
    return type.order == DateOrder::day_first ? *day_first : *month_first;
  }
  if (!spec.order) return day_first ? *day_first : *month_first;
  if (const auto& time = spec.order == DateOrder::day_first ? day_first : month_first) return *time;
  throw make_error(fmt::format("the recipe was made from dates with the {} first",
                               spec.order == DateOrder::day_first ? "day" : "month"));
}

Timestamp parse_input_timestamp(std::string_view cell, const InputTable& table, std::size_t column,
                                const TimeColumnSpec& spec) {
  const Timestamp time = parse_written_timestamp(cell, table, column, spec);
  if (spec.utc_offset_seconds == 0 || time.unit >= TimeUnit::day) return time;
  const double local = time.seconds + spec.utc_offset_seconds;
  if (spec.unit < TimeUnit::day) return {local, time.unit};
  return {get_period_start(local, TimeUnit::day), TimeUnit::day};
}

void sort_range_by_time(SelectionVector& selection, RowRange range) {
  if (std::is_sorted(&selection.times[range.begin], selection.times.data() + range.end)) return;
  std::vector<std::pair<double, std::uint32_t>> entries(range.size());
  for (std::size_t i = 0; i < entries.size(); ++i)
    entries[i] = {selection.times[range.begin + i], selection.rows[range.begin + i]};
  std::ranges::sort(entries);
  for (std::size_t i = 0; i < entries.size(); ++i)
    std::tie(selection.times[range.begin + i], selection.rows[range.begin + i]) = entries[i];
}

RowRange narrow_to_last_time(RowRange range, std::span<const double> times) {
  if (range.size() < 2) return range;
  const auto rows = times.subspan(range.begin, range.size());
  range.begin += std::ranges::lower_bound(rows, rows.back()) - rows.begin();
  return range;
}

// Implements restrict_to_intervals(). `narrow(range, until)` may shrink each non-empty range.
template <typename Narrow>
JoinMatches restrict_ranges(const JoinMatches& ordered,
                            std::span<const std::uint32_t> parent_probes,
                            std::span<const TimeInterval> intervals, Narrow narrow) {
  JoinMatches matches{ordered.selection};
  matches.probe_ranges.assign(intervals.size(), JoinMatches::kNullProbe);
  const double* times = ordered.selection->times.data();

  // The value is the probe; the key packs its range's begin and end, or is 0 if the range is empty.
  auto entries = parallel_generate(intervals.size(), [&](std::size_t probe) -> hwy::K64V64 {
    const std::uint32_t parent_range = ordered.probe_ranges[parent_probes[probe]];
    const auto [after, until] = intervals[probe];
    if (parent_range == JoinMatches::kNullProbe || std::isnan(until)) return {};
    matches.probe_ranges[probe] = JoinMatches::kNoMatch;
    if (parent_range == JoinMatches::kNoMatch) return {};
    const RowRange range = ordered.ranges[parent_range];
    const double* end = std::upper_bound(times + range.begin, times + range.end, until);
    const double* begin = times + range.begin;
    if (*begin <= after) begin = std::upper_bound(begin, end, after);
    if (begin == end) return {};
    const RowRange kept = narrow(RowRange{static_cast<std::uint32_t>(begin - times),
                                          static_cast<std::uint32_t>(end - times)},
                                 until);
    if (kept.size() == 0) return {};
    return {probe, std::uint64_t{kept.begin} << 32 | kept.end};
  });
  std::erase_if(entries, [](const hwy::K64V64& entry) { return entry.key == 0; });

  sort_by_key(entries);
  for (const hwy::K64V64& entry : entries) {
    const RowRange range{static_cast<std::uint32_t>(entry.key >> 32),
                         static_cast<std::uint32_t>(entry.key)};
    if (range != matches.ranges.back()) matches.add_range(range);
    matches.probe_ranges[entry.value] = matches.ranges.size() - 1;
  }
  return matches;
}

}  // namespace

std::vector<Timestamp> read_probe_timestamps(const InputTable& table, const TimeColumnSpec& spec,
                                             const RowGrouping& probes) {
  std::vector<std::vector<double>> components;
  for (const std::string& name : spec.columns) {
    const std::size_t column = table.require_column(name, "join on");
    const DictionaryColumn& cells = table.cells(column);
    const std::vector<std::uint32_t> codes = gather(cells.row_codes, probes.first_rows);
    const auto parse = [&](auto cell) { return parse_input_timestamp(cell, table, column, spec); };
    if (spec.columns.size() == 1) return gather(parallel_map(cells.raw_values, parse), codes);
    components.push_back(gather(parallel_map(cells.raw_values, parse_time_component), codes));
  }
  std::vector<Timestamp> timestamps(probes.group_count);
  std::ranges::transform(combine_time_components(components), timestamps.begin(),
                         [&](double time) { return Timestamp{time, spec.unit}; });
  return timestamps;
}

TimeInterval compute_match_interval(const TemporalCondition& condition, const Timestamp& input) {
  const double time = input.seconds;
  if (std::isnan(time)) return {NAN, NAN};
  const std::optional<Duration>& period = condition.left.period;
  if (condition.type == TemporalJoinType::same_period) {
    const TimeUnit unit = get_common_unit(condition);
    if (period && unit == TimeUnit::day) return {time, period->add_to(time)};
    return {get_period_start(time, unit), get_exclusive_end(time, unit)};
  }

  const TimeUnit max_unit = get_max_period_unit(condition);
  const bool is_instant = condition.left.columns.size() == 1 && input.unit == TimeUnit::hour;
  const TimeUnit parsed_unit = is_instant ? TimeUnit::instant : input.unit;
  const TimeUnit unit =
      get_period_start(time, max_unit) == time ? std::max(parsed_unit, max_unit) : parsed_unit;

  const double until =
      condition.lag.subtract_from(period ? period->add_to(time) : get_period_end(time, unit));
  const double after = condition.window ? condition.window->subtract_from(until) : -INFINITY;
  if (unit != TimeUnit::instant) return {after, until};
  return {get_exclusive_end(after, unit), get_exclusive_end(until, unit)};
}

JoinMatches sort_matches_by_time(const JoinMatches& matches, std::span<const double> row_times) {
  const std::vector<double> selected_times = gather(row_times, matches.selection->rows);
  JoinMatches ordered;
  SelectionVector selection;
  selection.rows.reserve(selected_times.size());
  selection.times.reserve(selected_times.size());
  std::vector<std::uint32_t> new_ids(matches.ranges.size(), JoinMatches::kNullProbe);
  for (std::size_t range = JoinMatches::kNoMatch; range < matches.ranges.size(); ++range) {
    const auto begin = static_cast<std::uint32_t>(selection.rows.size());
    for (auto [index, end] = matches.ranges[range]; index < end; ++index) {
      if (std::isnan(selected_times[index])) continue;
      selection.rows.push_back(matches.selection->rows[index]);
      selection.times.push_back(selected_times[index]);
    }
    new_ids[range] = ordered.add_range({begin, static_cast<std::uint32_t>(selection.rows.size())});
  }
  const auto ranges = std::span(ordered.ranges).subspan(JoinMatches::kFirstMatch);
  parallel_for_ranges(selection.rows.size(), [&](std::size_t begin, std::size_t end) {
    auto next = std::ranges::lower_bound(ranges, begin, {}, &RowRange::begin);
    for (; next != ranges.end() && next->begin < end; ++next) sort_range_by_time(selection, *next);
  });
  ordered.selection = std::make_shared<const SelectionVector>(std::move(selection));
  ordered.probe_ranges = gather(new_ids, matches.probe_ranges);
  return ordered;
}

JoinMatches restrict_to_intervals(const JoinMatches& ordered,
                                  std::span<const std::uint32_t> parent_probes,
                                  std::span<const TimeInterval> intervals) {
  return restrict_ranges(ordered, parent_probes, intervals,
                         [](RowRange range, double /*until*/) { return range; });
}

JoinMatches restrict_to_valid_rows(const JoinMatches& ordered, std::span<const double> row_ends,
                                   std::span<const std::uint32_t> parent_probes,
                                   std::span<const TimeInterval> intervals) {
  const auto get_end = [&](std::uint32_t row) -> double {
    return std::isnan(row_ends[row]) ? INFINITY : row_ends[row];
  };
  // Rows that start together are sorted by descending end, so the valid ones are contiguous.
  SelectionVector selection = *ordered.selection;
  const std::vector<double>& starts = ordered.selection->times;
  std::vector<double> max_ends(starts.size());  // over each range's rows so far
  for (const auto [begin, end] : ordered.ranges) {
    for (std::uint32_t first = begin, next = begin; first < end; first = next) {
      while (next < end && starts[next] == starts[first]) ++next;
      const auto rows = std::span(selection.rows).subspan(first, next - first);
      std::ranges::stable_sort(rows, std::greater(), get_end);
      const double earlier_end = first == begin ? -INFINITY : max_ends[first - 1];
      std::fill_n(&max_ends[first], rows.size(), std::max(earlier_end, get_end(rows.front())));
    }
  }
  JoinMatches sorted = ordered;
  sorted.selection = std::make_shared<const SelectionVector>(std::move(selection));
  return restrict_ranges(sorted, parent_probes, intervals, [&](RowRange range, double until) {
    if (max_ends[range.end - 1] < until) return RowRange{};
    const std::vector<std::uint32_t>& rows = sorted.selection->rows;
    while (range.size() > 0 && get_end(rows[range.end - 1]) < until) --range.end;
    return narrow_to_last_time(range, starts);
  });
}

JoinMatches restrict_to_last_time(JoinMatches ordered) {
  for (RowRange& range : ordered.ranges)
    range = narrow_to_last_time(range, ordered.selection->times);
  return ordered;
}

}  // namespace lakelift
