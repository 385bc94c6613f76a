#include "objectives/prediction/unions/union_candidates.h"

#include <algorithm>
#include <utility>

#include "base/parallel.h"
#include "base/random.h"
#include "objectives/parameters.h"

namespace lakelift {
namespace {

struct AlignedTable {
  std::size_t table = 0;
  ColumnAlignment alignment;
};

bool is_unionable(const ColumnAlignment& alignment, const UnionRequest& request) {
  for (const auto required :
       {std::optional(request.target), request.group_column, request.time_column})
    if (required && !alignment[*required]) return false;
  return count_aligned_columns(alignment) - 1 > kMinAlignedColumnFraction * (alignment.size() - 1);
}

std::vector<AlignedTable> find_aligned_tables(const Index& index, const InputTable& input,
                                              const UnionRequest& request, Monitor& monitor) {
  const SchemaAligner aligner(input);
  std::vector<AlignedTable> tables(index.table_count());
  parallel_for(tables.size(), [&](std::size_t table) {
    if (!request.is_allowed(index.table_name(table)) || monitor.stop_requested()) return;
    const auto lake = index.open_table(table);
    ColumnAlignment alignment = aligner.align_by_name(lake->info());
    if (!is_unionable(alignment, request)) return;
    alignment = aligner.drop_incompatible(std::move(alignment), *lake);
    if (is_unionable(alignment, request)) tables[table] = {table, std::move(alignment)};
  });
  std::erase_if(tables, [](const AlignedTable& table) { return table.alignment.empty(); });
  std::ranges::stable_sort(tables, std::greater(), [](const AlignedTable& table) {
    return count_aligned_columns(table.alignment);
  });
  tables.resize(std::min(tables.size(), kMaxUnionTables));
  return tables;
}

UnionCandidate make_union_candidate(const Catalog& catalog, const AlignedTable& aligned,
                                    const LakeRowReader& reader, const InputTable& input,
                                    const UnionRequest& request) {
  const Index& index = catalog.index();
  const auto lake = index.open_table(aligned.table);
  const RowList sampled_rows = sample_uniform(make_row_range(0, lake->info().row_count),
                                              kMaxUnionRowsRead, Random(request.seed));
  UnionCandidate candidate{{.table = index.table_name(aligned.table).label()},
                           reader.read_rows(*lake, aligned.alignment, sampled_rows)};
  if (request.time_column) {
    const TableTime& time = catalog.get_time(aligned.table);
    std::optional<TimeColumnSpec> date = time.columns[*aligned.alignment[request.target]].date;
    if (!date && time.parents.empty()) date = time.event_time;
    if (date) candidate.rows.target_times = gather(read_period_starts(*lake, *date), sampled_rows);
  }
  UnionTable& summary = candidate.summary;
  for (std::size_t c = 0; c < input.names().size(); ++c)
    if (!aligned.alignment[c]) summary.lacks.push_back(input.names()[c]);

  const std::vector<ConvertedColumn>& columns = candidate.rows.columns;
  const ConvertedColumn& target = columns[request.target];
  const ConvertedColumn* group = request.group_column ? &columns[*request.group_column] : nullptr;
  const std::vector<bool> duplicates = find_duplicates(input, request.target, candidate.rows);
  RowList kept;
  for (std::uint32_t row = 0; row < sampled_rows.size(); ++row) {
    if (duplicates[row]) {
      ++summary.duplicates;
    } else if (group && (group->is_null(row) || group->is_in_input(row))) {
      ++summary.in_own_groups;
    } else if (request.is_classification ? target.is_in_input(row) : !target.is_null(row)) {
      kept.push_back(row);
    }
  }
  candidate.rows.keep_rows(sample_uniform(kept, kMaxUnionRowsKept, Random(request.seed)));
  return candidate;
}

}  // namespace

std::vector<UnionCandidate> find_union_candidates(const Catalog& catalog, const InputTable& input,
                                                  const UnionRequest& request, Monitor& monitor) {
  const std::vector<AlignedTable> tables =
      find_aligned_tables(catalog.index(), input, request, monitor);
  const LakeRowReader reader(input);
  std::vector<UnionCandidate> candidates(tables.size());
  parallel_for(tables.size(), [&](std::size_t k) {
    candidates[k] = make_union_candidate(catalog, tables[k], reader, input, request);
  });
  return candidates;
}

}  // namespace lakelift
