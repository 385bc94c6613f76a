#pragma once

#include <cstddef>
#include <span>

#include "report/catalog_summary.h"
#include "report/markup.h"

namespace lakelift {

// Draws `nodes` of `graph`, which must not be empty, as an inline SVG: a box for each table, and an
// arrow from each foreign key to its parent if that is among `nodes` too.
Markup draw_schema_diagram(const SchemaGraph& graph, std::span<const std::size_t> nodes);

}  // namespace lakelift
