#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "catalog/key_column.h"
#include "table/typed_table.h"

namespace lakelift {

// An unmaterialized left join (COCOA's join map). A probe and a lake row match if they are in the
// same group. Group 0 holds those that match nothing.
struct JoinMap {
  std::vector<std::uint32_t> probe_groups;
  std::vector<std::vector<std::uint32_t>> lake_row_groups;  // for each part of the table
  std::size_t group_count = 1;                              // including group 0

  bool fans_out = false;  // some probe matches several lake rows

  std::size_t matched_key_count() const { return group_count - 1; }
};

// A KeyPair with its column names resolved.
struct BoundKeyPair {
  const KeyColumn* left;
  std::size_t right;  // column index in the lake table
  KeyMatchMode mode = KeyMatchMode::normalized;
  int right_trim = 0;
};

// Joins on the equality of all `keys`. A probe's match is independent of the other probes. If
// distinct ids in the lake column normalize to the same key, only the exact value matches.
JoinMap build_join_map(std::span<const BoundKeyPair> keys, const TypedTable& lake);

}  // namespace lakelift
