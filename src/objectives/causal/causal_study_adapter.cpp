#include "objectives/causal/causal_study_adapter.h"

#include <cmath>
#include <optional>
#include <utility>

#include "objectives/causal/independence.h"
#include "objectives/column_usage.h"
#include "objectives/parameters.h"

namespace lakelift {
namespace {

RowGrouping make_grouping(const std::vector<RowList>& row_sets, std::size_t row_count) {
  RowGrouping grouping{RowList(row_count, row_sets.size()), row_sets.size() + 1};
  for (std::size_t k = 0; k < row_sets.size(); ++k)
    for (const std::uint32_t row : row_sets[k]) grouping.row_groups[row] = k;
  return grouping;
}

}  // namespace

CausalStudyAdapter::CausalStudyAdapter(const Dataset& dataset, const DiscoverOptions& options,
                                       const CandidateSet& candidates) {
  const InputTable& table = *dataset.table;
  const RowList all_rows = make_row_range(0, table.row_count());
  row_grouping_ = {all_rows, all_rows.size(), all_rows, RowList(all_rows.size(), 1)};
  data_.row_grouping = &row_grouping_;

  // A model treats a target with few distinct integers as classes; here it stays ordinal.
  const std::size_t target = table.require_column(options.target, "study");
  add_base_variable(table.names()[target],
                    {dataset.task.target.values, table.type(target).kind == ColumnKind::text ||
                                                     options.task == Task::classification},
                    false);
  const std::vector<InputColumnRole> roles = classify_input_columns(table, options);
  for (std::size_t column = 0; column < roles.size(); ++column) {
    const bool is_time = roles[column] == InputColumnRole::time;
    if (is_time || roles[column] == InputColumnRole::measure)
      add_base_variable(table.names()[column], table.make_feature(column), is_time);
    if (is_time || roles[column] == InputColumnRole::identifier)
      add_clusterings(table, column, is_time);
  }
  data_.base_count = data_.variables.size();
  for (CausalVariable& variable : data_.variables)
    variable.critical_value = std::log(data_.base_count / kBaseFeatureAlpha);

  for (std::size_t id = 0; id < candidates.size(); ++id) {
    const Candidate& candidate = candidates.load(id);
    data_.variables.push_back({candidate.bins, &candidates.groupings()[candidate.grouping],
                               candidate.categorical,
                               compute_chi_squared_neg_log_p(candidates.critical_value(id), 1)});
  }
}

void CausalStudyAdapter::add_base_variable(const std::string& name, const Feature& feature,
                                           bool exogenous) {
  const std::vector<std::uint64_t> salts(row_grouping_.group_count);
  std::optional<Candidate> binned =
      CandidateBinner(row_grouping_, salts, row_grouping_.row_groups, row_grouping_.group_count)
          .bin_values(feature.values, feature.categorical, 1);
  // The target stays variable 0 even if it is constant on the sample.
  if (!binned && !base_names_.empty()) return;
  base_names_.push_back(name);
  base_bins_.push_back(binned ? std::move(binned->bins)
                              : std::vector<std::uint8_t>(row_grouping_.group_count));
  data_.variables.push_back({.bins = base_bins_.back(),
                             .grouping = &row_grouping_,
                             .categorical = feature.categorical,
                             .exogenous = exogenous});
}

void CausalStudyAdapter::add_clusterings(const InputTable& table, std::size_t column,
                                         bool is_time) {
  RowGrouping by_value = RowGrouping::group_by(table, std::span(&column, 1),
                                               {0, static_cast<std::uint32_t>(table.row_count())});
  if (by_value.group_count < kMinCausalClusterCount) return;
  if (by_value.group_count < table.row_count()) data_.clusterings.push_back(std::move(by_value));
  if (!is_time) return;
  for (const std::size_t block_count : kTimeBlockCounts) {
    data_.clusterings.push_back(make_grouping(
        split_by_time(row_grouping_.first_rows, table.make_feature(column).values, block_count),
        table.row_count()));
  }
}

}  // namespace lakelift
