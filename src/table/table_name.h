#pragma once

#include <algorithm>
#include <compare>
#include <functional>
#include <span>
#include <string>

#include "base/text.h"

namespace lakelift {

// Identifies a lake table, with everything needed to read it again.
struct TableName {
  std::string path;      // relative to the lake's root, with forward slashes
  std::string sheet;     // set if the file is a workbook with several sheets
  std::string encoding;  // set if the file needs an explicit text encoding

  // Returns the name shown to users, such as sales.xlsx#2024.
  std::string label() const { return sheet.empty() ? path : path + '#' + sheet; }

  auto operator<=>(const TableName&) const = default;
};

// Returns whether any of `globs` matches the table's path, or its path and sheet.
inline bool matches_any_glob(const TableName& name, std::span<const std::string> globs) {
  return std::ranges::any_of(globs, [&](const std::string& glob) {
    return matches_glob(name.path, glob) ||
           (!name.sheet.empty() && matches_glob(name.label(), glob));
  });
}

// Returns whether a query may use a table.
using TableFilter = std::function<bool(const TableName&)>;

}  // namespace lakelift
