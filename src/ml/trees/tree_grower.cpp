#include "ml/trees/tree_grower.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <numbers>
#include <utility>

namespace lakelift {
namespace {

// A bag's absolute gradients, and its hessians, are scaled to this total to fit in 32 bits.
constexpr float kFixedPointTotal = 0x1p29F;

float unpack_gradient(std::int64_t sum) { return static_cast<std::int32_t>(sum >> 32); }
float unpack_hessian(std::int64_t sum) { return static_cast<std::int32_t>(sum); }

// Returns twice the loss reduction from the optimal Newton step for the rows in `sum`.
float compute_leaf_gain(std::int64_t sum, float l2_penalty) {
  return unpack_gradient(sum) * unpack_gradient(sum) / (unpack_hessian(sum) + l2_penalty);
}

// Non-negative floats order like their bit patterns, and an integer maximum is vectorized.
float find_max_gain(std::span<const float> gains) {
  std::int32_t bits = 0;
  for (const float gain : gains) bits = std::max(bits, std::bit_cast<std::int32_t>(gain));
  return std::bit_cast<float>(bits);
}

// Estimates a noise column's best split gain over `leaf_count` leaves, in units of `noise_gain_`.
float estimate_noise_gain(std::size_t leaf_count) {
  return leaf_count + 3 * std::sqrt(1.0F * leaf_count);
}

}  // namespace

TreeGrower::TreeGrower(std::span<const BinnedColumn* const> columns, RowSpan rows,
                       std::size_t train_count, const TreeParams& params)
    : params_(params), train_count_(train_count), leaves_(rows.size()), gradients_(train_count) {
  // Ties between splits go to the first, so the columns are sorted into a canonical order.
  std::vector<const BinnedColumn*> sorted(columns.begin(), columns.end());
  std::ranges::sort(sorted, {}, &BinnedColumn::fingerprint);

  slots_.resize(train_count * sorted.size());
  for (const BinnedColumn* source : sorted) {
    std::vector<std::uint8_t> bins(rows.size());
    std::ranges::transform(rows, bins.begin(), [&](auto row) { return source->bins[row]; });
    for (std::size_t row = 0; row < train_count; ++row)
      slots_[row * sorted.size() + columns_.size()] = width_ + bins[row];
    columns_.push_back({.bins = std::move(bins),
                        .offset = width_,
                        .bin_count = source->bin_count,
                        .categorical = source->categorical,
                        .has_nulls = source->has_nulls});
    width_ += source->bin_count;
  }
  histograms_.resize(width_ << (params.depth - 1));
}

std::size_t TreeGrower::grow(std::size_t first, std::span<const GradientPair> gradients) {
  std::ranges::fill(leaves_, 0);
  if (columns_.empty() || !fill_bag(first, gradients)) return 1;
  build_histograms(bag_, 0, 1);
  for (Column& column : columns_)
    if (column.categorical) order_categories(column);
  compute_prefix_sums(0, 1);

  // A level may be useful only together with the next, so the tree is grown and then pruned.
  std::size_t best_depth = 0;
  float best_net_gain = 0;
  float net_gain = 0;
  for (std::size_t depth = 0; depth < params_.depth; ++depth) {
    const std::size_t leaf_count = std::size_t{1} << depth;
    if (depth > 0) split_histograms(depth - 1);
    const Split split = find_best_split(leaf_count);
    if (split.column == nullptr) break;
    apply_split(split, depth);
    net_gain += split.gain - compute_unsplit_gain(leaf_count);
    net_gain -= params_.min_gain_factor * noise_gain_ * estimate_noise_gain(leaf_count);
    if (net_gain > best_net_gain) {
      best_net_gain = net_gain;
      best_depth = depth + 1;
    } else if (depth > best_depth) {
      break;
    }
  }
  const auto mask = static_cast<std::uint8_t>((1U << best_depth) - 1);
  for (std::uint8_t& leaf : leaves_) leaf &= mask;
  return std::size_t{1} << best_depth;
}

// Returns false if the gradients or the hessians are all near 0.
bool TreeGrower::fill_bag(std::size_t first, std::span<const GradientPair> gradients) {
  double magnitude = 0;
  double squares = 0;
  double hessian = 0;
  for (const GradientPair& pair : gradients) {
    magnitude += std::abs(pair.gradient);
    squares += pair.gradient * pair.gradient;
    hessian += pair.hessian;
  }
  if (std::min(magnitude, hessian) < 1e-9) return false;
  const auto gradient_scale = static_cast<float>(kFixedPointTotal / magnitude);
  const auto hessian_scale = static_cast<float>(kFixedPointTotal / hessian);
  l2_penalty_ = params_.l2_penalty * kFixedPointTotal / gradients.size();
  noise_gain_ = static_cast<float>(squares * gradient_scale * gradient_scale / kFixedPointTotal);

  bag_.resize(gradients.size());
  moved_.resize(gradients.size());
  for (std::size_t i = 0; i < gradients.size(); ++i) {
    const std::size_t row = first + i < train_count_ ? first + i : first + i - train_count_;
    bag_[i] = row;
    gradients_[row] = (static_cast<Sum>(gradients[i].gradient * gradient_scale) << 32) +
                      static_cast<Sum>(gradients[i].hessian * hessian_scale);
  }
  return true;
}

// Rebuilds `leaf_count` (a power of 2) histograms from `rows`, starting at `first_leaf`. The low
// bits of a row's leaf index select its histogram.
void TreeGrower::build_histograms(RowSpan rows, std::size_t first_leaf, std::size_t leaf_count) {
  // Copied, because the compiler must assume that a store to a Sum may change a size_t member.
  const std::size_t width = width_;
  const std::size_t column_count = columns_.size();
  Sum* const first = histogram(first_leaf);
  std::fill_n(first, leaf_count * width, 0);
  for (const std::uint32_t row : rows) {
    Sum* const sums = first + (leaves_[row] & (leaf_count - 1)) * width;
    const std::uint32_t* const slots = &slots_[row * column_count];
    const Sum pair = gradients_[row];
#pragma GCC unroll 4
    for (std::size_t column = 0; column < column_count; ++column) sums[slots[column]] += pair;
  }
}

// The optimal binary partition of categories is a prefix of their order by mean gradient (Fisher).
// That order also fits noise, more so with more categories, which `gain_penalty` offsets.
void TreeGrower::order_categories(Column& column) {
  const Sum* sums = histogram(0) + column.offset;
  std::array<std::pair<float, std::uint8_t>, kMaxBins> means;
  float degrees_of_freedom = -1;
  for (std::size_t bin = 0; bin < column.bin_count; ++bin) {
    const float hessian = unpack_hessian(sums[bin]);
    means[bin] = {unpack_gradient(sums[bin]) / (hessian + l2_penalty_), bin};
    degrees_of_freedom += static_cast<float>(hessian > 0);
  }
  std::sort(means.begin(), means.begin() + column.bin_count);
  column.category_ranks.resize(column.bin_count);
  for (std::size_t rank = 0; rank < column.bin_count; ++rank)
    column.category_ranks[means[rank].second] = rank;
  column.gain_penalty =
      2 * std::numbers::inv_pi_v<float> * std::max(degrees_of_freedom - 3, 0.0F) * noise_gain_;
}

// Converts per-bin sums to prefix sums, each of which is the low side of a split.
void TreeGrower::compute_prefix_sums(std::size_t first_leaf, std::size_t leaf_count) {
  for (std::size_t leaf = first_leaf; leaf < first_leaf + leaf_count; ++leaf) {
    for (const Column& column : columns_) {
      const std::span sums(histogram(leaf) + column.offset, column.bin_count);
      if (column.categorical) {
        std::array<Sum, kMaxBins> by_bin;
        std::ranges::copy(sums, by_bin.begin());
        for (std::size_t b = 0; b < sums.size(); ++b) sums[column.category_ranks[b]] = by_bin[b];
      }
      Sum running = 0;
#pragma GCC unroll 4
      for (Sum& sum : sums) sum = running += sum;
    }
  }
}

float TreeGrower::compute_unsplit_gain(std::size_t leaf_count) const {
  float gain = 0;
  for (std::size_t leaf = 0; leaf < leaf_count; ++leaf)
    gain += compute_leaf_gain(leaf_total(leaf), l2_penalty_);
  return gain;
}

TreeGrower::Split TreeGrower::find_best_split(std::size_t leaf_count) const {
  Split best;
  std::array<float, kMaxBins> buffer;
  for (const Column& column : columns_) {
    const std::span gains(buffer.data(), column.bin_count);
    // The null bin is first, so starting the low side at rank 1 sends nulls to the high side.
    const std::uint8_t start_count = column.has_nulls && !column.categorical ? 2 : 1;
    for (std::uint8_t first = 0; first < start_count; ++first) {
      compute_split_gains(column, leaf_count, first, gains);
      const float max_gain = find_max_gain(gains.subspan(first));
      if (max_gain - column.gain_penalty <= best.gain) continue;
      const auto last = std::find(gains.begin() + first, gains.end(), max_gain) - gains.begin();
      best = {&column, first, static_cast<std::uint8_t>(last), max_gain - column.gain_penalty};
    }
  }
  return best;
}

// Sets `gains[last]` to the gain of the split from `first` to `last`, summed over the leaves.
void TreeGrower::compute_split_gains(const Column& column, std::size_t leaf_count,
                                     std::uint8_t first, std::span<float> gains) const {
  const float l2_penalty = l2_penalty_;
  std::ranges::fill(gains, 0.0F);
  for (std::size_t leaf = 0; leaf < leaf_count; ++leaf) {
    const Sum total = leaf_total(leaf);
    if (total == 0) continue;
    const Sum* sums = histogram(leaf) + column.offset;
    const Sum null_sum = first == 0 ? 0 : sums[kNullBin];
    const float total_gradient = unpack_gradient(total);
    const float total_hessian = unpack_hessian(total);
    for (std::size_t rank = 0; rank < column.bin_count; ++rank) {
      const float low = unpack_gradient(sums[rank] - null_sum);
      const float high = total_gradient - low;
      const float hessian = unpack_hessian(sums[rank] - null_sum);
      const float low_hessian = hessian + l2_penalty;
      const float high_hessian = total_hessian - hessian + l2_penalty;
      gains[rank] += (low * low * high_hessian + high * high * low_hessian) /
                     (low_hessian * high_hessian);  // both leaf gains, with one division
    }
  }
}

// Sets bit `depth` of the leaf index for the rows on the lighter side, so that few are recounted.
void TreeGrower::apply_split(const Split& split, std::size_t depth) {
  const Column& column = *split.column;
  Sum inside_sum = 0;
  for (std::size_t leaf = 0; leaf < std::size_t{1} << depth; ++leaf) {
    const Sum* sums = histogram(leaf) + column.offset;
    inside_sum += sums[split.last] - (split.first == 0 ? 0 : sums[kNullBin]);
  }
  const auto bit = static_cast<std::uint8_t>(1U << depth);
  const std::uint8_t outside = unpack_hessian(inside_sum) > kFixedPointTotal / 2 ? bit : 0;
  const std::uint8_t inside = outside ^ bit;
  const std::uint8_t first = split.first;
  const std::uint8_t span = split.last - first;
  const auto get_side = [=](std::uint8_t rank) {
    return static_cast<std::uint8_t>(rank - first) <= span ? inside : outside;
  };

  const std::span leaves(leaves_);
  const std::span bins(column.bins);
  if (column.categorical) {
    std::array<std::uint8_t, kMaxBins> sides;
    std::ranges::transform(column.category_ranks, sides.begin(), get_side);
    for (std::size_t row = 0; row < leaves.size(); ++row) leaves[row] |= sides[bins[row]];
  } else {
    for (std::size_t row = 0; row < leaves.size(); ++row) leaves[row] |= get_side(bins[row]);
  }
}

// Builds histograms for the rows moved at `depth`, and subtracts them from their parents.
void TreeGrower::split_histograms(std::size_t depth) {
  std::size_t moved_count = 0;
  for (const std::uint32_t row : bag_) {
    moved_[moved_count] = row;
    moved_count += leaves_[row] >> depth;
  }
  const std::size_t parent_count = std::size_t{1} << depth;
  build_histograms(std::span(moved_).first(moved_count), parent_count, parent_count);
  compute_prefix_sums(parent_count, parent_count);
  std::transform(histogram(0), histogram(parent_count), histogram(parent_count), histogram(0),
                 std::minus{});
}

}  // namespace lakelift
