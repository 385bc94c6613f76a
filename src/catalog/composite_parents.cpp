#include <algorithm>
#include <map>
#include <utility>

#include <boost/unordered/unordered_flat_set.hpp>
#include <fmt/format.h>

#include "catalog/parameters.h"
#include "catalog/parent_finder.h"
#include "catalog/row_keys.h"
#include "table/column_roles.h"

namespace lakelift {
namespace {

using ColumnIndices = std::vector<std::size_t>;

// Returns whether a column distinguishes a composite key from a grid of small integers.
bool is_distinctive_key_part(const ColumnInfo& column, ColumnRole role) {
  return is_key_role(role) && (column.kind != ColumnKind::number || role == ColumnRole::time ||
                               get_id_hint(column.name) != IdHint::none);
}

// Returns the columns of `child` that are named like the primary key of `parent`, in its order, or
// none unless they are all among `shared`.
ColumnIndices match_primary_key(const Catalog& catalog, const OpenTable& child,
                                const OpenTable& parent, const ColumnIndices& shared) {
  ColumnIndices columns;
  for (const std::size_t key_column : catalog.get_primary_key(parent.id).columns) {
    const auto column = child.info().find_column(parent.info().columns[key_column].name);
    if (!column || !std::ranges::binary_search(shared, *column)) return {};
    columns.push_back(*column);
  }
  return columns;
}

// Returns the fraction of the distinct `child_keys` that are among the unique `parent_keys`, or 0
// if they repeat too rarely: tables of the same grain are no parent and child.
double measure_composite_inclusion(const RowKeys& child_keys, const RowKeys& parent_keys) {
  boost::unordered_flat_set<std::uint64_t> distinct(child_keys.begin(), child_keys.end());
  distinct.erase(0);
  if (distinct.empty() || child_keys.size() < kMinRowsPerCompositeKey * distinct.size()) return 0;
  const double included_count =
      std::ranges::count_if(parent_keys, [&](std::uint64_t key) { return distinct.contains(key); });
  return included_count / distinct.size();
}

}  // namespace

std::vector<Relationship> find_composite_parents(const Catalog& catalog, const OpenTable& child,
                                                 std::span<const OpenTable> siblings) {
  const std::vector<InferredRole>& roles = catalog.get_roles(child.id);
  ColumnIndices key_columns;
  for (std::size_t c = 0; c < roles.size() && key_columns.size() < kMaxCompositeCandidates; ++c)
    if (can_be_foreign_key(child.info().columns[c], roles[c])) key_columns.push_back(c);
  const auto is_time = [&](std::size_t c) { return roles[c].role == ColumnRole::time; };
  const auto is_distinctive = [&](std::size_t c) {
    return is_distinctive_key_part(child.info().columns[c], roles[c].role);
  };
  const auto can_be_key = [&](const ColumnIndices& columns) {
    return columns.size() > 1 && !std::ranges::all_of(columns, is_time) &&
           std::ranges::any_of(columns, is_distinctive);
  };

  // The best parent of each set of columns includes the most keys, then has the fewest rows.
  std::map<ColumnIndices, std::pair<std::pair<double, double>, Relationship>> best;
  for (const OpenTable& parent : siblings) {
    ColumnIndices shared = key_columns;
    std::erase_if(shared, [&](std::size_t c) {
      return !parent.info().find_column(child.info().columns[c].name);
    });
    if (!can_be_key(shared)) continue;
    const ColumnIndices& child_key = catalog.get_primary_key(child.id).columns;
    if (shared == child_key) continue;
    ColumnIndices columns = match_primary_key(catalog, child, parent, shared);
    if (!can_be_key(columns) || std::ranges::is_permutation(columns, child_key)) continue;

    const double inclusion = measure_composite_inclusion(
        read_row_keys(*child.data, columns),
        read_row_keys(*parent.data, catalog.get_primary_key(parent.id).columns));
    if (inclusion < kMinUnnamedInclusion) continue;
    std::ranges::sort(columns);
    const std::pair score(inclusion, 1.0 / parent.info().row_count);
    auto& [best_score, relationship] = best[columns];
    if (score <= best_score) continue;
    std::vector<std::string> names;
    for (const std::size_t c : columns) names.push_back(child.info().columns[c].name);
    best_score = score;
    relationship = {names, parent.id, names,
                    fmt::format("the parent has {:.0f}% of the keys, and the column names agree",
                                100 * inclusion)};
  }
  std::vector<Relationship> relationships;
  relationships.reserve(best.size());
  for (auto& [columns, entry] : best) relationships.push_back(std::move(entry.second));
  return relationships;
}

}  // namespace lakelift
