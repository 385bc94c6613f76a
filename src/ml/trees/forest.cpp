#include <algorithm>
#include <cmath>
#include <optional>

#include "base/random.h"
#include "ml/parameters.h"
#include "ml/trees/learners.h"
#include "ml/trees/node_splitter.h"

namespace lakelift {
namespace {

struct TestRow {
  std::uint32_t row;
  std::uint32_t index;  // into `test`
};

// Moves the `items` that go left to the front, and returns their count. `scratch` must be as large
// as `items`. Branchless, and without the store-to-load dependencies of swapping.
template <typename T>
std::size_t partition_by_split(std::span<T> items, const NodeSplit& split, std::vector<T>& buffer) {
  const std::uint8_t* bins = split.column->bins.data();
  T* left = items.data();
  T* right = buffer.data();
  for (const T item : items) {
    const bool goes_left = split.left.contains(bins[item.row]);
    *left = item;
    *right = item;
    left += goes_left;
    right += !goes_left;
  }
  std::copy(buffer.data(), right, left);
  return left - items.data();
}

// No tree is stored. The test rows are routed down each tree as it grows, so a branch that no test
// row reaches is never grown.
class RandomForest {
 public:
  RandomForest(const TrainingData& data, RowSpan train, RowSpan test, std::uint64_t seed)
      : data_(data),
        train_(train),
        test_(test),
        output_count_(std::max<std::size_t>(data.class_count, 1)),
        columns_(data.columns.begin(), data.columns.end()),
        max_features_(data.class_count == 0 ? columns_.size() : std::sqrt(columns_.size())),
        random_(seed),
        splitter_(data.class_count),
        sample_scratch_(train.size()),
        test_rows_(test.size()),
        test_row_scratch_(test.size()),
        sums_(test.size() * output_count_) {
    std::ranges::sort(columns_, {}, &BinnedColumn::fingerprint);
    if (data.class_count > 0) return;
    for (const std::uint32_t row : train) target_mean_ += data.target[row] / train.size();
    double range = 0;
    for (const auto row : train) range = std::max(range, std::abs(data.target[row] - target_mean_));
    if (range > 0) target_scale_ = range;
  }

  std::vector<double> predict() && {
    for (std::size_t tree = 0; tree < kForestTreeCount; ++tree) grow_tree();
    for (double& sum : sums_) sum = target_mean_ + target_scale_ * (sum / kForestTreeCount);
    return std::move(sums_);
  }

 private:
  struct Node {
    std::span<BootstrapSample> samples;
    std::span<TestRow> test_rows;
  };

  // A deferred addition to `sums_`. These are random accesses, which are faster in one batch.
  struct PendingUpdate {
    std::size_t sum_index;
    double value;
  };

  void draw_bootstrap_sample() {
    counts_.assign(train_.size(), 0);
    for (std::size_t i = 0; i < train_.size(); ++i) ++counts_[random_.next_index(train_.size())];
    samples_.resize(train_.size());
    std::size_t sample_count = 0;
    for (std::size_t i = 0; i < train_.size(); ++i) {
      samples_[sample_count] = {train_[i], static_cast<float>(counts_[i]),
                                (data_.target[train_[i]] - target_mean_) / target_scale_};
      sample_count += counts_[i] > 0;
    }
    samples_.resize(sample_count);
  }

  void grow_tree() {
    draw_bootstrap_sample();
    for (std::uint32_t i = 0; i < test_.size(); ++i) test_rows_[i] = {test_[i], i};
    node_stack_.push_back({samples_, test_rows_});
    while (!node_stack_.empty()) {
      const Node node = node_stack_.back();
      node_stack_.pop_back();
      if (node.test_rows.empty()) continue;
      const auto equals_first = [&](const BootstrapSample& other) {
        return other.target == node.samples[0].target;
      };
      if (std::ranges::all_of(node.samples, equals_first)) {
        add_pure_leaf(node);
        continue;
      }
      const std::optional<NodeSplit> split = find_best_split(node.samples);
      if (!split) {
        add_leaf(node);
        continue;
      }
      const std::size_t middle = partition_by_split(node.samples, *split, sample_scratch_);
      const std::size_t test_middle = partition_by_split(node.test_rows, *split, test_row_scratch_);
      node_stack_.push_back({node.samples.subspan(middle), node.test_rows.subspan(test_middle)});
      node_stack_.push_back({node.samples.first(middle), node.test_rows.first(test_middle)});
    }
    for (const PendingUpdate update : pending_updates_) sums_[update.sum_index] += update.value;
    pending_updates_.clear();
  }

  // A column that is constant in the node does not count as tried.
  std::optional<NodeSplit> find_best_split(std::span<const BootstrapSample> samples) {
    splitter_.start_node(samples);
    for (std::size_t i = 0, tried = 0; i < columns_.size() && tried < max_features_; ++i) {
      std::swap(columns_[i], columns_[i + random_.next_index(columns_.size() - i)]);
      tried += splitter_.try_column(*columns_[i]);
      if (splitter_.is_perfect()) break;
    }
    return splitter_.get_best_split();
  }

  void add_leaf(const Node& node) {
    leaf_values_.assign(output_count_, 0);
    double weight = 0;
    for (const BootstrapSample& sample : node.samples) {
      weight += sample.weight;
      if (data_.class_count == 0)
        leaf_values_[0] += sample.weight * sample.target;
      else
        leaf_values_[sample.label()] += sample.weight;
    }
    for (double& value : leaf_values_) value /= weight;
    for (const TestRow test_row : node.test_rows)
      for (std::size_t k = 0; k < output_count_; ++k)
        sums_[test_row.index * output_count_ + k] += leaf_values_[k];
  }

  // A fast path, since most leaves are pure.
  void add_pure_leaf(const Node& node) {
    const BootstrapSample& sample = node.samples.front();
    const std::size_t output = data_.class_count == 0 ? 0 : sample.label();
    const double value = data_.class_count == 0 ? sample.target : 1;
    for (const TestRow test_row : node.test_rows)
      pending_updates_.push_back({test_row.index * output_count_ + output, value});
  }

  const TrainingData& data_;
  RowSpan train_;
  RowSpan test_;
  std::size_t output_count_;
  std::vector<const BinnedColumn*> columns_;
  std::size_t max_features_;
  // Regression targets are scaled to [-1, 1], so that their squares neither overflow nor underflow.
  double target_mean_ = 0;
  double target_scale_ = 1;

  Random random_;
  NodeSplitter splitter_;
  std::vector<std::uint32_t> counts_;
  std::vector<BootstrapSample> samples_;
  std::vector<BootstrapSample> sample_scratch_;
  std::vector<TestRow> test_rows_;
  std::vector<TestRow> test_row_scratch_;
  std::vector<Node> node_stack_;
  std::vector<double> leaf_values_;
  std::vector<PendingUpdate> pending_updates_;
  std::vector<double> sums_;  // per test row and output, summed over trees
};

}  // namespace

std::vector<double> fit_predict_forest(const TrainingData& data, RowSpan train, RowSpan test,
                                       std::uint64_t seed) {
  return RandomForest(data, train, test, seed).predict();
}

}  // namespace lakelift
