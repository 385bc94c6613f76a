#include "features/filters/leakage_statistics.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <utility>

#include "base/hash.h"
#include "base/parallel_ranges.h"
#include "features/parameters.h"

namespace lakelift {
namespace {

// Returns the classes whose rates are tested, largest first.
std::vector<double> list_tested_classes(const Feature& target,
                                        std::span<const std::uint32_t> labeled_rows) {
  std::map<double, std::size_t> row_counts;
  for (const std::uint32_t row : labeled_rows) ++row_counts[target.values[row]];
  std::vector<double> classes;
  classes.reserve(row_counts.size());
  for (const auto& [label, row_count] : row_counts) classes.push_back(label);
  std::ranges::stable_sort(classes, std::greater(),
                           [&](double label) { return row_counts[label]; });
  classes.resize(std::min(classes.size(), kMaxGroupStatisticClasses));
  return classes;
}

GroupEstimate estimate_group_mean(std::span<const double> response,
                                  std::span<const std::uint32_t> rows) {
  // Offsets from the first value make the error exactly 0 for a constant group.
  const double origin = response[rows.front()];
  double sum = 0;
  double square_sum = 0;
  for (const std::uint32_t row : rows) {
    sum += response[row] - origin;
    square_sum += (response[row] - origin) * (response[row] - origin);
  }
  const double count = rows.size();
  const double variance = std::max(square_sum - sum * sum / count, 0.0) / (count - 1);
  return {origin + sum / count, std::sqrt(variance / count)};
}

// The errors are half the distances to nearby order statistics. They are 0 at a value that many
// rows have, such as a list price or a limit, which a lake column can equal without reading the
// target.
void append_order_statistics(std::span<const double> values, std::span<const std::uint32_t> rows,
                             std::vector<GroupEstimate>& estimates) {
  const auto get_value = [&](std::size_t rank) { return values[rows[rank]]; };
  const std::size_t last = rows.size() - 1;
  const double median = std::midpoint(get_value(last / 2), get_value((last + 1) / 2));
  const auto low = static_cast<std::size_t>(std::max((last - std::sqrt(last)) / 2, 0.0));
  estimates.push_back(
      {median, std::min(median - get_value(low), get_value(last - low) - median) / 2});
  estimates.push_back({get_value(0), (get_value(1) - get_value(0)) / 2});
  estimates.push_back({get_value(last), (get_value(last) - get_value(last - 1)) / 2});
}

// Returns the variance of `deviations` within `groups` that is left by the additive effects of
// `partition`, or, if that is less, by those and a smooth trend in its order.
double compute_unexplained_variance(std::vector<double> deviations,
                                    std::span<const TargetGroup> groups,
                                    const RowPartition& partition) {
  std::vector<double> sums(partition.group_count);
  std::vector<double> counts(partition.group_count);
  double within_count = 0;  // degrees of freedom
  for (const TargetGroup& group : groups) {
    within_count += group.rows.size() - 1;
    for (const std::uint32_t row : group.rows) {
      sums[partition.row_groups[row]] += deviations[row];
      ++counts[partition.row_groups[row]];
    }
  }
  const double effect_count = std::ranges::count_if(counts, [](double count) { return count > 0; });
  if (2 * effect_count > within_count) return INFINITY;

  double square_sum = 0;
  double difference_sum = 0;
  for (const TargetGroup& group : groups) {
    std::vector<std::uint32_t> rows = group.rows;
    std::ranges::sort(rows, {}, [&](std::uint32_t row) {
      return std::pair(partition.row_groups[row], hash_integer(row));
    });
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::uint32_t effect = partition.row_groups[rows[i]];
      deviations[rows[i]] -= sums[effect] / counts[effect];
      square_sum += std::pow(deviations[rows[i]], 2);
      if (i > 0) difference_sum += std::pow(deviations[rows[i]] - deviations[rows[i - 1]], 2) / 2;
    }
  }
  return std::min(square_sum, difference_sum) / (within_count - effect_count);
}

}  // namespace

TargetStatistics::TargetStatistics(const Feature& target)
    : target_(target), sorted_rows_(find_indices(target.values.size(), [&](std::size_t row) {
        return !std::isnan(target.values[row]);
      })) {
  std::ranges::stable_sort(sorted_rows_, {}, [&](std::uint32_t row) { return target.values[row]; });
  if (target.categorical) {
    for (const double label : list_tested_classes(target, sorted_rows_))
      for (double& value : responses_.emplace_back(target.values)) value = value == label ? 1 : 0;
    return;
  }
  responses_.push_back(target.values);
  if (!sorted_rows_.empty() && target.values[sorted_rows_.front()] > 0)
    for (double& value : responses_.emplace_back(target.values)) value = std::log(value);
}

std::vector<TargetGroup> TargetStatistics::make_groups(
    std::span<const std::uint32_t> row_groups) const {
  std::vector<std::uint32_t> row_counts(std::ranges::max(row_groups) + 1);
  for (const std::uint32_t group : row_groups) ++row_counts[group];
  std::vector<TargetGroup> groups(row_counts.size());
  for (const std::uint32_t row : sorted_rows_) {
    TargetGroup& group = groups[row_groups[row]];
    group.row_count = row_counts[row_groups[row]];
    if (group.row_count < 2) continue;
    group.rows.reserve(group.row_count);
    group.rows.push_back(row);
  }
  std::erase_if(groups, [](const TargetGroup& group) { return group.rows.size() < 2; });
  return groups;
}

std::vector<GroupEstimate> TargetStatistics::compute_group_estimates(
    const TargetGroup& group) const {
  std::vector<GroupEstimate> estimates;
  const double labeled_count = group.rows.size();
  for (const std::vector<double>& response : responses_) {
    const GroupEstimate mean = estimate_group_mean(response, group.rows);
    // The mean, the sum over the labeled rows, and that sum extrapolated to all rows.
    for (const double factor : {1.0, labeled_count, static_cast<double>(group.row_count)})
      estimates.push_back({factor * mean.value, factor * mean.standard_error, true});
  }
  if (target_.categorical) return estimates;

  append_order_statistics(target_.values, group.rows, estimates);
  const double mean_error = estimates.front().standard_error;
  for (const double count : {labeled_count, labeled_count - 1})  // sample and population deviation
    estimates.push_back({mean_error * std::sqrt(count), mean_error / 2});
  return estimates;
}

std::vector<std::vector<GroupEstimate>> TargetStatistics::compute_estimates(
    std::span<const TargetGroup> groups) const {
  std::vector<std::vector<GroupEstimate>> by_statistic;
  for (const TargetGroup& group : groups) {
    const std::vector<GroupEstimate> estimates = compute_group_estimates(group);
    by_statistic.resize(estimates.size());
    for (std::size_t i = 0; i < estimates.size(); ++i) by_statistic[i].push_back(estimates[i]);
  }
  return by_statistic;
}

double TargetStatistics::estimate_noise_fraction(std::span<const TargetGroup> groups,
                                                 std::span<const RowPartition> partitions) const {
  double fraction = 1;
  for (const std::vector<double>& response : responses_) {
    std::vector<double> deviations(response.size());
    double square_sum = 0;
    double within_count = 0;
    for (const TargetGroup& group : groups) {
      const double mean = estimate_group_mean(response, group.rows).value;
      for (const std::uint32_t row : group.rows) {
        deviations[row] = response[row] - mean;
        square_sum += deviations[row] * deviations[row];
      }
      within_count += group.rows.size() - 1;
    }
    if (square_sum == 0) continue;
    for (const RowPartition& partition : partitions) {
      const double variance = compute_unexplained_variance(deviations, groups, partition);
      fraction = std::min(fraction, variance * within_count / square_sum);
    }
  }
  return fraction;
}

}  // namespace lakelift
