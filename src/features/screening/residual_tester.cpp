#include "features/screening/residual_tester.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/parallel_ranges.h"
#include "features/parameters.h"

namespace lakelift {
namespace {

// Returns the squared z-score with about the same tail probability as Student's `t_squared`.
double convert_t_to_z_squared(double t_squared, double degrees_of_freedom) {
  return (degrees_of_freedom - 0.5) * std::log1p(t_squared / degrees_of_freedom);
}

struct ClusterSums {
  float row_count;
  float values;
  float residuals;
  float products;
  float squares;  // of the values
};

std::vector<ClusterSums> sum_clusters(FloatSpan values, FloatSpan residuals,
                                      const RowClustering& clusters) {
  std::vector<ClusterSums> sums(clusters.cluster_count);
  for (std::size_t i = 0; i < values.size(); ++i) {
    ClusterSums& sum = sums[clusters.cluster_ids[i]];
    sum = {sum.row_count + 1, sum.values + values[i], sum.residuals + residuals[i],
           sum.products + values[i] * residuals[i], sum.squares + values[i] * values[i]};
  }
  return sums;
}

// Tests the slope of `residuals` on `values`, using the largest of three standard errors. The
// jackknife (HC3) assumes the least, but is noisy, and too small if a rare outcome is absent from
// the sample. The other two assume equal variance across rows or across clusters.
float test_slope(FloatSpan values, FloatSpan residuals, const RowClustering& clusters) {
  const double products = dot(values, residuals);
  const double squares = dot(values, values);
  if (products <= 0) return 0;
  const double slope = products / squares;

  double hc3_variance = 0;
  double concentration = 0;
  double cluster_count = 0;
  double squared_errors = 0;
  double squared_sizes = 0;
  double squared_values = 0;
  for (const ClusterSums& cluster : sum_clusters(values, residuals, clusters)) {
    const double leverage = std::min(cluster.squares / squares, kMaxClusterLeverage);
    hc3_variance += std::pow((cluster.products - slope * cluster.squares) / (1 - leverage), 2);
    concentration += leverage * leverage;
    cluster_count += cluster.squares > 0;
    squared_errors += std::pow(cluster.residuals - slope * cluster.values, 2);
    squared_sizes += std::pow(cluster.row_count, 2);
    squared_values += std::pow(cluster.values, 2);
  }
  // Uniformly distributed ranks have a concentration of 1.8 / `cluster_count`.
  const double degrees_of_freedom = std::min(cluster_count, 1.8 / concentration) - 2;
  if (degrees_of_freedom < 1) return 0;
  const double cluster_variance =
      squared_errors / squared_sizes * squared_values * cluster_count / (cluster_count - 2);
  const double row_variance =
      (dot(residuals, residuals) - slope * products) * squares / (values.size() - 2);
  const double variance = std::max({hc3_variance, cluster_variance, row_variance, 1e-30});
  return convert_t_to_z_squared(products * products / variance, degrees_of_freedom);
}

// Returns each row's category mean of `residuals` over the other clusters, shrunk if they are few.
std::vector<float> compute_out_of_cluster_means(BinSpan bins, FloatSpan residuals,
                                                const RowClustering& clusters) {
  std::vector<std::uint32_t> starts(clusters.cluster_count + 1);
  for (const std::uint32_t c : clusters.cluster_ids) ++starts[c];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<std::uint32_t> by_cluster(bins.size());
  for (std::uint32_t i = 0; i < bins.size(); ++i) by_cluster[--starts[clusters.cluster_ids[i]]] = i;

  std::array<double, kCandidateBinCount> sums{};
  std::array<double, kCandidateBinCount> counts{};
  const auto accumulate = [&](std::span<const std::uint32_t> rows, double sign) {
    for (const std::uint32_t i : rows) {
      sums[bins[i]] += sign * residuals[i];
      counts[bins[i]] += sign;
    }
  };
  accumulate(by_cluster, 1);
  std::vector<float> means(bins.size());
  for (std::size_t c = 0; c < clusters.cluster_count; ++c) {
    const auto rows = std::span(by_cluster).subspan(starts[c], starts[c + 1] - starts[c]);
    accumulate(rows, -1);
    for (const std::uint32_t i : rows)
      means[i] = sums[bins[i]] / (counts[bins[i]] + kCategoryPriorClusters * rows.size());
    accumulate(rows, 1);
  }
  center(means);
  return means;
}

// Returns the minimum of `test(clusters)` over `groups` and the clusterings of `observations`.
template <typename Test>
float minimize_statistic(const RowClustering& groups, const Observations& observations, Test test) {
  float minimum = std::min(INFINITY, test(groups));  // ignores NaN, as the loop does
  for (const auto& clusters : observations.clusterings) minimum = std::min(minimum, test(clusters));
  return minimum;
}

// Sums `weights` by bin. `sums` must have an entry for every bin that occurs.
void sum_categories(BinSpan bins, const GroupWeights& weights, std::span<float> sums) {
  // Adjacent groups often have the same category; separate accumulators avoid a dependency chain.
  constexpr std::size_t kLanes = 4;
  std::array<std::array<std::int32_t, kLanes>, kCandidateBinCount> lanes;
  std::fill_n(lanes.begin(), sums.size(), std::array<std::int32_t, kLanes>{});
  const std::span quantized = weights.quantized();
  std::size_t i = 0;
  for (; i + kLanes <= bins.size(); i += kLanes)
    for (std::size_t k = 0; k < kLanes; ++k) lanes[bins[i + k]][k] += quantized[i + k];
  for (; i < bins.size(); ++i) lanes[bins[i]][0] += quantized[i];
  for (std::size_t bin = 0; bin < sums.size(); ++bin)
    sums[bin] = std::reduce(lanes[bin].begin(), lanes[bin].end()) * weights.scale();
}

ShapeFit fit_categories(BinSpan bins, const GroupWeights& residuals, FloatSpan sizes, float ridge) {
  std::array<float, kCandidateBinCount> sums;
  sum_categories(bins, residuals, std::span(sums).first(sizes.size()));
  float explained = 0;
  float category_count = 0;
  for (std::size_t bin = 0; bin < sizes.size(); ++bin) {
    explained += sums[bin] * sums[bin] / std::max(sizes[bin], 1.0F);
    category_count += std::min(sizes[bin], 1.0F);
  }
  return {.explained = explained / (1 + ridge),
          .penalty = kPenaltyPerCategory * std::max(category_count - 2, 0.0F) / (1 + ridge)};
}

float compute_cluster_noise_floor(const RowClustering& clusters, FloatSpan residuals) {
  std::vector<float> sums(clusters.cluster_count);
  for (std::size_t i = 0; i < residuals.size(); ++i) sums[clusters.cluster_ids[i]] += residuals[i];
  return dot(sums, sums) / residuals.size();
}

}  // namespace

ClusterRobustTest::ClusterRobustTest(const Observations& observations, const RowGrouping& grouping)
    : observations_(observations),
      groups_{gather(grouping.row_groups, observations.rows), grouping.group_count} {}

float ClusterRobustTest::test_numeric(FloatSpan values, FloatSpan residuals) const {
  return minimize_statistic(groups_, observations_, [&](const RowClustering& clusters) {
    return test_slope(values, residuals, clusters);
  });
}

float ClusterRobustTest::test_categorical(const BinsByRow& bins, FloatSpan residuals) const {
  const std::vector<std::uint8_t> categories = bins.gather_bins(observations_.rows);
  const auto test_means = [&](const RowClustering& clusters) {
    const std::vector<float> means = compute_out_of_cluster_means(categories, residuals, clusters);
    return test_slope(means, residuals, clusters);
  };
  return minimize_statistic(groups_, observations_, test_means) / kCategoricalInflation;
}

ShapeFit fit_candidate(const Candidate& candidate, const CandidateMoments& moments,
                       const GroupResiduals& residuals, float unexplained_fraction, float ridge) {
  if (candidate.categorical)
    return fit_categories(candidate.bins, residuals.sums, moments.category_sizes, ridge);
  return fit_shape(sum_shapes(candidate.bins, residuals.sums), moments.shape, residuals.noise_floor,
                   unexplained_fraction, ridge);
}

ResidualTester::ResidualTester(std::span<const RowGrouping> groupings,
                               const Observations& observations)
    : groupings_(groupings), observations_(observations), counts_(groupings.size()) {
  parallel_for(counts_.size(), [&](auto g) { counts_[g] = {groupings[g], observations.rows}; });
}

CandidateMoments ResidualTester::compute_moments(const Candidate& candidate) const {
  const GroupWeights& counts = counts_[candidate.grouping];
  if (!candidate.categorical) return {.shape = {candidate.bins, counts, observations_.rows.size()}};
  std::vector<float> sizes(std::ranges::max(candidate.bins) + 1);
  sum_categories(candidate.bins, counts, sizes);
  return {.category_sizes = std::move(sizes)};
}

GroupResiduals ResidualTester::sum_by_group(std::size_t grouping, FloatSpan residuals) const {
  GroupResiduals grouped{.sums = {groupings_[grouping], observations_.rows, residuals}};
  const GroupWeights& counts = counts_[grouping];
  for (std::size_t g = 0; g < counts.quantized().size(); ++g) {
    grouped.between_sum_squares += grouped.sums[g] * grouped.sums[g] / std::max(counts[g], 1.0F);
    grouped.group_count += std::min(counts[g], 1.0F);
  }
  grouped.noise_floor = grouped.between_sum_squares / grouped.group_count;
  // If the model must generalize to new groups, a column may be constant in each, whatever its key.
  if (observations_.independent_count < observations_.rows.size())
    grouped.noise_floor =
        std::max(grouped.noise_floor,
                 compute_cluster_noise_floor(observations_.clusterings.front(), residuals));
  return grouped;
}

float ResidualTester::compute_test_statistic(const Candidate& candidate, float unexplained_fraction,
                                             const Residuals& residuals,
                                             const LinearSpan& selected) const {
  const CandidateMoments moments = compute_moments(candidate);
  const ClusterRobustTest test(observations_, groupings_[candidate.grouping]);
  float statistic = 0;
  for (const std::vector<float>& output : residuals) {
    if (candidate.categorical) {
      statistic = std::max(statistic, test.test_categorical({candidate, groupings_}, output));
      continue;
    }
    const ShapeFit shape = fit_candidate(
        candidate, moments, sum_by_group(candidate.grouping, output), unexplained_fraction, 0);
    std::vector<float> values = compute_fitted_values(candidate, moments.shape, shape);
    selected.project_out(values);
    statistic = std::max(statistic, test.test_numeric(values, output) - shape.penalty);
  }
  return std::max(statistic - 2 * std::log(static_cast<float>(residuals.size())), 0.0F);
}

std::vector<float> ResidualTester::encode_linear(const Candidate& candidate,
                                                 const Residuals& residuals) const {
  if (!candidate.categorical)
    return compute_fitted_values(candidate, compute_moments(candidate).shape, {.slope = 1});
  const auto bins = BinsByRow(candidate, groupings_).gather_bins(observations_.rows);
  std::vector<float> best;
  for (const std::vector<float>& output : residuals) {
    std::array<float, kCandidateBinCount> sums{};
    std::array<float, kCandidateBinCount> counts{};
    for (std::size_t i = 0; i < output.size(); ++i) {
      sums[bins[i]] += output[i];
      ++counts[bins[i]];
    }
    std::vector<float> means(output.size());
    std::ranges::transform(bins, means.begin(), [&](auto bin) { return sums[bin] / counts[bin]; });
    if (dot(means, means) >= dot(best, best)) best = std::move(means);
  }
  return best;
}

std::vector<float> ResidualTester::compute_fitted_values(const Candidate& candidate,
                                                         const ShapeMoments& moments,
                                                         const ShapeFit& shape) const {
  std::array<float, kCandidateBinCount> bin_values{shape.null_offset};
  for (std::size_t bin = 1; bin < bin_values.size(); ++bin)
    bin_values[bin] = shape.slope * (evaluate_curve(shape.curve, bin) - moments.means[shape.curve]);
  const float mean = shape.null_offset * moments.null_fraction;
  const BinsByRow bins(candidate, groupings_);
  std::vector<float> values(observations_.rows.size());
  std::ranges::transform(observations_.rows, values.begin(),
                         [&](std::uint32_t row) { return bin_values[bins[row]] - mean; });
  return values;
}

}  // namespace lakelift
