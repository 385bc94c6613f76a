#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "base/parallel_ranges.h"
#include "join_discovery/join_finders.h"
#include "join_discovery/key_joins.h"
#include "join_discovery/parameters.h"
#include "table/column_roles.h"
#include "table/posting_keys.h"
#include "table/words.h"

namespace lakelift {
namespace {

int get_code_length(const ColumnInfo& info, std::string_view cell) {
  if (info.kind == ColumnKind::text) return std::min<int>(cell.size(), kMaxHierarchicalCodeLength);
  return info.max_value >= 1 ? static_cast<int>(std::log10(info.max_value)) + 1 : 0;
}

bool may_be_hierarchical(const ColumnInfo& column, const KeyColumn& key) {
  const double min_id_count = kMinIdLikeCodeFraction * key.keys().size();
  if (column.kind == ColumnKind::text)
    return has_id_name(column) && parallel_count_if(key.raw_values(), looks_like_id) > min_id_count;
  const double range = column.max_value - column.min_value;
  return has_code_name(column) || range > kMinInputCodeSparsity * column.distinct_count;
}

JoinCandidates find_parent_joins(const QueryTable& query, std::size_t column, int trim_length,
                                 JoinSearch search) {
  const auto probes = get_key_probes(query.probe_side, std::array{column}, trim_length);
  const std::size_t parent_count = probes->keys.front().keys().size();
  const std::size_t min_child_count = kMinChildrenPerParentCode * parent_count;
  if (parent_count < kMinParentCodes || probes->grouping->group_count < min_child_count) return {};
  search.use_fuzzy_match = false;
  search.min_matched_rows =
      std::max<std::size_t>(search.min_matched_rows, kMinParentJoinRowFraction * query.row_count());
  // The key column of a parent table contains few other values.
  const auto is_parent_table = [&](const JoinCandidate& join) {
    return kMaxLakeToMatchedCodeRatio * join.overlap >= join.lake_key_count &&
           join.overlap >= kMinMatchedCodeFraction * parent_count;
  };
  JoinCandidates joins =
      find_single_key_joins(*probes, KeyOverlapFinder(probes->keys.front(), ColumnRole::id, search),
                            JoinEvidence::strong, search, is_parent_table);
  for (JoinCandidate& join : joins) join.path.back().keys.front().left_trim = trim_length;
  return joins;
}

bool have_common_word(const std::string& a, const std::string& b) {
  const std::vector<std::string> b_words = split_name_words(b);
  return std::ranges::any_of(split_name_words(a),
                             [&](const auto& word) { return std::ranges::count(b_words, word); });
}

std::optional<JoinCandidate> find_child_join(const QueryTable& query, std::size_t column,
                                             int length, const KeyOverlap& codes,
                                             const JoinSearch& search) {
  const ColumnInfo& left = query.info.columns[column];
  const auto lake = search.index.open_table(codes.table);
  const ColumnInfo& right = lake->info().columns[codes.column];
  if (right.distinct_count < kMinChildrenPerParentCode * left.distinct_count) return {};
  if (!have_common_word(left.name, right.name)) return {};
  const Column part = lake->column(codes.column).front();
  const bool has_text = right.kind == ColumnKind::text && part.distinct_count() > 0;
  const int trim_length =
      get_code_length(right, has_text ? part.text(part.distinct_count() / 2) : "") - length;
  const double range = right.max_value - right.min_value;
  const bool is_sequential = range < kMinLakeCodeSparsity * right.distinct_count;
  if (trim_length <= 0 || is_sequential) return {};

  const auto probes = get_key_probes(query.probe_side, std::array{column});
  const KeyPair key{left.name, right.name, KeyMatchMode::normalized, 0, trim_length};
  const MeasuredJoin measured = measure_join(*probes, {key}, codes.table, *lake, search.index);
  const bool has_coverage =
      measured.candidate.overlap >= kMinMatchedCodeFraction * left.distinct_count &&
      kMaxLakeToMatchedCodeRatio * measured.matched_lake_rows >= right.non_null_count;
  return has_coverage ? std::optional(measured.candidate) : std::nullopt;
}

}  // namespace

JoinCandidates find_hierarchical_joins(const JoinDiscoveryContext& context) {
  const QueryTable& query = context.query();
  const JoinSearch& search = context.search();
  if (query.has_explicit_key && query.keys.size() > 1) return {};
  JoinCandidates joins;
  for (const std::size_t column : query.keys) {
    const ColumnInfo& info = query.info.columns[column];
    if (query.roles[column] != ColumnRole::id || info.distinct_count < kMinParentCodes) continue;
    const auto probes = get_key_probes(query.probe_side, std::array{column});
    const int length = get_code_length(info, probes->keys.front().raw_values().back());
    const bool is_hierarchical = may_be_hierarchical(info, probes->keys.front());
    for (int trim = 1; is_hierarchical && trim < length; ++trim)
      std::ranges::move(find_parent_joins(query, column, trim, search), std::back_inserter(joins));
    if (!has_code_name(info)) continue;

    const auto codes = search.index.find_overlaps({{{make_code_tag(), 1}}}, search.allowed);
    append_joins(joins, codes, [&](const KeyOverlap& lake_codes) {
      return find_child_join(query, column, length, lake_codes, search);
    });
  }
  return select_top_joins(std::move(joins), search.max_joins);
}

}  // namespace lakelift
