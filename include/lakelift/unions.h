#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace lakelift {

// A lake table with the same kind of rows as the input table, and how its rows were used.
struct UnionTable {
  std::string table;
  std::vector<std::string> lacks;  // the input columns that this table does not have
  std::size_t added = 0;
  std::size_t offered = 0;  // eligible rows, excluding those in the three counts below
  std::size_t duplicates = 0;
  std::size_t in_own_groups = 0;
  std::size_t too_late = 0;
};

}  // namespace lakelift
