#include "features/screening/shape_fit.h"

#include <cmath>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/screening/shape_fit.cpp"
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | (HWY_AVX3 - 1))
#include <hwy/foreach_target.h>  // IWYU pragma: keep
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lakelift::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <bool Squared>
ShapeSums dot_shapes(BinSpan bins, const GroupWeights& weights) {
  const std::int16_t* const quantized = weights.quantized().data();
#if HWY_TARGET == HWY_SCALAR  // has no pairwise addition of lanes
  std::array<std::int32_t, kCurveCount + 1> totals{};
  for (std::size_t i = 0; i < bins.size(); ++i) {
    for (std::size_t k = 0; k < kCurveCount; ++k)
      totals[k] +=
          quantized[i] * evaluate_curve(k, bins[i]) * (Squared ? evaluate_curve(k, bins[i]) : 1);
    totals[kCurveCount] += bins[i] == 0 ? quantized[i] : 0;
  }
#else
  const hn::ScalableTag<std::int16_t> shorts;
  const hn::Rebind<std::uint8_t, decltype(shorts)> bytes;
  const hn::RepartitionToWide<decltype(shorts)> ints;
  auto line = hn::Zero(ints);
  auto absolute = line;
  auto upper_ramp = line;
  auto lower_ramp = line;
  auto nulls = line;

  const auto add_groups = [&](auto narrow_bin, auto weight) HWY_ATTR {
    const auto add = [&](auto& sum, auto shape) HWY_ATTR {
      if constexpr (Squared) shape = hn::Mul(shape, shape);
      sum = hn::Add(sum, hn::WidenMulPairwiseAdd(ints, shape, weight));
    };
    const auto zero = hn::Zero(shorts);
    const auto ramp_start = hn::Set(shorts, kRampStart);
    const auto bin = hn::PromoteTo(shorts, narrow_bin);
    const auto is_null = hn::Eq(bin, zero);
    const auto x = hn::IfThenZeroElse(is_null, hn::Sub(bin, hn::Set(shorts, kMiddleBin)));
    add(line, x);
    add(absolute, hn::Abs(x));
    add(upper_ramp, hn::Max(hn::Sub(x, ramp_start), zero));
    add(lower_ramp, hn::Max(hn::Sub(hn::Neg(ramp_start), x), zero));
    add(nulls, hn::IfThenElseZero(is_null, hn::Set(shorts, 1)));
  };
  const std::size_t lanes = hn::Lanes(shorts);
  std::size_t i = 0;
  for (; i + lanes <= bins.size(); i += lanes)
    add_groups(hn::LoadU(bytes, bins.data() + i), hn::LoadU(shorts, quantized + i));
  const std::size_t rest = bins.size() - i;
  add_groups(hn::LoadN(bytes, bins.data() + i, rest), hn::LoadN(shorts, quantized + i, rest));
  const std::array totals{hn::ReduceSum(ints, line), hn::ReduceSum(ints, absolute),
                          hn::ReduceSum(ints, upper_ramp), hn::ReduceSum(ints, lower_ramp),
                          hn::ReduceSum(ints, nulls)};
#endif
  ShapeSums sums{.nulls = totals[kCurveCount] * weights.scale()};
  for (std::size_t k = 0; k < kCurveCount; ++k) sums.curves[k] = totals[k] * weights.scale();
  return sums;
}

ShapeSums sum_shapes(BinSpan bins, const GroupWeights& weights) {
  return dot_shapes<false>(bins, weights);
}

ShapeSums sum_squared_shapes(BinSpan bins, const GroupWeights& counts) {
  return dot_shapes<true>(bins, counts);
}

}  // namespace lakelift::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lakelift {

HWY_EXPORT(sum_shapes);
HWY_EXPORT(sum_squared_shapes);

ShapeSums sum_shapes(BinSpan bins, const GroupWeights& weights) {
  return HWY_DYNAMIC_DISPATCH(sum_shapes)(bins, weights);
}

ShapeSums sum_squared_shapes(BinSpan bins, const GroupWeights& counts) {
  return HWY_DYNAMIC_DISPATCH(sum_squared_shapes)(bins, counts);
}

GroupWeights::GroupWeights(const RowGrouping& grouping, std::span<const std::uint32_t> rows,
                           std::span<const float> values) {
  std::vector<float> sums(grouping.group_count);
  for (std::size_t i = 0; i < rows.size(); ++i) sums[grouping.row_groups[rows[i]]] += values[i];
  float largest = 0;
  float total = 0;
  for (const float sum : sums) {
    largest = std::max(largest, std::abs(sum));
    total += std::abs(sum);
  }
  // A curve is below 2^7, so a total weight of 2^23 keeps a sum well within 32 bits.
  if (total > 0) scale_ = std::max(largest / INT16_MAX, total * 0x1p-23F);
  quantize(sums);
}

GroupWeights::GroupWeights(const RowGrouping& grouping, std::span<const std::uint32_t> rows)
    : scale_(std::max(1.0F, static_cast<float>(rows.size()) / INT16_MAX)) {
  std::vector<float> counts(grouping.group_count);
  for (const std::uint32_t row : rows) ++counts[grouping.row_groups[row]];
  quantize(counts);
}

void GroupWeights::quantize(std::span<const float> sums) {
  quantized_.resize(sums.size());
  std::ranges::transform(sums, quantized_.begin(), [&](float sum) {
    return static_cast<std::int16_t>(sum / scale_ + std::copysign(0.5F, sum));
  });
}

ShapeMoments::ShapeMoments(BinSpan bins, const GroupWeights& counts, std::size_t row_count) {
  const ShapeSums sums = sum_shapes(bins, counts);
  const ShapeSums squares = sum_squared_shapes(bins, counts);
  const float non_null_count = row_count - sums.nulls;
  if (non_null_count < 1) return;
  null_fraction = sums.nulls / row_count;
  null_sum_squares = null_fraction * non_null_count;
  for (std::size_t k = 0; k < kCurveCount; ++k) {
    means[k] = sums.curves[k] / non_null_count;
    const float centered_squares = squares.curves[k] - means[k] * sums.curves[k];
    // Anything less is rounding error.
    sum_squares[k] = centered_squares > 1e-4F * squares.curves[k] ? centered_squares : 0;
  }
}

ShapeFit fit_shape(const ShapeSums& sums, const ShapeMoments& moments, float noise_floor,
                   float unexplained_fraction, float ridge) {
  ShapeFit best;
  for (std::size_t curve = 0; curve < kCurveCount; ++curve) {
    if (moments.sum_squares[curve] == 0) continue;
    const float sum = moments.get_centered_sum(sums, curve);
    const float slope = sum / (moments.sum_squares[curve] *
                               (ridge + (curve == kLinearCurve ? unexplained_fraction : 1)));
    const float penalty = curve == kLinearCurve ? 0 : kCurvePenalty;
    if (slope * sum - penalty * noise_floor > best.explained - best.penalty * noise_floor)
      best = {.curve = curve, .slope = slope, .explained = slope * sum, .penalty = penalty};
  }
  if (moments.null_sum_squares == 0) return best;
  const float offset = sums.nulls / (moments.null_sum_squares * (1 + ridge));
  if (offset * sums.nulls > kNullOffsetPenalty * noise_floor) {
    best.null_offset = offset;
    best.explained += offset * sums.nulls;
    best.penalty += kNullOffsetPenalty;
  }
  return best;
}

}  // namespace lakelift
#endif
