#pragma once

#include <string>
#include <vector>

#include "io/source.h"
#include "table/text_table.h"

namespace lakelift {

// The cells of the input table, before type inference.
struct RawInputTable {
  TextTable header;  // column names only, no rows
  ChunkedRows rows;
  std::string sheet;  // the worksheet that was read, if it was named or chosen among several
  std::vector<std::string> notices;  // messages about content that was skipped
};

// Reads the input table, which may be a pipe, fully into memory. Unlike a lake table, it is
// rejected if a row has too many cells. Throws InputError without the path.
RawInputTable read_raw_input_table(TableSource source);

}  // namespace lakelift
