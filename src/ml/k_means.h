#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/random.h"

namespace lakelift {

// Points in column-major layout: one vector per axis.
using Axes = std::vector<std::vector<float>>;

// One cluster index per point.
using ClusterLabels = std::vector<std::uint32_t>;

// One coordinate vector per cluster.
using Centroids = std::vector<std::vector<float>>;

// Returns each cluster's mean. Points labeled `cluster_count` or more are unassigned and skipped.
Centroids compute_centroids(const Axes& points, const ClusterLabels& labels,
                            std::size_t cluster_count);

// Returns the index of each point's nearest centroid.
ClusterLabels assign_to_centroids(const Axes& points, const Centroids& centroids);

// Transforms `points` so that the pooled within-cluster covariance is spherical. The first axis is
// only scaled. Each input axis must have a norm of about 1.
Axes whiten_within_clusters(Axes points, const ClusterLabels& labels, std::size_t cluster_count);

// Runs Lloyd's algorithm from the initial `labels`.
ClusterLabels run_lloyd(const Axes& points, ClusterLabels labels, std::size_t cluster_count);

// Returns initial labels from centroids that are sampled by k-means++.
ClusterLabels init_kmeans_plus_plus(const Axes& points, std::size_t cluster_count, Random& random);

// Returns initial labels from one-dimensional k-means on `axis`.
ClusterLabels init_from_axis(std::span<const float> axis, std::size_t cluster_count);

}  // namespace lakelift
