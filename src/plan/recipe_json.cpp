#include "plan/recipe_json.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

namespace lakelift::recipe_json {

const Json& get_field(const Json& json, const char* name, bool (Json::*has_type)() const noexcept) {
  const auto found = json.find(name);
  if (found == json.end()) throw InputError(fmt::format("\"{}\" is missing", name));
  if (!((*found).*has_type)()) throw InputError(fmt::format("\"{}\" has the wrong type", name));
  return *found;
}

const Json& get_object(const Json& parent, const char* name) {
  return get_field(parent, name, &Json::is_object);
}

std::string get_string(const Json& object, const char* name) {
  return get_field(object, name, &Json::is_string).get<std::string>();
}

std::vector<std::string> get_strings(const Json& object, const char* name) {
  const Json& array = get_field(object, name, &Json::is_array);
  if (!std::ranges::all_of(array, &Json::is_string))
    throw InputError(fmt::format("\"{}\" must be a list of strings", name));
  return array.get<std::vector<std::string>>();
}

double get_number(const Json& object, const char* name, double min_value, double max_value) {
  const auto value = get_field(object, name, &Json::is_number).get<double>();
  if (value >= min_value && value <= max_value) return value;
  throw InputError(fmt::format("\"{}\" must be from {} to {}", name, min_value, max_value));
}

int get_integer(const Json& object, const char* name, int min_value, int max_value) {
  const double value = get_number(object, name, min_value, max_value);
  if (value != std::trunc(value)) throw InputError(fmt::format("\"{}\" must be an integer", name));
  return static_cast<int>(value);
}

const Json& get_optional_array(const Json& parent, const char* name) {
  static const Json empty_array = Json::array();
  return parent.contains(name) ? get_field(parent, name, &Json::is_array) : empty_array;
}

std::string get_optional_string(const Json& object, const char* name) {
  return object.contains(name) ? get_string(object, name) : "";
}

bool get_optional_flag(const Json& object, const char* name) {
  return object.contains(name) && get_field(object, name, &Json::is_boolean).get<bool>();
}

void reject_unknown_fields(const Json& object, std::initializer_list<std::string_view> names) {
  for (const auto& entry : object.items()) {
    if (std::ranges::find(names, entry.key()) != names.end()) continue;
    throw InputError(fmt::format("there is no field \"{}\"", entry.key()));
  }
}

TableName read_table_name(const Json& object) {
  TableName name{get_string(object, "table"), get_optional_string(object, "sheet"),
                 get_optional_string(object, "encoding")};
  const std::filesystem::path path = name.path;
  if (path.empty() || path.is_absolute() || std::count(path.begin(), path.end(), "..") > 0 ||
      name.path.find('\0') != std::string::npos) {
    throw InputError(fmt::format("the table \"{}\" is not a path inside the lake", name.path));
  }
  return name;
}

Json write_table_name(const TableName& name) {
  Json json{{"table", name.path}};
  if (!name.sheet.empty()) json["sheet"] = name.sheet;
  if (!name.encoding.empty()) json["encoding"] = name.encoding;
  return json;
}

std::vector<Filter> read_filters(const Json& object) {
  std::vector<Filter> filters;
  for (const Json& filter : get_optional_array(object, "where")) {
    filters.push_back({get_string(filter, "column"), get_string(filter, "value")});
    reject_unknown_fields(filter, {"column", "value"});
  }
  return filters;
}

void write_filters(const std::vector<Filter>& filters, Json& object) {
  for (const Filter& filter : filters)
    object["where"].push_back({{"column", filter.column}, {"value", filter.value}});
}

}  // namespace lakelift::recipe_json
