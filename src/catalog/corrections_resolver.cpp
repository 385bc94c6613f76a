// Checks the entries of a catalog file against the tables that they name.

#include <algorithm>
#include <array>
#include <functional>
#include <set>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>

#include "base/parallel.h"
#include "catalog/corrections_file.h"
#include "catalog/corrections_table.h"

namespace lakelift {
namespace {

std::optional<ColumnRole> get_stated_role(const TableCorrection& correction,
                                          const std::string& name) {
  const ColumnCorrection* column = correction.find_column(name);
  return column ? column->role : std::nullopt;
}

bool is_integer_column(const ColumnInfo& column) {
  return column.kind == ColumnKind::number && column.is_integral;
}

// Integers that do not look like times, such as round numbers, must be given the role `time`.
void check_stated_time(CorrectedTable& table, const TableCorrection& correction,
                       const std::string& name, const EntryPath& path) {
  table.check_column(name, path);
  const std::optional<ColumnRole> role = get_stated_role(correction, name);
  const bool has_time_role = role.value_or(ColumnRole::time) == ColumnRole::time;
  const bool is_integer = is_integer_column(table.get_column(name));
  if (has_time_role && (table.holds_times(name) || (role && is_integer))) return;
  if (table.is_inferred_time(name) && (has_time_role || table.is_inferred_role(name, *role)))
    return;
  if (!has_time_role && table.holds_times(name)) {
    throw path.make_error(fmt::format(R"(the time column "{}" of {} has the role "{}")", name,
                                      table.label(), to_string(*role)),
                          R"(the role "time")");
  }
  throw path.make_error(
      fmt::format("\"{}\" of {} holds no times", name, table.label()),
      is_integer ? R"(a column of dates, or giving this one the role "time" if it counts periods)"
                 : "a column of dates or years");
}

void check_stated_event_time(CorrectedTable& table, const TableCorrection& correction,
                             const EntryPath& path) {
  const std::vector<std::string>& names = *correction.event_time;
  if (names.empty()) return;
  check_stated_time(table, correction, names.front(), path);
  constexpr std::array<std::pair<double, double>, 4> kRanges{
      {{1, 9999}, {1, 12}, {1, 31}, {0, 24}}};
  for (std::size_t i = 0; names.size() > 1 && i < names.size(); ++i) {
    table.check_column(names[i], path);
    const ColumnInfo& column = table.get_column(names[i]);
    const auto [low, high] = kRanges.at(i);
    const bool is_in_range =
        is_integer_column(column) && column.min_value >= low && column.max_value <= high;
    const bool may_be_month_names = i == 1 && column.kind == ColumnKind::text;
    if (is_in_range || may_be_month_names || table.is_inferred_time(names[i])) continue;
    throw path.make_error(fmt::format("\"{}\" of {} does not hold integers from {} to {}", names[i],
                                      table.label(), low, high),
                          "one column, or year, month, day and hour in that order");
  }
}

void check_stated_valid_to(CorrectedTable& table, const TableCorrection& correction,
                           const std::string& end, const EntryPath& path) {
  check_stated_time(table, correction, end, path);
  if (!correction.event_time) return;
  const std::vector<std::string>& start = *correction.event_time;
  if (!table.has_inverted_intervals(start, end) || table.is_inferred_interval(start, end)) return;
  throw path.make_error(
      fmt::format(R"(most intervals of {} end before they start: "{}" is earlier than {})",
                  table.label(), end, format_quoted_names(start)),
      R"(swapping "event_time" and "valid_to")");
}

void check_stated_role(const CorrectedTable& table, const std::string& name, ColumnRole role,
                       const EntryPath& path) {
  const ColumnInfo& column = table.get_column(name);
  const bool needs_numbers = role == ColumnRole::measurement || role == ColumnRole::coordinate;
  const bool lacks_numbers = needs_numbers && column.kind != ColumnKind::number;
  const bool lacks_times = role == ColumnRole::time && column.kind != ColumnKind::date &&
                           !is_integer_column(column) && !table.holds_times(name);
  if (!(lacks_numbers || lacks_times) || table.is_inferred_role(name, role)) return;
  throw path.make_error(fmt::format(R"("{}" of {} holds no {}, so its role cannot be "{}")", name,
                                    table.label(), lacks_times ? "times" : "numbers",
                                    to_string(role)));
}

// Throws if the file gives the role `measurement` to one of the key `columns`. `is_inferred_key` is
// called only then, since it may be expensive.
void check_key_roles(const CorrectedTable& table, const TableCorrection& correction,
                     std::span<const std::string> columns,
                     const std::function<bool()>& is_inferred_key, const EntryPath& path) {
  for (const std::string& name : columns) {
    if (get_stated_role(correction, name) != ColumnRole::measurement) continue;
    if (table.is_inferred_role(name, ColumnRole::measurement) && is_inferred_key()) continue;
    throw path.make_error(
        fmt::format(R"(the key column "{}" of {} has the role "measurement")", name, table.label()),
        R"(the role "id", or another key)");
  }
}

void check_stated_primary_key(CorrectedTable& table, const TableCorrection& correction,
                              const EntryPath& path) {
  const std::vector<std::string>& key = *correction.primary_key;
  if (key.empty()) return;
  for (const std::string& name : key) table.check_column(name, path);
  const auto is_inferred = [&] { return table.is_inferred_primary_key(key); };
  check_key_roles(table, correction, key, is_inferred, path);
  if (const auto duplicate = table.find_duplicate(key); duplicate && !is_inferred()) {
    throw path.make_error(
        fmt::format("the primary key {} of {} is not unique: {} is in several rows",
                    format_quoted_names(key), table.label(), *duplicate),
        "adding a column to the key, or [] if the table has none");
  }
}

// Checks the entries of one file. Thread-safe.
class CorrectionChecker {
 public:
  CorrectionChecker(const CatalogFile& file, const Catalog& uncorrected, const InputTable* input)
      : file_(file), uncorrected_(uncorrected), input_(input) {
    const Index& index = uncorrected.index();
    for (std::size_t table = 0; table < index.table_count(); ++table)
      table_indices_.emplace(labels_.emplace_back(index.table_name(table).label()), table);
  }

  bool can_check(std::string_view table) const { return input_ || table != kInputTableName; }

  void check_table(const TableCorrection& correction) const {
    if (!can_check(correction.table)) return;
    const EntryPath path = EntryPath(file_.label).with_field("tables").with_name(correction.table);
    CorrectedTable table = open_table(correction.table, path);
    for (const ColumnCorrection& column : correction.columns) {
      const EntryPath column_path = path.with_field("columns").with_name(column.name);
      table.check_column(column.name, column_path);
      if (column.role)
        check_stated_role(table, column.name, *column.role, column_path.with_field("role"));
      if (column.available_at)
        check_stated_time(table, correction, *column.available_at,
                          column_path.with_field("available_at"));
    }
    if (correction.primary_key)
      check_stated_primary_key(table, correction, path.with_field("primary_key"));
    if (correction.event_time)
      check_stated_event_time(table, correction, path.with_field("event_time"));
    if (correction.valid_to)
      check_stated_valid_to(table, correction, *correction.valid_to, path.with_field("valid_to"));
  }

  void check_relationship(std::size_t index) const {
    const RelationshipCorrection& key = file_.statements.relationships[index];
    const EntryPath path = EntryPath(file_.label).with_field("relationships").with_index(index);
    const auto open_side = [&](const std::string& name, std::span<const std::string> columns) {
      std::optional<CorrectedTable> table;
      if (name.empty() || !can_check(name)) return table;
      table = open_table(name, path);
      for (const std::string& column : columns) table->check_column(column, path);
      return table;
    };
    const std::optional<CorrectedTable> child = open_side(key.child, key.columns);
    const std::optional<CorrectedTable> parent = open_side(key.parent, key.parent_columns);
    if (child && parent) check_foreign_key(key, *child, *parent, path);
  }

 private:
  CorrectedTable open_table(const std::string& name, const EntryPath& path) const {
    if (name == kInputTableName) return CorrectedTable(*input_);
    if (const auto found = table_indices_.find(name); found != table_indices_.end())
      return {uncorrected_, found->second};
    for (const Index::SkippedTable& skipped : uncorrected_.index().skipped_tables()) {
      if (skipped.name.label() == name)
        throw path.make_error(fmt::format("the table {} was skipped: {}", name, skipped.reason));
    }
    throw path.make_error(fmt::format("the lake has no table \"{}\"", name),
                          fmt::format("{}; your own table is \"{}\"",
                                      format_nearest_names(name, labels_), kInputTableName));
  }

  void check_foreign_key(const RelationshipCorrection& key, const CorrectedTable& child,
                         const CorrectedTable& parent, const EntryPath& path) const {
    const CatalogCorrections& statements = file_.statements;
    const auto is_inferred = [&] { return child.is_inferred_foreign_key(key); };
    check_key_roles(child, statements.get_table(key.child), key.columns, is_inferred, path);
    check_key_roles(parent, statements.get_table(key.parent), key.parent_columns, is_inferred,
                    path);

    const std::string parent_key = fmt::format(
        "the parent key {} of {}", format_quoted_names(key.parent_columns), parent.label());
    if (const auto duplicate = parent.find_duplicate(key.parent_columns);
        duplicate && !is_inferred()) {
      throw path.make_error(
          fmt::format("{} is not unique: {} is in several rows", parent_key, *duplicate),
          "swapping the child and the parent, or adding a column to the key");
    }
    if (!child.shares_value(key.columns, parent, key.parent_columns) && !is_inferred()) {
      throw path.make_error(fmt::format("{} shares no value with {} of {}", parent_key,
                                        format_quoted_names(key.columns), child.label()));
    }
  }

  const CatalogFile& file_;
  const Catalog& uncorrected_;
  const InputTable* input_;
  std::vector<std::string> labels_;
  std::unordered_map<std::string, std::size_t> table_indices_;
};

}  // namespace

CatalogCorrections resolve_corrections(const CatalogFile& file, const Catalog& uncorrected,
                                       const InputTable* input) {
  const CorrectionChecker checker(file, uncorrected, input);
  const auto& [tables, relationships] = file.statements;
  parallel_for(tables.size(),
               [&](std::size_t i) { checker.check_table(file.statements.tables[i]); });
  parallel_for(relationships.size(), [&](std::size_t i) { checker.check_relationship(i); });

  CatalogCorrections corrections;
  for (const TableCorrection& table : tables)
    if (checker.can_check(table.table)) corrections.tables.push_back(table);
  std::set<std::pair<std::string, std::vector<std::string>>> seen_keys;  // a file may repeat one
  for (const RelationshipCorrection& key : relationships) {
    if (checker.can_check(key.child) && checker.can_check(key.parent) &&
        seen_keys.emplace(key.child, key.columns).second) {
      corrections.relationships.push_back(key);
    }
  }
  return corrections;
}

}  // namespace lakelift
