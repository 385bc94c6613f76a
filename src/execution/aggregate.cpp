#include "execution/aggregate.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <stdexcept>
#include <utility>

#include "base/parallel_ranges.h"

namespace lakelift {
namespace {

using RangeSpan = std::span<const RowRange>;
using CodeSpan = std::span<const std::uint32_t>;  // one dictionary code per selection vector entry

// A double-double sum, whose rounded result does not depend on the order of the terms.
struct CompensatedSum {
  double high = 0;
  double low = 0;
  double count = 0;

  void operator+=(const CompensatedSum& other) {
    const double sum = high + other.high;
    const double rounded_addend = sum - high;
    low += (high - (sum - rounded_addend)) + (other.high - rounded_addend) + other.low;
    high = sum;
    count += other.count;
  }

  double get_sum() const { return count > 0 ? high + low : NAN; }
  // Returns the mean, which is exact if all terms are equal.
  double get_mean() const {
    if (count < 2) return get_sum();
    // Renormalizes, so that the result is independent of the split between `high` and `low`.
    CompensatedSum total{high};
    total += {low};
    const double estimate = total.high / count;
    return estimate + (std::fma(-estimate, count, total.high) + total.low) / count;
  }
};

struct MinMaxState {
  std::uint32_t min_code_minus_one = UINT32_MAX;  // null (code 0) also wraps around to UINT32_MAX
  std::uint32_t max_code = 0;

  void operator+=(const MinMaxState& other) {
    min_code_minus_one = std::min(min_code_minus_one, other.min_code_minus_one);
    max_code = std::max(max_code, other.max_code);
  }
  std::uint32_t get_min() const { return min_code_minus_one + 1; }
  std::uint32_t get_max() const { return max_code; }
  std::uint32_t get_unanimous() const { return get_min() == max_code ? max_code : 0; }
};

// Accumulates `get_item(index)` over each range and passes the state to `emit`. A range that slides
// forward reuses the previous states (two-stack queue), so no subtraction is needed.
template <typename State, typename GetItem, typename Emit>
void aggregate_sliding_ranges_serial(RangeSpan ranges, GetItem get_item, Emit emit) {
  std::vector<State> suffix_states;  // entry i covers the i + 1 items before `middle`
  State tail_state;
  std::uint32_t middle = 0;
  std::uint32_t end = 0;
  for (std::size_t r = 0; r < ranges.size(); ++r) {
    const RowRange range = ranges[r];
    if (range.size() == 0) continue;
    if (range.begin >= end || range.end < end || range.begin + suffix_states.size() < middle) {
      suffix_states.clear();
      tail_state = {};
      middle = end = range.begin;
    } else if (range.begin > middle) {
      suffix_states.clear();
      State suffix;
      for (std::uint32_t index = range.end; index > range.begin; --index) {
        suffix += get_item(index - 1);
        suffix_states.push_back(suffix);
      }
      tail_state = {};
      middle = end = range.end;
    }
    for (; end < range.end; ++end) tail_state += get_item(end);
    State state = tail_state;
    if (range.begin < middle) state += suffix_states[middle - range.begin - 1];
    emit(r, state);
  }
}

// Parallel version of the above. Chunks start only at ranges that have no state to reuse.
template <typename State, typename GetItem, typename Finalize>
auto aggregate_sliding_ranges(RangeSpan ranges, GetItem get_item, Finalize finalize) {
  std::vector<decltype(finalize(State{}))> results(ranges.size(), finalize(State{}));
  std::vector<std::size_t> chunk_starts{0};
  const bool is_large = !ranges.empty() && ranges.back().end > kRangeSize;
  for (std::size_t r = 1; is_large && r < ranges.size(); ++r) {
    const bool is_full = ranges[r].begin >= ranges[chunk_starts.back()].begin + kRangeSize;
    if (is_full && ranges[r].begin >= ranges[r - 1].end) chunk_starts.push_back(r);
  }
  chunk_starts.push_back(ranges.size());
  parallel_for(chunk_starts.size() - 1, [&](std::size_t k) {
    aggregate_sliding_ranges_serial<State>(
        ranges.subspan(chunk_starts[k], chunk_starts[k + 1] - chunk_starts[k]), get_item,
        [&](std::size_t r, const State& state) { results[chunk_starts[k] + r] = finalize(state); });
  });
  return results;
}

template <auto Finalize>
std::vector<double> aggregate_sums(RangeSpan ranges, CodeSpan codes, const DecodedColumn& column) {
  const auto get_item = [&](std::uint32_t i) {
    return codes[i] == 0 ? CompensatedSum{} : CompensatedSum{column.numbers[codes[i]], 0, 1};
  };
  return aggregate_sliding_ranges<CompensatedSum>(
      ranges, get_item, [](const CompensatedSum& total) { return (total.*Finalize)(); });
}

template <auto Finalize>
std::vector<std::uint32_t> aggregate_min_max(RangeSpan ranges, CodeSpan codes) {
  const auto get_item = [&](std::uint32_t i) { return MinMaxState{codes[i] - 1, codes[i]}; };
  return aggregate_sliding_ranges<MinMaxState>(
      ranges, get_item, [](const MinMaxState& state) { return (state.*Finalize)(); });
}

struct FrequencyState {
  std::uint32_t distinct_count = 0;
  std::uint32_t most_frequent = 0;
};

// Counts code frequencies per range. A range that extends the previous one reuses its counts.
template <typename Finalize>
std::vector<double> aggregate_frequencies(RangeSpan ranges, CodeSpan codes, std::size_t code_count,
                                          Finalize finalize) {
  std::vector<double> results(ranges.size(), finalize(FrequencyState{}));
  std::vector<std::uint32_t> frequencies(code_count);
  RowRange counted;
  FrequencyState state;
  for (std::size_t r = 0; r < ranges.size(); ++r) {
    if (ranges[r].size() == 0) continue;
    if (ranges[r].begin != counted.begin || ranges[r].end < counted.end) {
      for (std::uint32_t i = counted.begin; i < counted.end; ++i) frequencies[codes[i]] = 0;
      counted = {ranges[r].begin, ranges[r].begin};
      state = {};
    }
    for (; counted.end < ranges[r].end; ++counted.end) {
      const std::uint32_t code = codes[counted.end];
      if (code == 0) continue;
      state.distinct_count += frequencies[code]++ == 0;
      std::uint32_t& best = state.most_frequent;
      if (std::pair(frequencies[code], best) > std::pair(frequencies[best], code)) best = code;
    }
    results[r] = finalize(state);
  }
  return results;
}

// Narrows each range to the rows at its last timestamp that has a non-null value.
std::vector<RowRange> find_latest_runs(const JoinMatches& matches, CodeSpan codes) {
  const std::vector<double>& times = matches.selection->times;
  std::vector<std::uint32_t> last_value_end(codes.size() + 1);
  for (std::uint32_t i = 0; i < codes.size(); ++i)
    last_value_end[i + 1] = codes[i] != 0 ? i + 1 : last_value_end[i];
  std::vector<RowRange> runs(matches.ranges.size());
  for (std::size_t r = 0; r < runs.size(); ++r) {
    const std::uint32_t begin = matches.ranges[r].begin;
    const std::uint32_t end = last_value_end[matches.ranges[r].end];
    if (end <= begin) continue;
    runs[r] = {end - 1, end};
    if (end - 1 == begin || times[end - 2] != times[end - 1]) continue;
    runs[r].begin = std::lower_bound(&times[begin], &times[end - 1], times[end - 1]) - times.data();
  }
  return runs;
}

std::vector<double> aggregate_means(RangeSpan ranges, CodeSpan codes, const DecodedColumn& column) {
  std::vector<double> values = aggregate_sums<&CompensatedSum::get_mean>(ranges, codes, column);
  if (column.kind == ColumnKind::date) {
    for (double& time : values) time = get_period_start(time, std::min(column.unit, TimeUnit::day));
  }
  return values;
}

std::vector<double> aggregate_ranges(RangeSpan ranges, CodeSpan codes, const DecodedColumn& column,
                                     Aggregate function) {
  switch (function) {
    case Aggregate::mean:
      return aggregate_means(ranges, codes, column);
    case Aggregate::sum:
      return aggregate_sums<&CompensatedSum::get_sum>(ranges, codes, column);
    case Aggregate::min:
      return gather(column.numbers, aggregate_min_max<&MinMaxState::get_min>(ranges, codes));
    case Aggregate::max:
      return gather(column.numbers, aggregate_min_max<&MinMaxState::get_max>(ranges, codes));
    case Aggregate::most_frequent:
      return aggregate_frequencies(ranges, codes, column.code_count(),
                                   [&](auto state) { return column.numbers[state.most_frequent]; });
    case Aggregate::distinct:
      return aggregate_frequencies(ranges, codes, column.code_count(),
                                   [](auto state) -> double { return state.distinct_count; });
    case Aggregate::latest:  // compute_aggregate() reduces it to the default aggregate
    case Aggregate::count:
    case Aggregate::distance:
      break;
  }
  throw std::logic_error("aggregate_ranges() has no kernel for this aggregate");
}

}  // namespace

std::vector<double> compute_aggregate(const JoinMatches& matches, const DecodedColumn& column,
                                      Aggregate function) {
  const std::vector<std::uint32_t>& rows = matches.selection->rows;
  if (!matches.fans_out && preserves_kind(function)) {
    return parallel_map(matches.ranges, [&](RowRange range) -> double {
      return range.size() == 0 ? NAN : column.numbers[column.row_codes[rows[range.begin]]];
    });
  }
  const std::vector<std::uint32_t> codes = gather(column.row_codes, rows);
  auto values = function == Aggregate::latest
                    ? aggregate_ranges(find_latest_runs(matches, codes), codes, column,
                                       get_default_aggregate(column.kind))
                    : aggregate_ranges(matches.ranges, codes, column, function);
  values[JoinMatches::kNullProbe] = NAN;
  return values;
}

std::vector<double> find_latest_times(const JoinMatches& matches, const DecodedColumn& column) {
  const std::vector<std::uint32_t> codes = gather(column.row_codes, matches.selection->rows);
  return parallel_map(find_latest_runs(matches, codes), [&](RowRange run) -> double {
    return run.size() == 0 ? NAN : matches.selection->times[run.begin];
  });
}

std::vector<double> count_matched_rows(const JoinMatches& matches) {
  std::vector<double> counts(matches.ranges.size());
  std::ranges::transform(matches.ranges, counts.begin(), &RowRange::size);
  counts[JoinMatches::kNullProbe] = NAN;
  return counts;
}

std::vector<std::uint32_t> get_unanimous_codes(const JoinMatches& matches,
                                               const DecodedColumn& column) {
  return aggregate_min_max<&MinMaxState::get_unanimous>(
      matches.ranges, gather(column.row_codes, matches.selection->rows));
}

GroupValues make_group_values(std::vector<double> values, const DecodedColumn& column,
                              Aggregate function) {
  if (!preserves_kind(function)) return {.values = std::move(values)};
  GroupValues result{.kind = column.kind, .values = std::move(values), .unit = column.unit};
  if (column.kind != ColumnKind::text) return result;

  std::vector<double> category_by_code(column.code_count(), NAN);
  for (const double code : result.values) {
    if (!std::isnan(code)) category_by_code[static_cast<std::size_t>(code)] = 0;
  }
  for (std::size_t code = 0; code < column.code_count(); ++code) {
    if (std::isnan(category_by_code[code])) continue;
    category_by_code[code] = result.categories.size();
    result.categories.emplace_back(column.texts[code]);
  }
  for (double& value : result.values) {
    if (!std::isnan(value)) value = category_by_code[static_cast<std::size_t>(value)];
  }
  return result;
}

}  // namespace lakelift
