#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "lakelift/error.h"
#include "plan/plan.h"

// Typed access to the fields of a recipe's JSON. Each reader throws InputError, which names the
// field, if the field is missing or invalid.

namespace lakelift::recipe_json {

using Json = nlohmann::ordered_json;

const Json& get_field(const Json& json, const char* name, bool (Json::*has_type)() const noexcept);
const Json& get_object(const Json& parent, const char* name);
std::string get_string(const Json& object, const char* name);
std::vector<std::string> get_strings(const Json& object, const char* name);
double get_number(const Json& object, const char* name, double min_value, double max_value);
int get_integer(const Json& object, const char* name, int min_value, int max_value);

// These return an empty array, an empty string or false if the field is missing.
const Json& get_optional_array(const Json& parent, const char* name);
std::string get_optional_string(const Json& object, const char* name);
bool get_optional_flag(const Json& object, const char* name);

// Returns the enumerator in `choices` whose to_string() is the value of the field.
auto get_enum(const Json& object, const char* name, const auto& choices) {
  const std::string value = get_string(object, name);
  for (const auto candidate : choices) {
    if (to_string(candidate) == value) return candidate;
  }
  throw InputError(fmt::format(R"("{}" cannot be "{}")", name, value));
}

// Throws for a field that is not in `names`: ignoring a misspelled one would change the join.
void reject_unknown_fields(const Json& object, std::initializer_list<std::string_view> names);

// Reads the fields "table", "sheet" and "encoding". Rejects paths that leave the lake, so that an
// untrusted recipe cannot read other files.
TableName read_table_name(const Json& object);
Json write_table_name(const TableName& name);

// Read and write the field "where" of `object`, which is omitted if there is no filter.
std::vector<Filter> read_filters(const Json& object);
void write_filters(const std::vector<Filter>& filters, Json& object);

// Rewrites the version 1 recipe `root` as a version 2 recipe with the same meaning. What is
// malformed stays so, for the reader to report.
void migrate_from_version_1(Json& root);

}  // namespace lakelift::recipe_json
