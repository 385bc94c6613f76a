#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ml/folds.h"
#include "table/added_column.h"
#include "table/input_table.h"
#include "table/key.h"

// Entity linking: matches names in the input table to the rows of an entity table.

namespace lakelift {

// A column as one key hash per row.
using RowKeys = std::vector<KeyHash>;
constexpr KeyHash kNullRowKey{};

// Returns the key of each row. A null gets kNullRowKey, as does a non-integer of an AddedColumn.
RowKeys compute_row_keys(const InputTable& table, std::size_t column);
RowKeys compute_row_keys(const AddedColumn& column);

// A column that matches an attribute of the entity table, and so separates same-name entities.
struct Disambiguator {
  std::size_t attribute = 0;  // column index in the entity table
  double agreement = 0;       // fraction of rows that match an entity with their name
  RowKeys keys;
};

struct EntityLinks {
  // For each input row, a row of the entity table, or that table's row count if it is not linked.
  RowList row_to_entity;
  std::size_t linked_count = 0;
  std::size_t ambiguous_count = 0;  // several entities match
  std::size_t conflict_count = 0;   // the name matches, but a disambiguator excludes every entity
  std::size_t unmatched_count = 0;  // no entity has the name
};

// Links names to the rows of an entity table, which must outlive it. Thread-safe.
class EntityLinker {
 public:
  // Rows of `entities` with the same value in `id_column` are aliases of one entity.
  EntityLinker(const InputTable& entities, std::size_t name_column, std::size_t id_column);

  // The entities that each row's name may refer to.
  struct Mentions {
    std::vector<std::uint32_t> row_to_name;
    std::vector<RowList> name_to_entities;

    RowSpan get_entities(std::size_t row) const { return name_to_entities[row_to_name[row]]; }
  };
  Mentions find_mentions(const InputTable& table, std::size_t column) const;

  // Returns a disambiguator if `keys` match an attribute on nearly every row, and significantly
  // more often than shuffled keys would. The `expected` attribute skips the significance test.
  std::optional<Disambiguator> find_disambiguator(
      RowKeys keys, const Mentions& mentions,
      std::optional<std::size_t> expected = std::nullopt) const;

  // Links each row for which `disambiguators` leave exactly one entity with its name.
  EntityLinks link_rows(const Mentions& mentions,
                        std::span<const Disambiguator> disambiguators) const;

 private:
  struct Attribute {
    std::size_t column = 0;
    RowKeys sorted_keys;
  };

  const InputTable& entities_;
  std::size_t name_column_;
  std::size_t id_column_;
  std::vector<RowKeys> keys_;  // per column of `entities_`
  std::vector<Attribute> attributes_;
};

}  // namespace lakelift
