#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "catalog/catalog.h"
#include "index/index.h"
#include "lakelift/monitor.h"
#include "lakelift/unions.h"
#include "objectives/prediction/unions/lake_rows.h"

namespace lakelift {

struct UnionRequest {
  std::size_t target = 0;
  bool is_classification = false;
  std::optional<std::size_t> group_column;
  std::optional<std::size_t> time_column;
  std::function<bool(const TableName&)> is_allowed;
  std::uint64_t seed = 0;
};

// The rows that one lake table could add: those that have a target, do not duplicate an input row,
// and do not belong to a group that occurs in the input.
struct UnionCandidate {
  UnionTable summary;
  LakeRows rows;
};

// Returns the lake tables that have the target, group and time columns and most other input
// columns, by descending number of aligned columns. A candidate may have no rows.
std::vector<UnionCandidate> find_union_candidates(const Catalog& catalog, const InputTable& input,
                                                  const UnionRequest& request, Monitor& monitor);

}  // namespace lakelift
