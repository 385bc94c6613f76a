#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "lakelift/discovery.h"
#include "ml/prediction_task.h"
#include "table/input_table.h"

// Chooses how rows are held out: at random, by group or by time. `labeled` rows have a target.

namespace lakelift {

struct SplitAssignment {
  Split split;
  IdList groups;              // each row's group, for a split by group
  std::vector<double> times;  // each row's time, for a split by time
};

// Returns an id for each row, equal where the keys in `column` are equal. Each null gets a new id.
IdList encode_key_ids(const InputTable& table, std::size_t column);

// Splits by the values of `column`. Throws InputError if there are too few groups.
SplitAssignment make_group_split(const InputTable& table, std::size_t column, const RowList& rows);

// Splits by the times in `column`, or at random if nearly all labeled `rows` have the same time.
SplitAssignment make_time_split(const InputTable& table, std::size_t column, const RowList& rows);

// Splits by whichever of `columns` shows that the `unlabeled` rows are later than the `labeled`, or
// belong to unseen groups. Otherwise splits at random.
SplitAssignment infer_split(const InputTable& table, std::span<const std::size_t> columns,
                            const RowList& labeled, const RowList& unlabeled);

}  // namespace lakelift
