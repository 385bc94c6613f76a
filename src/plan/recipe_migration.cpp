#include <algorithm>
#include <cmath>
#include <utility>

#include "plan/recipe_json.h"

// Version 2 only adds fields. But version 1 ignored unknown fields of the root, a column, a filter
// and a spatial condition, which version 2 would reject or interpret, so they are erased.

namespace lakelift::recipe_json {
namespace {

void erase_unknown_fields(Json& object, std::initializer_list<std::string_view> names) {
  if (!object.is_object()) return;
  Json retained = Json::object();
  for (auto field = object.begin(); field != object.end(); ++field) {
    if (std::ranges::find(names, field.key()) != names.end())
      retained[field.key()] = std::move(*field);
  }
  object = std::move(retained);
}

void migrate_join(Json& join) {
  if (join.contains("where")) {
    for (Json& filter : join["where"]) erase_unknown_fields(filter, {"column", "value"});
  }
  if (join.contains("place")) {
    erase_unknown_fields(join["place"], {"left", "right", "km", "all_within"});
    for (Json& side : join["place"]) erase_unknown_fields(side, {"latitude", "longitude"});
  }
  if (!join.contains("keys")) return;
  // Version 1 truncated a fractional number of characters.
  for (Json& key : join["keys"]) {
    for (const char* name : {"left_cut", "right_cut"}) {
      if (key.contains(name) && key[name].is_number_float())
        key[name] = std::trunc(key[name].get<double>());
    }
  }
}

}  // namespace

void migrate_from_version_1(Json& root) {
  erase_unknown_fields(root, {"format", "version", "columns"});
  root["version"] = 2;
  if (!root.contains("columns")) return;
  for (Json& column : root["columns"]) {
    erase_unknown_fields(column, {"name", "joins", "column", "type", "aggregate", "match_rate"});
    if (!column.contains("joins")) continue;
    for (Json& join : column["joins"]) migrate_join(join);
  }
}

}  // namespace lakelift::recipe_json
