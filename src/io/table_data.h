#pragma once

#include <memory>
#include <vector>

#include "io/source.h"
#include "lakelift/table.h"
#include "table/added_column.h"
#include "table/input_table.h"

namespace lakelift {

// The state of a public Table: an input table and the columns added to it.
struct Table::Data {
  TableSource source;
  std::shared_ptr<const InputTable> input;
  std::vector<AddedColumn> added;
};

}  // namespace lakelift
