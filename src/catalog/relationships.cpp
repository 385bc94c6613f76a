#include "catalog/relationships.h"

#include <algorithm>
#include <utility>

#include "catalog/catalog.h"
#include "catalog/column_names.h"
#include "catalog/parent_finder.h"
#include "catalog/table_paths.h"

namespace lakelift {
namespace {

bool is_excluded_parent(const Catalog& catalog, std::size_t table) {
  return matches_any_glob(catalog.index().table_name(table), catalog.settings().exclude);
}

std::vector<UniqueColumn> list_unique_columns(std::span<const OpenTable> tables) {
  std::vector<UniqueColumn> columns;
  for (const OpenTable& table : tables) {
    for (std::size_t c = 0; c < table.info().columns.size(); ++c) {
      if (table.may_be_unique(c) && !is_row_number_column(table.info().columns[c]))
        columns.push_back({&table, c});
    }
  }
  return columns;
}

}  // namespace

bool can_be_foreign_key(const ColumnInfo& column, const InferredRole& inferred) {
  if (!column.can_be_key || column.non_null_count == 0) return false;
  if (is_key_role(inferred.role)) return true;
  return inferred.role == ColumnRole::measurement && inferred.evidence != kDeclaredEvidence &&
         column.is_integral && column.min_value >= 0 && !is_rank_name(column.name);
}

std::vector<Relationship> infer_relationships(const Catalog& catalog, std::size_t child) {
  const Index& index = catalog.index();
  const std::string label = index.table_name(child).label();
  std::vector<Relationship> relationships;
  std::vector<std::vector<std::string>> declared_keys;
  for (const RelationshipCorrection& declared : catalog.settings().corrections.relationships) {
    if (declared.child != label) continue;
    declared_keys.push_back(declared.columns);
    const auto parent = find_table_by_label(index, declared.parent);
    if (parent && !is_excluded_parent(catalog, *parent)) {
      relationships.push_back(
          {declared.columns, *parent, declared.parent_columns, std::string(kDeclaredEvidence)});
    }
  }
  const auto is_declared = [&](const std::vector<std::string>& columns) {
    return std::ranges::any_of(
        declared_keys, [&](const auto& key) { return std::ranges::is_permutation(key, columns); });
  };

  const OpenTable table(index, child);
  std::vector<OpenTable> siblings;
  for (const std::size_t sibling : list_sibling_tables(index, child))
    if (!is_excluded_parent(catalog, sibling)) siblings.emplace_back(index, sibling);
  const std::vector<UniqueColumn> sibling_columns = list_unique_columns(siblings);

  const std::vector<InferredRole>& roles = catalog.get_roles(child);
  for (std::size_t c = 0; c < roles.size(); ++c) {
    const ColumnInfo& column = table.info().columns[c];
    if (column.kind == ColumnKind::date || !can_be_foreign_key(column, roles[c]) ||
        is_declared({column.name}))
      continue;
    if (auto relationship = find_column_parent(catalog, table, c, sibling_columns))
      relationships.push_back(std::move(*relationship));
  }
  for (Relationship& relationship : find_composite_parents(catalog, table, siblings))
    if (!is_declared(relationship.columns)) relationships.push_back(std::move(relationship));
  return relationships;
}

}  // namespace lakelift
