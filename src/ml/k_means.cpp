#include "ml/k_means.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/parallel_ranges.h"
#include "ml/parameters.h"
#include "stats/linear_algebra.h"

namespace lakelift {
namespace {

// Returns the squared distance to `centroid` of each point in [`begin`, `end`).
std::vector<float> compute_squared_distances(const Axes& points, std::span<const float> centroid,
                                             std::size_t begin, std::size_t end) {
  std::vector<float> distances(end - begin);
  for (std::size_t a = 0; a < points.size(); ++a) {
    const float* coordinates = points[a].data() + begin;
    for (std::size_t i = 0; i < distances.size(); ++i)
      distances[i] += (coordinates[i] - centroid[a]) * (coordinates[i] - centroid[a]);
  }
  return distances;
}

}  // namespace

Centroids compute_centroids(const Axes& points, const ClusterLabels& labels,
                            std::size_t cluster_count) {
  Centroids centroids(cluster_count, std::vector<float>(points.size()));
  std::vector<float> sizes(cluster_count);
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (labels[i] >= cluster_count) continue;
    ++sizes[labels[i]];
    for (std::size_t a = 0; a < points.size(); ++a) centroids[labels[i]][a] += points[a][i];
  }
  for (std::size_t k = 0; k < cluster_count; ++k)
    for (float& sum : centroids[k]) sum /= std::max(sizes[k], 1.0F);
  return centroids;
}

ClusterLabels assign_to_centroids(const Axes& points, const Centroids& centroids) {
  auto labels = allocate_vector<std::uint32_t>(points.front().size());
  parallel_for_ranges(labels.size(), [&](std::size_t begin, std::size_t end) {
    std::vector<float> min_distances(end - begin, INFINITY);
    for (std::uint32_t k = 0; k < centroids.size(); ++k) {
      const auto distances = compute_squared_distances(points, centroids[k], begin, end);
      for (std::size_t i = 0; i < min_distances.size(); ++i) {
        labels[begin + i] += (distances[i] < min_distances[i]) * (k - labels[begin + i]);
        min_distances[i] = std::min(min_distances[i], distances[i]);
      }
    }
  });
  return labels;
}

Axes whiten_within_clusters(Axes points, const ClusterLabels& labels, std::size_t cluster_count) {
  const Centroids centroids = compute_centroids(points, labels, cluster_count);
  Axes offsets(points.size());
  for (std::size_t a = 0; a < points.size(); ++a) {
    offsets[a] = parallel_generate(labels.size(), [&](std::size_t i) -> float {
      return labels[i] < cluster_count ? points[a][i] - centroids[labels[i]][a] : 0;
    });
  }
  return whiten_columns(std::move(points), std::move(offsets));
}

ClusterLabels run_lloyd(const Axes& points, ClusterLabels labels, std::size_t cluster_count) {
  for (int iteration = 0; iteration < kMaxLloydIterations; ++iteration) {
    auto next = assign_to_centroids(points, compute_centroids(points, labels, cluster_count));
    if (next == labels) break;
    labels = std::move(next);
  }
  return labels;
}

ClusterLabels init_kmeans_plus_plus(const Axes& points, std::size_t cluster_count, Random& random) {
  Centroids centroids;
  std::vector<float> weights(points.front().size(), 1);
  std::vector<float> sums(weights.size());
  while (centroids.size() < cluster_count) {
    std::partial_sum(weights.begin(), weights.end(), sums.begin());
    const auto drawn = std::ranges::lower_bound(sums, random.next_double() * sums.back());
    std::vector<float>& centroid = centroids.emplace_back();
    for (const auto& axis : points) centroid.push_back(axis[drawn - sums.begin()]);
    const auto distances = compute_squared_distances(points, centroid, 0, weights.size());
    for (std::size_t i = 0; i < weights.size(); ++i)
      weights[i] = centroids.size() == 1 ? distances[i] : std::min(weights[i], distances[i]);
  }
  return assign_to_centroids(points, centroids);
}

ClusterLabels init_from_axis(std::span<const float> axis, std::size_t cluster_count) {
  const auto [low, high] = std::ranges::minmax(axis);
  Centroids centroids;
  for (std::size_t k = 0; k < cluster_count; ++k)
    centroids.push_back({low + (high - low) * (k + 0.5F) / cluster_count});
  const Axes line{{axis.begin(), axis.end()}};
  return run_lloyd(line, assign_to_centroids(line, centroids), cluster_count);
}

}  // namespace lakelift
