#pragma once

#include "io/table_format.h"

namespace lakelift {

// Excel workbooks. Each non-empty worksheet is a table.
extern const TableFormat xlsx_format;

}  // namespace lakelift
