#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "index/index.h"

// Finds tables by their paths. The tables of one database are usually stored together.

namespace lakelift {

// Returns the table whose TableName::label() is `label`, if any.
std::optional<std::size_t> find_table_by_label(const Index& index, std::string_view label);

// Returns the other tables in the directory of `table`, up to kMaxSiblingTables on each side of it.
std::vector<std::size_t> list_sibling_tables(const Index& index, std::size_t table);

// Returns the number of steps up and down from the directory of path `a` to that of path `b`.
std::size_t count_directory_steps(std::string_view a, std::string_view b);

}  // namespace lakelift
