#include "catalog/catalog.h"

#include <utility>

namespace lakelift {

Catalog::Catalog(const Index& index, CatalogSettings settings)
    : index_(index.with_all_segments()), settings_(std::move(settings)) {}

const TableCorrection& Catalog::get_correction(std::size_t table) const {
  return settings_.corrections.get_table(index_.table_name(table).label());
}

const std::vector<InferredRole>& Catalog::get_roles(std::size_t table) const {
  return roles_.get(
      table, [&] { return infer_column_roles(*index_.open_table(table), get_correction(table)); });
}

const PrimaryKey& Catalog::get_primary_key(std::size_t table) const {
  return primary_keys_.get(table, [&] {
    return infer_primary_key(*index_.open_table(table), get_roles(table), get_correction(table));
  });
}

const std::vector<Relationship>& Catalog::get_relationships(std::size_t child) const {
  return relationships_.get(child, [&] { return infer_relationships(*this, child); });
}

const TableTime& Catalog::get_own_time(std::size_t table) const {
  return own_times_.get(table, [&] {
    return infer_own_time(*index_.open_table(table), get_roles(table), get_correction(table));
  });
}

const TableTime& Catalog::get_time(std::size_t table) const {
  return times_.get(table, [&] { return infer_table_time(*this, table); });
}

}  // namespace lakelift
