#pragma once

#include <vector>

#include "lakelift/discovery.h"
#include "table/input_table.h"

// Classifies the input table's columns, for objectives that have no model to select features.

namespace lakelift {

enum class InputColumnRole {
  excluded,    // the target, or an ignored column
  measure,     // numeric, or a low-cardinality category
  identifier,  // an id, a code, a name or the --group column
  time,
};

// Returns the role of each column of `table`.
std::vector<InputColumnRole> classify_input_columns(const InputTable& table,
                                                    const DiscoverOptions& options);

}  // namespace lakelift
