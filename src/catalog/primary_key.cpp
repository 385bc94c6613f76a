#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <utility>

#include "catalog/corrections.h"
#include "catalog/parameters.h"
#include "catalog/row_keys.h"
#include "catalog/table_roles.h"
#include "table/decoded_column.h"

namespace lakelift {
namespace {

// Returns the columns that may be part of the key: ids, then the others, each from left to right.
std::vector<std::size_t> list_primary_key_candidates(const TableInfo& table,
                                                     const std::vector<InferredRole>& roles) {
  std::vector<std::size_t> columns;
  for (std::size_t c = 0; c < roles.size(); ++c) {
    if (is_key_role(roles[c].role) && table.columns[c].non_null_count == table.row_count)
      columns.push_back(c);
  }
  std::ranges::stable_partition(columns,
                                [&](std::size_t c) { return roles[c].role == ColumnRole::id; });
  return columns;
}

// Returns the first of the smallest subsets of `candidates` that are unique, or none.
std::vector<std::size_t> find_composite_key(const TypedTable& table,
                                            std::span<const std::size_t> candidates) {
  std::vector<std::optional<RowKeys>> row_keys(candidates.size());
  const auto is_unique = [&](const std::vector<std::uint8_t>& is_selected) {
    double combination_count = 1;
    for (std::size_t i = 0; i < candidates.size(); ++i)
      if (is_selected[i]) combination_count *= table.info().columns[candidates[i]].distinct_count;
    if (combination_count < table.info().row_count) return false;
    std::vector<const RowKeys*> columns;
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      if (!is_selected[i]) continue;
      std::optional<RowKeys>& keys = row_keys[i];
      if (!keys) keys = read_row_keys(table, std::array{candidates[i]});
      columns.push_back(&*keys);
    }
    return are_rows_unique(columns);
  };
  for (std::size_t size = 2; size <= std::min(candidates.size(), kMaxPrimaryKeyColumns); ++size) {
    std::vector<std::uint8_t> is_selected(candidates.size());
    std::fill_n(is_selected.begin(), size, true);
    for (bool has_subset = true; has_subset;
         has_subset = std::ranges::prev_permutation(is_selected).found) {
      if (!is_unique(is_selected)) continue;
      std::vector<std::size_t> key;
      for (std::size_t i = 0; i < candidates.size(); ++i)
        if (is_selected[i]) key.push_back(candidates[i]);
      std::ranges::sort(key);
      return key;
    }
  }
  return {};
}

}  // namespace

PrimaryKey infer_primary_key(const TypedTable& table, const std::vector<InferredRole>& roles,
                             const TableCorrection& correction) {
  if (correction.primary_key) {
    PrimaryKey key{{}, std::string(kDeclaredEvidence)};
    for (const std::string& name : *correction.primary_key)
      key.columns.push_back(require_column(table.info(), name));
    return key;
  }
  if (table.info().row_count == 0) return {{}, "no rows"};

  std::vector<std::size_t> candidates = list_primary_key_candidates(table.info(), roles);
  for (const std::size_t column : candidates)
    if (is_unique_column(table, column)) return {{column}, "unique and never null"};
  candidates.resize(std::min(candidates.size(), kMaxPrimaryKeyCandidates));
  std::vector<std::size_t> columns = find_composite_key(table, candidates);
  if (columns.empty()) return {{}, "no combination of ids, times and categories is unique"};
  return {std::move(columns), "the fewest ids, times and categories that are unique together"};
}

}  // namespace lakelift
