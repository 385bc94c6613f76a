#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <utility>

#include "base/parallel.h"
#include "catalog/column_detection.h"
#include "catalog/row_keys.h"
#include "distributed/sharded_calls.h"
#include "join_discovery/declared_joins.h"
#include "join_discovery/join_finders.h"
#include "join_discovery/key_joins.h"
#include "join_discovery/parameters.h"

namespace lakelift {
namespace {

struct TableJoins {
  std::size_t table = 0;
  JoinCandidates joins;
};

// Discovers keys in one shard when the user has specified none.
class InputKeyFinder {
 public:
  explicit InputKeyFinder(const JoinDiscoveryContext& context)
      : query_(context.query()), search_(context.search()), overlaps_(query_.keys.size()) {}

  // Returns the single-column joins of each key column. Must be called first.
  std::vector<JoinCandidates> find_single_joins() {
    std::vector<JoinCandidates> by_column(overlaps_.size());
    parallel_for(overlaps_.size(), [&](std::size_t i) {
      const auto probes = get_key_probes(query_.probe_side, std::array{query_.keys[i]});
      const KeyOverlapFinder& overlaps =
          overlaps_[i].emplace(probes->keys.front(), query_.roles[query_.keys[i]], search_);
      by_column[i] = find_single_key_joins(*probes, overlaps, JoinEvidence::tentative, search_);
    });
    return by_column;
  }

  // Adds composite keys to one table's single-column joins, and removes redundant joins.
  JoinCandidates select_table_joins(const TableJoins& table_joins) const {
    JoinCandidates singles = select_top_joins(table_joins.joins);
    const auto lake = search_.index.open_table(table_joins.table);
    const auto is_sound = [](const auto& join) { return join.evidence >= JoinEvidence::strong; };
    std::ranges::stable_partition(singles, is_sound);
    JoinCandidates kept;
    JoinCandidates unique;  // composite keys with one lake row per key
    const auto is_redundant = [&](const JoinCandidate& join) {
      const auto is_duplicate = [&](const JoinCandidate& other) {
        if (is_equivalent(other, join)) return true;
        const bool is_wider = std::ranges::includes(join.source_columns, other.source_columns);
        return (is_wider || (is_sound(other) && !is_sound(join))) && identifies_rows(other, *lake);
      };
      const auto is_subsumed = [&](const JoinCandidate& wider) {
        return std::ranges::includes(wider.source_columns, join.source_columns) &&
               wider.matched_rows >= kMinSubsumingRowFraction * join.matched_rows;
      };
      return is_declared_unrelated(query_, join) || std::ranges::any_of(kept, is_duplicate) ||
             std::ranges::any_of(unique, is_subsumed);
    };
    for (std::size_t i = 0; i < singles.size(); ++i) {
      if (is_redundant(singles[i])) continue;
      const auto composite =
          i < kMaxExtendedKeysPerTable ? extend_key(singles[i], *lake) : std::nullopt;
      if (composite && !is_redundant(composite->candidate)) {
        kept.push_back(composite->candidate);
        if (composite->matched_lake_rows <= kMaxSubsumingRowsPerKey * composite->candidate.overlap)
          unique.push_back(composite->candidate);
      }
      if (!is_redundant(singles[i])) kept.push_back(std::move(singles[i]));
    }
    return kept;
  }

 private:
  // For example, a county's name and its code. A much coarser key is a different join.
  bool is_equivalent(const JoinCandidate& better, const JoinCandidate& join) const {
    return better.matched_rows >= kMinEquivalentRowFraction * join.matched_rows &&
           query_.count_keys(join.source_columns) >=
               kMinEquivalentKeyFraction * query_.count_keys(better.source_columns) &&
           has_functional_dependency(query_, better, join);
  }

  // Returns whether the lake keys of `join` are unique, alone or within each period of a series.
  bool identifies_rows(const JoinCandidate& join, const TypedTable& lake) const {
    const TableInfo& info = lake.info();
    std::vector<std::size_t> columns;
    for (const KeyPair& key : join.last_join().keys)
      columns.push_back(require_column(info, key.right));
    if (columns.size() == 1 && is_unique_column(lake, columns.front())) return true;

    std::vector<TimeColumnSpec> times;
    if (!query_.time_columns.empty()) times = find_time_columns(lake);
    if (!times.empty()) {
      const std::size_t time_column = require_column(info, times.front().columns.front());
      // Events have nearly unique times, with which any key is unique.
      if (kMinRowsPerPeriod * count_distinct(lake, time_column) > info.row_count) return false;
      for (const std::string& name : times.front().columns)
        columns.push_back(require_column(info, name));
    }
    if (columns.size() == 1) return false;
    const RowKeys keys = read_row_keys(lake, columns);
    return are_rows_unique(std::array{&keys});
  }

  // Greedily adds key columns that reduce the lake rows per key and lose few input rows.
  std::optional<MeasuredJoin> extend_key(const JoinCandidate& join, const TypedTable& lake) const {
    const ColumnInfo& key = get_column_info(lake.info(), join.last_join().keys[0].right);
    if (!query_.kinds.has(JoinKind::composite) || key.distinct_count == key.non_null_count)
      return std::nullopt;

    const std::vector<KeyPart> parts = find_key_parts(join, lake);
    if (parts.empty() || identifies_rows(join, lake)) return std::nullopt;
    MeasuredJoin best = measure_join(*query_.probe_side.get_probes(join.last_join()),
                                     join.last_join().keys, join.table, lake, search_.index);
    best.candidate.evidence = join.evidence;
    std::vector<std::size_t> columns = join.source_columns;
    for (const KeyPart& part : parts) {
      const double fan_out = static_cast<double>(best.matched_lake_rows) / best.candidate.overlap;
      if (columns.size() == kMaxCompositeKeyColumns || !(fan_out > kMaxUniqueRowsPerKey)) break;
      std::vector<KeyPair> keys = best.candidate.last_join().keys;
      if (std::ranges::count(columns, part.column) > 0 || is_lake_key(keys, part.match.pair.right))
        continue;

      std::vector<std::size_t> wider = columns;
      wider.push_back(part.column);
      keys.push_back(part.match.pair);
      MeasuredJoin measured = measure_join(*get_key_probes(query_.probe_side, wider), keys,
                                           join.table, lake, search_.index);
      // With weak evidence, the added column must make the key unique.
      const bool is_strong = part.match.evidence > JoinEvidence::weak;
      const double max_fan_out =
          is_strong ? kMaxKeyPartFanOutRatio * fan_out : kMaxUniqueRowsPerKey;
      const double min_fraction = is_strong ? kMinKeyPartRowFraction : kMinWeakKeyPartRowFraction;
      if (measured.candidate.matched_rows < min_fraction * best.candidate.matched_rows ||
          measured.candidate.matched_rows < search_.min_matched_rows ||
          measured.matched_lake_rows > max_fan_out * measured.candidate.overlap)
        continue;
      measured.candidate.evidence = std::max(best.candidate.evidence, part.match.evidence);
      best = std::move(measured);
      columns = std::move(wider);
      if (!query_.time_columns.empty() && identifies_rows(best.candidate, lake)) break;
    }
    return columns.size() > 1 ? std::optional(best) : std::nullopt;
  }

  struct KeyPart {
    std::size_t column;  // of the input table
    KeyOverlapFinder::Match match;
  };

  std::vector<KeyPart> find_key_parts(const JoinCandidate& join, const TypedTable& lake) const {
    std::vector<KeyPart> parts;
    for (std::size_t i = 0; i < overlaps_.size(); ++i) {
      if (query_.keys[i] == join.source_columns.front()) continue;
      for (const auto& match : overlaps_[i]->find_best_matches(join.table, lake, JoinEvidence::weak,
                                                               kMaxKeyPartsPerInputColumn)) {
        // A column that identifies the rows is a key by itself.
        const bool is_whole_key =
            match.evidence == JoinEvidence::strong && is_unique_column(lake, match.overlap.column);
        if (!is_whole_key && match.overlap.row_count >= kMinKeyPartRowFraction * join.matched_rows)
          parts.push_back({query_.keys[i], match});
      }
    }
    std::ranges::stable_sort(parts, std::greater(), [](const KeyPart& part) {
      return std::pair(part.match.evidence, part.match.overlap.key_count);
    });
    parts.resize(std::min(parts.size(), kMaxKeyPartsTried));
    return parts;
  }

  const QueryTable& query_;
  const JoinSearch& search_;
  std::vector<std::optional<KeyOverlapFinder>> overlaps_;  // for each of `query_.keys`
};

JoinCandidates find_shard_explicit_joins(const JoinDiscoveryContext& context) {
  const QueryTable& query = context.query();
  return find_explicit_key_joins(*get_key_probes(query.probe_side, query.keys), context.search());
}

}  // namespace

JoinCandidates find_input_key_joins(const ShardedDiscovery& discovery) {
  if (discovery.query->keys.empty()) return {};
  if (discovery.query->has_explicit_key)
    return select_top_joins(concatenate(discovery.per_shard.call_all<&find_shard_explicit_joins>()),
                            kMaxJoinCandidates);

  const auto finders = discovery.per_shard.construct<InputKeyFinder>();
  std::map<std::size_t, JoinCandidates> by_table;
  for (JoinCandidates& singles :
       concatenate_by_index(finders.call_all<&InputKeyFinder::find_single_joins>())) {
    for (JoinCandidate& join : select_top_joins(std::move(singles), kMaxJoinCandidates))
      by_table[join.table].push_back(std::move(join));
  }
  std::vector<TableJoins> tables;
  tables.reserve(by_table.size());
  for (auto& [table, joins] : by_table) tables.push_back({table, std::move(joins)});
  return concatenate(finders.call_per_item<&InputKeyFinder::select_table_joins>(tables));
}

bool has_functional_dependency(const QueryTable& query, const JoinCandidate& finer,
                               const JoinCandidate& coarser) {
  std::vector<std::size_t> both = finer.source_columns;
  both.insert(both.end(), coarser.source_columns.begin(), coarser.source_columns.end());
  return query.count_keys(both) <= kMaxDependentKeyGrowth * query.count_keys(finer.source_columns);
}

}  // namespace lakelift
