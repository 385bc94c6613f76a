#pragma once

#include "io/table_format.h"

// Delimited text. The delimiter is detected from the contents; the format only gives the default.

namespace lakelift {

extern const TableFormat csv_format;
extern const TableFormat tsv_format;
extern const TableFormat plain_text_format;  // .txt, .dat and the like; may be space-delimited

}  // namespace lakelift
