#include "catalog/corrections_json.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

namespace lakelift {
namespace {

constexpr int kMaxCatalogJsonDepth = 16;

}  // namespace

nlohmann::json parse_catalog_json(std::string_view text, const EntryPath& path) {
  using Event = nlohmann::json::parse_event_t;
  // The parser would keep the last of two equal keys, and so drop a correction silently.
  std::vector<std::set<std::string>> open_objects;
  const auto check_event = [&](int depth, Event event, const nlohmann::json& value) {
    if (depth > kMaxCatalogJsonDepth) throw path.make_error("its JSON is nested too deeply");
    if (event == Event::object_start) open_objects.emplace_back();
    if (event == Event::object_end) open_objects.pop_back();
    if (event == Event::key && !open_objects.back().insert(value.get<std::string>()).second) {
      throw path.make_error(
          fmt::format("\"{}\" occurs twice in one object", value.get<std::string>()),
          "merging the two entries");
    }
    return true;
  };
  try {
    return nlohmann::json::parse(text, check_event);
  } catch (const nlohmann::json::exception& error) {
    const std::string_view message = error.what();  // starts with an id in brackets
    throw path.make_error(
        fmt::format("it is not valid JSON: {}", message.substr(message.find(' ') + 1)));
  }
}

void JsonEntry::check_type(bool has_expected_type, std::string_view expected) const {
  if (has_expected_type) return;
  throw path_.make_error(
      fmt::format("expected {}, but found a JSON {}", expected, value_->type_name()));
}

void JsonEntry::check_fields(std::initializer_list<std::string> fields,
                             std::initializer_list<std::string_view> output_fields) const {
  check_type(value_->is_object(), "an object");
  for (const auto& [name, value] : value_->items()) {
    if (std::ranges::count(fields, name) + std::ranges::count(output_fields, name) > 0) continue;
    throw path_.make_error(fmt::format("the field \"{}\" is unknown", name),
                           format_quoted_names(fields, " or "));
  }
}

std::optional<JsonEntry> JsonEntry::find_field(std::string_view name) const {
  const auto found = value_->find(name);
  if (found == value_->end()) return std::nullopt;
  return JsonEntry(*found, path_.with_field(name));
}

std::optional<JsonEntry> JsonEntry::find_non_null_field(std::string_view name) const {
  std::optional<JsonEntry> field = find_field(name);
  if (field && field->is_null()) field.reset();
  return field;
}

JsonEntry JsonEntry::get_field(std::string_view name) const {
  if (std::optional<JsonEntry> field = find_field(name)) return std::move(*field);
  throw path_.make_error(fmt::format("the field \"{}\" is missing", name));
}

std::vector<std::pair<std::string, JsonEntry>> JsonEntry::list_members() const {
  check_type(value_->is_object(), "an object with one field for each name");
  std::vector<std::pair<std::string, JsonEntry>> members;
  for (const auto& [name, value] : value_->items())
    members.emplace_back(name, JsonEntry(value, path_.with_name(name)));
  return members;
}

std::vector<JsonEntry> JsonEntry::list_items() const {
  check_type(value_->is_array(), "a list");
  std::vector<JsonEntry> items;
  for (const nlohmann::json& item : *value_)
    items.emplace_back(item, path_.with_index(items.size()));
  return items;
}

std::string JsonEntry::get_string() const {
  check_type(value_->is_string(), "a string");
  auto text = value_->get<std::string>();
  if (text.empty()) throw path_.make_error("the string is empty");
  return text;
}

std::vector<std::string> JsonEntry::get_names() const {
  if (is_null()) return {};
  if (value_->is_string()) return {get_string()};
  check_type(value_->is_array(), "a column name or a list of them");
  std::vector<std::string> names;
  for (const JsonEntry& item : list_items()) {
    std::string name = item.get_string();
    if (std::ranges::count(names, name) > 0)
      throw path_.make_error(fmt::format("the column \"{}\" is listed twice", name));
    names.push_back(std::move(name));
  }
  return names;
}

std::size_t JsonEntry::get_choice_index(const std::vector<std::string>& choices) const {
  const std::string value = get_string();
  const auto found = std::ranges::find(choices, value);
  if (found != choices.end()) return found - choices.begin();
  throw path_.make_error(fmt::format("the value \"{}\" is unknown", value),
                         format_quoted_names(choices, " or "));
}

}  // namespace lakelift
