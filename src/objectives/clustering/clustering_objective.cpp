#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "base/parallel.h"
#include "base/random.h"
#include "base/text.h"
#include "execution/augment.h"
#include "io/table_data.h"
#include "lakelift/error.h"
#include "objectives/clustering/clustering.h"
#include "objectives/column_usage.h"
#include "objectives/in_sample.h"
#include "objectives/parameters.h"
#include "selection/forward/forward_selection.h"

namespace lakelift {
namespace {

std::vector<std::size_t> select_cluster_columns(const InputTable& table,
                                                const DiscoverOptions& options) {
  const std::vector<InputColumnRole> roles = classify_input_columns(table, options);
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < roles.size(); ++column) {
    const bool is_requested = options.target.empty()
                                  ? roles[column] == InputColumnRole::measure
                                  : column == table.require_column(options.target, "cluster on");
    if (is_requested) columns.push_back(column);
  }
  parallel_for(columns.size(), [&](std::size_t k) {
    if (!is_clusterable(table.make_feature(columns[k]))) columns[k] = roles.size();
  });
  std::erase(columns, roles.size());
  return columns;
}

class ClusteringScorer : public InSampleScorer {
 public:
  ClusteringScorer(const ObjectiveInput& input, const CandidateSet& candidates)
      : input_(input),
        table_(*input.table.data().input),
        candidates_(candidates),
        cluster_count_(*input.options.clustering.clusters),
        columns_(select_cluster_columns(table_, input.options)),
        scored_rows_(make_row_range(0, input.dataset.table->row_count())) {
    Random(input.options.seed).shuffle(scored_rows_);
    scored_rows_.resize(std::min(scored_rows_.size(), kMaxClusteringRows));
    for (const std::size_t column : columns_)
      base_features_.push_back({gather(table_.values(column),
                                       gather(table_.cells(column).row_codes, get_input_rows()))});
  }

  std::string metric_name() const override { return "cluster_tightness"; }
  std::string purpose() const override {
    return fmt::format("to tell {} clusters apart", cluster_count_);
  }

  double score(std::span<const CandidateId> added) const override {
    return -compute_clusters(added).radius;
  }
  double min_gain() const override {
    const double clusters_per_row = static_cast<double>(cluster_count_) / scored_rows_.size();
    return std::max(kMinClusteringGain, kClusteringNoiseScale * std::sqrt(clusters_per_row));
  }

  void configure_task(SelectionTask& task) const override {
    task.custom_search = [this](const SearchBudget& budget, Monitor& monitor) {
      return run_greedy_selection(*this, rank_candidates(), budget, monitor);
    };
  }

  void add_findings(std::span<const CandidateId> selected, DiscoverResult& result) const override {
    const std::vector<CandidateId> sorted = to_sorted_ids(selected);
    const RowClusters clusters = compute_clusters(sorted);

    std::vector<Feature> features;
    std::vector<std::string> names;
    for (const std::size_t column : columns_) {
      features.push_back(table_.make_feature(column));
      names.push_back(table_.names()[column]);
    }
    const auto added = std::span(result.table.data().added).last(selected.size());
    for (const CandidateId id : sorted) {
      const AddedColumn& column = added[std::ranges::find(selected, id) - selected.begin()];
      features.push_back(column.groups.gather(*column.row_groups));
      names.push_back(column.name);
    }
    add_cluster_findings(
        extend_clusters(features, clusters, get_input_rows(), cluster_count_),
        gather(names, RowList(clusters.used_columns.begin(), clusters.used_columns.end())), result);
  }

 private:
  RowList get_input_rows() const { return gather(input_.dataset.sample_rows, scored_rows_); }

  RowClusters compute_clusters(std::span<const CandidateId> added) const {
    std::vector<Feature> columns = base_features_;
    for (const CandidateId id : added) {
      const Feature feature = candidates_.load_exact_feature(id);
      columns.push_back({gather(feature.values, scored_rows_), feature.categorical});
    }
    return find_row_clusters(columns, base_features_.size(), cluster_count_, input_.options.seed);
  }

  // Ranks hide cluster separation, but do show whether a column is associated with a base feature.
  std::vector<CandidateId> rank_candidates() const {
    constexpr std::size_t kBins = kClusteringScreenBins;
    Axes base_axes;
    for (const Feature& feature : base_features_)
      base_axes.emplace_back(feature.values.begin(), feature.values.end());
    std::vector<double> scores(candidates_.size());
    for_each_candidate(scores.size(), [&](std::size_t id) {
      const Candidate& candidate = candidates_.load(id);
      if (candidate.categorical || candidate.match_rate < kMinClusteringCoverage) return;
      const BinsByRow bins(candidate, candidates_.groupings());
      ClusterLabels coarse;
      for (const std::uint32_t row : scored_rows_)
        coarse.push_back(bins[row] == 0 ? kBins : bins[row] * kBins / kCandidateBinCount);
      for (const std::vector<float>& axis : base_axes)
        scores[id] = std::max(scores[id], compute_explained_variance(axis, coarse, kBins));
    });
    std::vector<CandidateId> ids = make_row_range(0, scores.size());
    std::erase_if(ids, [&](auto id) { return scores[id] < kMinBaseVarianceExplained / 2; });
    std::ranges::sort(ids, {}, [&](CandidateId id) {
      return std::tuple(candidates_[id].complexity, -scores[id], candidates_[id].plan_hash);
    });
    return ids;
  }

  void add_cluster_findings(const ClusterLabels& labels, const std::vector<std::string>& used_names,
                            DiscoverResult& result) const {
    std::vector<std::size_t> sizes(cluster_count_ + 1);
    for (const std::uint32_t label : labels) ++sizes[label];
    const std::size_t unassigned_count = sizes.back();
    sizes.pop_back();
    GroupValues cluster_numbers{.values = std::vector<double>(cluster_count_)};
    std::iota(cluster_numbers.values.begin(), cluster_numbers.values.end(), 1);
    const std::string name = append_label_column(result.table, "cluster", cluster_numbers, labels);

    std::vector<std::string>& lines = result.findings.lines;
    lines.push_back(fmt::format("Clusters of {} rows, by {}. --output has each row's in \"{}\".",
                                fmt::join(sizes, ", "), format_name_list(used_names), name));
    if (unassigned_count > 0)
      lines.push_back(fmt::format("In none, because of a missing value: {}.",
                                  format_count(unassigned_count, "row")));
    if (result.utility->after <= min_gain() - 1)
      lines.emplace_back("They are not well separated: they only partition one mass of rows.");
    const nlohmann::ordered_json json{
        {"column", name}, {"by", used_names}, {"sizes", sizes}, {"in_none", unassigned_count}};
    result.findings.json = nlohmann::ordered_json{{"clusters", json}}.dump();
  }

  const ObjectiveInput& input_;
  const InputTable& table_;  // all the input rows
  const CandidateSet& candidates_;
  std::size_t cluster_count_;
  std::vector<std::size_t> columns_;
  RowList scored_rows_;                 // indexes into the dataset's table
  std::vector<Feature> base_features_;  // values at `scored_rows_`
};

void check_clustering_options(const InputTable& table, const DiscoverOptions& options) {
  const std::size_t cluster_count = options.clustering.clusters.value_or(0);
  if (cluster_count < 2 || cluster_count > kMaxClusterCount) {
    throw InputError(
        fmt::format("clustering needs a number of clusters, from 2 to {}", kMaxClusterCount),
        {"try: --clusters 3"});
  }
  const std::size_t column_count = select_cluster_columns(table, options).size();
  if (column_count == 0) {
    throw InputError(
        options.target.empty() ? fmt::format("{} has no column to cluster on", table.label())
                               : fmt::format("cannot cluster on \"{}\"", options.target),
        {"that takes numbers for four rows in five, with ten values or more and none very common",
         "try: --target COL, with a column of measurements"});
  }
  const std::size_t row_count = std::min(table.row_count(), kMaxClusteringRows);
  if (row_count < kMinRowsPerClusterOrColumn * std::max(cluster_count, column_count)) {
    throw InputError(
        fmt::format("{} are too few for {} clusters on {}", format_count(row_count, "row"),
                    cluster_count, format_count(column_count, "column")),
        {fmt::format("each cluster and each column needs {}", kMinRowsPerClusterOrColumn),
         "try: fewer --clusters, or fewer columns with --ignore COL or --target COL"});
  }
}

}  // namespace

std::unique_ptr<Objective> make_clustering_objective(const ObjectiveInput& input) {
  check_clustering_options(*input.table.data().input, input.options);
  return make_in_sample_objective(input, [=](const CandidateSet& candidates, Monitor&) {
    return std::make_unique<ClusteringScorer>(input, candidates);
  });
}

}  // namespace lakelift
