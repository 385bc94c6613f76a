#include "catalog/join_map.h"

#include <algorithm>
#include <string_view>

#include <boost/unordered/unordered_flat_map.hpp>

#include "base/parallel_ranges.h"
#include "base/text.h"

namespace lakelift {
namespace {

using GroupIds = std::vector<std::uint32_t>;

std::optional<KeyHash> get_trimmed_key(const Column& part, std::size_t code, int trim_count) {
  if (trim_count == 0) return part.get_key(code);
  const std::string text = part.kind() == ColumnKind::text ? std::string(part.text(code))
                                                           : format_number(part.number(code));
  const std::string_view parent = get_parent_code(text, trim_count);
  return parent.empty() ? std::nullopt : std::optional(make_text_key(parent));
}

// Assigns a group to each left raw value and each lake dictionary code of one key pair.
class DictionaryMatcher {
 public:
  GroupIds left_groups;
  std::vector<GroupIds> right_groups_by_part;
  std::size_t group_count;

  DictionaryMatcher(const BoundKeyPair& key_pair, std::span<const Column> parts)
      : left_groups(key_pair.left->key_ids()),
        group_count(key_pair.left->keys().size() + 1),
        key_pair_(key_pair),
        parts_(parts) {
    for (const Column& part : parts) {
      right_groups_by_part.push_back(parallel_generate(part.distinct_count(), [&](auto code) {
        const auto key = get_trimmed_key(part, code, key_pair.right_trim);
        return key ? key_pair.left->find(*key) : 0;
      }));
    }
    if (parts.front().kind() == ColumnKind::text && key_pair.right_trim == 0)
      split_exact_groups(find_exact_match_groups());
  }

 private:
  template <typename Visit>
  void for_each_matched_value(Visit visit) {
    for (std::size_t p = 0; p < parts_.size(); ++p) {
      for (std::size_t code = 0; code < parts_[p].distinct_count(); ++code) {
        std::uint32_t& group = right_groups_by_part[p][code];
        if (group != 0) visit(group, parts_[p].text(code));
      }
    }
  }

  // Returns whether some group has several lake values. That is rare, and a bitmap fits in cache.
  bool has_variants() const {
    std::vector<bool> seen(group_count);
    for (const GroupIds& code_groups : right_groups_by_part) {
      for (const std::uint32_t group : code_groups) {
        if (group != 0 && seen[group]) return true;
        seen[group] = true;
      }
    }
    return false;
  }

  // Flags the groups whose raw values must match exactly; returns an empty vector if there are
  // none. Raw values with the same key are equivalent (Paris and PARIS in a sales table) unless
  // they look like ids or all values in the column are unique.
  std::vector<bool> find_exact_match_groups() {
    if (key_pair_.mode != KeyMatchMode::case_sensitive && !has_variants()) return {};
    const bool is_unique = std::ranges::all_of(
        parts_, [](const Column& part) { return part.distinct_count() == part.order().size(); });
    std::vector<std::string_view> first_value(group_count);
    std::vector<bool> is_exact;
    for_each_matched_value([&](std::uint32_t group, std::string_view text) {
      if (first_value[group].empty()) first_value[group] = text;
      const bool is_conflict = first_value[group] != text && (is_unique || looks_like_id(text));
      const bool is_case_sensitive_id = key_pair_.mode == KeyMatchMode::case_sensitive &&
                                        looks_like_id(text) && std::ranges::any_of(text, is_letter);
      if (!is_conflict && !is_case_sensitive_id) return;
      is_exact.resize(group_count);
      is_exact[group] = true;
    });
    return is_exact;
  }

  void split_exact_groups(const std::vector<bool>& is_exact) {
    if (is_exact.empty()) return;
    boost::unordered_flat_map<std::string_view, std::uint32_t> group_by_text;
    for_each_matched_value([&](std::uint32_t& group, std::string_view text) {
      if (is_exact[group])
        group = group_by_text.try_emplace(text, group_count + group_by_text.size()).first->second;
    });
    group_count += group_by_text.size();
    for (std::size_t id = 0; id < left_groups.size(); ++id) {
      if (!is_exact[left_groups[id]]) continue;
      const auto found = group_by_text.find(key_pair_.left->raw_values()[id]);
      left_groups[id] = found == group_by_text.end() ? 0 : found->second;
    }
  }

  const BoundKeyPair& key_pair_;
  std::span<const Column> parts_;
};

// Joins on one key pair. The resulting groups may have rows on one side only.
JoinMap match_key_pair(const BoundKeyPair& key_pair, const TypedTable& lake) {
  const std::vector<Column> parts = lake.column(key_pair.right);
  const DictionaryMatcher matcher(key_pair, parts);

  JoinMap map{.probe_groups = gather(matcher.left_groups, key_pair.left->probe_codes()),
              .group_count = matcher.group_count};
  map.lake_row_groups.resize(parts.size());
  parallel_for(parts.size(), [&](std::size_t p) {
    GroupIds& row_groups = map.lake_row_groups[p] = GroupIds(parts[p].row_count());
    const GroupIds& code_groups = matcher.right_groups_by_part[p];
    parts[p].order().for_each([&](auto row, auto code) { row_groups[row] = code_groups[code]; });
  });
  return map;
}

// Assigns ids from 1 to pairs of small integers, in insertion order.
class PairEncoder {
 public:
  // The limits are exclusive upper bounds. `call_count` estimates the number of calls to follow.
  PairEncoder(std::size_t first_limit, std::size_t second_limit, std::size_t call_count)
      : second_limit_(second_limit) {
    const std::size_t pair_count = first_limit * second_limit;
    if (pair_count <= 8 * call_count + 1024) dense_.resize(pair_count);
  }

  std::uint32_t add(std::uint32_t first, std::uint32_t second) {
    const std::uint64_t pair = first * second_limit_ + second;
    std::uint32_t& id = dense_.empty() ? sparse_[pair] : dense_[pair];
    if (id == 0) id = ++size_;
    return id;
  }

  // Returns the id of the pair, or 0 if it was never added.
  std::uint32_t find(std::uint32_t first, std::uint32_t second) const {
    const std::uint64_t pair = first * second_limit_ + second;
    if (!dense_.empty()) return dense_[pair];
    const auto found = sparse_.find(pair);
    return found == sparse_.end() ? 0 : found->second;
  }

  std::size_t size() const { return size_; }

 private:
  std::uint64_t second_limit_;
  std::vector<std::uint32_t> dense_;
  boost::unordered_flat_map<std::uint64_t, std::uint32_t> sparse_;
  std::uint32_t size_ = 0;
};

// Refines the groups of `map` by those of `other`.
void intersect_groups(JoinMap& map, const JoinMap& other) {
  PairEncoder pair_ids(map.group_count, other.group_count, map.probe_groups.size());
  for (std::size_t row = 0; row < map.probe_groups.size(); ++row) {
    std::uint32_t& group = map.probe_groups[row];
    const std::uint32_t second = other.probe_groups[row];
    group = group != 0 && second != 0 ? pair_ids.add(group, second) : 0;
  }
  for (std::size_t p = 0; p < map.lake_row_groups.size(); ++p) {
    for (std::size_t row = 0; row < map.lake_row_groups[p].size(); ++row) {
      std::uint32_t& group = map.lake_row_groups[p][row];
      if (group != 0) group = pair_ids.find(group, other.lake_row_groups[p][row]);
    }
  }
  map.group_count = pair_ids.size() + 1;
}

// Keeps only the groups that have rows on both sides, renumbered in probe order.
void compact_groups(JoinMap& map) {
  // Saturates at 2, so that the counts are bytes and fit in cache.
  std::vector<std::uint8_t> lake_row_counts(map.group_count);
  for (const GroupIds& part : map.lake_row_groups) {
    for (const std::uint32_t group : part) {
      if (group != 0) lake_row_counts[group] += lake_row_counts[group] < 2;
    }
  }
  GroupIds new_ids(map.group_count);
  map.group_count = 1;
  for (std::uint32_t& group : map.probe_groups) {
    if (lake_row_counts[group] > 0 && new_ids[group] == 0) new_ids[group] = map.group_count++;
    map.fans_out = map.fans_out || lake_row_counts[group] > 1;
    group = new_ids[group];
  }
  parallel_for(map.lake_row_groups.size(), [&](std::size_t p) {
    for (std::uint32_t& group : map.lake_row_groups[p]) group = new_ids[group];
  });
}

}  // namespace

JoinMap build_join_map(std::span<const BoundKeyPair> keys, const TypedTable& lake) {
  JoinMap map = match_key_pair(keys.front(), lake);
  for (const BoundKeyPair& key : keys.subspan(1)) intersect_groups(map, match_key_pair(key, lake));
  compact_groups(map);
  return map;
}

}  // namespace lakelift
