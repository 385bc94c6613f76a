#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "base/cache.h"
#include "catalog/corrections.h"
#include "catalog/relationships.h"
#include "catalog/table_roles.h"
#include "catalog/table_time.h"
#include "index/index.h"

namespace lakelift {

// What determines a catalog, besides the lake.
struct CatalogSettings {
  CatalogCorrections corrections{};
  std::vector<std::string> exclude{};  // globs of the tables that are never a parent
};

// What each table of a lake is, how tables relate, and when their cells became known. Each fact is
// inferred on first use, so a query pays only for the tables that it reaches. Tables are addressed
// by their index in the lake. Thread-safe.
class Catalog {
 public:
  // Covers the whole lake even if `index` is a shard, so facts do not depend on the sharding.
  Catalog(const Index& index, CatalogSettings settings);

  const Index& index() const { return index_; }
  const CatalogSettings& settings() const { return settings_; }
  const TableCorrection& get_correction(std::size_t table) const;

  const std::vector<InferredRole>& get_roles(std::size_t table) const;
  const PrimaryKey& get_primary_key(std::size_t table) const;
  // Returns the foreign keys of `child`.
  const std::vector<Relationship>& get_relationships(std::size_t child) const;
  const TableTime& get_time(std::size_t table) const;
  // Returns what get_time() would if the table had no parent and no date in its path.
  const TableTime& get_own_time(std::size_t table) const;

 private:
  Index index_;
  CatalogSettings settings_;
  mutable ConcurrentCache<std::size_t, std::vector<InferredRole>> roles_;
  mutable ConcurrentCache<std::size_t, PrimaryKey> primary_keys_;
  mutable ConcurrentCache<std::size_t, std::vector<Relationship>> relationships_;
  mutable ConcurrentCache<std::size_t, TableTime> own_times_;
  mutable ConcurrentCache<std::size_t, TableTime> times_;
};

}  // namespace lakelift
