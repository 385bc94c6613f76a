#include "join_discovery/key_joins.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "base/parallel_ranges.h"
#include "base/text.h"
#include "execution/key_join.h"
#include "join_discovery/parameters.h"
#include "table/order_index.h"
#include "table/posting_keys.h"
#include "table/tokenized_name.h"

namespace lakelift {
namespace {

void sort_overlaps(ColumnOverlaps& overlaps) {
  std::ranges::stable_sort(overlaps, std::greater(), [](const KeyOverlap& overlap) {
    return std::pair(overlap.key_count, overlap.row_count);
  });
}

// Fuzzy matching applies only to names, never to codes.
bool is_name_column(const KeyColumn& key) {
  const std::size_t name_count = parallel_count_if(key.raw_values(), [](std::string_view cell) {
    return cell.size() >= kMinFuzzyValueBytes && !looks_like_id(cell) && !is_all_digits(cell);
  });
  return key.mode() == KeyMatchMode::normalized &&
         name_count >= kMinFuzzyValueFraction * key.keys().size();
}

using KeyMatches = std::vector<KeyOverlapFinder::Match>;

struct OverlapBound {
  std::size_t table;
  std::size_t max_overlap;
};

// Evaluates tables by descending `max_overlap`, until no other can be in the top `limit`.
template <typename Evaluate>
JoinCandidates find_top_joins_by_bound(std::vector<OverlapBound> bounds, std::size_t limit,
                                       Evaluate evaluate) {
  constexpr std::size_t kMinBatchSize = 256;
  std::ranges::stable_sort(bounds, std::greater(), &OverlapBound::max_overlap);
  JoinCandidates joins;
  for (std::span rest(bounds); !rest.empty();) {
    if (joins.size() == limit && (limit == 0 || joins.back().overlap > rest[0].max_overlap)) break;
    const auto batch = rest.first(std::min(rest.size(), std::max(limit, kMinBatchSize)));
    append_joins(joins, batch, [&](const auto& bound) { return evaluate(bound.table); });
    joins = select_top_joins(std::move(joins), limit);
    rest = rest.subspan(batch.size());
  }
  return joins;
}

// Lists the assignments of a distinct lake column to each key part, most likely first.
std::vector<std::vector<KeyPair>> list_key_combinations(std::span<const KeyMatches> parts) {
  std::vector<std::vector<KeyPair>> combinations{{}};
  for (const KeyMatches& part : parts) {
    std::vector<std::vector<KeyPair>> extended;
    for (const std::vector<KeyPair>& prefix : combinations) {
      for (const KeyOverlapFinder::Match& match : part) {
        if (!is_lake_key(prefix, match.pair.right) && extended.size() < kMaxExplicitKeyCombinations)
          extended.emplace_back(prefix).push_back(match.pair);
      }
    }
    combinations = std::move(extended);
  }
  return combinations;
}

// Returns the tables that overlap every one of `parts`.
std::vector<OverlapBound> find_common_tables(std::span<const KeyOverlapFinder> parts) {
  std::vector<OverlapBound> bounds;
  for (const auto& entry : parts.front().tables()) {
    std::uint32_t max_rows = UINT32_MAX;
    for (const KeyOverlapFinder& part : parts) {
      const auto found = part.tables().find(entry.first);
      std::uint32_t row_count = 0;
      if (found != part.tables().end())
        row_count = std::ranges::max(found->second, {}, &KeyOverlap::row_count).row_count;
      max_rows = std::min(max_rows, row_count);
    }
    if (max_rows > 0) bounds.push_back({entry.first, max_rows});
  }
  return bounds;
}

}  // namespace

OverlapsByTable find_overlaps(const std::vector<WeightedKey>& keys, const JoinSearch& search) {
  auto sorted = parallel_map(keys, [](const WeightedKey& key) {
    return hwy::K64V64{.value = key.row_count, .key = static_cast<std::uint64_t>(key.key)};
  });
  sort_by_key(sorted);
  const std::vector<std::uint32_t> run_starts = find_indices(
      sorted.size(), [&](std::size_t i) { return i == 0 || sorted[i].key != sorted[i - 1].key; });
  const auto distinct = parallel_map(run_starts, [&](std::size_t first) {
    WeightedKey key{KeyHash{sorted[first].key}, 0};
    for (std::size_t i = first; i < sorted.size() && sorted[i].key == sorted[first].key; ++i)
      key.row_count += sorted[i].value;
    return key;
  });
  OverlapsByTable tables;
  for (const KeyOverlap& overlap : search.index.find_overlaps(distinct, search.allowed))
    if (overlap.row_count >= search.min_matched_rows) tables[overlap.table].push_back(overlap);
  for (auto& [table, overlaps] : tables) sort_overlaps(overlaps);
  return tables;
}

KeyOverlapFinder::KeyOverlapFinder(const KeyColumn& key, std::optional<ColumnRole> role,
                                   const JoinSearch& search)
    : key_(key),
      detector_(key, role, search.catalog),
      match_mode_(search.use_fuzzy_match && is_name_column(key) ? KeyMatchMode::fuzzy : key.mode()),
      tables_(find_overlaps(key.keys(), search)) {
  if (match_mode_ == KeyMatchMode::fuzzy) add_fuzzy_overlaps(search);
}

void KeyOverlapFinder::add_fuzzy_overlaps(const JoinSearch& search) {
  std::vector<WeightedKey> normalized_keys;
  std::vector<bool> seen(key_.keys().size() + 1);
  std::uint32_t row_count = 0;
  for (std::size_t id = 0; id < key_.raw_values().size(); ++id) {
    const std::uint32_t key_id = key_.key_ids()[id];
    if (key_id == 0 || seen[key_id]) continue;
    seen[key_id] = true;
    // The lake's value may already be normalized, or be indexed under its normalized form.
    const WeightedKey& exact = key_.keys()[key_id - 1];
    const KeyHash normalized = make_fuzzy_name_key(key_.raw_values()[id]).value_or(exact.key);
    normalized_keys.push_back({normalized, exact.row_count});
    normalized_keys.push_back({make_fuzzy_name_tag(normalized), exact.row_count});
    row_count += exact.row_count;
  }
  for (const auto& [table, fuzzy_overlaps] : find_overlaps(normalized_keys, search)) {
    ColumnOverlaps& overlaps = tables_[table];
    for (const KeyOverlap& fuzzy : fuzzy_overlaps) {
      const auto existing = std::ranges::find(overlaps, fuzzy.column, &KeyOverlap::column);
      KeyOverlap& overlap =
          existing == overlaps.end() ? overlaps.emplace_back(fuzzy.table, fuzzy.column) : *existing;
      // Subtracts 1 so that a column of exact matches ranks first.
      overlap.key_count = std::max<std::size_t>(
          overlap.key_count, std::min<std::size_t>(fuzzy.key_count, key_.keys().size()) - 1);
      overlap.row_count = std::max(overlap.row_count, std::min(fuzzy.row_count, row_count));
    }
    sort_overlaps(overlaps);
  }
}

KeyMatches KeyOverlapFinder::find_best_matches(std::size_t table, const TypedTable& lake,
                                               JoinEvidence min_evidence, std::size_t limit) const {
  const auto found = tables_.find(table);
  if (found == tables_.end()) return {};
  const std::vector<ColumnInfo>& columns = lake.info().columns;

  // A column with a related name outranks one whose overlap is only slightly larger.
  ColumnOverlaps overlaps = found->second;
  const double near_best_count = kMinRelatedNameKeyFraction * overlaps.front().key_count;
  const auto near_best_end = std::ranges::find_if(
      overlaps, [&](const KeyOverlap& overlap) { return overlap.key_count < near_best_count; });
  std::ranges::stable_sort(
      overlaps.begin(), near_best_end, std::greater(),
      [&](const KeyOverlap& overlap) { return detector_.match_names(overlap, lake); });
  std::vector<Match> matches;
  for (const KeyOverlap& overlap : overlaps) {
    const ColumnInfo& column = columns[overlap.column];
    // Skips ambiguous dates, which the index stores as day-first without evidence.
    if (matches.size() == limit || column.order_is_ambiguous) continue;
    const JoinEvidence evidence = detector_.assess(overlap, lake);
    if (evidence >= min_evidence)
      matches.push_back({overlap, {key_.name(), column.name, match_mode_}, evidence});
  }
  return matches;
}

MeasuredJoin measure_join(const ProbeSet& probes, std::vector<KeyPair> keys, std::size_t table,
                          const TypedTable& lake, const Index& index) {
  // At most one key may be fuzzy: the one with the most distinct values.
  const auto count_names = [&](std::size_t k) {
    return keys[k].mode == KeyMatchMode::fuzzy ? probes.keys[k].keys().size() : 0;
  };
  std::size_t fuzzy = 0;
  for (std::size_t i = 0; i < keys.size(); ++i)
    if (count_names(i) > count_names(fuzzy)) fuzzy = i;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (i != fuzzy && keys[i].mode == KeyMatchMode::fuzzy) keys[i].mode = KeyMatchMode::normalized;
  }
  const JoinMatches matches = join_on_keys(probes, keys, lake).matches;
  JoinPlan plan{.table = index.table_name(table), .keys = std::move(keys)};
  JoinCandidate join = JoinCandidate::create(table, lake.info(), std::move(plan), probes);
  join.overlap = matches.matched_range_count();
  join.matched_rows = probes.grouping->count_rows_if([&](auto p) { return matches.is_matched(p); });
  return {std::move(join), matches.selection->rows.size()};
}

JoinCandidates find_single_key_joins(const ProbeSet& probes, const KeyOverlapFinder& overlaps,
                                     JoinEvidence min_evidence, const JoinSearch& search,
                                     const JoinCandidateFilter& filter) {
  std::vector<OverlapBound> bounds;
  for (const auto& [id, found] : overlaps.tables()) bounds.push_back({id, found.front().key_count});
  const auto evaluate = [&](std::size_t table) -> std::optional<JoinCandidate> {
    const auto lake = search.index.open_table(table);
    const auto best = overlaps.find_best_matches(table, *lake, min_evidence, 1);
    if (best.empty()) return std::nullopt;
    JoinPlan plan{.table = search.index.table_name(table), .keys = {best[0].pair}};
    JoinCandidate join = JoinCandidate::create(table, lake->info(), std::move(plan), probes);
    join.overlap = best[0].overlap.key_count;
    join.matched_rows = best[0].overlap.row_count;
    join.evidence = best[0].evidence;
    if (filter && !filter(join)) return std::nullopt;
    return join;
  };
  return find_top_joins_by_bound(std::move(bounds), search.max_joins, evaluate);
}

JoinCandidates find_explicit_key_joins(const ProbeSet& probes, const JoinSearch& search) {
  std::vector<KeyOverlapFinder> parts;
  parts.reserve(probes.keys.size());
  for (const KeyColumn& key : probes.keys) parts.emplace_back(key, std::nullopt, search);
  if (parts.size() == 1) return find_single_key_joins(probes, parts[0], JoinEvidence::weak, search);

  const auto evaluate = [&](std::size_t table) {
    const auto lake = search.index.open_table(table);
    std::vector<KeyMatches> matches;
    bool has_evidence = false;
    for (const KeyOverlapFinder& part : parts) {
      matches.push_back(part.find_best_matches(table, *lake, JoinEvidence::none,
                                               kMaxLakeColumnsPerExplicitKeyPart));
      for (const auto& match : matches.back()) has_evidence |= match.evidence != JoinEvidence::none;
    }
    std::optional<JoinCandidate> best;
    if (!has_evidence) return best;
    for (const std::vector<KeyPair>& keys : list_key_combinations(matches)) {
      JoinCandidate candidate = measure_join(probes, keys, table, *lake, search.index).candidate;
      if (candidate.matched_rows < search.min_matched_rows) continue;
      if (!best || candidate.overlap > best->overlap) best = std::move(candidate);
    }
    return best;
  };
  return find_top_joins_by_bound(find_common_tables(parts), search.max_joins, evaluate);
}

}  // namespace lakelift
