#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plan/plan.h"
#include "table/typed_table.h"

// Unpivots wide tables, which have one column per year or date. A column family is identified by a
// pattern: the column name with the time replaced by kTimePlaceholder, such as pop_{time}.

namespace lakelift {

// Returns the pattern of the column `name`, or nullopt if it contains no time.
std::optional<std::string> get_unpivot_pattern(std::string_view name);

// Returns the indices of the numeric columns that have each pattern.
std::map<std::string, std::vector<std::size_t>> find_column_families(const TableInfo& table);

// Returns a table with one row per row of `table` and numeric column that matches `pattern`. It has
// the original columns, then a time column named kHeaderTimeColumn and a value column named
// `pattern`. Throws InputError if no column matches.
std::unique_ptr<TypedTable> unpivot(std::shared_ptr<const TypedTable> table,
                                    const std::string& pattern);

}  // namespace lakelift
