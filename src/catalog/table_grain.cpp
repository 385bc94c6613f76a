#include "catalog/table_grain.h"

#include <algorithm>
#include <utility>

#include "base/dictionary_encoding.h"
#include "base/parallel_ranges.h"
#include "catalog/column_detection.h"
#include "catalog/parameters.h"
#include "table/decoded_column.h"

namespace lakelift {
namespace {

// A column that may distinguish the rows of one key.
struct GrainDimension {
  const ColumnInfo* column;
  std::vector<std::uint32_t> codes;  // for each matched row
  std::size_t code_count;
};

// The matched rows, grouped by their key and some other columns.
struct RowPartition {
  std::vector<std::uint32_t> group_ids;  // for each matched row
  std::size_t group_count = 0;

  RowPartition split(const GrainDimension& dimension) const {
    DictionaryEncoding finer = DictionaryEncoding::encode_pairs(
        group_ids, group_count, dimension.codes, dimension.code_count);
    return {std::move(finer.codes), finer.first_indices.size()};
  }
  bool is_nearly_unique() const { return group_count >= kMinUniqueRowFraction * group_ids.size(); }
};

RowPartition partition_by_key(std::span<const RowRange> key_ranges, std::size_t row_count) {
  RowPartition partition{std::vector<std::uint32_t>(row_count), key_ranges.size()};
  for (std::uint32_t key = 0; key < key_ranges.size(); ++key)
    std::fill_n(partition.group_ids.begin() + key_ranges[key].begin, key_ranges[key].size(), key);
  return partition;
}

bool can_be_dimension(const ColumnInfo& column, const TableInfo& table) {
  const bool is_discrete = column.kind != ColumnKind::number || column.is_integral;
  // `distinct_count` counts a value once for each part of the table that contains it.
  return is_discrete && !column.order_is_ambiguous && !is_row_number_column(column) &&
         column.distinct_count >= 2 &&
         column.distinct_count <= kMaxSeriesCount * table.part_count &&
         kMinRowsPerDimensionValue * column.distinct_count <= table.row_count &&
         column.non_null_count >= kMinDimensionNonNullFraction * table.row_count;
}

// Returns the fraction of all (key, dimension value) pairs that occur in some row.
double compute_pair_density(const RowPartition& by_key, const GrainDimension& dimension) {
  const double pair_count = by_key.split(dimension).group_count;
  if (pair_count < kMinDimensionValuesPerKey * by_key.group_count) return 0;
  return pair_count / by_key.group_count / (dimension.code_count - 1);
}

// Greedily adds the column that yields the most groups, until the groups are single rows.
std::vector<std::string> find_series_columns(RowPartition partition,
                                             std::span<const GrainDimension> dimensions) {
  std::vector<std::string> names;
  while (!partition.is_nearly_unique()) {
    const GrainDimension* best = nullptr;
    RowPartition finest{{}, partition.group_count * (100 + kMinSeriesGrowthPercent) / 100};
    for (const GrainDimension& dimension : dimensions) {
      RowPartition finer = partition.split(dimension);
      if (finer.group_count <= finest.group_count) continue;
      finest = std::move(finer);
      best = &dimension;
    }
    if (!best || names.size() == kMaxSeriesColumns) return {};
    names.push_back(best->column->name);
    partition = std::move(finest);
  }
  return names;
}

}  // namespace

TableGrain infer_table_grain(const TypedTable& lake, std::span<const std::uint32_t> rows,
                             std::span<const RowRange> key_ranges,
                             std::span<const std::string> time_columns,
                             std::span<const std::string> excluded_columns) {
  const TableInfo& info = lake.info();
  std::vector<std::size_t> eligible;
  for (std::size_t c = 0; c < info.columns.size(); ++c) {
    const ColumnInfo& column = info.columns[c];
    const bool is_used = std::ranges::count(excluded_columns, column.name) > 0 ||
                         std::ranges::count(time_columns, column.name) > 0;
    if (!is_used && can_be_dimension(column, info)) eligible.push_back(c);
  }
  const auto is_text = [&](std::size_t c) { return info.columns[c].kind == ColumnKind::text; };
  std::ranges::stable_partition(eligible, is_text);
  eligible.resize(std::min(eligible.size(), kMaxDimensionColumns));

  const auto read_dimension = [&](std::size_t c) {
    const DecodedColumn column(lake, c);
    return GrainDimension{&info.columns[c], gather(column.row_codes, rows), column.code_count()};
  };
  const RowPartition by_key = partition_by_key(key_ranges, rows.size());
  RowPartition by_time = by_key;
  for (const std::string& name : time_columns)
    by_time = by_time.split(read_dimension(require_column(info, name)));
  TableGrain grain{.is_regular = by_time.is_nearly_unique()};
  std::vector<GrainDimension> dimensions;
  for (const std::size_t c : eligible) {
    const bool is_category =
        is_text(c) && info.columns[c].distinct_count <= kMaxCategoryCardinality * info.part_count;
    if (grain.is_regular && !is_category) continue;
    GrainDimension dimension = read_dimension(c);
    const double density = compute_pair_density(by_key, dimension);
    if (is_category && density > 0) grain.category_columns.push_back(info.columns[c].name);
    if (density >= (is_text(c) ? kMinTextSeriesDensity : kMinNonTextSeriesDensity))
      dimensions.push_back(std::move(dimension));
  }
  grain.series_columns = find_series_columns(by_time, dimensions);
  grain.is_regular = grain.is_regular || !grain.series_columns.empty();
  if (grain.series_columns.size() == 1) std::erase(grain.category_columns, grain.series_columns[0]);
  grain.category_columns.resize(std::min(grain.category_columns.size(), kMaxCategoryColumns));
  return grain;
}

}  // namespace lakelift
