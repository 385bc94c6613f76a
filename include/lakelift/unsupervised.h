#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "lakelift/table.h"

// The options of the goals "clustering" and "linking". See docs/guide/goals.md.

namespace lakelift {

struct ClusteringOptions {
  std::optional<std::size_t> clusters;  // the number of clusters; required
};

struct LinkingOptions {
  std::string column;             // the input column of names to link; required
  std::optional<Table> entities;  // the table of entities to link to; required
  std::string entity_name;        // the entities' name column; by default `column`, or "name"
  std::string entity_id;          // the entities' id column; by default the first
};

}  // namespace lakelift
