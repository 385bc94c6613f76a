#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "catalog/column_names.h"
#include "catalog/key_column.h"
#include "catalog/table_roles.h"
#include "index/segment.h"
#include "table/typed_table.h"

namespace lakelift {

class Catalog;

// How strongly a key overlap indicates that two columns identify the same entities.
enum class JoinEvidence : std::uint8_t {
  none,       // probably spurious: row numbers and counts overlap with everything
  weak,       // inconclusive: sufficient only for an explicit key, or to complete a composite key
  tentative,  // sufficient unless another key identifies the table's rows
  strong,     // the names are related, or the overlap is unlikely to be random
  declared,   // with --catalog
};

// Distinguishes real joins on one key column from spurious ones, which are rare for text and common
// for integers. `key` and `catalog` must outlive it. Thread-safe.
class SpuriousJoinDetector {
 public:
  // `role` is that of `key`, or nullopt if the user chose the key, which overrides all roles.
  SpuriousJoinDetector(const KeyColumn& key, std::optional<ColumnRole> role,
                       const Catalog& catalog);

  // Compares the key's name with that of the column of `lake` in `overlap`.
  NameMatch match_names(const KeyOverlap& overlap, const TypedTable& lake) const;

  // Rates `overlap` between the key and a column of `lake`.
  JoinEvidence assess(const KeyOverlap& overlap, const TypedTable& lake) const;

 private:
  JoinEvidence assess_integers(const KeyOverlap& overlap, const TypedTable& lake) const;
  JoinEvidence assess_roles(const KeyOverlap& overlap, const TypedTable& lake, NameMatch names,
                            JoinEvidence values) const;
  bool has_more_keys_than_neighbors(std::span<const Column> parts) const;

  const KeyColumn& key_;
  std::optional<ColumnRole> role_;
  const Catalog& catalog_;
  KeyName name_;
  bool is_integer_key_ = false;
  double min_key_ = 0;
  double max_key_ = 0;
  // Keys whose neighbor (the next number) is not a key, and those neighbors. Both ascending.
  std::vector<double> edge_keys_;
  std::vector<double> neighbors_;
};

}  // namespace lakelift
