#pragma once

#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

// Builds the JSON values of results. Objects keep their fields in insertion order.

namespace lakelift {

using Json = nlohmann::ordered_json;

// Replaces invalid UTF-8, which the name of a skipped file may contain.
inline std::string dump_json(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace);
}

template <typename T>
Json to_nullable(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

inline Json to_nullable(const std::string& text) { return text.empty() ? Json() : Json(text); }

template <typename T, typename Convert>
Json to_json_array(const std::vector<T>& items, Convert convert) {
  Json array = Json::array();
  for (const T& item : items) array.push_back(convert(item));
  return array;
}

inline Json merge_json(Json first, const Json& second) {
  first.update(second);
  return first;
}

}  // namespace lakelift
