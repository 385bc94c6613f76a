#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "features/filters/leakage_input.h"
#include "table/typed_table.h"

// Detects that the input table is a sample of a lake table, although no key identifies a row. Every
// aggregate of that table by a coarser key then includes the row's own target.

namespace lakelift {

// An input row and the lake rows that may be the same record.
struct LinkedRow {
  std::uint32_t sample_index = 0;  // in LeakageInput::sample_rows
  std::vector<std::uint32_t> lake_rows;
};

// Returns the column of `lake` that holds the target of `rows`, if there is one. Narrows each row's
// matches by the other columns that both tables have, whatever their names (record linkage), and
// then looks for a column that restates the target or has it among several values.
std::optional<std::size_t> find_linked_target(const LeakageInput& input, const TypedTable& lake,
                                              std::vector<LinkedRow> rows);

}  // namespace lakelift
