#include "ml/dataset/dataset.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <utility>

#include <fmt/format.h>

#include "base/parallel_ranges.h"
#include "base/random.h"
#include "lakelift/error.h"
#include "ml/dataset/split_assignment.h"
#include "ml/parameters.h"
#include "ml/target.h"

namespace lakelift {
namespace {

// The indexes of the columns that the options name, by role.
struct DatasetColumns {
  std::optional<std::size_t> target;
  std::vector<std::size_t> excluded;  // the target, the sensitive column and ignored columns
  std::optional<std::size_t> group;
  std::optional<std::size_t> time;
};

DatasetColumns resolve_dataset_columns(const InputTable& table, const DiscoverOptions& options) {
  DatasetColumns roles;
  if (!options.target.empty()) {
    roles.target = table.require_column(options.target, "predict");
    roles.excluded = {*roles.target};
  }
  std::optional<std::size_t> sensitive;
  const auto find_unassigned = [&](const std::string& name, const char* purpose, const char* role) {
    const std::size_t column = table.require_column(name, purpose);
    if (std::ranges::count(roles.excluded, column) == 0) return column;
    const char* existing_role = column == sensitive ? "sensitive" : "ignored";
    throw InputError(fmt::format("\"{}\" cannot be both {} and {}", table.names()[column],
                                 column == roles.target ? "the target" : existing_role, role),
                     {"try: another column for one of them"});
  };
  if (options.group) roles.group = find_unassigned(*options.group, "group by", "the group");
  if (options.time) roles.time = find_unassigned(*options.time, "take the time from", "the time");
  if (const auto& name = options.prediction.sensitive)
    sensitive = find_unassigned(*name, "be fair by", "sensitive");
  if (sensitive) roles.excluded.push_back(*sensitive);
  for (const std::string& name : options.ignore)
    roles.excluded.push_back(table.require_column(name, "ignore"));
  for (const std::string& name : options.key) find_unassigned(name, "join on", "a key");
  return roles;
}

RowList filter_rows_by_label(const Target& target, bool labeled) {
  return find_indices(target.values.size(),
                      [&](std::size_t row) { return std::isnan(target.values[row]) != labeled; });
}

RowList draw_row_sample(const Target& target, std::uint64_t seed) {
  RowList sample;
  std::ranges::merge(
      sample_uniform(filter_rows_by_label(target, true), kMaxLabeledRows, Random(seed)),
      sample_uniform(filter_rows_by_label(target, false), kMaxUnlabeledRows, Random(seed)),
      std::back_inserter(sample));
  return sample;
}

// Returns whether the target differs much more between consecutive values of `numbers` than between
// labeled `rows` with the same value, as it does for a store's id but not for its floor area.
bool is_numeric_id(const Feature& numbers, RowList rows, const Target& target) {
  std::erase_if(rows, [&](std::uint32_t row) { return std::isnan(numbers.values[row]); });
  Random(0).shuffle(rows);
  std::ranges::stable_sort(rows, {}, [&](std::uint32_t row) { return numbers.values[row]; });
  std::array<double, 2> sums{};  // [0] within a value, [1] between values
  std::array<double, 2> pair_counts{};
  for (std::size_t i = 1; i < rows.size(); ++i) {
    const bool between = numbers.values[rows[i]] != numbers.values[rows[i - 1]];
    const double difference = std::abs(target.values[rows[i]] - target.values[rows[i - 1]]);
    sums[between] += target.class_count > 0 ? std::min(difference, 1.0) : difference;
    ++pair_counts[between];
  }
  const double min_ratio = kMinNumericIdRatio + kNumericIdMargin / std::sqrt(pair_counts[1]);
  return sums[1] * pair_counts[0] > min_ratio * sums[0] * pair_counts[1];
}

// Returns the ids of a high-cardinality `column` if they repeat enough in `rows` to target-encode.
std::optional<IdList> get_encodable_ids(const InputTable& table, std::size_t column,
                                        const RowList& rows, const Target& target) {
  if (!table.type(column).can_be_key) return std::nullopt;
  IdList ids = encode_key_ids(table, column);
  const std::size_t id_count = group_rows(rows, ids).size();
  if (id_count <= kMaxCategories || kMinRowsPerEncodedId * id_count > rows.size())
    return std::nullopt;
  const bool is_text = table.type(column).kind == ColumnKind::text;
  if (!is_text && !is_numeric_id(table.make_feature(column), rows, target)) return std::nullopt;
  return ids;
}

SplitAssignment choose_split(const Dataset& dataset, const DatasetColumns& roles,
                             std::span<const std::size_t> base_columns) {
  if (roles.group) return make_group_split(*dataset.table, *roles.group, dataset.labeled_rows);
  if (roles.time) return make_time_split(*dataset.table, *roles.time, dataset.labeled_rows);
  return infer_split(*dataset.table, base_columns, dataset.labeled_rows, dataset.unlabeled_rows);
}

void add_base_features(Dataset& dataset, const std::vector<std::size_t>& columns) {
  const InputTable& table = *dataset.table;
  std::vector<std::optional<Feature>> features(columns.size());
  std::vector<std::optional<IdList>> encoded_ids(columns.size());
  parallel_for(columns.size(), [&](std::size_t k) {
    const std::size_t column = columns[k];
    const bool is_high_cardinality = table.type(column).kind == ColumnKind::text &&
                                     table.cells(column).raw_values.size() > kMaxCategories + 1;
    if (!is_high_cardinality) features[k] = table.make_feature(column);
    if (table.names()[column] != dataset.split.column)
      encoded_ids[k] = get_encodable_ids(table, column, dataset.labeled_rows, dataset.task.target);
  });
  for (std::size_t k = 0; k < columns.size(); ++k) {
    if (!features[k]) continue;
    dataset.task.base_features.push_back(std::move(*features[k]));
    dataset.feature_columns.push_back(columns[k]);
  }

  for (std::size_t k = 0;
       k < columns.size() && dataset.encoded_column_names.size() < kMaxTargetEncodedColumns; ++k) {
    if (!encoded_ids[k]) continue;
    dataset.task.target_encoded.push_back(std::move(*encoded_ids[k]));
    dataset.encoded_column_names.push_back(table.names()[columns[k]]);
  }
}

}  // namespace

Dataset prepare_dataset(const std::shared_ptr<const InputTable>& input,
                        const DiscoverOptions& options, Monitor& monitor) {
  const DatasetColumns roles = resolve_dataset_columns(*input, options);
  const Target target =
      roles.target ? read_target(*input, *roles.target, options.task, kMinLabeledRows, monitor)
                   : Target{allocate_vector<double>(input->row_count())};
  const RowList sample = draw_row_sample(target, options.seed);

  Dataset dataset{.table = sample.size() == input->row_count() ? input : input->select_rows(sample),
                  .sample_rows = sample,
                  .task = {.target = {gather(target.values, sample), target.class_count},
                           .seed = options.seed}};
  dataset.task.model = Model::from_options(options.prediction);
  dataset.task.scoring = ScoringMetric::from_name(options.prediction.metric, dataset.task.target);
  dataset.labeled_rows = filter_rows_by_label(dataset.task.target, true);
  dataset.unlabeled_rows = filter_rows_by_label(dataset.task.target, false);

  std::vector<std::size_t> base_columns;
  for (std::size_t column = 0; column < input->names().size(); ++column) {
    if (column != roles.group && std::ranges::count(roles.excluded, column) == 0)
      base_columns.push_back(column);
  }
  const SplitAssignment assignment = choose_split(dataset, roles, base_columns);
  dataset.split = assignment.split;
  dataset.task.groups = assignment.groups;
  dataset.task.times = assignment.times;
  add_base_features(dataset, base_columns);

  dataset.excluded_columns = roles.excluded;
  if (assignment.split.kind == Split::Kind::group)
    dataset.group_column = input->require_column(assignment.split.column, "group by");
  if (!roles.target) dataset.task.target = {};
  return dataset;
}

}  // namespace lakelift
