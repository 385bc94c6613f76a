#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

#include "catalog/corrections_errors.h"

// Typed access to the JSON of a catalog file.

namespace lakelift {

// Parses `text`. Throws InputError if it is invalid JSON, or if an object has a field twice.
nlohmann::json parse_catalog_json(std::string_view text, const EntryPath& path);

// A JSON value and its position. Each method throws InputError if the value has another type.
// A view: the value must outlive it.
class JsonEntry {
 public:
  JsonEntry(const nlohmann::json& value, EntryPath path) : value_(&value), path_(std::move(path)) {}

  const EntryPath& path() const { return path_; }
  bool is_null() const { return value_->is_null(); }

  // Throws InputError unless this is an object whose fields are all in `fields`, which the reader
  // uses, or in `output_fields`, which it ignores.
  void check_fields(std::initializer_list<std::string> fields,
                    std::initializer_list<std::string_view> output_fields = {}) const;

  // Return the field `name`, or nullopt if it is absent; the second also if it is null.
  std::optional<JsonEntry> find_field(std::string_view name) const;
  std::optional<JsonEntry> find_non_null_field(std::string_view name) const;
  // Throws InputError if the field `name` is absent.
  JsonEntry get_field(std::string_view name) const;

  // Returns the members of an object whose keys are table or column names, sorted by name.
  std::vector<std::pair<std::string, JsonEntry>> list_members() const;
  std::vector<JsonEntry> list_items() const;

  std::string get_string() const;
  // Reads one column name, a list of distinct ones, or null as an empty list.
  std::vector<std::string> get_names() const;

  // Returns the enumerator, up to `last`, whose to_string() is this string.
  template <typename Enum>
  Enum get_enumerator(Enum last) const {
    std::vector<std::string> choices(static_cast<std::size_t>(last) + 1);
    for (std::size_t i = 0; i < choices.size(); ++i) choices[i] = to_string(static_cast<Enum>(i));
    return static_cast<Enum>(get_choice_index(choices));
  }

 private:
  void check_type(bool has_expected_type, std::string_view expected) const;
  std::size_t get_choice_index(const std::vector<std::string>& choices) const;

  const nlohmann::json* value_;
  EntryPath path_;
};

}  // namespace lakelift
