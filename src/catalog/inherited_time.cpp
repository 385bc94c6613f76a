#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "catalog/catalog.h"
#include "catalog/date_dependence.h"
#include "catalog/parameters.h"
#include "catalog/time_detection.h"
#include "catalog/time_names.h"
#include "table/decoded_column.h"
#include "table/words.h"

// Dates the rows of a table that has no time of its own: by a parent's, or by a date in its path.

namespace lakelift {
namespace {

bool is_creation_date(const TimeColumnSpec& spec) {
  return has_time_hint(spec.columns.front(), TimeNameHint::birth) ||
         has_time_hint(spec.columns.front(), TimeNameHint::creation);
}

// Returns whether `time` says when the table's rows happened, unlike a birth date or a due date.
bool dates_events(const TableTime& time) {
  return time.event_time && !is_creation_date(*time.event_time) &&
         !has_time_hint(time.event_time->columns.front(), TimeNameHint::plan);
}

// The year of a snapshot, or the date of its export, says nothing about the rows that refer to it.
bool can_date_children(const TableTime& time, const TypedTable& table) {
  if (!dates_events(time)) return false;
  const TimeColumnSpec& spec = *time.event_time;
  return time.kind != TableKind::snapshot ||
         (spec.unit <= TimeUnit::day &&
          count_distinct(table, require_column(table.info(), spec.columns.front())) > 1);
}

struct Ancestor {
  std::size_t table;
  std::vector<ParentLink> links;
};

std::vector<double> read_inherited_times(const Index& index, std::size_t table,
                                         const Ancestor& ancestor, const TimeColumnSpec& spec) {
  const auto open = [&](const TableName& name) { return index.open_table(index.find_table(name)); };
  return read_row_times(*index.open_table(table), {&spec, 1}, ancestor.links, open);
}

// Returns the nearest dated table along each chain of foreign keys from `table`.
std::vector<Ancestor> find_dated_ancestors(const Catalog& catalog, std::size_t table) {
  std::vector<Ancestor> dated;
  std::vector<Ancestor> undated{{table, {}}};
  std::vector<std::size_t> visited{table};
  for (std::size_t next = 0; next < undated.size(); ++next) {
    if (undated[next].links.size() == kMaxParentDepth) break;
    for (const Relationship& key : catalog.get_relationships(undated[next].table)) {
      if (std::ranges::count(visited, key.parent) > 0) continue;
      Ancestor parent{key.parent, undated[next].links};
      parent.links.push_back(
          {catalog.index().table_name(key.parent), key.columns, key.parent_columns});
      const bool is_dated = can_date_children(catalog.get_own_time(key.parent),
                                              *catalog.index().open_table(key.parent));
      if (!is_dated) visited.push_back(key.parent);
      (is_dated ? dated : undated).push_back(std::move(parent));
    }
  }
  return dated;
}

// A row cannot precede any of its parents, so the one that is latest in most rows dates it.
const Ancestor& find_latest_ancestor(const Catalog& catalog, std::size_t table,
                                     std::span<const Ancestor> ancestors) {
  if (ancestors.size() == 1) return ancestors.front();
  const Ancestor* latest = nullptr;
  std::vector<double> latest_times;
  for (const Ancestor& ancestor : ancestors) {
    const TimeColumnSpec& spec = *catalog.get_own_time(ancestor.table).event_time;
    std::vector<double> times = read_inherited_times(catalog.index(), table, ancestor, spec);
    for (double& time : times) time = std::isnan(time) ? -INFINITY : time;
    std::ptrdiff_t balance = 0;
    for (std::size_t row = 0; row < latest_times.size(); ++row)
      balance += (times[row] > latest_times[row]) - (times[row] < latest_times[row]);
    if (latest && balance <= 0) continue;
    latest = &ancestor;
    latest_times = std::move(times);
  }
  return *latest;
}

// Returns the parent's date that dates the rows of `table`. That is the event time, unless the rows
// exist only where a later date is set, as refunds do only for cancelled orders.
TimeColumnSpec choose_parent_date(const Catalog& catalog, std::size_t table,
                                  const Ancestor& ancestor) {
  const TableTime& time = catalog.get_own_time(ancestor.table);
  const auto parent = catalog.index().open_table(ancestor.table);
  const auto is_null = [](double value) { return std::isnan(value); };
  std::optional<RowDate> latest;
  for (std::size_t c = 0; c < time.columns.size(); ++c) {
    const std::optional<TimeColumnSpec>& spec = time.columns[c].date;
    if (!spec || spec->columns.front() != parent->info().columns[c].name) continue;
    RowDate date = RowDate::read(*parent, *spec);
    const double pending_rate = 1 - static_cast<double>(date.count) / date.starts.size();
    if (pending_rate == 0 || date.count == 0 || spec == time.valid_to) continue;
    const auto times = read_inherited_times(catalog.index(), table, ancestor, *spec);
    const bool is_dependent =
        is_nearly_absent(std::ranges::count_if(times, is_null), times.size(), pending_rate);
    if (is_dependent && (!latest || precedes(*latest, date))) latest = std::move(date);
  }
  return latest ? latest->spec : *time.event_time;
}

// Both orders(id, date) and stores(id, opened) have one row per id. A line belongs to the date of
// its order, but a customer only follows the opening of a store, which the names must tell apart.
bool records_own_events(const TableTime& time, const TableName& name) {
  const std::string& column = time.event_time->columns.front();
  return time.kind != TableKind::snapshot || is_generic_time_name(column) ||
         shares_word_stem(column, get_file_stem(name.path));
}

void inherit_time(const Catalog& catalog, std::size_t child, const Ancestor& ancestor,
                  TableTime& time) {
  const TableTime& parent = catalog.get_own_time(ancestor.table);
  time.event_time = choose_parent_date(catalog, child, ancestor);
  time.parents = ancestor.links;
  time.valid_to.reset();
  time.evidence = fmt::format("each row belongs to a row of {}", time.parents.back().table.label());
  const bool has_changes =
      std::ranges::count(time.columns, Availability::overwritten, &ColumnTime::availability) > 0;
  if (has_changes || !records_own_events(parent, time.parents.back().table)) return;

  time.kind = parent.kind == TableKind::periods ? TableKind::periods : TableKind::events;
  const auto table = catalog.index().open_table(child);
  for (std::size_t c = 0; c < time.columns.size(); ++c) {
    ColumnTime& column = time.columns[c];
    const bool may_change =
        has_time_hint(table->info().columns[c].name, TimeNameHint::current_state);
    if (column.availability == Availability::undated && column.evidence != kDeclaredEvidence &&
        !may_change)
      column.availability = Availability::with_row;
  }
}

}  // namespace

TableTime infer_table_time(const Catalog& catalog, std::size_t table) {
  TableTime time = catalog.get_own_time(table);
  const TableCorrection& correction = catalog.get_correction(table);
  const bool is_declared = correction.event_time && !correction.event_time->empty();
  if (!is_declared && !dates_events(time) && correction.kind != TableKind::snapshot) {
    std::vector<Ancestor> ancestors = find_dated_ancestors(catalog, table);
    // The table's own date of creation competes with those of its parents.
    if (time.event_time && is_creation_date(*time.event_time)) ancestors.push_back({table, {}});
    if (!ancestors.empty()) {
      const Ancestor& latest = find_latest_ancestor(catalog, table, ancestors);
      if (!latest.links.empty()) {
        inherit_time(catalog, table, latest, time);
        return time;
      }
    }
  }
  if (time.kind != TableKind::snapshot || correction.event_time) return time;
  if (const auto date = find_path_time(catalog.index().table_name(table).label())) {
    date_snapshot(time, *catalog.index().open_table(table), *date, *date->path_time,
                  "its path has a date");
  }
  return time;
}

}  // namespace lakelift
