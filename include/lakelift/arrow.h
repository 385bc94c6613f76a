#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "lakelift/arrow_abi.h"
#include "lakelift/table.h"

// Converts tables from and to Arrow streams of record batches. The receiver of a stream owns it.
// docs/reference/python.md describes how each Arrow type is read.

namespace lakelift {

// Creates a table that keeps the batches and converts each column on first use. Throws InputError.
Table table_from_arrow(ArrowArrayStream stream);

// Returns a stream that holds only `column`. May be called on any thread during the table's
// lifetime, and is not called again for a column once it has succeeded.
using ArrowColumnOpener = std::function<ArrowArrayStream(std::size_t column)>;

// As above, but opens each column on demand, for data that is expensive to convert to Arrow.
Table table_from_arrow(const std::vector<std::string>& names, std::size_t row_count,
                       ArrowColumnOpener open);

// Returns only the columns that lakelift added to `table`. Numbers are float64, text is large
// UTF-8, dates are days, timestamps are microseconds without a time zone, and missing values are
// null.
ArrowArrayStream added_to_arrow(const Table& table);

}  // namespace lakelift
