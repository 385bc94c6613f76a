#include "join_discovery/join_candidate.h"

#include <utility>

namespace lakelift {

JoinCandidate JoinCandidate::create(std::size_t table, const TableInfo& info, JoinPlan join,
                                    const ProbeSet& probes) {
  JoinCandidate candidate{
      .table = table, .source_columns = probes.source_columns, .lake_row_count = info.row_count};
  if (!join.keys.empty())
    candidate.lake_key_count = get_column_info(info, join.keys.front().right).distinct_count;
  candidate.path.push_back(std::move(join));
  return candidate;
}

JoinCandidates select_top_joins(JoinCandidates joins, std::size_t max_count) {
  std::ranges::stable_sort(joins, {}, [](const JoinCandidate& join) {
    return std::pair(make_join_rank_key(join), join.table);
  });
  joins.resize(std::min(joins.size(), max_count));
  return joins;
}

}  // namespace lakelift
