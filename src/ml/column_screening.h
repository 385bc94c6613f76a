#pragma once

#include <vector>

#include "ml/trees/learners.h"

namespace lakelift {

// Returns the columns of `data`, in their order, with only the kMaxModelBaseColumns base columns
// that are most associated with the target on the `train` rows (sure independence screening). This
// bounds the time of a fit on a wide table. No test row has a part in the choice.
std::vector<const BinnedColumn*> screen_base_columns(const TrainingData& data, RowSpan train);

}  // namespace lakelift
