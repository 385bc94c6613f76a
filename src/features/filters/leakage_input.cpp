#include "features/filters/leakage_input.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <utility>

#include "base/parallel_ranges.h"
#include "base/random.h"
#include "features/parameters.h"
#include "ml/dataset/dataset.h"

namespace lakelift {
namespace {

// Groups the rows by the value of `column`, in ascending order, with nulls last.
RowPartition partition_by_value(const InputTable& table, std::size_t column) {
  const std::vector<double>& values = table.values(column);
  std::vector<double> sorted = values;
  std::erase_if(sorted, [](double value) { return std::isnan(value); });
  std::ranges::sort(sorted);
  std::vector<std::uint32_t> ranks;
  ranks.reserve(values.size());
  for (const double value : values) {
    const auto found = std::isnan(value) ? sorted.end() : std::ranges::lower_bound(sorted, value);
    ranks.push_back(found - sorted.begin());
  }
  return {gather(ranks, table.cells(column).row_codes),
          static_cast<std::uint32_t>(sorted.size() + 1)};
}

RowPartition intersect_partitions(const RowPartition& left, const RowPartition& right) {
  RowPartition result{left.row_groups, left.group_count * right.group_count};
  for (std::size_t row = 0; row < result.row_groups.size(); ++row)
    result.row_groups[row] += left.group_count * right.row_groups[row];
  return result;
}

// Omits the excluded columns: they may derive from the target, and would then determine any copy.
std::vector<RowPartition> make_input_partitions(const Dataset& dataset) {
  const InputTable& table = *dataset.table;
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < table.names().size(); ++column) {
    if (std::ranges::count(dataset.excluded_columns, column) > 0) continue;
    const std::size_t value_count = table.cells(column).raw_values.size();
    if (value_count > 1 && kMinRowsPerPartitionGroup * value_count <= table.row_count())
      columns.push_back(column);
  }
  std::ranges::stable_sort(columns, {}, [&](std::size_t column) {
    return std::pair(column != dataset.group_column, !table.type(column).can_be_key);
  });
  columns.resize(std::min(columns.size(), kMaxInputPartitions));

  std::vector<RowPartition> partitions(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i)
    partitions[i] = partition_by_value(table, columns[i]);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    for (std::size_t k = 0; k < i && partitions.size() < kMaxInputPartitions; ++k) {
      if (std::size_t{partitions[i].group_count} * partitions[k].group_count <= table.row_count())
        partitions.push_back(intersect_partitions(partitions[i], partitions[k]));
    }
  }
  return partitions;
}

InputColumnSample sample_input_column(const InputTable& table, std::size_t column,
                                      std::span<const std::uint32_t> rows) {
  const ColumnType& type = table.type(column);
  const DictionaryColumn& cells = table.cells(column);
  InputColumnSample sampled{table.names()[column], type.kind};
  if (type.kind == ColumnKind::text) {
    const std::vector<std::string_view> texts = type.get_texts(cells);
    for (const std::uint32_t row : rows) sampled.texts.emplace_back(texts[cells.row_codes[row]]);
  } else {
    const std::vector<double>& values = table.values(column);
    for (const std::uint32_t row : rows) sampled.numbers.push_back(values[cells.row_codes[row]]);
  }
  return sampled;
}

// Returns the times of the split, or else those of the first date column, or none.
std::vector<double> read_input_times(const Dataset& dataset) {
  if (!dataset.task.times.empty()) return dataset.task.times;
  const InputTable& table = *dataset.table;
  for (std::size_t column = 0; column < table.names().size(); ++column) {
    const bool is_excluded = std::ranges::count(dataset.excluded_columns, column) > 0;
    if (!is_excluded && table.type(column).kind == ColumnKind::date)
      return table.make_feature(column).values;
  }
  return {};
}

// Returns the number of groups in which `column` has a value, or nullopt if it has two in one.
std::optional<std::size_t> count_constant_groups(const Feature& column,
                                                 std::span<const std::uint32_t> row_groups) {
  std::vector<double> group_values(std::ranges::max(row_groups) + 1, NAN);
  std::size_t group_count = 0;
  for (std::size_t row = 0; row < row_groups.size(); ++row) {
    if (std::isnan(column.values[row])) continue;
    const double previous = std::exchange(group_values[row_groups[row]], column.values[row]);
    if (std::isnan(previous)) {
      ++group_count;
    } else if (previous != column.values[row]) {
      return std::nullopt;
    }
  }
  return group_count;
}

// Numbers the runs of equal non-null values of `column` in the order of `rows`. Other rows get 0.
std::vector<std::uint32_t> number_constant_runs(const Feature& column,
                                                std::span<const std::uint32_t> rows) {
  std::vector<std::uint32_t> runs(column.values.size());
  std::uint32_t run = 0;
  double previous = NAN;
  for (const std::uint32_t row : rows) {
    if (std::isnan(column.values[row])) continue;
    run += std::exchange(previous, column.values[row]) != column.values[row];
    runs[row] = run;
  }
  return runs;
}

}  // namespace

LeakageInput make_leakage_input(const Dataset& dataset) {
  const InputTable& table = *dataset.table;
  LeakageInput input{{dataset.task.target.values, dataset.task.target.class_count > 0},
                     make_input_partitions(dataset)};
  std::vector<bool> is_sampled(table.row_count());
  for (const std::uint32_t row : make_scan_order(input.target)) {
    if (input.sample_rows.size() == kLeakSampleRows) break;
    if (!is_sampled[row]) input.sample_rows.push_back(row);
    is_sampled[row] = true;
  }
  for (std::size_t column = 0; column < std::min(table.names().size(), kMaxLinkageColumns);
       ++column)
    if (std::ranges::count(dataset.excluded_columns, column) == 0)
      input.sampled_columns.push_back(sample_input_column(table, column, input.sample_rows));
  const std::vector<double> times = read_input_times(dataset);
  input.rows_by_time =
      find_indices(times.size(), [&](auto row) { return !std::isnan(times[row]); });
  std::ranges::stable_sort(input.rows_by_time, {}, [&](std::uint32_t row) { return times[row]; });
  // The last row of a uniform sample is near the end of the table.
  input.sampled_fraction = table.row_count() / (dataset.sample_rows.back() + 1.0);
  return input;
}

std::vector<std::uint32_t> make_scan_order(const Feature& target) {
  std::vector<std::vector<std::uint32_t>> class_rows(2);
  for (std::uint32_t row = 0; row < target.values.size(); ++row) {
    if (std::isnan(target.values[row])) continue;
    const auto label = static_cast<std::size_t>(target.categorical ? target.values[row] : 0);
    class_rows.resize(std::max(class_rows.size(), label + 1));
    class_rows[label].push_back(row);
  }
  std::ranges::stable_sort(class_rows, std::greater(), [](auto& rows) { return rows.size(); });
  for (auto& rows : class_rows) Random(0).shuffle(rows);
  std::vector<std::uint32_t> order;
  for (std::size_t i = 0; i < class_rows[0].size(); ++i) {
    order.push_back(class_rows[0][i]);
    if (!class_rows[1].empty()) order.push_back(class_rows[1][i % class_rows[1].size()]);
  }
  return order;
}

std::vector<std::uint32_t> find_observation_units(const LeakageInput& input, const Feature& column,
                                                  std::span<const std::uint32_t> join_groups) {
  std::span<const std::uint32_t> units = join_groups;
  std::size_t unit_count = count_constant_groups(column, join_groups).value_or(SIZE_MAX);
  const auto keep_if_coarser = [&](std::span<const std::uint32_t> row_groups) {
    const auto group_count = count_constant_groups(column, row_groups);
    if (!group_count || *group_count >= unit_count) return;
    units = row_groups;
    unit_count = *group_count;
  };
  for (const RowPartition& partition : input.partitions) keep_if_coarser(partition.row_groups);
  // A copy of a class label may have few runs too.
  const std::vector<std::uint32_t> runs = number_constant_runs(column, input.rows_by_time);
  if (!input.target.categorical) keep_if_coarser(runs);
  return {units.begin(), units.end()};
}

}  // namespace lakelift
