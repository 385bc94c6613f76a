#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace lakelift {

// Describes how to add the selected columns to any table with the same keys. Stored as versioned
// JSON that every later release can read (docs/reference/recipe-format.md). Immutable, and cheap to
// copy.
class Recipe {
 public:
  // Both throw InputError if the recipe is unreadable or invalid.
  static Recipe load(const std::filesystem::path& file);
  static Recipe from_json(std::string_view json);

  std::string to_json() const;

  // Internal to the library.
  struct Data;
  explicit Recipe(std::shared_ptr<const Data> data) : data_(std::move(data)) {}
  const Data& data() const { return *data_; }

 private:
  std::shared_ptr<const Data> data_;
};

}  // namespace lakelift
