#include "objectives/clustering/clustering.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "base/parallel_ranges.h"
#include "features/similarity.h"
#include "objectives/parameters.h"
#include "stats/linear_algebra.h"
#include "stats/quantiles.h"
#include "table/order_index.h"

namespace lakelift {
namespace {

// The standard deviation of a uniform distribution of width 1.
constexpr double kUniformStdDev = 0.28867513;

// A null gets the median rank.
std::vector<float> compute_standardized_ranks(const Feature& column) {
  const std::vector<double> sorted = sort_non_null(column.values);
  std::vector<float> ranks;
  ranks.reserve(column.values.size());
  for (const double value : column.values) {
    ranks.push_back(std::isnan(value) ? sorted.size() / 2
                                      : std::ranges::lower_bound(sorted, value) - sorted.begin());
  }
  standardize(ranks);
  return ranks;
}

// Skips columns whose ranks nearly duplicate an earlier column's. A column and its logarithm lie on
// a curve, and any segment of it would look like a tight cluster.
std::vector<std::size_t> select_distinct_columns(std::span<const Feature> columns) {
  std::vector<std::size_t> used_columns;
  Axes seen;
  for (std::size_t k = 0; k < columns.size(); ++k) {
    if (!is_clusterable(columns[k])) continue;
    std::vector<float> ranks = compute_standardized_ranks(columns[k]);
    const auto is_copy = [&](const auto& other) {
      return std::abs(dot(ranks, other)) >= kNearDuplicateSimilarity;
    };
    if (std::ranges::any_of(seen, is_copy)) continue;
    seen.push_back(std::move(ranks));
    used_columns.push_back(k);
  }
  return used_columns;
}

std::vector<float> scale_to_unit_range(const Feature& column, const RowList& rows) {
  const std::vector<double> sorted = sort_non_null(gather(column.values, rows));
  const auto range = get_trimmed_range(sorted, sorted.size() / kClusteringTailDivisor);
  return parallel_map(rows, [&](std::uint32_t row) -> float {
    const auto [low, high] = range;
    return high > low ? (std::clamp(column.values[row], low, high) - low) / (high - low) : 0;
  });
}

// The rows with no null in `used`, as points.
struct RowPointCloud {
  RowList rows;
  Axes scaled;    // each column winsorized, then scaled to [0, 1]
  Axes whitened;  // decorrelated, so that variance common to two columns counts once

  RowPointCloud(std::span<const Feature> columns, std::span<const std::size_t> used)
      : rows(find_indices(columns.front().values.size(), [&](std::size_t row) {
          return std::ranges::none_of(used,
                                      [&](auto k) { return std::isnan(columns[k].values[row]); });
        })) {
    if (rows.empty()) return;
    scaled.resize(used.size());
    parallel_for(used.size(),
                 [&](std::size_t i) { scaled[i] = scale_to_unit_range(columns[used[i]], rows); });
    LinearSpan span;
    for (const std::vector<float>& axis : scaled) {
      const std::span<const float> direction = span.add(axis);
      whitened.emplace_back(direction.begin(), direction.end());
    }
  }

  ClusterLabels scatter_labels(const ClusterLabels& labels, std::size_t row_count,
                               std::size_t cluster_count) const {
    ClusterLabels row_labels(row_count, cluster_count);
    for (std::size_t i = 0; i < rows.size(); ++i) row_labels[rows[i]] = labels[i];
    return row_labels;
  }
};

// Returns the maximum, over pairs of clusters, of one's standard deviation along the line between
// their centroids, divided by that line's length and by kUniformStdDev.
double compute_max_radius(const Axes& points, const ClusterLabels& labels,
                          std::size_t cluster_count) {
  const Centroids centroids = compute_centroids(points, labels, cluster_count);
  std::vector<RowList> rows(cluster_count);
  for (std::uint32_t i = 0; i < labels.size(); ++i) rows[labels[i]].push_back(i);
  const double min_size =
      std::max<double>(kMinClusterRows, kMinRelativeClusterSize * labels.size() / cluster_count);
  double radius = 0;
  std::vector<float> line(points.size());
  for (std::size_t k = 0; k < cluster_count; ++k) {
    if (rows[k].size() < min_size) return INFINITY;
    for (std::size_t other = 0; other < cluster_count; ++other) {
      if (other == k) continue;
      std::ranges::transform(centroids[other], centroids[k], line.begin(), std::minus());
      double squares = 0;
      for (const std::uint32_t i : rows[k]) {
        double projection = 0;
        for (std::size_t a = 0; a < line.size(); ++a)
          projection += (points[a][i] - centroids[k][a]) * line[a];
        squares += projection * projection;
      }
      radius = std::max(radius, std::sqrt(squares / (rows[k].size() - 1)) / dot(line, line));
    }
  }
  return radius / kUniformStdDev;
}

std::vector<ClusterLabels> make_initial_labels(const RowPointCloud& cloud,
                                               std::size_t cluster_count, std::uint64_t seed) {
  std::vector<ClusterLabels> starts;
  for (const auto& axis : cloud.scaled) starts.push_back(init_from_axis(axis, cluster_count));
  Random random(seed);
  for (std::size_t k = 0; k < kRandomClusterInitCount; ++k)
    starts.push_back(
        init_kmeans_plus_plus(k % 2 == 0 ? cloud.scaled : cloud.whitened, cluster_count, random));
  return starts;
}

}  // namespace

bool is_clusterable(const Feature& column) {
  if (column.categorical) return false;
  std::vector<double> sorted = sort_non_null(column.values);
  if (sorted.size() < std::max<double>(kMinClusteringCoverage * column.values.size(), 1))
    return false;
  const auto max_run = static_cast<std::size_t>(kMaxClusteringModeFraction * sorted.size()) + 1;
  for (std::size_t i = max_run; i < sorted.size(); ++i)
    if (sorted[i] == sorted[i - max_run]) return false;
  return sorted.size() - std::ranges::unique(sorted).size() >= kMinClusteringDistinctValues;
}

double compute_explained_variance(std::span<const float> values, const ClusterLabels& labels,
                                  std::size_t cluster_count) {
  std::vector<double> sums(cluster_count);
  std::vector<double> sizes(cluster_count);
  double squares = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (labels[i] >= cluster_count || std::isnan(values[i])) continue;
    sums[labels[i]] += values[i];
    ++sizes[labels[i]];
    squares += static_cast<double>(values[i]) * values[i];
  }
  const double size = std::accumulate(sizes.begin(), sizes.end(), 0.0);
  if (size <= cluster_count) return 0;
  const double mean_correction = std::pow(std::accumulate(sums.begin(), sums.end(), 0.0), 2) / size;
  double between = -mean_correction;
  for (std::size_t k = 0; k < cluster_count; ++k)
    between += sums[k] * sums[k] / std::max(sizes[k], 1.0);
  if (squares <= mean_correction) return 0;
  // Adjusted for the degrees of freedom of `cluster_count` means.
  return 1 - (1 - between / (squares - mean_correction)) * (size - 1) / (size - cluster_count);
}

RowClusters find_row_clusters(std::span<const Feature> columns, std::size_t base_count,
                              std::size_t cluster_count, std::uint64_t seed) {
  const std::size_t row_count = columns.front().values.size();
  RowClusters best{.labels = ClusterLabels(row_count, cluster_count),
                   .used_columns = select_distinct_columns(columns)};
  const RowPointCloud cloud(columns, best.used_columns);
  if (best.used_columns.empty() || cloud.rows.size() < cluster_count * kMinClusterRows) return best;

  const auto base_end = std::ranges::lower_bound(best.used_columns, base_count);
  const auto base_axes = std::span(cloud.scaled).first(base_end - best.used_columns.begin());
  double min_radius = NAN;
  for (ClusterLabels& labels : make_initial_labels(cloud, cluster_count, seed)) {
    Axes points = whiten_within_clusters(cloud.whitened, labels, cluster_count);
    for (int iteration = 0; iteration < kWhiteningIterations; ++iteration) {
      labels = run_lloyd(points, std::move(labels), cluster_count);
      points = whiten_within_clusters(cloud.whitened, labels, cluster_count);
    }
    const bool is_valid = std::ranges::any_of(base_axes, [&](const auto& axis) {
      return compute_explained_variance(axis, labels, cluster_count) >= kMinBaseVarianceExplained;
    });
    const double radius = is_valid ? compute_max_radius(points, labels, cluster_count) : INFINITY;
    if (radius >= min_radius) continue;
    min_radius = radius;
    best.labels = cloud.scatter_labels(labels, row_count, cluster_count);
  }
  best.radius = 1 - (1 - std::min(min_radius, 1.0)) * cloud.rows.size() / row_count;
  return best;
}

ClusterLabels extend_clusters(std::span<const Feature> columns, const RowClusters& clusters,
                              const RowList& sample, std::size_t cluster_count) {
  const std::size_t row_count = columns.front().values.size();
  ClusterLabels labels(row_count, cluster_count);
  for (std::size_t i = 0; i < sample.size(); ++i) labels[sample[i]] = clusters.labels[i];
  RowPointCloud cloud(columns, clusters.used_columns);
  if (cloud.scaled.empty()) return labels;
  labels = gather(labels, cloud.rows);
  const Axes points = whiten_within_clusters(std::move(cloud.whitened), labels, cluster_count);
  Centroids centroids = compute_centroids(points, labels, cluster_count);
  std::ranges::sort(centroids);
  return cloud.scatter_labels(assign_to_centroids(points, centroids), row_count, cluster_count);
}

}  // namespace lakelift
