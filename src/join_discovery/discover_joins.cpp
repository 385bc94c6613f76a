#include "join_discovery/discover_joins.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "catalog/column_names.h"
#include "distributed/sharded_calls.h"
#include "execution/table_join.h"
#include "join_discovery/declared_joins.h"
#include "join_discovery/join_finders.h"
#include "join_discovery/parameters.h"
#include "join_discovery/time_alignment.h"

namespace lakelift {
namespace {

JoinCandidates find_input_spatial_joins(const JoinDiscoveryContext& context,
                                        const CoordinateColumns& coordinates) {
  const double min_rows = kMinUnconditionalMatchFraction * context.query().row_count();
  const std::array path{JoinPlan{.spatial = SpatialCondition{coordinates}}};
  return find_spatial_joins(context, path, context.make_search(min_rows));
}

// Rejects coincidental text overlap, such as the few county names that are also surnames.
bool is_same_key_domain(const JoinCandidate& join) {
  const KeyPair& key = join.last_join().keys.front();
  return join.overlap >= kMinSameDomainKeyFraction * join.lake_key_count ||
         are_names_related(key.left, key.right, join.last_join().table.path);
}

// Collects the joins of every kind from all shards, most direct kind first.
class JoinFinder {
 public:
  explicit JoinFinder(const ShardedDiscovery& discovery)
      : discovery_(discovery), query_(*discovery.query) {}

  JoinCandidates find() && {
    for (JoinCandidate& join : find_declared_input_joins(discovery_))
      if (validate_join(join)) add(std::move(join));
    for (JoinCandidate& join : find_input_key_joins(discovery_))
      if (!is_covered_by_declared_join(join) && validate_join(join)) add(std::move(join));
    if (query_.kinds.has(JoinKind::nested)) add_non_redundant(find_top<&find_hierarchical_joins>());
    for (const CoordinateColumns& coordinates : query_.coordinates)
      add_non_redundant(find_top<&find_input_spatial_joins>(coordinates));

    JoinPathExpander expander(discovery_);
    const std::size_t max_length = query_.kinds.has(JoinKind::multi_hop) ? kMaxJoinPathLength : 1;
    for (std::size_t length = 1, first = 0; length < max_length; ++length) {
      const std::span newest = std::span(joins_).subspan(std::exchange(first, joins_.size()));
      add_non_redundant(select_top_joins(expander.expand(newest)));
    }
    if (!query_.time_columns.empty()) {
      for (JoinCandidate& join : find_top<&find_time_joins>())
        if (!indices_by_table_.contains(join.table)) add(std::move(join));
    }
    return select_top_joins(std::move(joins_), kMaxJoinCandidates);
  }

 private:
  template <auto Find, typename... Args>
  JoinCandidates find_top(const Args&... args) const {
    return select_top_joins(concatenate(discovery_.per_shard.call_all<Find>(args...)),
                            kMaxJoinCandidates);
  }

  bool is_covered_by_declared_join(const JoinCandidate& join) const {
    const auto [begin, end] = indices_by_table_.equal_range(join.table);
    return std::any_of(begin, end, [&](const auto& entry) {
      const JoinCandidate& existing = joins_[entry.second];
      return existing.evidence == JoinEvidence::declared &&
             std::ranges::includes(existing.source_columns, join.source_columns);
    });
  }

  // Returns whether to keep `join`, and sets its `requires_time`.
  bool validate_join(JoinCandidate& join) const {
    join.requires_time = query_.key_includes_time;
    if (join.evidence == JoinEvidence::declared) return true;
    if (is_declared_unrelated(query_, join)) return false;
    const bool is_listing = discovery_.purpose == DiscoveryPurpose::listing;
    if (is_listing || query_.has_explicit_key || join.last_join().spatial) return true;
    const bool is_group =
        query_.group && std::ranges::count(join.source_columns, *query_.group) > 0;
    const bool is_small = query_.count_keys(join.source_columns) <= kMaxSmallKeyCardinality;
    join.requires_time = is_small && !is_group && !query_.allow_small_keys;
    if (join.requires_time && query_.time_columns.empty()) return false;
    return join.matched_rows >= kMinUnconditionalMatchFraction * query_.row_count() ||
           is_same_key_domain(join);
  }

  // Adds each of `joins` (sorted best first) unless a more direct join already matches its
  // table about as well, on evidence that is no weaker.
  void add_non_redundant(JoinCandidates joins) {
    for (JoinCandidate& join : joins) {
      const auto [begin, end] = indices_by_table_.equal_range(join.table);
      const bool is_redundant = std::any_of(begin, end, [&](const auto& entry) {
        const JoinCandidate& existing = joins_[entry.second];
        return existing.evidence >= join.evidence &&
               existing.matched_rows >= kMinEquivalentRowFraction * join.matched_rows &&
               existing.overlap >= kMinEquivalentKeyFraction * join.overlap &&
               has_functional_dependency(query_, existing, join);
      });
      if (!is_redundant && validate_join(join)) add(std::move(join));
    }
  }

  void add(JoinCandidate join) {
    indices_by_table_.emplace(join.table, joins_.size());
    joins_.push_back(std::move(join));
  }

  const ShardedDiscovery& discovery_;
  const QueryTable& query_;
  JoinCandidates joins_;
  std::multimap<std::size_t, std::size_t> indices_by_table_;  // into `joins_`
};

struct ListingResult {
  std::optional<ListedJoin> join{};
  bool has_ambiguous_dates = false;
};

// Executes `candidate`, with a time condition if its key alone matches several lake rows.
ListingResult evaluate_join(const JoinDiscoveryContext& context, const JoinCandidate& candidate) {
  const QueryTable& query = context.query();
  const auto lake = context.index().open_table(candidate.table);
  TableJoin join(query.probe_side, context.get_probes(candidate.path), candidate.last_join().keys,
                 *lake);
  std::size_t matched_lake_rows = 0;  // of the last measured join
  const auto measure = [&](const std::optional<TemporalCondition>& time) {
    ListedJoin listed{candidate.path};
    listed.path.back().temporal = time;
    join.key_result().drop_unused_fuzzy_mode(listed.path.back().keys);
    const JoinResult joined = join.execute(listed.path.back());
    listed.overlap = joined.matches.matched_range_count();
    listed.matched_rows = joined.count_matched_rows();
    matched_lake_rows = joined.matches.selection->rows.size();
    return listed;
  };
  const ListedJoin keys_only = measure(std::nullopt);
  const bool is_one_to_many = keys_only.overlap < matched_lake_rows;
  if (!candidate.requires_time && !is_one_to_many) return {keys_only};

  TimeAlignment alignment = align_time_columns(query, candidate.last_join(), *lake);
  if (alignment.match && alignment.match->type == TemporalJoinType::same_period) {
    const ListedJoin same_period = measure(alignment.match);
    const double min_rows = kMinSamePeriodRowFraction * keys_only.matched_rows;
    if (same_period.matched_rows >= min_rows || query.key_includes_time) return {same_period};
    alignment.match->type = TemporalJoinType::as_of;
    const ListedJoin as_of = alignment.is_equality_only ? ListedJoin{} : measure(alignment.match);
    // A table that ends before the input's first time gives all input rows the same last row.
    if (as_of.overlap > kMinAsOfOverlapRatio * keys_only.overlap &&
        as_of.matched_rows > same_period.matched_rows)
      return {as_of};
    if (candidate.requires_time) return {same_period};
  }
  if (candidate.requires_time) return {.has_ambiguous_dates = alignment.is_ambiguous};
  return {keys_only, alignment.is_ambiguous};
}

}  // namespace

JoinCandidates discover_joins(const ShardedDiscovery& discovery) {
  return JoinFinder(discovery).find();
}

std::vector<ListedJoin> list_joins(const ShardedDiscovery& discovery, std::size_t limit,
                                   Monitor& monitor) {
  JoinCandidates candidates = discover_joins(discovery);
  candidates.resize(
      std::min(candidates.size(), std::min(limit, kMaxJoinCandidates) + kExtraListedCandidates));
  auto results = discovery.per_shard.call_per_item<&evaluate_join>(candidates);

  std::vector<ListedJoin> joins;
  std::vector<std::string> ambiguous_tables;
  for (std::size_t i = 0; i < results.size(); ++i) {
    auto& [join, is_ambiguous] = results[i];
    if (is_ambiguous) ambiguous_tables.push_back(candidates[i].last_join().table.label());
    if (join && join->overlap > 0) joins.push_back(std::move(*join));
  }
  warn_of_ambiguous_dates(std::move(ambiguous_tables), monitor);
  std::ranges::stable_sort(joins, {}, make_join_rank_key<ListedJoin>);
  joins.resize(std::min(joins.size(), limit));
  return joins;
}

}  // namespace lakelift
