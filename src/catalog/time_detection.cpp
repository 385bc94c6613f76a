#include "catalog/time_detection.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include <fmt/ranges.h>

#include "base/text.h"
#include "catalog/column_detection.h"
#include "catalog/parameters.h"
#include "table/column_roles.h"
#include "table/decoded_column.h"
#include "table/words.h"

namespace lakelift {
namespace {

// Returns the offset that moves all `times` to midnight, or up to an hour later in the season
// without daylight saving time. Returns nullopt if their times of day differ by more.
std::optional<int> find_midnight_offset(std::span<const double> times) {
  constexpr double kMaxWestOffsetSeconds = 10 * kHourSeconds;  // beyond Hawaii is New Zealand
  double earliest = INFINITY;
  double latest = -INFINITY;
  for (const double time : times) {
    double after_midnight = time - get_period_start(time, TimeUnit::day);
    if (after_midnight > kMaxWestOffsetSeconds) after_midnight -= kDaySeconds;
    earliest = std::min(earliest, after_midnight);
    latest = std::max(latest, after_midnight);
  }
  const bool is_offset = std::fmod(earliest, kHourSeconds / 4) == 0;
  if (!is_offset || (latest != earliest && latest != earliest + kHourSeconds)) return std::nullopt;
  return static_cast<int>(-earliest);
}

// Sets the offset of a column with time zones. Local midnights are dates, not times of day.
void set_local_day(const TypedTable& table, const ClockFormat& clock, TimeColumnSpec& spec) {
  std::vector<double> times = read_distinct_times(table, spec);
  // Parquet and Arrow give every time in UTC, so then the offset is inferred from the values.
  const bool is_utc = clock.min_utc_offset == 0 && clock.max_utc_offset == 0;
  const std::optional<int> offset = is_utc && times.size() >= kMinSpacedTimes
                                        ? find_midnight_offset(times)
                                        : std::optional(clock.max_utc_offset);
  spec.utc_offset_seconds = offset.value_or(0);
  const double tolerance = is_utc ? kHourSeconds : clock.max_utc_offset - clock.min_utc_offset;
  for (double& time : times) {
    const double local = time + spec.utc_offset_seconds;
    time = get_period_start(local, TimeUnit::day);
    if (spec.utc_offset_seconds == 0 || local - time > std::min(tolerance, kHourSeconds)) return;
  }
  spec.unit = infer_time_unit(times);
}

TimeColumnSpec refine_time_spec(const TypedTable& table, TimeColumnSpec spec) {
  if (spec.columns.size() > 1) return spec;
  const std::size_t index = require_column(table.info(), spec.columns.front());
  const ColumnInfo& column = table.info().columns[index];
  if (column.kind == ColumnKind::text && has_week_labels(table, index))
    return {.columns = spec.columns, .period = kOneWeek};
  if (column.clock.has_time_zone && spec.unit < TimeUnit::day && !column.order_is_ambiguous)
    set_local_day(table, column.clock, spec);
  return spec;
}

// Under 4% of the numbers from 19000000 to 21000000 are dates, so many in a row are no coincidence.
bool has_compact_dates(const TypedTable& table, std::size_t index) {
  const auto is_date = [](double number) {
    const std::optional<Timestamp> time = decode_time_code(number);
    return time && time->unit == TimeUnit::day && !is_serial_date(number);
  };
  const ColumnInfo& column = table.info().columns[index];
  if (column.kind != ColumnKind::number || !column.is_integral || column.non_null_count == 0)
    return false;
  if (!is_date(column.min_value) || !is_date(column.max_value)) return false;
  const DecodedColumn decoded(table, index);
  const auto numbers = std::span(decoded.numbers).subspan(1);
  return numbers.size() >= kMinCompactDates && std::ranges::all_of(numbers, is_date);
}

// Returns whether a text column has only short labels with a year, such as 2012-S1 or FY2012/13.
bool has_year_labels(const TypedTable& table, std::size_t index) {
  const auto is_label = [](std::string_view text) {
    return text.size() <= kMaxPeriodLabelBytes && !find_year_range(text).empty();
  };
  if (table.info().columns[index].kind != ColumnKind::text || !is_label(sample_text(table, index)))
    return false;
  const std::vector<std::string_view> texts = get_distinct_texts(table.column(index));
  const auto labels = std::span(texts).subspan(1);
  std::set<std::string_view> years;
  for (const std::string_view label : labels) years.insert(find_year_range(label));
  return labels.size() <= kMaxLabelsPerYear * years.size() && std::ranges::all_of(labels, is_label);
}

// Returns the gap from `from` to `to` in months if they are the same day of a month.
Duration measure_gap(double from, double to) {
  const CalendarDay first = to_calendar_day(from);
  const CalendarDay second = to_calendar_day(to);
  const Duration months{.months = 12 * (second.year - first.year) + second.month - first.month};
  return months.add_to(from) == to ? months : Duration{.seconds = to - from};
}

// Parses the date that ends in the last of `words`, a year: Nov_2021, 20.11.2021 or 11-20-2021.
// Of two possible readings, returns the later.
std::optional<Timestamp> parse_year_last_date(std::span<const std::string> words) {
  std::optional<Timestamp> latest;
  for (const std::size_t count : {3, 2}) {
    if (latest || words.size() < count || words.back().size() != 4) continue;
    const bool is_numeric = std::ranges::all_of(words.last(count), is_all_digits);
    if (is_numeric && count == 2) continue;  // as in part_3_2021
    const std::string text = fmt::to_string(fmt::join(words.last(count), is_numeric ? "/" : " "));
    for (const DateOrder order : {DateOrder::day_first, DateOrder::month_first}) {
      const std::optional<Timestamp> time = parse_time(text, order);
      if (time && (!latest || time->seconds > latest->seconds)) latest = time;
    }
  }
  return latest;
}

// Parses the date that starts at the first of `words`, which are the words of a path.
std::optional<Timestamp> parse_path_date(std::span<const std::string> words) {
  const auto parse = [](std::string_view digits) {
    return is_all_digits(digits) ? parse_number_or_nan(digits, DecimalMark::point) : NAN;
  };
  const std::string_view first = words.front();
  const double year = parse(first.substr(0, 4));
  if (!is_all_digits(first) || first.size() % 2 == 1) return std::nullopt;
  if (!(year >= kMinPathYear && year < kMinOpenEndYear)) return std::nullopt;
  if (first.size() > 4) return decode_time_code(parse(first.substr(0, 8)));

  // Reads the next number, skipping its label in a Hive path such as year=2024/month=01.
  const auto read_next = [&](std::string_view label) {
    if (words.size() > 1 && words[1] == label) words = words.subspan(1);
    if (words.size() < 2 || words[1].size() > 2 || !is_all_digits(words[1])) return double{NAN};
    words = words.subspan(1);
    return parse(words.front());
  };
  if (words.size() > 1 && words[1] == "q") {
    if (const auto start = make_time(year, 3 * read_next("q") - 2))
      return Timestamp{*start, TimeUnit::quarter};
  }
  const auto named_month = words.size() > 1 ? parse_month_number(words[1]) : std::nullopt;
  if (named_month) words = words.subspan(1);
  const double month = named_month ? *named_month : read_next("month");
  if (const auto start = make_time(year, month, read_next("day")))
    return Timestamp{*start, TimeUnit::day};
  // 2011-12 may be a season, which ends later than the month.
  if (!named_month && month == std::fmod(year + 1, 100))
    return Timestamp{*make_time(year + 1), TimeUnit::year};
  if (const auto start = make_time(year, month)) return Timestamp{*start, TimeUnit::month};
  return Timestamp{*make_time(year), TimeUnit::year};
}

}  // namespace

std::vector<TimeColumnSpec> detect_time_columns(const TypedTable& table) {
  const std::vector<ColumnInfo>& columns = table.info().columns;
  std::vector<TimeColumnSpec> specs = find_time_columns(table);
  for (TimeColumnSpec& spec : specs) spec = refine_time_spec(table, std::move(spec));
  for (std::size_t c = 0; c < columns.size(); ++c) {
    const auto is_column = [&](const auto& spec) { return spec.columns[0] == columns[c].name; };
    if (std::ranges::any_of(specs, is_column)) continue;
    TimeColumnSpec spec{{columns[c].name}};
    if (has_week_labels(table, c)) {
      spec.period = kOneWeek;
    } else if (has_year_labels(table, c)) {
      spec.unit = TimeUnit::year;
    } else if (!has_compact_dates(table, c)) {
      continue;
    }
    specs.push_back(std::move(spec));
  }
  std::ranges::stable_sort(specs, {}, &TimeColumnSpec::unit);
  return specs;
}

std::optional<TimeColumnSpec> make_declared_time_spec(const TypedTable& table,
                                                      std::span<const std::string> columns) {
  TimeColumnSpec spec{{columns.begin(), columns.end()}};
  if (columns.size() > 1) {
    constexpr std::array kUnits{TimeUnit::month, TimeUnit::day, TimeUnit::hour};
    spec.unit = kUnits.at(columns.size() - 2);
    return spec;
  }
  const std::size_t index = require_column(table.info(), columns.front());
  ColumnInfo column = table.info().columns[index];
  if (column.non_null_count == 0) return std::nullopt;
  if (!detect_time_unit(column)) column.name = "date";
  const std::vector<TimeColumnSpec> found = find_time_columns(
      {.columns = {column}}, [&](std::size_t /*column*/) { return sample_text(table, index); });
  if (!found.empty()) {
    spec.unit = found.front().unit;
    return refine_time_spec(table, std::move(spec));
  }
  if (column.kind != ColumnKind::number) return std::nullopt;
  return TimeColumnSpec{
      .columns = spec.columns, .unit = TimeUnit::instant, .is_step_counter = true};
}

bool has_week_labels(const TypedTable& table, std::size_t column) {
  const ColumnInfo& info = table.info().columns[column];
  return info.kind == ColumnKind::text && info.non_null_count > 0 &&
         parse_week_label(sample_text(table, column));
}

std::optional<Duration> infer_spacing(std::span<const double> times) {
  if (times.size() < kMinSpacedTimes) return std::nullopt;
  // Half-months and 4-4-5 calendars have periods of slightly different lengths.
  double min_gap = INFINITY;
  double max_gap = 0;
  std::map<Duration, std::size_t> gap_counts;
  std::pair<std::size_t, Duration> most_frequent;
  const double max_irregular_count = (1 - kMinRegularGapFraction) * (times.size() - 1);
  bool has_usual_gap = true;
  for (std::size_t i = 1; i < times.size(); ++i) {
    min_gap = std::min(min_gap, times[i] - times[i - 1]);
    max_gap = std::max(max_gap, times[i] - times[i - 1]);
    const Duration gap = measure_gap(times[i - 1], times[i]);
    most_frequent = std::max(most_frequent, std::pair(++gap_counts[gap], gap));
    has_usual_gap = i - most_frequent.first <= max_irregular_count;
    if (!has_usual_gap && max_gap > kMaxPeriodLengthRatio * min_gap) return std::nullopt;
  }
  return has_usual_gap ? most_frequent.second : Duration{.seconds = max_gap};
}

std::optional<TimeColumnSpec> find_path_time(std::string_view path) {
  const std::vector<std::string> words = split_name_words(to_lower(path));
  std::optional<Timestamp> latest;
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::optional<Timestamp> time = parse_path_date(std::span(words).subspan(i));
    if (time && time->unit == TimeUnit::year &&
        get_year(time->seconds) == parse_number(words[i], DecimalMark::point))
      time = parse_year_last_date(std::span(words).first(i + 1)).value_or(*time);
    if (time && (!latest || time->seconds >= latest->seconds)) latest = time;
  }
  if (!latest) return std::nullopt;
  return TimeColumnSpec{.columns = {std::string(kPathTimeColumn)},
                        .unit = latest->unit,
                        .path_time = latest->seconds};
}

}  // namespace lakelift
