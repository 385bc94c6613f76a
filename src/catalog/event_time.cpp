#include "catalog/event_time.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "catalog/corrections.h"
#include "catalog/parameters.h"
#include "catalog/time_detection.h"
#include "table/decoded_column.h"

namespace lakelift {
namespace {

using DateList = std::vector<const RowDate*>;

// Returns the detected time columns, with those that the user declared in place of any conflicting.
std::vector<TimeColumnSpec> list_time_specs(const TypedTable& table,
                                            const TableCorrection& correction) {
  std::vector<TimeColumnSpec> specs = detect_time_columns(table);
  std::erase_if(specs, [&](const TimeColumnSpec& spec) {
    const ColumnCorrection* column = correction.find_column(spec.columns.front());
    return column && column->role && column->role != ColumnRole::time &&
           spec.columns != correction.event_time;
  });
  const auto declare = [&](const std::vector<std::string>& columns) {
    if (columns.empty() || std::ranges::count(specs, columns, &TimeColumnSpec::columns) > 0) return;
    std::erase_if(specs, [&](const auto& spec) { return spec.columns.front() == columns.front(); });
    if (auto spec = make_declared_time_spec(table, columns)) specs.push_back(std::move(*spec));
  };
  if (correction.event_time) declare(*correction.event_time);
  if (correction.valid_to) declare({*correction.valid_to});
  return specs;
}

DateUse classify_date(const RowDate& date, std::span<const RowDate> all, const ColumnInfo& column) {
  // One run of an export stamps all rows with about the same time, however long their history is.
  const double span = date.max_start - date.min_start;
  const auto is_longer = [&](const RowDate& other) {
    return other.max_start - other.min_start >= kMinHistoryPerExportSpan * span;
  };
  const bool is_one_moment = column.clock.has_clock_time && date.spec.unit < TimeUnit::day &&
                             date.count > 1 && span < kDaySeconds &&
                             std::ranges::any_of(all, is_longer);
  if (is_one_moment || date.has_hint(TimeNameHint::export_time)) return DateUse::export_time;
  if (date.has_hint(TimeNameHint::last_change)) return DateUse::last_change;
  if (date.has_hint(TimeNameHint::plan) && !date.has_hint(TimeNameHint::validity))
    return DateUse::plan;
  const bool is_constant = date.min_start == date.max_start && date.count == date.starts.size();
  const auto is_finer = [&](const RowDate& other) { return is_redundant_period(date, other); };
  return is_constant || std::ranges::any_of(all, is_finer) ? DateUse::label : DateUse::event;
}

class EventTimeChooser {
 public:
  EventTimeChooser(const TypedTable& table, std::span<const InferredRole> roles, TableDates& dates)
      : table_(table), roles_(roles), dates_(dates) {}

  void choose() {
    DateList candidates = list_dates(DateUse::event);
    if (candidates.empty()) {
      choose_without_events();
      return;
    }
    const std::size_t max_count = std::ranges::max(candidates, {}, &RowDate::count)->count;
    std::erase_if(candidates, [&](const RowDate* date) {
      return date->count < kMinEventTimeCoverage * max_count;
    });
    dates_.evidence = dates_.all.size() == 1 ? "its only time" : "the first date of each row";
    while (true) {
      const RowDate& first = *find_earliest(candidates);
      dates_.event = &first;
      std::erase(candidates, &first);
      if (find_valid_to(first)) return;
      mark_last_activity(first, candidates);
      const auto supersedes = [&](const RowDate* later) {
        return later->count >= kMinCompleteDateCoverage * max_count && is_attribute(first, *later);
      };
      if (std::ranges::none_of(candidates, supersedes)) return;
      dates_.evidence = "the earlier dates are attributes or periods";
    }
  }

 private:
  DateUse& get_use(const RowDate& date) { return dates_.uses[&date - dates_.all.data()]; }

  DateList list_dates(DateUse use) {
    DateList matching;
    for (const RowDate& date : dates_.all)
      if (get_use(date) == use && (date.count > 0 || use != DateUse::event))
        matching.push_back(&date);
    return matching;
  }

  static const RowDate* find_earliest(const DateList& dates) {
    return std::ranges::min(dates, [](auto* a, auto* b) { return precedes(*a, *b); });
  }

  const EntityGroupings& get_entities() {
    if (!entities_) entities_.emplace(table_, roles_);
    return *entities_;
  }

  bool has_unique_id() const {
    for (std::size_t c = 0; c < roles_.size(); ++c) {
      if (roles_[c].role == ColumnRole::id && has_one_row_per_value(table_, c)) return true;
    }
    return false;
  }

  // Falls back on a weaker kind of date. In a table of entities, a date of last change is no such
  // fallback: the rows that it hides would be those that change later.
  void choose_without_events() {
    for (const DateUse use : {DateUse::last_change, DateUse::export_time, DateUse::plan}) {
      for (const RowDate* date : list_dates(use)) {
        if (dates_.event || date->min_start >= date->max_start) continue;
        if (use != DateUse::plan && has_unique_id()) continue;
        dates_.event = date;
        dates_.evidence = "its only time that varies";
        get_use(*date) = DateUse::event;
      }
    }
  }

  // Intervals that have all ended may be periods whose totals are known only at the end, so only
  // an open end or a name makes them validity intervals.
  bool find_valid_to(const RowDate& start) {
    for (const RowDate& end : dates_.all) {
      const bool is_end = get_use(end) == DateUse::event || get_use(end) == DateUse::plan;
      if (&end == &start || !is_end || (end.count > 0 && !precedes(start, end))) continue;
      const bool is_named =
          start.has_hint(TimeNameHint::validity) && end.has_hint(TimeNameHint::validity);
      if (!is_named &&
          !(end.count < start.count && get_entities().has_consecutive_intervals(start, end)))
        continue;
      dates_.valid_to = &end;
      get_use(end) = DateUse::event;
      dates_.evidence = is_named ? "the names of its two dates"
                                 : "each entity's intervals are consecutive, and some are open";
      return true;
    }
    return false;
  }

  void mark_last_activity(const RowDate& first, DateList& candidates) {
    if (first.has_hint(TimeNameHint::birth)) return;
    for (const RowDate* later : list_dates(DateUse::event)) {
      if (later == &first || !is_last_activity(first, *later) || !has_unique_id()) continue;
      if (get_entities().is_attribute(first, *later)) continue;
      get_use(*later) = DateUse::last_change;
      std::erase(candidates, later);
    }
  }

  // A log cannot have had rows for a long time before any of them had its second event.
  static bool is_mostly_before(const RowDate& first, const RowDate& later) {
    const auto is_before = [&](double start) { return start < later.min_start; };
    return std::ranges::count_if(first.starts, is_before) >=
           kMinRowsBeforeLogFraction * first.count;
  }

  bool is_attribute(const RowDate& first, const RowDate& later) {
    if (first.has_hint(TimeNameHint::birth) ||
        (first.has_hint(TimeNameHint::creation) && has_long_delay(first, later)) ||
        get_entities().is_attribute(first, later) || is_mostly_before(first, later))
      return true;
    dates_.is_period_end = first.spec.unit > TimeUnit::day || find_time_series(first) ||
                           get_entities().has_consecutive_intervals(first, later);
    return dates_.is_period_end;
  }

  const TypedTable& table_;
  std::span<const InferredRole> roles_;
  TableDates& dates_;
  std::optional<EntityGroupings> entities_;
};

}  // namespace

TableDates::TableDates(const TypedTable& table, std::span<const InferredRole> roles,
                       const TableCorrection& correction) {
  for (TimeColumnSpec& spec : list_time_specs(table, correction))
    all.push_back(RowDate::read(table, std::move(spec)));
  for (const RowDate& date : all) {
    uses.push_back(classify_date(date, all, table.info().columns[date.column]));
    if (uses.back() == DateUse::label && date.min_start == date.max_start && !label) label = &date;
  }
  EventTimeChooser(table, roles, *this).choose();

  const auto find_declared = [&](const std::vector<std::string>& columns) -> const RowDate* {
    const auto found =
        std::ranges::find(all, columns, [](auto& date) { return date.spec.columns; });
    if (found == all.end()) return nullptr;
    uses[found - all.begin()] = DateUse::event;
    return &*found;
  };
  // A declaration that repeats the inference changes nothing, so a catalog can be fed back as is.
  const bool is_label = label && label->spec.columns == correction.event_time;
  if (correction.event_time && !(is_label && correction.kind == TableKind::snapshot)) {
    const RowDate* declared = find_declared(*correction.event_time);
    if (declared != event) valid_to = nullptr;
    is_period_end = is_period_end && declared == event;
    event = declared;
    label = nullptr;
    evidence = kDeclaredEvidence;
  }
  if (correction.kind && correction.kind != TableKind::intervals) valid_to = nullptr;
  if (correction.valid_to && event) valid_to = find_declared({*correction.valid_to});
}

}  // namespace lakelift
