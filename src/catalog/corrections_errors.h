#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "lakelift/error.h"

// The error messages about a catalog file.

namespace lakelift {

// The position of an entry in a catalog file, such as tables["orders.csv"].primary_key.
class EntryPath {
 public:
  // The whole file, which messages call `file_label`.
  explicit EntryPath(std::string file_label) : file_label_(std::move(file_label)) {}

  // Return the path of a field of the format, of a table or column name, and of a list item.
  EntryPath with_field(std::string_view field) const;
  EntryPath with_name(std::string_view name) const;
  EntryPath with_index(std::size_t index) const;

  // Returns an error that names the file and this entry. `remedy` follows "try:", unless empty.
  InputError make_error(std::string_view cause, std::string_view remedy = {}) const;

 private:
  EntryPath append(std::string_view suffix) const;

  std::string file_label_;
  std::string path_;
};

// Returns the few `candidates` that are nearest to `name`, as in: "a", "b" or "c".
std::string format_nearest_names(std::string_view name, std::span<const std::string> candidates);

// Returns `names` in double quotes and separated by commas, and the last one by `last_separator`.
std::string format_quoted_names(std::span<const std::string> names,
                                std::string_view last_separator = ", ");

}  // namespace lakelift
