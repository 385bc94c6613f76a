// Parses a catalog file, and rejects the contradictions that show without reading any table.

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "base/file.h"
#include "catalog/corrections_file.h"
#include "catalog/corrections_json.h"
#include "storage/url.h"

namespace lakelift {
namespace {

constexpr std::size_t kMaxCatalogFileBytes = std::size_t{1} << 30;
constexpr std::size_t kMaxEventTimeColumns = 4;  // year, month, day and hour

// `has_external_time` is set if the table's time is in a parent or in its path.
ColumnCorrection read_column_correction(std::string name, const JsonEntry& entry,
                                        bool has_external_time) {
  entry.check_fields({"role", "availability", "available_at"}, {"evidence"});
  ColumnCorrection column{.name = std::move(name)};
  if (const auto role = entry.find_non_null_field("role"))
    column.role = role->get_enumerator(ColumnRole::row_number);
  if (const auto availability = entry.find_non_null_field("availability"))
    column.availability = availability->get_enumerator(Availability::overwritten);

  if (const auto date = entry.find_non_null_field("available_at")) {
    if (column.availability == Availability::overwritten) {
      throw date->path().make_error(R"(an "overwritten" column is never available)",
                                    R"(removing "availability" or "available_at")");
    }
    column.availability = Availability::at_date;
    column.available_at = date->get_string();
  } else if (column.availability == Availability::at_date) {
    if (!has_external_time) {
      throw entry.path().make_error(R"(the availability "at_date" needs "available_at")",
                                    R"(naming the date column, or the availability "with_row")");
    }
    column.availability.reset();  // the date is not a column, so only inference can supply it
  }
  return column;
}

Duration read_declared_period(const JsonEntry& entry) {
  if (entry.is_null()) return {};
  const std::string text = entry.get_string();
  if (const auto period = Duration::parse(text)) return *period;
  throw entry.path().make_error(fmt::format("\"{}\" is not a duration", text), "7d, 3mo or 1y");
}

void read_time_corrections(const JsonEntry& entry, bool has_external_time, TableCorrection& table) {
  if (const auto kind = entry.find_non_null_field("kind"))
    table.kind = kind->get_enumerator(TableKind::snapshot);
  if (const auto valid_to = entry.find_non_null_field("valid_to"))
    table.valid_to = valid_to->get_string();

  // The output has nulls beside a time from a parent or a path, which must not remove that time.
  const auto find_statement = [&](std::string_view name) {
    return has_external_time ? entry.find_non_null_field(name) : entry.find_field(name);
  };
  if (const auto event_time = find_statement("event_time")) {
    table.event_time = event_time->get_names();
    if (table.event_time->size() > kMaxEventTimeColumns) {
      throw event_time->path().make_error("the event time has too many columns",
                                          "one column, or year, month, day and hour");
    }
  }
  if (const auto period = find_statement("period")) table.period = read_declared_period(*period);
}

// Checks that `kind` and `valid_to` agree, and sets the kind if only `valid_to` is stated.
void resolve_validity_interval(const EntryPath& path, TableCorrection& table) {
  if (!table.valid_to) {
    if (table.kind != TableKind::intervals) return;
    throw path.make_error(R"(the kind "intervals" needs "valid_to")",
                          "naming the column that ends each interval");
  }
  if (table.kind.value_or(TableKind::intervals) != TableKind::intervals) {
    throw path.make_error(fmt::format(R"(the kind "{}" has no "valid_to")", to_string(*table.kind)),
                          R"(the kind "intervals")");
  }
  table.kind = TableKind::intervals;
  if (!table.event_time) return;
  if (table.event_time->empty() || std::ranges::count(*table.event_time, *table.valid_to) > 0) {
    throw path.make_error(R"(an interval needs an "event_time" other than its "valid_to")",
                          "naming the column that starts each interval");
  }
}

TableCorrection read_table_correction(std::string name, const JsonEntry& entry) {
  entry.check_fields({"primary_key", "kind", "event_time", "valid_to", "period", "columns"},
                     {"rows", "copy_of", "inherited_time", "path_time", "evidence"});
  const bool has_external_time =
      entry.find_non_null_field("inherited_time") || entry.find_non_null_field("path_time");
  TableCorrection table{.table = std::move(name)};
  if (const auto key = entry.find_field("primary_key")) table.primary_key = key->get_names();
  read_time_corrections(entry, has_external_time, table);
  resolve_validity_interval(entry.path(), table);
  if (const auto columns = entry.find_non_null_field("columns")) {
    for (const auto& [column, value] : columns->list_members())
      table.columns.push_back(read_column_correction(column, value, has_external_time));
  }
  return table;
}

RelationshipCorrection read_relationship_correction(const JsonEntry& entry) {
  entry.check_fields({"child", "columns", "parent", "parent_columns"}, {"evidence"});
  RelationshipCorrection relationship{.child = entry.get_field("child").get_string(),
                                      .columns = entry.get_field("columns").get_names()};
  if (relationship.columns.empty())
    throw entry.path().make_error(R"("columns" must name at least one column)");
  const JsonEntry parent = entry.get_field("parent");
  if (parent.is_null()) return relationship;

  relationship.parent = parent.get_string();
  const auto parent_columns = entry.find_non_null_field("parent_columns");
  relationship.parent_columns = parent_columns ? parent_columns->get_names() : relationship.columns;
  if (relationship.parent_columns.size() != relationship.columns.size()) {
    throw entry.path().make_error(
        fmt::format(R"("columns" and "parent_columns" have different lengths, {} and {})",
                    relationship.columns.size(), relationship.parent_columns.size()));
  }
  if (relationship.parent == relationship.child &&
      relationship.parent_columns == relationship.columns) {
    throw entry.path().make_error(fmt::format("{} of {} cannot refer to itself",
                                              format_quoted_names(relationship.columns),
                                              relationship.child));
  }
  return relationship;
}

std::string describe_declared_parent(const RelationshipCorrection& relationship) {
  if (relationship.parent.empty()) return "none";
  return fmt::format("{} of {}", format_quoted_names(relationship.parent_columns),
                     relationship.parent);
}

std::vector<RelationshipCorrection> read_relationship_corrections(const JsonEntry& list) {
  std::vector<RelationshipCorrection> relationships;
  std::map<std::pair<std::string, std::set<std::string>>, std::size_t> first_indices;
  for (const JsonEntry& entry : list.list_items()) {
    const auto& added = relationships.emplace_back(read_relationship_correction(entry));
    const std::size_t first_index =
        first_indices
            .try_emplace({added.child, {added.columns.begin(), added.columns.end()}},
                         relationships.size() - 1)
            .first->second;
    const RelationshipCorrection& first = relationships[first_index];
    if (first.columns == added.columns && first.parent == added.parent &&
        first.parent_columns == added.parent_columns) {
      continue;
    }
    throw entry.path().make_error(
        fmt::format("{} of {} has two parents: {}, and {}", format_quoted_names(added.columns),
                    added.child, describe_declared_parent(first), describe_declared_parent(added)),
        fmt::format("removing this entry or relationships[{}]", first_index));
  }
  return relationships;
}

}  // namespace

CatalogFile CatalogFile::from_json(std::string_view json, std::string label) {
  const EntryPath path(label);
  const nlohmann::json document = parse_catalog_json(json, path);
  const JsonEntry root(document, path);
  root.check_fields({"tables", "relationships"});

  CatalogFile file{.label = std::move(label)};
  if (const auto tables = root.find_non_null_field("tables")) {
    for (const auto& [name, entry] : tables->list_members())
      file.statements.tables.push_back(read_table_correction(name, entry));
  }
  if (const auto relationships = root.find_non_null_field("relationships"))
    file.statements.relationships = read_relationship_corrections(*relationships);
  return file;
}

CatalogFile CatalogFile::load(const std::filesystem::path& file) {
  check_is_local(file, "a catalog file");
  const std::string label = "the catalog file " + file.string();
  std::string json;
  try {
    File input = File::open_for_reading(file);
    std::array<char, 1 << 16> chunk{};
    while (const std::size_t size = input.read(chunk)) {
      json.append(chunk.data(), size);
      if (json.size() > kMaxCatalogFileBytes) throw EntryPath(label).make_error("it is too large");
    }
  } catch (const std::system_error& error) {
    throw EntryPath(label).make_error(error.code().message());
  }
  return from_json(json, label);
}

}  // namespace lakelift
