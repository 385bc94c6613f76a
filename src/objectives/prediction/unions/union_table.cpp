#include <algorithm>
#include <cmath>
#include <utility>

#include "execution/augment.h"
#include "io/table_data.h"
#include "objectives/prediction/unions/unions.h"
#include "plan/description.h"

namespace lakelift {
namespace {

AddedColumn make_source_column(std::string name, std::size_t input_row_count,
                               std::span<const UnionCandidate> sources) {
  GroupValues names{.kind = ColumnKind::text, .values = {NAN}};
  for (const UnionCandidate& source : sources)
    if (source.rows.size() > 0) names.categories.push_back(source.summary.table);
  std::ranges::sort(names.categories);
  RowList groups(input_row_count);
  for (const UnionCandidate& source : sources) {
    if (source.rows.size() == 0) continue;
    groups.insert(groups.end(), source.rows.size(), names.values.size());
    names.values.push_back(std::ranges::find(names.categories, source.summary.table) -
                           names.categories.begin());
  }
  return {std::move(name), std::make_shared<const RowList>(std::move(groups)), std::move(names)};
}

// Extends to `row_count` rows a column that an earlier operation added to the input table.
void pad_with_nulls(AddedColumn& column, std::size_t row_count) {
  RowList row_groups = *column.row_groups;
  row_groups.resize(row_count, column.groups.values.size());
  column.groups.values.push_back(NAN);
  column.row_groups = std::make_shared<const RowList>(std::move(row_groups));
}

}  // namespace

void append_union_rows(const Table& input, const Index& index,
                       std::span<const UnionCandidate> sources, DiscoverResult& result) {
  const auto data = std::make_shared<Table::Data>(input.data());
  data->input = stack_rows(*data->input, sources);
  // Otherwise the writer would copy the input columns from a Parquet file that lacks the new rows.
  data->source.format = kDefaultFormat;
  for (AddedColumn& column : data->added) pad_with_nulls(column, data->input->row_count());

  result.unions->column = ColumnNamer(result.table.column_names()).reserve_name("row_source");
  data->added.push_back(make_source_column(result.unions->column, input.rows(), sources));
  const AugmentedTable augmented =
      augment_table(Table(data), ProbeSideCache(*data->input), result.recipe.data().columns,
                    make_index_opener(index), get_null_monitor());
  result.table = augmented.table;
}

}  // namespace lakelift
