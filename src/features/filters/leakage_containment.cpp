#include "features/filters/leakage_containment.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "base/random.h"
#include "features/parameters.h"
#include "stats/precision.h"

namespace lakelift {
namespace {

// The hypothesis that a lake value is `factor` times the target.
struct TargetScale {
  double factor = 1;
  double relative_error = 0;  // of `factor`
};

class ContainmentTest {
 public:
  // `rows` must have distinct targets and at least one value each.
  explicit ContainmentTest(std::vector<MatchedValues> rows) : rows_(std::move(rows)) {
    std::vector<double> values;
    for (const MatchedValues& row : rows_) {
      sorted_targets_.push_back(row.target);
      values.push_back(row.values.front());
    }
    std::ranges::sort(sorted_targets_);
    target_step_ = find_decimal_step(sorted_targets_);
    value_step_ = find_decimal_step(values);
    Random(0).shuffle(rows_);
  }

  // Returns the powers of ten, and the ratios in a few rows, one of which is right if any is.
  std::vector<TargetScale> list_scales() const {
    std::vector<TargetScale> scales;
    for (int exponent = -kMaxScaleExponent; exponent <= kMaxScaleExponent; ++exponent)
      scales.push_back({std::pow(10.0, exponent)});
    // A large target is least affected by rounding.
    std::vector<const MatchedValues*> anchors;
    anchors.reserve(rows_.size());
    for (const MatchedValues& row : rows_) anchors.push_back(&row);
    std::ranges::stable_sort(anchors, {}, [](auto* row) { return -std::abs(row->target); });
    for (const MatchedValues* row : std::span(anchors).first(kScaleAnchorRows)) {
      if (row->values.size() > kMaxScaleAnchorValues) continue;
      for (const double value : row->values) {
        if (value == 0) continue;
        const double error = value_step_ / std::abs(value) + target_step_ / std::abs(row->target);
        scales.push_back({value / row->target, error / 2});
      }
    }
    return scales;
  }

  bool holds_at(const TargetScale& scale) const {
    std::size_t hit_count = 0;
    std::size_t adjacent_count = 0;  // two trials per row
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const MatchedValues& row = rows_[i];
      hit_count += count_equal_values(row, row.target, scale) == 1;
      if (hit_count + kMissedRowSlack < kMinContainedRowFraction * (i + 1)) return false;
    }
    for (const MatchedValues& row : rows_) {
      const double margin = 2 * compute_tolerance(row.target, scale) / std::abs(scale.factor);
      const auto below = std::ranges::upper_bound(sorted_targets_, row.target - margin);
      const auto above = std::ranges::lower_bound(sorted_targets_, row.target + margin);
      // A missing neighbor counts as a match, so that a tolerance as wide as the range fails.
      adjacent_count +=
          below == sorted_targets_.begin() || count_equal_values(row, *(below - 1), scale) > 0;
      adjacent_count +=
          above == sorted_targets_.end() || count_equal_values(row, *above, scale) > 0;
    }
    return hit_count >= kMinLinkedRows &&
           2 * hit_count >= kMinExactToAdjacentRatio * adjacent_count;
  }

 private:
  // Returns the largest difference, in the lake's units, that rounding explains.
  double compute_tolerance(double target, const TargetScale& scale) const {
    return std::max(value_step_, std::abs(scale.factor) * target_step_) / 2 +
           std::abs(scale.factor * target) * (scale.relative_error + kCopyRelativeTolerance);
  }

  std::size_t count_equal_values(const MatchedValues& row, double target,
                                 const TargetScale& scale) const {
    const double tolerance = compute_tolerance(target, scale);
    return std::ranges::count_if(row.values, [&](double value) {
      return std::abs(value - scale.factor * target) <= tolerance;
    });
  }

  std::vector<MatchedValues> rows_;
  std::vector<double> sorted_targets_;
  double target_step_ = 0;
  double value_step_ = 0;
};

}  // namespace

bool contains_target_values(std::vector<MatchedValues> rows) {
  // Each distinct target counts once, so a frequent value such as 0 cannot dominate.
  std::erase_if(rows, [](const MatchedValues& row) { return row.values.empty(); });
  std::ranges::stable_sort(rows, {}, &MatchedValues::target);
  rows.erase(std::ranges::unique(rows, {}, &MatchedValues::target).begin(), rows.end());
  if (rows.size() < kMinLinkedRows) return false;
  const ContainmentTest test(std::move(rows));
  return std::ranges::any_of(test.list_scales(),
                             [&](const TargetScale& scale) { return test.holds_at(scale); });
}

}  // namespace lakelift
