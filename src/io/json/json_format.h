#pragma once

#include "io/table_format.h"

// Both formats read JSON Lines or an array of records. Nested objects give dotted column names,
// nested arrays become compact JSON, numbers keep their raw text, and null, NaN and Infinity become
// empty cells. The last duplicate key wins. They differ only for a single top-level object.

namespace lakelift {

// A single object must consist mostly of one array of records; any other is probably configuration.
extern const TableFormat json_format;
// A single object is a table of one row.
extern const TableFormat json_lines_format;

}  // namespace lakelift
