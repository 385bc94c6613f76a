#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ml/trees/binning.h"
#include "ml/trees/loss.h"

namespace lakelift {

// A distinct row of a bootstrap sample.
struct BootstrapSample {
  std::uint32_t row;
  float weight;   // how many times it was drawn
  double target;  // a regression target, or a class index

  std::uint32_t label() const { return static_cast<std::uint32_t>(target); }
};

// A set of bin indices.
class BinSet {
 public:
  BinSet() = default;
  // Bin i is a member if bit i is set.
  explicit BinSet(std::uint64_t low_bins) : words_{low_bins} {}

  // Adds the bins from `first` to `last`, inclusive.
  void add(std::size_t first, std::size_t last);
  void add(std::size_t bin) { words_[bin / 64] |= std::uint64_t{1} << bin % 64; }
  bool contains(std::size_t bin) const { return (words_[bin / 64] >> bin % 64) & 1; }

  // Writes the members to `bins` in ascending order, and returns their count.
  std::size_t copy_to(std::span<std::uint8_t, kMaxBins> bins) const;

 private:
  std::array<std::uint64_t, kMaxBins / 64> words_{};
};

// The split condition of one tree node.
struct NodeSplit {
  const BinnedColumn* column = nullptr;
  BinSet left;  // the bins that go to the left child
};

// Finds the split of a node that minimizes squared error or Gini impurity. Its cost is proportional
// to the number of bins that the node's rows occupy, so the many small nodes of a deep tree stay
// cheap. Not thread-safe.
class NodeSplitter {
 public:
  // `class_count` is 0 for regression.
  explicit NodeSplitter(std::size_t class_count);

  // Starts a new node. `samples` must stay unchanged until the next call.
  void start_node(std::span<const BootstrapSample> samples);

  // Evaluates the splits of `column`. Returns false if it is constant in the node, and so has none.
  bool try_column(const BinnedColumn& column);

  // Returns whether the best split leaves both sides pure, so that no other can be better.
  bool is_perfect() const { return best_.gain > perfect_gain_; }

  // Returns the best split of the columns tried. Ties go to the first.
  std::optional<NodeSplit> get_best_split() const;

 private:
  // A weight, and the weighted sum of the target's deviations from the node mean. For
  // classification, the target is the indicator of the majority class.
  using Sums = double __attribute__((vector_size(2 * sizeof(double))));

  // The class weights that one sample adds, and the histogram that it adds them to.
  struct ClassContribution {
    ClassBlock weights;
    ClassBlock* histogram;
  };

  // The first `left_count` of `bins` go left.
  struct BestSplit {
    const BinnedColumn* column = nullptr;
    std::array<std::uint8_t, kMaxBins> bins{};
    std::size_t bin_count = 0;
    std::size_t left_count = 0;
    double left_weight = 0;
    double gain = -1;
  };

  void assign_class_slots();
  BinSet fill_histogram(const BinnedColumn& column);
  void scan_splits(const BinnedColumn& column, std::span<const std::uint8_t> bins);
  void scan_classes(std::span<const std::uint8_t> bins);

  std::span<const BootstrapSample> samples_;
  std::vector<Sums> sample_sums_;
  double total_weight_ = 0;
  double perfect_gain_ = 0;                // minus a rounding tolerance
  std::array<Sums, kMaxBins> bin_sums_{};  // all zero between columns
  BestSplit best_;

  // Only the classes present in the node have a slot. Two classes need only one sum, as regression
  // does, so blocks are used only for three or more.
  std::vector<double> class_weights_;  // empty for regression
  std::vector<std::uint32_t> class_to_slot_;
  std::vector<ClassContribution> sample_classes_;
  std::size_t majority_class_ = 0;
  std::size_t block_count_ = 0;
  std::vector<ClassBlock> class_fractions_;  // of the node's weight
  std::vector<ClassBlock> bin_classes_;  // class weights by block, then bin; zero between columns
  std::array<ClassBlock, kMaxBins> squared_deviations_{};  // of each prefix of the scanned bins
};

}  // namespace lakelift
