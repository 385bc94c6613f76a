#include "features/filters/leakage_group_check.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>
#include <vector>

#include "base/random.h"
#include "features/filters/leakage_checks.h"
#include "features/parameters.h"

namespace lakelift {
namespace {

// The error of predicting a group's statistic from the two groups with the nearest column values.
struct InterpolationResidual {
  double value = 0;
  double variance = 0;   // from sampling alone
  bool is_tied = false;  // a neighbor has the same statistic
};
using InterpolationResiduals = std::vector<InterpolationResidual>;

// Computes the pseudo-residuals of Gasser, Sroka and Jennen-Steinmetz, which assume no functional
// form. Ties in `predictor` keep their order, which must be independent of `estimates`.
InterpolationResiduals interpolate_estimates(std::span<const double> predictor,
                                             std::span<const GroupEstimate> estimates) {
  std::vector<std::uint32_t> order(predictor.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t group) { return predictor[group]; });
  InterpolationResiduals residuals;
  for (std::size_t i = 1; i + 1 < order.size(); ++i) {
    const GroupEstimate& low = estimates[order[i - 1]];
    const GroupEstimate& middle = estimates[order[i]];
    const GroupEstimate& high = estimates[order[i + 1]];
    const double width = predictor[order[i + 1]] - predictor[order[i - 1]];
    const double weight = width > 0 ? (predictor[order[i]] - predictor[order[i - 1]]) / width : 0.5;
    residuals.push_back({middle.value - std::lerp(low.value, high.value, weight),
                         std::pow(middle.standard_error, 2) +
                             std::pow((1 - weight) * low.standard_error, 2) +
                             std::pow(weight * high.standard_error, 2),
                         middle.value == low.value || middle.value == high.value});
  }
  return residuals;
}

// How closely a column follows a statistic, by one measure.
struct AgreementTest {
  double error = 1;            // relative to that of a perfect predictor, which has about 1
  double neg_log_p_value = 0;  // if the column were such a predictor
};

// Counts the groups with a negligible residual. Tolerates outliers and groups of unequal variance.
// The error is the fraction of the other groups.
AgreementTest test_exact_agreement(const InterpolationResiduals& residuals, double noise_fraction) {
  double group_count = 0;
  double miss_count = 0;
  double evidence = 0;
  for (const InterpolationResidual& residual : residuals) {
    if (residual.variance * noise_fraction <= 0) continue;
    ++group_count;
    // Near 0, a z-score is about the probability of a smaller one.
    const double z_score = std::abs(residual.value) / std::sqrt(residual.variance * noise_fraction);
    if (z_score > kMaxAgreementZScore) {
      ++miss_count;
    } else {
      evidence -= std::log(std::max(z_score, residual.is_tied ? kTiePValue : kMinGroupPValue));
    }
  }
  if (group_count == 0) return {};
  // Corrects for the number of ways to choose the misses.
  for (const double count : {miss_count, group_count - miss_count})
    evidence += count > 0 ? count * std::log(count / group_count) : 0;
  return {miss_count / group_count, evidence};
}

// Compares the residual variance with the sampling variance. It detects a statistic of more rows
// than are labeled, which agrees exactly with no group. The error is the ratio of the variances.
AgreementTest test_underdispersion(const InterpolationResiduals& residuals, double noise_fraction) {
  double square_sum = 0;
  double variance_sum = 0;
  double squared_variance_sum = 0;
  for (const InterpolationResidual& residual : residuals) {
    square_sum += residual.value * residual.value;
    variance_sum += residual.variance;
    squared_variance_sum += residual.variance * residual.variance;
  }
  if (variance_sum * noise_fraction <= 0) return {};
  const double ratio = square_sum / (variance_sum * noise_fraction);
  // Satterthwaite's degrees of freedom, halved because adjacent residuals are correlated.
  const double degrees_of_freedom = variance_sum * variance_sum / squared_variance_sum / 2;
  // The Chernoff bound of the chi-squared distribution.
  const double bounded = std::clamp(ratio, kMinTestedVarianceRatio, 1.0);
  return {ratio, degrees_of_freedom / 2 * (bounded - 1 - std::log(bounded))};
}

// `by_size` are the residuals with the group's size as the predictor. If they are as small, the
// statistic is fixed by construction, like the mean of ranks or the sum of percentages.
bool is_closer_than_sampling(const InterpolationResiduals& by_column,
                             const InterpolationResiduals& by_size, double noise_fraction,
                             double max_variance_ratio) {
  const auto passes = [&](auto test, double max_error, double min_neg_log_p_value) {
    const AgreementTest result = test(by_column, noise_fraction);
    return result.error <= max_error && result.neg_log_p_value >= min_neg_log_p_value &&
           result.error < max_error * test(by_size, noise_fraction).error;
  };
  return passes(test_exact_agreement, kMaxDisagreeingGroupFraction, kMinLeakNegLogPValue) ||
         passes(test_underdispersion, max_variance_ratio, kMinUnderdispersionNegLogPValue);
}

// Detects a rounding that is too coarse for the residuals to be small.
bool is_binned_statistic(const std::vector<double>& values,
                         std::span<const GroupEstimate> estimates) {
  Feature statistic;
  for (const GroupEstimate& estimate : estimates) statistic.values.push_back(estimate.value);
  const std::size_t bin_count = std::set(values.begin(), values.end()).size();
  const std::size_t value_count = std::set(statistic.values.begin(), statistic.values.end()).size();
  if (bin_count <= 2 || kMinValuesPerBin * bin_count > value_count) return false;
  std::vector<std::uint32_t> units(values.size());
  std::iota(units.begin(), units.end(), 0);
  return is_monotone_transform(statistic, {values}, units);
}

bool matches_any_statistic(const TargetStatistics& statistics, const LeakageInput& input,
                           const Feature& column, std::span<const TargetGroup> groups,
                           bool is_aggregate) {
  if (groups.size() < kMinStatisticGroups) return false;
  std::vector<double> values;
  std::vector<double> sizes;
  double labeled_count = 0;
  for (const TargetGroup& group : groups) {
    values.push_back(column.values[group.rows.front()]);
    sizes.push_back(group.row_count);
    labeled_count += group.rows.size();
  }
  const double unseen_fraction =
      1 - input.sampled_fraction * labeled_count / std::reduce(sizes.begin(), sizes.end());
  const double max_ratio = std::min(kVarianceRatioMargin * unseen_fraction, kMaxVarianceRatio);
  const double variance_scale = is_aggregate ? kAggregateVarianceScale : 1;
  return std::ranges::any_of(statistics.compute_estimates(groups), [&](const auto& estimates) {
    const InterpolationResiduals by_column = interpolate_estimates(values, estimates);
    const InterpolationResiduals by_size = interpolate_estimates(sizes, estimates);
    const auto is_close = [&](double noise_fraction) {
      return is_closer_than_sampling(by_column, by_size, variance_scale * noise_fraction,
                                     estimates.front().has_unbiased_variance ? max_ratio : 0);
    };
    // The noise fraction is expensive, and can only weaken the evidence.
    if (is_close(1)) return is_close(statistics.estimate_noise_fraction(groups, input.partitions));
    return test_underdispersion(by_size, 1).error > kMaxVarianceRatio &&
           is_binned_statistic(values, estimates);
  });
}

}  // namespace

bool is_group_statistic(const TargetStatistics& statistics, const LeakageInput& input,
                        const Feature& column, std::span<const std::uint32_t> row_groups,
                        bool is_aggregate) {
  std::vector<TargetGroup> groups = statistics.make_groups(row_groups);
  std::erase_if(groups, [&](const TargetGroup& group) {
    const double value = column.values[group.rows.front()];
    return std::ranges::any_of(group.rows, [&](auto row) { return column.values[row] != value; });
  });
  Random(0).shuffle(groups);
  const auto matches_first_groups = [&] {
    const auto tested = std::span(groups).first(std::min(groups.size(), kMaxStatisticGroups));
    return matches_any_statistic(statistics, input, column, tested, is_aggregate);
  };
  if (matches_first_groups()) return true;
  // A statistic that includes the unlabeled rows is exact only for the groups that have none.
  const auto is_partial = [](const TargetGroup& group) { return !group.is_fully_labeled(); };
  return std::erase_if(groups, is_partial) > 0 && matches_first_groups();
}

}  // namespace lakelift
