#include "ml/trees/node_splitter.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace lakelift {

void BinSet::add(std::size_t first, std::size_t last) {
  for (std::size_t word = first / 64; word <= last / 64; ++word) {
    const std::size_t low = std::max(first, word * 64) % 64;
    const std::size_t high = std::min(last, word * 64 + 63) % 64;
    words_[word] |= (~std::uint64_t{0} << low) & (~std::uint64_t{0} >> (63 - high));
  }
}

std::size_t BinSet::copy_to(std::span<std::uint8_t, kMaxBins> bins) const {
  std::size_t count = 0;
  for (std::size_t word = 0; word < words_.size(); ++word) {
    for (std::uint64_t rest = words_[word]; rest != 0; rest &= rest - 1)
      bins[count++] = word * 64 + std::countr_zero(rest);
  }
  return count;
}

NodeSplitter::NodeSplitter(std::size_t class_count)
    : class_weights_(class_count),
      class_to_slot_(class_count),
      class_fractions_(count_class_blocks(class_count + 1)),
      bin_classes_(count_class_blocks(class_count) * kMaxBins) {}

void NodeSplitter::start_node(std::span<const BootstrapSample> samples) {
  samples_ = samples;
  best_.column = nullptr;
  best_.gain = -1;
  if (sample_sums_.size() < samples.size()) sample_sums_.resize(samples.size());
  const auto center_targets = [&](auto get_target) {
    Sums total{};
    for (const BootstrapSample& sample : samples)
      total += Sums{sample.weight, sample.weight * get_target(sample)};
    total_weight_ = total[0];
    const double mean = total[1] / total_weight_;
    double error = 0;
    Sums* sums = sample_sums_.data();
    for (const BootstrapSample& sample : samples) {
      const double distance = get_target(sample) - mean;
      *sums++ = Sums{sample.weight, sample.weight * distance};
      error += sample.weight * distance * distance;
    }
    perfect_gain_ = block_count_ > 0 ? INFINITY : (1 - 1e-12) * error / total_weight_;
  };
  if (class_weights_.empty()) {
    center_targets([](const BootstrapSample& sample) { return sample.target; });
    return;
  }
  assign_class_slots();
  center_targets([&](const BootstrapSample& sample) {
    return static_cast<int>(sample.label() == majority_class_);
  });
}

void NodeSplitter::assign_class_slots() {
  double weight = 0;
  for (const BootstrapSample& sample : samples_) {
    class_weights_[sample.label()] += sample.weight;
    weight += sample.weight;
  }
  majority_class_ = std::ranges::max_element(class_weights_) - class_weights_.begin();
  std::ranges::fill(class_fractions_, ClassBlock{});
  const double inverse_weight = 1 / weight;
  std::uint32_t slot_count = 0;
  for (std::size_t k = 0; k < class_weights_.size(); ++k) {
    class_to_slot_[k] = slot_count;
    class_fractions_[slot_count / kBlockWidth][slot_count % kBlockWidth] =
        class_weights_[k] * inverse_weight;
    slot_count += std::exchange(class_weights_[k], 0) > 0;
  }
  block_count_ = slot_count > 2 ? count_class_blocks(slot_count) : 0;
  if (block_count_ == 0) return;
  static constexpr std::array<ClassBlock, kBlockWidth> kOneHot{
      {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};
  if (sample_classes_.size() < samples_.size()) sample_classes_.resize(samples_.size());
  std::ranges::transform(samples_, sample_classes_.begin(), [&](const BootstrapSample& sample) {
    const std::uint32_t slot = class_to_slot_[sample.label()];
    return ClassContribution{sample.weight * kOneHot[slot % kBlockWidth],
                             &bin_classes_[slot / kBlockWidth * kMaxBins]};
  });
}

bool NodeSplitter::try_column(const BinnedColumn& column) {
  std::array<std::uint8_t, kMaxBins> buffer;  // NOLINT(*-member-init): filled by copy_to()
  const std::span bins(buffer.data(), fill_histogram(column).copy_to(buffer));
  if (column.categorical) {
    // For regression or two classes, the optimal partition is a prefix of this order.
    std::ranges::sort(bins, {}, [&](std::uint8_t bin) {
      return std::pair(bin_sums_[bin][1] / bin_sums_[bin][0], bin);
    });
  }
  scan_splits(column, bins);
  if (!column.categorical && bins.size() > 2 && bins.front() == kNullBin) {
    std::ranges::rotate(bins, bins.begin() + 1);  // nulls may go to either side
    scan_splits(column, bins);
  }
  for (const std::uint8_t bin : bins) bin_sums_[bin] = Sums{};
  for (std::size_t block = 0; block < block_count_; ++block)
    for (const std::uint8_t bin : bins) bin_classes_[block * kMaxBins + bin] = ClassBlock{};
  return bins.size() > 1;
}

BinSet NodeSplitter::fill_histogram(const BinnedColumn& column) {
  const std::uint8_t* bins = column.bins.data();
  const Sums* sums = sample_sums_.data();
  std::uint64_t low_bins = 0;
  const auto add = [&](const BootstrapSample& sample) {
    const std::size_t bin = bins[sample.row];
    bin_sums_[bin] += *sums++;
    low_bins |= std::uint64_t{1} << bin % 64;
    return bin;
  };
  if (block_count_ == 0) {
    for (const BootstrapSample& sample : samples_) add(sample);
  } else {
    const ClassContribution* contribution = sample_classes_.data();
    for (const BootstrapSample& sample : samples_) {
      contribution->histogram[add(sample)] += contribution->weights;
      ++contribution;
    }
  }
  if (column.bin_count <= 64) return BinSet(low_bins);
  BinSet used;
  for (const BootstrapSample& sample : samples_) used.add(bins[sample.row]);
  return used;
}

// A side's deviation is its sum of the target, or of a class, minus the sum expected for its
// weight. The gain is its squared deviations over the product of both side weights.
void NodeSplitter::scan_splits(const BinnedColumn& column, std::span<const std::uint8_t> bins) {
  const bool by_class = block_count_ > 0;
  if (by_class) scan_classes(bins);
  Sums left{};
  constexpr std::uint64_t kIndexMask = kMaxBins - 1;
  std::array<double, kMaxBins> weights;  // NOLINT(*-member-init): filled as far as it is read
  std::uint64_t best_bits = 0;
  for (std::size_t count = 1; count < bins.size(); ++count) {
    left += bin_sums_[bins[count - 1]];
    weights[count] = left[0];
    const double squares = by_class ? sum_lanes(squared_deviations_[count]) : left[1] * left[1];
    const double gain = squares / (left[0] * (total_weight_ - left[0]));
    // `count` is packed into the low bits of `gain`, which makes the argmax branchless.
    best_bits = std::max(best_bits, (std::bit_cast<std::uint64_t>(gain) | kIndexMask) - count);
  }
  const auto gain = std::bit_cast<double>(best_bits & ~kIndexMask);
  if (bins.size() < 2 || gain <= best_.gain) return;
  best_.column = &column;
  best_.gain = gain;
  best_.left_count = ~best_bits & kIndexMask;
  best_.left_weight = weights[best_.left_count];
  best_.bin_count = bins.size();
  std::ranges::copy(bins, best_.bins.begin());
}

void NodeSplitter::scan_classes(std::span<const std::uint8_t> bins) {
  for (std::size_t block = 0; block < block_count_; ++block) {
    const ClassBlock* histogram = &bin_classes_[block * kMaxBins];
    const ClassBlock fractions = class_fractions_[block];
    ClassBlock deviation{};
    for (std::size_t count = 1; count < bins.size(); ++count) {
      const std::uint8_t bin = bins[count - 1];
      deviation += histogram[bin] - static_cast<float>(bin_sums_[bin][0]) * fractions;
      squared_deviations_[count] =
          deviation * deviation + (block > 0 ? squared_deviations_[count] : ClassBlock{});
    }
  }
}

// Of the bins that are empty in this node, numeric bins go to the nearer side, and the null bin and
// categories go to the heavier side.
std::optional<NodeSplit> NodeSplitter::get_best_split() const {
  if (!best_.column) return std::nullopt;
  const std::span bins(best_.bins.data(), best_.bin_count);
  const std::size_t count = best_.left_count;
  const bool left_is_larger = 2 * best_.left_weight > total_weight_;
  NodeSplit split{.column = best_.column};
  if (split.column->categorical) {
    for (const std::uint8_t bin : left_is_larger ? bins.subspan(count) : bins.first(count))
      split.left.add(bin);
    return split;
  }
  const bool has_nulls = bins.front() == kNullBin || bins.back() == kNullBin;
  if (has_nulls ? bins.front() == kNullBin : left_is_larger) split.left.add(kNullBin);
  if (bins[count] == kNullBin)
    split.left.add(1, kMaxBins - 1);
  else if (bins[count - 1] != kNullBin)
    split.left.add(1, (bins[count - 1] + bins[count]) / 2);
  return split;
}

}  // namespace lakelift
