#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "table/tokenized_name.h"

namespace lakelift {

// An inverted index from hashes to name ids. Posting lists are linked lists in one array, so that
// tens of thousands of short lists cost two allocations.
class NamePostings {
 public:
  void reserve(std::size_t hash_count) {
    lists_.reserve(hash_count);
    nodes_.reserve(hash_count);
  }

  // Ids must be added in ascending order. Adding the same pair again has no effect.
  void add(std::uint64_t hash, std::uint32_t name_id) {
    ListHead& list = lists_[hash];
    if (list.size > 0 && nodes_[list.last].name_id == name_id) return;
    nodes_.push_back({name_id, list.last});
    list = {static_cast<std::uint32_t>(nodes_.size() - 1), list.size + 1};
  }

  std::uint32_t count(std::uint64_t hash) const { return find_list(hash).size; }

  template <typename Visit>
  void for_each(std::uint64_t hash, Visit visit) const {
    for (auto [i, remaining] = find_list(hash); remaining > 0; --remaining, i = nodes_[i].previous)
      visit(nodes_[i].name_id);
  }

 private:
  struct ListHead {
    std::uint32_t last = 0;
    std::uint32_t size = 0;
  };
  struct Node {
    std::uint32_t name_id;
    std::uint32_t previous;
  };

  ListHead find_list(std::uint64_t hash) const {
    const auto found = lists_.find(hash);
    return found == lists_.end() ? ListHead{} : found->second;
  }

  boost::unordered_flat_map<std::uint64_t, ListHead> lists_;
  std::vector<Node> nodes_;
};

// How well two names match, from worst to best.
enum class MatchQuality {
  none,
  competing,  // not a match, but makes another match ambiguous: Kansas, Kansas City
  weak,       // a match if no other name contains the same words: Myanmar, Myanmar (Burma)
  strong,     // only uninformative words are omitted: Cook, Cook County
  exact,      // equal after normalization: Univ. of Penn., University of Pennsylvania
};

// Word statistics over the distinct names in a lake column.
struct ColumnWordStats {
  std::uint32_t name_count = 0;
  NamePostings names_with_word;
  std::array<std::uint32_t, kWordRoleCount> names_with_role{};
};

// Compares the input name `query` word by word with `candidate`, one of the names in `column`.
MatchQuality compare_names(NameView query, NameView candidate, const ColumnWordStats& column);

// Fuzzy lookup of entity names in a lake column. Prefers no match to a wrong match.
//
// A match depends only on the query and the column, so a row gets the same match in any batch.
// Thread-safe after construction.
class NameMatcher {
 public:
  // `names` are the distinct raw values of one column.
  explicit NameMatcher(std::span<const std::string_view> names);

  // Returns the indices in `names` that match `name`; several only if they are variants of one name
  // ("St. Louis County", "Saint Louis County"). Empty if there is no match or it is ambiguous.
  std::span<const std::uint32_t> find(std::string_view name) const;

 private:
  // A name's start offsets in `words_`, `letters_` and `value_indices_`; the next entry ends it.
  struct NameOffsets {
    std::uint32_t word = 0;
    std::uint32_t letter = 0;
    std::uint32_t value = 0;
  };
  class BestMatch;

  std::uint32_t add_name(NameView name);
  void add_postings(NameView name, std::uint32_t id);
  void group_values_by_name(std::span<const std::uint32_t> ids);

  NameView get_name(std::uint32_t id) const;
  BestMatch find_exact(NameView query) const;
  BestMatch find_fuzzy(NameView query) const;
  void compare_candidates(NameView query, const NamePostings& postings, std::uint64_t hash,
                          BestMatch& best) const;
  std::optional<std::uint64_t> find_rarest_word(NameView query) const;
  bool has_competing_name(NameView query, std::uint32_t match) const;

  // Ids are assigned in insertion order. All variants of a name have the same id.
  std::vector<NameOffsets> offsets_{NameOffsets{}};
  std::vector<NameWord> words_;
  std::string letters_;
  std::vector<std::uint32_t> value_indices_;

  NamePostings by_letters_;
  NamePostings by_inversion_;  // indexes "Smith, John" as John Smith
  NamePostings by_core_;       // excludes generic words, titles and parenthesized words
  NamePostings by_prefix_;     // names with a single long core word, by its first letters
  ColumnWordStats column_;
};

}  // namespace lakelift
