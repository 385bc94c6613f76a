#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace lakelift {

class Catalog;

// A foreign key: the values of `columns` in some child table identify rows of the table `parent`.
struct Relationship {
  std::vector<std::string> columns;
  std::size_t parent = 0;  // index in the lake
  std::vector<std::string> parent_columns;
  std::string evidence;
};

// Returns the foreign keys of the lake table `child`, found from the postings. A column has at most
// one parent. Use Catalog::get_relationships(), which caches them.
std::vector<Relationship> infer_relationships(const Catalog& catalog, std::size_t child);

}  // namespace lakelift
