#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "table/typed_table.h"

// What the names of key columns and their tables say about the entities that they identify.

namespace lakelift {

// How well two names agree, in ascending order.
enum class NameMatch : std::uint8_t {
  none,
  generic,      // equal, but they name no entity: id and ID
  partial,      // one has all words of the other: home_team_id and team_id
  same_entity,  // equal but for id words: kunden_nr and KundenID; store_id and the id of stores.csv
};

// A column name, tokenized once for many comparisons.
class KeyName {
 public:
  explicit KeyName(std::string_view name);

  // Returns whether the name has only words such as id or code.
  bool is_generic() const { return entity_words_.empty() && digits_.empty(); }

  // Returns false if neither match() nor names_table() can succeed on the column name or file stem
  // `text`. Much faster than tokenizing it.
  bool may_match(std::string_view text) const;

  // Compares this name with the column `other` of the table at `table_path`.
  NameMatch match(const KeyName& other, std::string_view table_path) const;

  // Returns whether the table at `table_path` is named after this entity, as kunden.csv is after
  // kunde_id, and dim_stores.csv after store.
  bool names_table(std::string_view table_path) const;

  // Returns whether this name is, or may abbreviate, that of the table at `table_path`, as art_nr
  // does artikel.csv and kd_nr does kunden.csv. It is weak evidence, and may_match() ignores it.
  bool abbreviates_table(std::string_view table_path) const;

 private:
  std::string joined_words_;
  std::vector<std::string> entity_words_;
  std::string digits_;                 // distinguish key_1 from key_2
  std::vector<std::string> prefixes_;  // of the words, for may_match()
  bool is_id_word_ = false;
};

// Returns whether `a` and `b` differ only in case, spacing or a plural ending.
bool are_names_equivalent(std::string_view a, std::string_view b);

// Returns whether column `left` and column `right` of the table at `table_path` match at all.
bool are_names_related(std::string_view left, std::string_view right, std::string_view table_path);

// Returns whether `name` indicates a position in a ranking, whose values look like those of an id.
bool is_rank_name(std::string_view name);

// Returns whether `name` is a conventional name for row numbers, as written by R or pandas.
bool is_row_number_name(std::string_view name);

// Returns whether `column` holds row numbers, either unnamed or under such a name.
bool is_row_number_column(const ColumnInfo& column);

}  // namespace lakelift
