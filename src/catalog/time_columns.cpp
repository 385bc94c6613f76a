#include "catalog/time_columns.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/parallel_ranges.h"
#include "catalog/join_map.h"
#include "catalog/key_column.h"
#include "table/decoded_column.h"
#include "table/order_index.h"

namespace lakelift {
namespace {

// Returns the time of each dictionary code of `column`.
std::vector<double> decode_dictionary_times(const DecodedColumn& column, const ColumnInfo& info,
                                            const TimeColumnSpec& spec) {
  const auto get_seconds = [](std::optional<Timestamp> time) { return time ? time->seconds : NAN; };
  std::vector<double> times = column.numbers;
  for (std::size_t code = 1; code < times.size(); ++code) {
    double& time = times[code];
    if (spec.is_step_counter) {
      time = parse_step_time(column.format_value(code));
    } else if (column.kind == ColumnKind::number) {
      time = get_seconds(decode_time_code(time));
    } else if (column.kind == ColumnKind::text) {
      time = spec.has_week_labels() ? parse_week_label(column.texts[code]).value_or(NAN)
                                    : get_seconds(decode_time_code(column.texts[code]));
    } else if (info.order_is_ambiguous && spec.order == DateOrder::month_first) {
      time = swap_day_and_month(time);
    }
    time += spec.utc_offset_seconds;
  }
  return times;
}

// The times of a table's rows. If `row_codes` is empty, `times` has one entry per row.
struct EncodedTimes {
  std::vector<double> times;
  std::vector<std::uint32_t> row_codes{};

  std::vector<double> decode() && {
    return row_codes.empty() ? std::move(times) : gather(times, row_codes);
  }
};

EncodedTimes read_encoded_starts(const TypedTable& table, const TimeColumnSpec& spec) {
  EncodedTimes starts;
  if (spec.path_time) {
    starts = {{*spec.path_time}, std::vector<std::uint32_t>(table.info().row_count)};
  } else if (spec.columns.size() == 1) {
    const std::size_t index = require_column(table.info(), spec.columns.front());
    DecodedColumn column(table, index);
    starts = {decode_dictionary_times(column, table.info().columns[index], spec),
              std::move(column.row_codes)};
  } else {
    std::vector<std::vector<double>> components;
    for (const std::string& name : spec.columns) {
      DecodedColumn column(table, name);
      std::ranges::transform(column.texts, column.numbers.begin(), parse_time_component);
      components.push_back(gather(column.numbers, column.row_codes));
    }
    starts = {combine_time_components(components)};
  }
  for (double& time : starts.times) time = get_period_start(time, get_period_unit(spec));
  return starts;
}

double get_availability_time(double start, const TimeColumnSpec& spec) {
  if (std::isnan(start)) return NAN;
  return spec.period ? spec.period->add_to(start) : get_exclusive_end(start, get_period_unit(spec));
}

std::vector<double> read_own_times(const TypedTable& table, std::span<const TimeColumnSpec> specs) {
  std::vector<double> available = read_period_ends(table, specs.front());
  if (specs.size() == 1) return available;

  // Compares period starts, so that a redundant year column does not delay a more precise date.
  std::vector<double> latest = read_period_starts(table, specs.front());
  for (const TimeColumnSpec& spec : specs.subspan(1)) {
    const std::vector<double> starts = read_period_starts(table, spec);
    for (std::size_t row = 0; row < available.size(); ++row) {
      if (std::isnan(starts[row]) || starts[row] < latest[row]) continue;
      const double end = get_availability_time(starts[row], spec);
      available[row] = starts[row] == latest[row] ? std::min(available[row], end) : end;
      latest[row] = starts[row];
    }
  }
  return available;
}

// Joins `child` to `parent`, with one probe for each row of `child`.
JoinMap join_to_parent(const TypedTable& child, const ParentLink& link, const TypedTable& parent) {
  const std::size_t row_count = child.info().row_count;
  const RowGrouping rows{.group_count = row_count,
                         .group_sizes = std::vector<std::uint32_t>(row_count, 1)};
  std::vector<KeyColumn> keys;
  keys.reserve(link.columns.size());
  std::vector<BoundKeyPair> pairs;
  for (std::size_t k = 0; k < link.columns.size(); ++k) {
    DecodedColumn column(child, link.columns[k]);
    auto values = parallel_generate(column.code_count(),
                                    [&](std::size_t code) { return column.format_value(code); });
    keys.push_back(KeyColumn::from_values(link.columns[k], std::move(values),
                                          std::move(column.row_codes), rows));
    pairs.push_back({&keys.back(), require_column(parent.info(), link.parent_columns[k])});
  }
  return build_join_map(pairs, parent);
}

}  // namespace

TimeUnit get_period_unit(const TimeColumnSpec& spec) {
  return spec.unit == TimeUnit::hour && spec.columns.size() == 1 ? TimeUnit::instant : spec.unit;
}

double get_exclusive_end(double time, TimeUnit unit) {
  return unit == TimeUnit::instant ? std::nextafter(time, INFINITY) : get_period_end(time, unit);
}

double parse_step_time(std::string_view cell) {
  return parse_number(cell, DecimalMark::point).value_or(NAN) * kDaySeconds;
}

double parse_time_component(std::string_view cell) {
  if (cell.empty()) return NAN;
  return parse_number(cell, DecimalMark::point).value_or(parse_month_number(cell).value_or(NAN));
}

std::vector<double> combine_time_components(std::span<const std::vector<double>> components) {
  std::vector<double> times(components.front().size());
  for (std::size_t row = 0; row < times.size(); ++row) {
    std::array<double, 4> fields{0, 1, 1, 0};
    for (std::size_t i = 0; i < components.size(); ++i) fields.at(i) = components[i][row];
    const auto [year, month, day, hour] = fields;
    // Some sources number the hours from 1 to 24.
    const double hours = is_exact_integer(hour) && hour >= 0 && hour <= 24 ? hour : NAN;
    times[row] = make_time(year, month, day).value_or(NAN) + hours * kHourSeconds;
  }
  return times;
}

std::vector<double> read_period_starts(const TypedTable& table, const TimeColumnSpec& spec) {
  return read_encoded_starts(table, spec).decode();
}

std::vector<double> read_period_ends(const TypedTable& table, const TimeColumnSpec& spec) {
  EncodedTimes encoded = read_encoded_starts(table, spec);
  for (double& time : encoded.times) time = get_availability_time(time, spec);
  return std::move(encoded).decode();
}

std::vector<double> read_distinct_times(const TypedTable& table, const TimeColumnSpec& spec) {
  std::vector<double> times = sort_non_null(read_encoded_starts(table, spec).times);
  times.erase(std::ranges::unique(times).begin(), times.end());
  return times;
}

std::vector<double> read_row_times(const TypedTable& table, std::span<const TimeColumnSpec> specs,
                                   std::span<const ParentLink> parents, const ParentOpener& open) {
  if (parents.empty()) return read_own_times(table, specs);
  const std::shared_ptr<const TypedTable> parent = open(parents.front().table);
  const std::vector<double> parent_times = read_row_times(*parent, specs, parents.subspan(1), open);
  const JoinMap map = join_to_parent(table, parents.front(), *parent);
  std::vector<double> group_times(map.group_count, NAN);
  auto time = parent_times.begin();
  for (const std::vector<std::uint32_t>& part : map.lake_row_groups) {
    for (const auto group : part) group_times[group] = std::fmax(group_times[group], *time++);
  }
  group_times[0] = NAN;
  return gather(group_times, map.probe_groups);
}

}  // namespace lakelift
