#include "catalog/row_dates.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/dictionary_encoding.h"
#include "base/parallel_ranges.h"
#include "catalog/parameters.h"
#include "catalog/time_detection.h"
#include "table/decoded_column.h"
#include "table/order_index.h"

namespace lakelift {
namespace {

// Returns the pairs of rows that are consecutive when each entity's rows are sorted by `date`.
std::vector<std::pair<std::uint32_t, std::uint32_t>> list_consecutive_rows(
    std::span<const std::uint32_t> row_entities, const RowDate& date) {
  std::vector<std::uint32_t> last_rows(std::ranges::max(row_entities) + 1, UINT32_MAX);
  std::vector<std::pair<std::uint32_t, std::uint32_t>> pairs;
  OwnedOrderIndex::build(date.starts).view().for_each([&](std::uint32_t row, auto /*code*/) {
    const std::uint32_t previous = std::exchange(last_rows[row_entities[row]], row);
    if (previous != UINT32_MAX) pairs.emplace_back(previous, row);
  });
  return pairs;
}

}  // namespace

RowDate RowDate::read(const TypedTable& table, TimeColumnSpec spec) {
  RowDate date{.column = require_column(table.info(), spec.columns.front()),
               .starts = read_period_starts(table, spec),
               .min_start = INFINITY,
               .max_start = -INFINITY};
  const double open_end = spec.is_step_counter ? INFINITY : *make_time(kMinOpenEndYear);
  date.spec = std::move(spec);
  for (double& start : date.starts) {
    if (start >= open_end) start = NAN;
    if (std::isnan(start)) continue;
    ++date.count;
    date.min_start = std::min(date.min_start, start);
    date.max_start = std::max(date.max_start, start);
  }
  return date;
}

bool has_one_row_per_value(const TypedTable& table, std::size_t column) {
  const std::size_t row_count = table.info().columns[column].non_null_count;
  return row_count >= kMinEventTimeCoverage * table.info().row_count &&
         count_distinct(table, column) >= kMinEntityKeyUniqueness * row_count;
}

bool precedes(const RowDate& a, const RowDate& b) {
  std::ptrdiff_t balance = 0;
  for (std::size_t row = 0; row < a.starts.size(); ++row)
    balance += (a.starts[row] < b.starts[row]) - (a.starts[row] > b.starts[row]);
  return balance > 0;
}

bool is_redundant_period(const RowDate& coarse, const RowDate& fine) {
  const TimeUnit unit = get_period_unit(coarse.spec);
  if (unit <= get_period_unit(fine.spec)) return false;
  const std::size_t contained_count = parallel_sum(coarse.starts.size(), [&](std::size_t row) {
    return get_period_start(fine.starts[row], unit) == coarse.starts[row];
  });
  return contained_count >= kMinRedundantPeriodFraction * coarse.count;
}

std::optional<TimeSeries> find_time_series(const RowDate& date) {
  const std::vector<double> sorted = sort_non_null(date.starts);
  std::vector<double> times;
  std::vector<std::size_t> row_counts;
  for (const double time : sorted) {
    if (times.empty() || times.back() != time) {
      times.push_back(time);
      row_counts.push_back(0);
    }
    ++row_counts.back();
  }
  const std::optional<Duration> spacing = infer_spacing(times);
  if (!spacing || *spacing < Duration{.seconds = kMinPeriodSeconds}) return std::nullopt;
  std::size_t equal_count = 0;
  for (std::size_t i = 1; i < times.size(); ++i) equal_count += row_counts[i] == row_counts[i - 1];
  const bool is_balanced = equal_count >= kMinEqualRowCountFraction * times.size();
  // A busy log also has every day and every hour, but a different number of rows in each.
  if (!is_balanced && *spacing <= get_unit_duration(TimeUnit::day)) return std::nullopt;
  const auto is_month_end = [](double time) {
    return to_calendar_day(time).day >= kMinMonthEndDay;
  };
  return TimeSeries{
      *spacing, is_balanced && sorted.size() >= 2 * times.size(),
      spacing->add_to(0) > kOneWeek.seconds && std::ranges::all_of(times, is_month_end)};
}

bool has_long_delay(const RowDate& first, const RowDate& later) {
  const double min_delay = kMinLongDelayFraction * (later.max_start - first.min_start);
  const std::size_t long_count = parallel_sum(later.starts.size(), [&](std::size_t row) {
    return later.starts[row] - first.starts[row] > min_delay;
  });
  return 2 * long_count > later.count;
}

// A date that is set once is null for recent rows, or else follows soon. One that is overwritten
// is set for every entity that was ever active, and is recent for those that still are.
bool is_last_activity(const RowDate& creation, const RowDate& later) {
  const double span = later.max_start - creation.min_start;
  const double recent_start = later.max_start - kRecentSpanFraction * span;
  const auto recent_count =
      std::ranges::count_if(later.starts, [&](double start) { return start >= recent_start; });
  const bool is_complete = later.count >= kMinCompleteDateCoverage * creation.count;
  // Both dates must still be occurring at the end of the table, unlike births and admissions.
  return has_long_delay(creation, later) && creation.max_start >= later.min_start &&
         (is_complete || recent_count >= kMinRecentDateFraction * later.count);
}

EntityGroupings::EntityGroupings(const TypedTable& table, std::span<const InferredRole> roles) {
  DictionaryEncoding combined;
  for (const ColumnRole role : {ColumnRole::id, ColumnRole::category}) {
    for (std::size_t c = 0; c < roles.size() && groupings_.size() < kMaxEntityColumns; ++c) {
      if (roles[c].role != role || table.info().columns[c].non_null_count == 0) continue;
      DecodedColumn column(table, c);
      if (column.code_count() > table.info().columns[c].non_null_count) continue;  // unique
      if (role == ColumnRole::id || groupings_.size() < 2) {
        combined = DictionaryEncoding::encode_pairs(combined.codes, combined.first_indices.size(),
                                                    column.row_codes, column.code_count());
      }
      groupings_.push_back({std::move(column.row_codes), role == ColumnRole::id});
    }
  }
  // With no such column, the whole table describes one entity.
  if (groupings_.empty()) combined.codes.resize(table.info().row_count);
  if (groupings_.size() != 1) groupings_.push_back({std::move(combined.codes), false});
}

bool EntityGroupings::is_attribute(const RowDate& fixed, const RowDate& varying) const {
  return std::ranges::any_of(groupings_, [&](const Grouping& grouping) {
    if (!grouping.is_by_id) return false;
    const auto pairs = list_consecutive_rows(grouping.row_entities, varying);
    const auto count_equal = [&](const RowDate& date) -> double {
      return std::ranges::count_if(
          pairs, [&](auto pair) { return date.starts[pair.first] == date.starts[pair.second]; });
    };
    return count_equal(fixed) >= kMinConstantInEntityFraction * pairs.size() &&
           2 * count_equal(varying) < pairs.size();
  });
}

bool EntityGroupings::has_consecutive_intervals(const RowDate& start, const RowDate& end) const {
  const double max_gap =
      std::max(get_unit_duration(get_period_unit(end.spec)).add_to(0), kMinPeriodSeconds);
  return std::ranges::any_of(groupings_, [&](const Grouping& grouping) {
    const auto pairs = list_consecutive_rows(grouping.row_entities, start);
    double disjoint_count = 0;
    double adjacent_count = 0;
    for (const auto& [row, next] : pairs) {
      const double gap = start.starts[next] - end.starts[row];
      disjoint_count += gap >= 0;
      adjacent_count += gap >= 0 && gap <= max_gap;
    }
    return !pairs.empty() && disjoint_count >= kMinDisjointIntervalFraction * pairs.size() &&
           adjacent_count >= kMinAdjacentIntervalFraction * pairs.size();
  });
}

}  // namespace lakelift
