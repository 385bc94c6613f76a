#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace lakelift {

// Groups of rows whose errors may be correlated, such as the rows of one country.
struct RowClustering {
  std::vector<std::uint32_t> cluster_ids;  // for each row; below `cluster_count`, possibly sparse
  std::size_t cluster_count = 0;
};

// A model's centered residuals, indexed by output and then by observed row.
using Residuals = std::vector<std::vector<float>>;

// The input rows for which a scorer has residuals. Per-row vectors follow the order of `rows`.
struct Observations {
  std::vector<std::uint32_t> rows;
  std::size_t independent_count = 0;  // rows, or groups if the model must generalize to new groups
  std::vector<RowClustering> clusterings;  // those groups come first
  Residuals null_model_residuals;          // of a model with no features
};

}  // namespace lakelift
