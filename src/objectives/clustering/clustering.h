#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "ml/folds.h"
#include "ml/k_means.h"
#include "table/feature.h"

// Clusters the input rows and measures how well the clusters are separated.

namespace lakelift {

// Returns whether `column` is numeric, with few nulls and many distinct values. Rows with equal
// values would form a meaningless cluster of radius 0.
bool is_clusterable(const Feature& column);

struct RowClusters {
  ClusterLabels labels;  // equal to the cluster count for a row with a null
  // The largest ratio of a cluster's radius to its distance from another cluster. Scaled to 1 for
  // uniformly distributed rows, and capped at 1. A row with a null contributes 1.
  double radius = 1;
  std::vector<std::size_t> used_columns;  // indices of the columns that were clustered on
};

// Partitions the rows into `cluster_count` clusters by `columns`, of which the first `base_count`
// are base features. Insensitive to column scale, near-duplicate columns and noise columns.
RowClusters find_row_clusters(std::span<const Feature> columns, std::size_t base_count,
                              std::size_t cluster_count, std::uint64_t seed);

// Assigns every row of `columns` to the nearest of `clusters`, which were fitted on the rows in
// `sample`. Clusters are numbered by their mean in the first column.
ClusterLabels extend_clusters(std::span<const Feature> columns, const RowClusters& clusters,
                              const RowList& sample, std::size_t cluster_count);

// Returns the fraction of the variance of `values` that is between clusters (adjusted R2). Skips
// rows whose value is NaN or whose label is `cluster_count` or more.
double compute_explained_variance(std::span<const float> values, const ClusterLabels& labels,
                                  std::size_t cluster_count);

}  // namespace lakelift
