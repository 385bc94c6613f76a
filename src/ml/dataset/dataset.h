#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lakelift/discovery.h"
#include "lakelift/monitor.h"
#include "ml/prediction_task.h"
#include "table/input_table.h"

namespace lakelift {

// The input table prepared for discovery: target, base features and split. Independent of the lake.
struct Dataset {
  // The input table, or a sample if it is large. Row indexes refer to it, except in `sample_rows`.
  std::shared_ptr<const InputTable> table;
  RowList sample_rows;   // the index in the input table of each row of `table`
  PredictionTask task;   // without candidates
  RowList labeled_rows;  // all rows, if there is no target
  RowList unlabeled_rows;
  Split split;
  std::vector<std::size_t> feature_columns;       // the column index of each base feature
  std::vector<std::string> encoded_column_names;  // the target-encoded columns
  std::vector<std::size_t> excluded_columns;      // neither features nor keys, such as the target
  std::optional<std::size_t> group_column;        // set if the split is by group

  bool has_target() const { return !task.target.values.empty(); }
};

// Samples and splits `input`. Throws InputError if `options` are invalid for it.
Dataset prepare_dataset(const std::shared_ptr<const InputTable>& input,
                        const DiscoverOptions& options, Monitor& monitor);

}  // namespace lakelift
