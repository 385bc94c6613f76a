#include "features/filters/leakage_checks.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <map>
#include <utility>

#include "base/random.h"
#include "features/parameters.h"

namespace lakelift {
namespace {

// Compares the changes of column and target between consecutive rows of `order`. Returns the
// fraction of pairs in the minority direction, or nullopt if it is too high for a monotone
// transform. Rows for which `get_value` returns NaN are skipped.
template <typename GetValue>
std::optional<double> compute_discordance(std::span<const std::uint32_t> order,
                                          const Feature& target, GetValue get_value) {
  int concordant = 0;
  int discordant = 0;
  int target_ties = 0;
  int column_ties = 0;
  double last_x = NAN;
  double last_y = NAN;
  for (const std::uint32_t row : order) {
    const double x = get_value(row);
    if (std::isnan(x)) continue;
    const double dx = x - std::exchange(last_x, x);
    const double dy = target.values[row] - std::exchange(last_y, target.values[row]);
    concordant += (dx > 0 && dy > 0) || (dx < 0 && dy < 0);
    discordant += (dx > 0 && dy < 0) || (dx < 0 && dy > 0);
    target_ties += dx != 0 && dy == 0;
    column_ties += dx == 0 && dy != 0;
    const int pair_count = concordant + discordant;
    const int tie_count = target.categorical ? column_ties : std::min(target_ties, column_ties);
    const double max_discordant = kDiscordantPairSlack + kMaxDiscordantFraction * pair_count;
    if (std::min(concordant, discordant) > max_discordant) return {};
    if (tie_count > kTiedPairSlack + pair_count) return {};
    if (pair_count == kMaxLeakPrefilterPairs) break;
  }
  if (concordant + discordant < kMinLeakPrefilterPairs) return {};
  return (std::min(concordant, discordant) + 1.0) / (concordant + discordant);
}

struct ValuePair {
  double x;  // the column
  double y;  // the target
  auto operator<=>(const ValuePair&) const = default;
};
using ValuePairs = std::vector<ValuePair>;

struct PairedSample {
  ValuePairs points;
  std::size_t group_count = 0;  // distinct groups among `points`
};

PairedSample collect_value_pairs(const Feature& target, const Feature& column,
                                 std::span<const std::uint32_t> group_of_row) {
  std::vector<std::pair<std::uint32_t, ValuePair>> rows;
  for (std::size_t row = 0; row < target.values.size(); ++row) {
    const ValuePair point{column.values[row], target.values[row]};
    if (!std::isnan(point.x) && !std::isnan(point.y)) rows.emplace_back(group_of_row[row], point);
  }
  std::ranges::sort(rows);
  rows.erase(std::ranges::unique(rows).begin(), rows.end());
  PairedSample sample;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    sample.points.push_back(rows[i].second);
    sample.group_count += i == 0 || rows[i].first != rows[i - 1].first;
  }
  return sample;
}

// Renumbers `category` in ascending order of the median of `other`.
void order_categories(ValuePairs& points, double ValuePair::* category, double ValuePair::* other) {
  std::map<double, std::vector<double>> others;
  for (const ValuePair& point : points) others[point.*category].push_back(point.*other);
  std::vector<std::pair<double, double>> medians;
  for (auto& [code, values] : others) {
    std::ranges::nth_element(values, values.begin() + values.size() / 2);
    medians.emplace_back(values[values.size() / 2], code);
  }
  std::ranges::sort(medians);
  std::map<double, double> ranks;
  for (const auto& [median, code] : medians) ranks.emplace(code, ranks.size());
  for (ValuePair& point : points) point.*category = ranks[point.*category];
}

// Returns the length of the longest non-decreasing subsequence of y, in order of x.
std::size_t count_longest_nondecreasing(ValuePairs points) {
  std::ranges::sort(points);
  std::vector<double> ends;
  for (const ValuePair& point : points) {
    const auto position = std::ranges::upper_bound(ends, point.y);
    position == ends.end() ? ends.push_back(point.y) : void(*position = point.y);
  }
  return ends.size();
}

// Returns the minimum number of points to remove so that the rest are monotone.
std::size_t count_out_of_order(ValuePairs points, bool x_is_category, bool y_is_category) {
  if (x_is_category) {
    order_categories(points, &ValuePair::x, &ValuePair::y);
  } else if (y_is_category) {
    order_categories(points, &ValuePair::y, &ValuePair::x);
  }
  const std::size_t ascending = count_longest_nondecreasing(points);
  for (ValuePair& point : points) point.y = -point.y;
  return points.size() - std::max(ascending, count_longest_nondecreasing(points));
}

template <typename Key>
double count_tied_pairs(ValuePairs points, Key key) {
  std::ranges::sort(points, {}, key);
  double pair_count = 0;
  for (std::size_t i = 1, run = 0; i < points.size(); ++i) {
    run = std::invoke(key, points[i]) == std::invoke(key, points[i - 1]) ? run + 1 : 0;
    pair_count += run;
  }
  return pair_count;
}

// Returns whether x is nearly a function of y, or y of x. Monotonicity is not sufficient: a flag
// that is set for only part of a class is monotone too.
bool is_either_determined(const ValuePairs& points) {
  const double all_pairs = points.size() * (points.size() - 1.0) / 2;
  const double x_ties = count_tied_pairs(points, &ValuePair::x);
  const double y_ties = count_tied_pairs(points, &ValuePair::y);
  const double joint_ties = count_tied_pairs(points, std::identity());
  return x_ties - joint_ties <= kMaxLeakTieFraction * (all_pairs - y_ties) ||
         y_ties - joint_ties <= kMaxLeakTieFraction * (all_pairs - x_ties);
}

// Returns the quantile of the ascending `values`, interpolating between them.
double interpolate_quantile(const std::vector<double>& values, double fraction) {
  const double position = fraction * (values.size() - 1);
  const auto index = static_cast<std::size_t>(position);
  return std::lerp(values[index], values[std::min(index + 1, values.size() - 1)], position - index);
}

// Returns whether two ascending lists of distinct targets are separate clusters: the distance
// between their facing flanks is much larger than that from either flank to its median.
bool are_separate_clusters(const std::vector<double>& low, const std::vector<double>& high) {
  if (std::max(low.size(), high.size()) < kMinValuesPerBin) return false;
  if (std::min(low.size(), high.size()) == 1) return true;
  const double low_flank = interpolate_quantile(low, 1 - kClusterFlankFraction);
  const double high_flank = interpolate_quantile(high, kClusterFlankFraction);
  const double spread = std::max(low_flank - interpolate_quantile(low, 0.5),
                                 interpolate_quantile(high, 0.5) - high_flank);
  return high_flank - low_flank > kMinClusterSeparation * spread;
}

// Returns whether the values of x mostly stand for separate clusters of the numeric y. A rounding
// or binning cuts y at arbitrary points, so its bins touch. A cause with a large effect, such as a
// flag, orders y just as well, but leaves few values in between.
bool separates_clusters(ValuePairs points) {
  std::ranges::sort(points);
  points.erase(std::ranges::unique(points).begin(), points.end());
  std::vector<std::vector<double>> bins;
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (i == 0 || points[i].x != points[i - 1].x) bins.emplace_back();
    bins.back().push_back(points[i].y);
  }
  std::ranges::stable_sort(bins, {}, [](const auto& bin) { return bin[bin.size() / 2]; });
  std::size_t separated_count = 0;
  for (std::size_t i = 1; i < bins.size(); ++i)
    separated_count += are_separate_clusters(bins[i - 1], bins[i]);
  return 2 * separated_count >= bins.size();
}

double round_to_operand_digits(double value) {
  if (!std::isfinite(value)) return NAN;
  if (value == 0) return 0;
  const double step = std::pow(10.0, std::floor(std::log10(std::abs(value))) + 1 - kOperandDigits);
  return static_cast<float>(std::round(value / step) * step);
}

}  // namespace

LeakagePrefilter::LeakagePrefilter(const Feature& target)
    : target_(target), scan_order_(make_scan_order(target)) {
  if (target.categorical) return;
  const auto get_target = [&](std::uint32_t row) { return target.values[row]; };
  sorted_sample_ = scan_order_;
  std::ranges::stable_sort(sorted_sample_, {}, get_target);
  const auto duplicates = std::ranges::unique(sorted_sample_, {}, get_target);
  sorted_sample_.erase(duplicates.begin(), duplicates.end());
  if (sorted_sample_.size() <= kPartialCopySampleRows) return;
  for (std::size_t i = 0; i < kPartialCopySampleRows; ++i)
    sorted_sample_[i] = sorted_sample_[i * sorted_sample_.size() / kPartialCopySampleRows];
  sorted_sample_.resize(kPartialCopySampleRows);
}

std::optional<double> LeakagePrefilter::score_monotone(const Candidate& candidate,
                                                       const BinsByRow& bins) const {
  if (target_.categorical && candidate.match_rate < 1) {
    const auto has_value = [&](std::uint32_t row) { return bins[row] == 0 ? 0.0 : 1.0; };
    if (const auto score = compute_discordance(scan_order_, target_, has_value)) return score;
  }
  const auto get_bin = [&](std::uint32_t row) { return bins[row] == 0 ? NAN : bins[row] * 1.0; };
  if (!candidate.categorical) return compute_discordance(scan_order_, target_, get_bin);

  // Encodes each category as the target of its first row.
  std::array<std::optional<double>, kCandidateBinCount> first_targets;
  return compute_discordance(scan_order_, target_, [&](std::uint32_t row) {
    std::optional<double>& first = first_targets[bins[row]];
    const double value = first.value_or(NAN);
    if (!first && bins[row] != 0) first = target_.values[row];
    return value;
  });
}

// Copied rows increase with the target, so their longest increasing subsequence exceeds the
// 2 * sqrt(rows) of a random order.
std::optional<double> LeakagePrefilter::score_partial_copy(const Candidate& candidate,
                                                           const BinsByRow& bins) const {
  if (candidate.categorical || sorted_sample_.empty()) return {};
  // The lowest bin that ends a strictly increasing subsequence of each length, as a bitset.
  std::array<std::uint64_t, 4> ends{};
  int row_count = 0;
  for (const std::uint32_t row : sorted_sample_) {
    const std::uint8_t bin = bins[row];
    if (bin == 0) continue;
    ++row_count;
    std::size_t word = bin / 64;
    std::uint64_t higher = ends[word] >> (bin % 64) << (bin % 64);
    while (higher == 0 && word + 1 < ends.size()) higher = ends[++word];
    ends[word] ^= higher & -higher;
    ends[bin / 64] |= std::uint64_t{1} << (bin % 64);
  }
  int longest = 0;
  for (const std::uint64_t word : ends) longest += std::popcount(word);
  const double excess = longest - 2 * std::sqrt(row_count);
  if (excess <= kMinIncreasingExcessFraction * row_count || longest < kMinIncreasingRows) return {};
  return -excess / row_count;
}

bool is_monotone_transform(const Feature& target, const Feature& column,
                           std::span<const std::uint32_t> group_of_row) {
  const auto [points, group_count] = collect_value_pairs(target, column, group_of_row);
  const double disorder = count_out_of_order(points, column.categorical, target.categorical);
  if (points.empty() || disorder > kMaxDisorderFraction * points.size()) return false;

  ValuePairs shuffled = points;
  Random random(0);
  for (std::size_t i = shuffled.size(); i > 1; --i)
    std::swap(shuffled[i - 1].y, shuffled[random.next_index(i)].y);
  const double null_disorder = count_out_of_order(shuffled, column.categorical, target.categorical);
  if (null_disorder == 0 || disorder > kMaxDisorderFraction * null_disorder) return false;
  // The rows of a group have the same column value, so they count as one observation.
  const double fraction = null_disorder / points.size();
  return group_count * fraction * (1 - std::log(fraction)) >= kMinLeakNegLogPValue &&
         is_either_determined(points) && (target.categorical || !separates_clusters(points));
}

bool restates_target(const LeakageInput& input, const Feature& column,
                     std::span<const std::uint32_t> join_groups) {
  // Coarser units only weaken the evidence, so they are looked for last.
  return is_monotone_transform(input.target, column, join_groups) &&
         is_monotone_transform(input.target, column,
                               find_observation_units(input, column, join_groups));
}

std::array<Feature, 2> compute_missing_operands(const Feature& target, const Feature& column) {
  std::array<Feature, 2> operands;
  for (std::size_t row = 0; row < target.values.size(); ++row) {
    operands[0].values.push_back(round_to_operand_digits(target.values[row] / column.values[row]));
    operands[1].values.push_back(round_to_operand_digits(target.values[row] - column.values[row]));
  }
  return operands;
}

bool is_partial_copy(const Feature& target, const Feature& column) {
  std::map<double, std::size_t> value_counts;
  for (std::size_t row = 0; row < target.values.size(); ++row)
    if (!std::isnan(target.values[row] + column.values[row])) ++value_counts[target.values[row]];

  // Each distinct target has total weight 1, so a frequent value such as 0 cannot dominate.
  double exact_matches = 0;
  double adjacent_matches = 0;
  for (std::size_t row = 0; row < target.values.size(); ++row) {
    const double value = column.values[row];
    if (std::isnan(target.values[row] + value)) continue;
    const auto entry = value_counts.find(target.values[row]);
    const auto next = std::next(entry);
    const double weight = 1.0 / entry->second;
    if (std::abs(value - entry->first) <= kCopyRelativeTolerance * std::abs(value)) {
      exact_matches += weight;
    } else if ((entry != value_counts.begin() && value == std::prev(entry)->first) ||
               (next != value_counts.end() && value == next->first)) {
      adjacent_matches += weight;
    }
  }
  return exact_matches >= kMinCopiedValues &&
         exact_matches >= kMinCopiedFraction * value_counts.size() &&
         exact_matches >= kMinExactToAdjacentRatio * adjacent_matches;
}

}  // namespace lakelift
