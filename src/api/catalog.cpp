// Lake::catalog(): infers every fact about every table, and converts it to the public structs.

#include "lakelift/catalog.h"

#include <algorithm>
#include <atomic>
#include <iterator>
#include <unordered_map>

#include "api/lake_context.h"
#include "base/parallel.h"
#include "table/date.h"

namespace lakelift {
namespace {

// Returns the columns of `spec`, or none if it is unset or its time is in a path.
std::vector<std::string> list_time_columns(const std::optional<TimeColumnSpec>& spec) {
  return spec && !spec->path_time ? spec->columns : std::vector<std::string>{};
}

std::optional<std::string> get_time_column(const std::optional<TimeColumnSpec>& spec) {
  const std::vector<std::string> columns = list_time_columns(spec);
  return columns.empty() ? std::nullopt : std::optional(columns.front());
}

void set_time_fields(const TableTime& time, CatalogTable& table) {
  table.kind = to_string(time.kind);
  table.valid_to = get_time_column(time.valid_to);
  table.time_evidence = time.evidence;
  if (!time.event_time) return;

  const TimeColumnSpec& spec = *time.event_time;
  if (spec.period) table.period = spec.period->to_string();
  if (!time.parents.empty()) {
    table.inherited_time = {.parent = time.parents.front().table.label(),
                            .columns = time.parents.front().columns,
                            .table = time.parents.back().table.label(),
                            .event_time = list_time_columns(spec)};
  } else if (spec.path_time) {
    table.path_time = format_time(*spec.path_time, spec.unit);
  } else {
    table.event_time = spec.columns;
  }
}

CatalogColumn make_catalog_column(const ColumnInfo& info, const InferredRole& role,
                                  const ColumnTime& time) {
  return {.name = info.name,
          .role = std::string(to_string(role.role)),
          .role_evidence = std::string(role.evidence),
          .availability = std::string(to_string(time.availability)),
          .available_at = get_time_column(time.date),
          .availability_evidence =
              std::string(time.evidence.empty() ? "the kind of the table" : time.evidence)};
}

CatalogTable make_catalog_table(const Catalog& catalog, std::size_t table) {
  const std::unique_ptr<TypedTable> contents = catalog.index().open_table(table);
  const TableInfo& info = contents->info();
  const PrimaryKey& key = catalog.get_primary_key(table);
  const std::vector<InferredRole>& roles = catalog.get_roles(table);
  const TableTime& time = catalog.get_time(table);

  CatalogTable result{.path = catalog.index().table_name(table).label(),
                      .rows = info.row_count,
                      .primary_key_evidence = key.evidence};
  for (const std::size_t column : key.columns)
    result.primary_key.push_back(info.columns[column].name);
  set_time_fields(time, result);
  for (std::size_t c = 0; c < info.columns.size(); ++c)
    result.columns.push_back(make_catalog_column(info.columns[c], roles[c], time.columns[c]));
  return result;
}

bool is_listed(const Catalog& catalog, std::size_t table) {
  return !matches_any_glob(catalog.index().table_name(table), catalog.settings().exclude);
}

std::vector<CatalogRelationship> list_foreign_keys(const Catalog& catalog, std::size_t child) {
  const Index& index = catalog.index();
  std::vector<CatalogRelationship> foreign_keys;
  for (const Relationship& relationship : catalog.get_relationships(child)) {
    if (!is_listed(catalog, relationship.parent)) continue;
    foreign_keys.push_back({index.table_name(child).label(), relationship.columns,
                            index.table_name(relationship.parent).label(),
                            relationship.parent_columns, relationship.evidence});
  }
  return foreign_keys;
}

// Sets `copy_of` in `tables`, which have the lake indices `listed`. The index stores identical
// tables once, so they share one TableInfo.
void mark_identical_copies(const Index& index, std::span<const std::size_t> listed,
                           std::vector<CatalogTable>& tables) {
  std::unordered_map<const TableInfo*, std::size_t> originals;
  for (std::size_t i = 0; i < listed.size(); ++i) {
    const auto [original, is_new] = originals.emplace(&index.open_table(listed[i])->info(), i);
    if (!is_new) tables[i].copy_of = tables[original->second].path;
  }
}

CatalogResult make_catalog_result(const Catalog& catalog, Monitor& monitor) {
  std::vector<std::size_t> listed;
  for (std::size_t table = 0; table < catalog.index().table_count(); ++table)
    if (is_listed(catalog, table)) listed.push_back(table);

  CatalogResult result{.tables = std::vector<CatalogTable>(listed.size())};
  std::vector<std::vector<CatalogRelationship>> foreign_keys(listed.size());
  std::atomic<std::size_t> started_count = 0;
  parallel_for(listed.size(), [&](std::size_t i) {
    monitor.progress("Cataloging", started_count++, listed.size());
    result.tables[i] = make_catalog_table(catalog, listed[i]);
    foreign_keys[i] = list_foreign_keys(catalog, listed[i]);
  });
  for (std::vector<CatalogRelationship>& keys : foreign_keys)
    std::ranges::move(keys, std::back_inserter(result.relationships));
  mark_identical_copies(catalog.index(), listed, result.tables);
  return result;
}

}  // namespace

CatalogResult Lake::catalog() const {
  return context_->run_query([&](const ShardedIndex& shards) {
    const Catalog catalog(shards.index(), context_->make_catalog_settings(shards.index(), nullptr));
    return make_catalog_result(catalog, context_->monitor);
  });
}

}  // namespace lakelift
