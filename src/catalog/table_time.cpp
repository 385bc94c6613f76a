#include "catalog/table_time.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <list>
#include <utility>

#include <fmt/format.h>

#include "catalog/corrections.h"
#include "catalog/date_dependence.h"
#include "catalog/event_time.h"
#include "catalog/time_detection.h"
#include "table/decoded_column.h"

namespace lakelift {
namespace {

bool is_ever_later(const RowDate& date, const RowDate& event_time) {
  for (std::size_t row = 0; row < date.starts.size(); ++row)
    if (date.starts[row] > event_time.starts[row]) return true;
  return false;
}

// Assigns each column of one table its availability, given the table's kind and event time.
class AvailabilityInferrer {
 public:
  AvailabilityInferrer(const TypedTable& table, std::span<const InferredRole> roles,
                       const TableDates& dates, TableTime& time)
      : table_(table), roles_(roles), dates_(dates), time_(time) {}

  void run() {
    const bool has_changes = std::ranges::count(dates_.uses, DateUse::last_change) > 0;
    const bool is_snapshot = time_.kind == TableKind::snapshot;
    for (std::size_t c = 0; c < roles_.size(); ++c) {
      const bool is_id = roles_[c].role == ColumnRole::id;
      if (is_snapshot) {
        time_.columns.push_back({is_id && dates_.event && has_one_row_per_value(table_, c)
                                     ? Availability::with_row
                                     : Availability::undated});
      } else if (has_changes && !is_id) {
        time_.columns.push_back({Availability::undated, {}, "its row has a time of last change"});
      } else {
        time_.columns.push_back({Availability::with_row});
      }
    }
    assign_dates();
    for (std::size_t c = 0; dates_.event && c < roles_.size(); ++c)
      if (!is_date_[c] && table_.info().columns[c].non_null_count > 0) assign_dependent(c);
  }

 private:
  struct LaterDate {
    const RowDate* date;
    ColumnTime dependent;  // of a column that depends on it
    DateDependence dependence;
  };

  void assign_dates() {
    is_date_.resize(roles_.size());
    for (std::size_t i = 0; i < dates_.all.size(); ++i) {
      const RowDate& date = dates_.all[i];
      const ColumnTime time = get_date_time(date, dates_.uses[i]);
      for (const std::string& name : date.spec.columns) {
        const std::size_t column = require_column(table_.info(), name);
        time_.columns[column] = time;
        is_date_[column] = true;
      }
      const bool is_later =
          time.availability == Availability::at_date || dates_.uses[i] == DateUse::last_change;
      if (!is_later || !dates_.event) continue;
      // Latest first, because a column that depends on several dates is final only after all.
      const auto position = std::ranges::find_if(
          later_dates_, [&](const LaterDate& other) { return precedes(*other.date, date); });
      later_dates_.insert(position, {&date, time, {*dates_.event, date, dates_.all}});
    }
  }

  ColumnTime get_date_time(const RowDate& date, DateUse use) const {
    switch (use) {
      case DateUse::last_change:
        return {Availability::overwritten, {}, "each change overwrites it"};
      case DateUse::export_time:
        return {Availability::overwritten, {}, "it is the time of the export"};
      case DateUse::plan:
        return {time_.columns[date.column].availability, {}, "its name says it is set in advance"};
      case DateUse::event:
      case DateUse::label:
        break;
    }
    if (&date == dates_.event || (dates_.event && !is_ever_later(date, *dates_.event)))
      return {Availability::with_row};
    if (use == DateUse::label) return {time_.columns[date.column].availability};
    return {Availability::at_date, date.spec, "it can be later than the event time"};
  }

  void assign_dependent(std::size_t column) {
    ColumnTime& time = time_.columns[column];
    if (!later_dates_.empty()) {
      const auto binned = DateDependence::bin_column(table_, column, roles_[column].role);
      for (const LaterDate& later : later_dates_) {
        const std::string_view evidence = later.dependence.find_evidence(binned);
        if (evidence.empty()) continue;
        time = later.dependent;
        time.evidence = evidence;
        return;
      }
    }
    // A status in a table of periods or intervals is that of the row's own time.
    const std::string& name = table_.info().columns[column].name;
    if (time_.kind != TableKind::events || !has_time_hint(name, TimeNameHint::current_state))
      return;
    time =
        later_dates_.empty() ? ColumnTime{Availability::undated} : later_dates_.front().dependent;
    time.evidence = "its name says that it changes";
  }

  const TypedTable& table_;
  std::span<const InferredRole> roles_;
  const TableDates& dates_;
  TableTime& time_;
  std::vector<bool> is_date_;
  std::list<LaterDate> later_dates_;
};

// Returns the kind of a table that has an event time and no validity intervals, and its evidence.
std::pair<TableKind, std::string_view> infer_kind(const TypedTable& table,
                                                  std::span<const InferredRole> roles,
                                                  const TableDates& dates,
                                                  const std::optional<TimeSeries>& series) {
  bool has_unique_id = false;
  bool has_repeated_id = false;
  for (std::size_t c = 0; c < roles.size(); ++c) {
    const ColumnInfo& column = table.info().columns[c];
    if (roles[c].role != ColumnRole::id || column.non_null_count == 0) continue;
    (has_one_row_per_value(table, c) ? has_unique_id : has_repeated_id) = true;
  }
  const RowDate& event = *dates.event;
  // A panel may have a surrogate key, and so may a calendar of weeks or months.
  const bool is_calendar = series && series->spacing > get_unit_duration(TimeUnit::day) &&
                           has_one_row_per_value(table, event.column);
  const bool has_surrogate_key = is_calendar || (series && series->is_panel);
  if (has_unique_id &&
      (event.has_hint(TimeNameHint::birth) || event.has_hint(TimeNameHint::creation)))
    return {TableKind::snapshot, "one row per entity, with its date of creation"};
  const bool has_later_events = std::ranges::count(dates.uses, DateUse::event) > 1;
  if (has_unique_id && !has_repeated_id && !has_later_events && !has_surrogate_key)
    return {TableKind::snapshot, "one row per entity, and no id that repeats"};
  if (series || event.spec.unit > TimeUnit::day || dates.is_period_end)
    return {TableKind::periods, "its times are regular"};
  return {TableKind::events, "its times are irregular, or have varying numbers of rows"};
}

bool starts_longer_period(const TableDates& dates, const TimeSeries& series) {
  const TimeColumnSpec& spec = dates.event->spec;
  if (dates.is_period_end || series.is_month_end || dates.event->has_hint(TimeNameHint::period_end))
    return false;
  // A year or a week label has a known length, however many lie between two rows.
  if (spec.unit == TimeUnit::year || spec.period || spec.is_step_counter) return false;
  const bool is_daily_reading =
      spec.unit < TimeUnit::day && series.spacing >= get_unit_duration(TimeUnit::day);
  return !is_daily_reading && series.spacing > get_unit_duration(get_period_unit(spec));
}

// Sets the kind, the event time and the period from a table's `dates`, which have an event time.
void set_event_time(const TypedTable& table, std::span<const InferredRole> roles,
                    const TableDates& dates, TableTime& time) {
  TimeColumnSpec& spec = time.event_time.emplace(dates.event->spec);
  if (dates.valid_to) {
    time.kind = TableKind::intervals;
    time.valid_to = dates.valid_to->spec;
    time.evidence = dates.evidence;
    // An interval that starts on the first of a month is valid from that day.
    for (TimeColumnSpec* bound : {&spec, &*time.valid_to}) {
      if (table.info().columns[require_column(table.info(), bound->columns[0])].kind ==
          ColumnKind::date)
        bound->unit = std::min(bound->unit, TimeUnit::day);
    }
    return;
  }
  const std::optional<TimeSeries> series = find_time_series(*dates.event);
  const auto [kind, evidence] = infer_kind(table, roles, dates, series);
  time.kind = kind;
  time.evidence = fmt::format("{}; {}", dates.evidence, evidence);
  if (series && starts_longer_period(dates, *series)) spec.period = series->spacing;
}

void apply_column_corrections(const TypedTable& table, const TableCorrection& correction,
                              TableTime& time) {
  for (const ColumnCorrection& column : correction.columns) {
    if (!column.availability && !column.available_at) continue;
    ColumnTime declared{column.availability.value_or(Availability::at_date), {}, kDeclaredEvidence};
    if (column.available_at)
      declared.date = make_declared_time_spec(table, {&*column.available_at, 1});
    if (declared.date && time.event_time && declared.date->columns == time.event_time->columns)
      declared = {Availability::with_row, {}, kDeclaredEvidence};
    time.columns[require_column(table.info(), column.name)] = std::move(declared);
  }
}

}  // namespace

std::string_view to_string(TableKind kind) {
  constexpr std::array kNames{"events", "periods", "intervals", "snapshot"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::string_view to_string(Availability availability) {
  constexpr std::array kNames{"with_row", "at_date", "undated", "overwritten"};
  return kNames.at(static_cast<std::size_t>(availability));
}

TableTime infer_own_time(const TypedTable& table, const std::vector<InferredRole>& roles,
                         const TableCorrection& correction) {
  const TableDates dates(table, roles, correction);
  TableTime time{.evidence = "no column dates its rows"};
  if (dates.event) set_event_time(table, roles, dates, time);
  if (correction.kind && correction.kind != time.kind) {
    time.kind = *correction.kind;
    time.evidence = kDeclaredEvidence;
    if (time.event_time && time.kind != TableKind::periods && !dates.event->spec.period)
      time.event_time->period.reset();
  }
  if (correction.period && time.event_time && !dates.event->spec.period)
    time.event_time->period = *correction.period == Duration{} ? std::nullopt : correction.period;
  AvailabilityInferrer(table, roles, dates, time).run();
  if (time.kind == TableKind::snapshot && dates.label)
    date_snapshot(time, table, dates.label->spec, dates.label->min_start,
                  "one date labels all of its rows");
  apply_column_corrections(table, correction, time);
  return time;
}

void date_snapshot(TableTime& time, const TypedTable& table, TimeColumnSpec date, double start,
                   std::string evidence) {
  // If the table has later dates, `date` labels a cohort, and its cells may be later too. So they
  // may if `date` is named for something else than the table's own time.
  const auto is_later = [&](const TimeColumnSpec& spec) {
    const RowDate other = RowDate::read(table, spec);
    return other.max_start >= get_period_end(start, date.unit) &&
           !other.has_hint(TimeNameHint::plan);
  };
  const std::string& name = date.columns.front();
  const bool is_export = (date.path_time || is_generic_time_name(name) ||
                          has_time_hint(name, TimeNameHint::period_end)) &&
                         std::ranges::none_of(detect_time_columns(table), is_later);
  if (!is_export && time.event_time && date.path_time) return;
  time.event_time = std::move(date);
  time.evidence = std::move(evidence);
  for (ColumnTime& column : time.columns)
    if (is_export && column.evidence != kDeclaredEvidence) column = {Availability::with_row};
}

}  // namespace lakelift
