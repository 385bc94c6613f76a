#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "ml/trees/binning.h"
#include "ml/trees/loss.h"

namespace lakelift {

struct TreeParams {
  std::size_t depth;      // at most 8, so that a leaf index fits in a byte
  float l2_penalty;       // zero-gradient pseudo-rows on each side of a split; positive
  float min_gain_factor;  // multiple of the noise gain that a level must exceed; 0 keeps all
};

// Grows oblivious trees, in which all nodes at one depth use the same split. Reuses its buffers
// between trees. Not thread-safe.
class TreeGrower {
 public:
  // Copies the given `rows` of `columns`, and renumbers them from 0 in that order. The first
  // `train_count` are the training rows. The result is independent of the column order.
  TreeGrower(std::span<const BinnedColumn* const> columns, RowSpan rows, std::size_t train_count,
             const TreeParams& params);

  // Grows a tree on a bag in which `gradients[i]` belongs to row (first + i) % train_count. Returns
  // the leaf count, which is 1 if no split gains more than noise.
  std::size_t grow(std::size_t first, std::span<const GradientPair> gradients);

  // Returns each row's leaf index in the last tree grown.
  std::span<const std::uint8_t> leaves() const { return leaves_; }

 private:
  // A sum of gradient pairs in fixed point: the gradient in the high 32 bits, the hessian in the
  // low. One addition updates both, and subtraction is exact.
  using Sum = std::int64_t;

  struct Column {
    std::vector<std::uint8_t> bins;
    std::size_t offset;  // of its slots in a leaf's histogram
    std::size_t bin_count;
    bool categorical;
    bool has_nulls;
    std::vector<std::uint8_t> category_ranks;  // per category, in this tree's split order
    float gain_penalty;                        // the gain that fitting that order yields on noise
  };

  // Separates a column's bins with ranks `first` to `last` from its other bins.
  struct Split {
    const Column* column = nullptr;
    std::uint8_t first = 0;
    std::uint8_t last = 0;
    float gain = 0;
  };

  bool fill_bag(std::size_t first, std::span<const GradientPair> gradients);
  void build_histograms(RowSpan rows, std::size_t first_leaf, std::size_t leaf_count);
  void order_categories(Column& column);
  void compute_prefix_sums(std::size_t first_leaf, std::size_t leaf_count);
  float compute_unsplit_gain(std::size_t leaf_count) const;
  Split find_best_split(std::size_t leaf_count) const;
  void compute_split_gains(const Column& column, std::size_t leaf_count, std::uint8_t first,
                           std::span<float> gains) const;
  void apply_split(const Split& split, std::size_t depth);
  void split_histograms(std::size_t depth);

  Sum* histogram(std::size_t leaf) { return &histograms_[leaf * width_]; }
  const Sum* histogram(std::size_t leaf) const { return &histograms_[leaf * width_]; }
  Sum leaf_total(std::size_t leaf) const { return histogram(leaf)[columns_.front().bin_count - 1]; }

  TreeParams params_;
  std::size_t train_count_;
  std::vector<Column> columns_;
  std::size_t width_ = 0;             // slots in a leaf's histogram: one for each bin of a column
  std::vector<std::uint32_t> slots_;  // for each training row, its slot in each column
  std::vector<std::uint8_t> leaves_;

  std::vector<std::uint32_t> bag_;
  std::vector<std::uint32_t> moved_;  // the bag's rows that the last split moved to a new leaf
  std::vector<Sum> gradients_;        // by row
  std::vector<Sum> histograms_;       // by leaf; prefix sums over each column's bins
  float l2_penalty_ = 0;              // in the bag's fixed-point units
  float noise_gain_ = 0;              // the expected gain of a random split, in the same units
};

}  // namespace lakelift
