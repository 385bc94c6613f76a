#include "execution/key_join.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "execution/name_matcher.h"
#include "execution/parameters.h"
#include "table/decoded_column.h"

namespace lakelift {
namespace {

// Replaces names that have no exact match with their fuzzy match, so that an exact join finds them.
class FuzzyKeyResolver {
 public:
  FuzzyKeyResolver(std::span<const BoundKeyPair> keys, std::size_t fuzzy_index,
                   const TypedTable& lake, const JoinMap& exact)
      : key_(*keys[fuzzy_index].left), resolved_(exact.probe_groups.size()) {
    std::vector<std::uint32_t> unmatched;
    for (std::uint32_t i = 0; i < resolved_.size(); ++i) {
      if (exact.probe_groups[i] == 0 && !key_.get_cell(i).empty()) unmatched.push_back(i);
    }
    const std::vector<Column> parts = lake.column(keys[fuzzy_index].right);
    if (unmatched.empty() || parts.front().kind() != ColumnKind::text) return;
    if (keys.size() == 1) {
      const std::vector<std::string_view> names = get_distinct_texts(parts);
      resolve_names(unmatched, std::span(names).subspan(1));
      return;
    }
    std::vector<BoundKeyPair> blocking_keys(keys.begin(), keys.end());
    blocking_keys.erase(blocking_keys.begin() + fuzzy_index);
    resolve_in_blocks(unmatched, JoinMatches::from_join_map(build_join_map(blocking_keys, lake)),
                      DecodedColumn(parts));
  }

  const std::vector<FuzzyMatch>& examples() const { return examples_; }

  KeyColumn build_resolved_keys() const {
    std::vector<std::string> values{""};
    for (std::size_t probe = 0; probe < resolved_.size(); ++probe)
      values.emplace_back(resolved_[probe].empty() ? key_.get_cell(probe) : resolved_[probe]);
    std::vector<std::uint32_t> codes(resolved_.size());
    std::iota(codes.begin(), codes.end(), 1);
    return KeyColumn::from_values(key_.name(), std::move(values), std::move(codes), key_.probes());
  }

 private:
  void resolve_names(std::span<const std::uint32_t> probes,
                     std::span<const std::string_view> names) {
    const NameMatcher matcher(names);
    for (const std::uint32_t probe : probes) {
      const auto indices = matcher.find(key_.get_cell(probe));
      if (indices.empty()) continue;
      resolved_[probe] = names[indices.front()];
      if (examples_.size() < kMaxFuzzyExamples)
        examples_.emplace_back(key_.get_cell(probe), resolved_[probe]);
    }
  }

  // Blocks on the other keys: Washington is ambiguous among all counties, but not within Oregon.
  void resolve_in_blocks(std::span<const std::uint32_t> probes, const JoinMatches& blocks,
                         const DecodedColumn& names) {
    std::map<std::uint32_t, std::vector<std::uint32_t>> probes_by_block;
    for (const std::uint32_t probe : probes) {
      if (blocks.is_matched(probe)) probes_by_block[blocks.probe_ranges[probe]].push_back(probe);
    }
    for (const auto& [block, members] : probes_by_block) {
      std::vector<std::uint32_t> codes = gather(names.row_codes, blocks.get_rows(block));
      std::erase(codes, 0);
      std::ranges::sort(codes);
      codes.erase(std::ranges::unique(codes).begin(), codes.end());
      resolve_names(members, gather(names.texts, codes));
    }
  }

  const KeyColumn& key_;
  std::vector<std::string_view> resolved_;  // for each probe
  std::vector<FuzzyMatch> examples_;
};

}  // namespace

std::vector<BoundKeyPair> bind_key_pairs(const ProbeSet& probes, std::span<const KeyPair> keys,
                                         const TableInfo& lake) {
  std::vector<BoundKeyPair> pairs(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const KeyPair& key = keys[i];
    pairs[i] = {&probes.keys[i], require_column(lake, key.right), key.mode, key.right_trim};
  }
  return pairs;
}

KeyJoinResult join_on_keys(const ProbeSet& probes, std::span<const KeyPair> keys,
                           const TypedTable& lake) {
  if (keys.empty())
    return {JoinMatches::match_all_rows(lake.info().row_count, probes.grouping->group_count)};

  std::vector<BoundKeyPair> pairs = bind_key_pairs(probes, keys, lake.info());
  JoinMap map = build_join_map(pairs, lake);
  std::vector<FuzzyMatch> fuzzy_examples;
  const auto fuzzy_pair = std::ranges::find(pairs, KeyMatchMode::fuzzy, &BoundKeyPair::mode);
  if (fuzzy_pair != pairs.end()) {
    const FuzzyKeyResolver resolver(pairs, fuzzy_pair - pairs.begin(), lake, map);
    fuzzy_examples = resolver.examples();
    if (!fuzzy_examples.empty()) {
      const KeyColumn resolved_keys = resolver.build_resolved_keys();
      fuzzy_pair->left = &resolved_keys;
      map = build_join_map(pairs, lake);
    }
  }

  JoinMatches matches = JoinMatches::from_join_map(map);
  for (const KeyColumn& key : probes.keys) {
    for (std::size_t probe = 0; probe < matches.probe_ranges.size(); ++probe) {
      if (key.get_cell(probe).empty()) matches.probe_ranges[probe] = JoinMatches::kNullProbe;
    }
  }
  return {std::move(matches), std::move(fuzzy_examples)};
}

}  // namespace lakelift
