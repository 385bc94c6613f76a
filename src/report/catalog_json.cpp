// The catalog as JSON. src/catalog/corrections_reader.cpp must accept every field written here.

#include <string>
#include <vector>

#include "lakelift/json.h"
#include "report/json_values.h"

namespace lakelift {
namespace {

// Returns an object with one field for each of `items`, whose `name`s are distinct. Appends the
// fields directly, since inserting into an ordered object takes linear time.
template <typename Item, typename Convert>
Json to_json_object(const std::vector<Item>& items, std::string Item::* name, Convert convert) {
  Json::object_t object;
  object.reserve(items.size());
  for (const Item& item : items) object.emplace_back(item.*name, convert(item));
  return object;
}

Json event_time_to_json(const std::vector<std::string>& columns) {
  if (columns.empty()) return {};
  return columns.size() == 1 ? Json(columns.front()) : Json(columns);
}

Json inherited_time_to_json(const std::optional<InheritedTime>& time) {
  if (!time) return {};
  return {{"parent", time->parent},
          {"columns", time->columns},
          {"table", time->table},
          {"event_time", event_time_to_json(time->event_time)}};
}

Json catalog_column_to_json(const CatalogColumn& column) {
  return {{"role", column.role},
          {"availability", column.availability},
          {"available_at", to_nullable(column.available_at)},
          {"evidence",
           {{"role", to_nullable(column.role_evidence)},
            {"availability", to_nullable(column.availability_evidence)}}}};
}

Json catalog_table_to_json(const CatalogTable& table) {
  return {{"rows", table.rows},
          {"copy_of", to_nullable(table.copy_of)},
          {"primary_key", table.primary_key},
          {"kind", table.kind},
          {"event_time", event_time_to_json(table.event_time)},
          {"valid_to", to_nullable(table.valid_to)},
          {"period", to_nullable(table.period)},
          {"inherited_time", inherited_time_to_json(table.inherited_time)},
          {"path_time", to_nullable(table.path_time)},
          {"evidence",
           {{"primary_key", to_nullable(table.primary_key_evidence)},
            {"time", to_nullable(table.time_evidence)}}},
          {"columns", to_json_object(table.columns, &CatalogColumn::name, catalog_column_to_json)}};
}

Json relationship_to_json(const CatalogRelationship& relationship) {
  return {{"child", relationship.child},
          {"columns", relationship.columns},
          {"parent", relationship.parent},
          {"parent_columns", relationship.parent_columns},
          {"evidence", relationship.evidence}};
}

}  // namespace

std::string to_json(const CatalogResult& result) {
  return dump_json(
      {{"tables", to_json_object(result.tables, &CatalogTable::path, catalog_table_to_json)},
       {"relationships", to_json_array(result.relationships, relationship_to_json)}});
}

}  // namespace lakelift
