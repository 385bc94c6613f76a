#include "execution/value_drift.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <fmt/format.h>

#include "plan/parameters.h"

namespace lakelift {
namespace {

// The old and the new value of one cell. Neither is 0.
struct ValuePair {
  double before = 0;
  double after = 0;
  // The factor by which the cell's gained or lost rows may explain a change, as in a cumulative
  // series. At least 1.
  double explained_factor = 1;

  double get_ratio() const { return after / before; }
  // Returns the factor, up or down, that remains unexplained.
  double get_excess_factor() const {
    return std::max(std::abs(after / before), std::abs(before / after)) / explained_factor;
  }
};

// Returns whether most `pairs` satisfy `predicate`. A single value that became another is no
// evidence, since it may be a status code.
bool is_table_wide(std::span<const ValuePair> pairs, auto predicate) {
  std::set<double> old_values;
  std::set<double> new_values;
  std::size_t count = 0;
  for (const ValuePair& pair : pairs) {
    if (!predicate(pair)) continue;
    old_values.insert(pair.before);
    new_values.insert(pair.after);
    ++count;
  }
  return count >= kMinDriftSamples && old_values.size() > 1 && new_values.size() > 1 &&
         static_cast<double>(count) >= kMinAgreeingFraction * static_cast<double>(pairs.size());
}

double compute_median_ratio(std::vector<ValuePair> pairs) {
  std::ranges::sort(pairs, {}, &ValuePair::get_ratio);
  return pairs.empty() ? 1 : pairs[pairs.size() / 2].get_ratio();
}

// Returns the factor that most `pairs` share, if it is negative or beyond `min_factor` either way.
std::optional<double> find_common_factor(const std::vector<ValuePair>& pairs, double min_factor) {
  const double factor = compute_median_ratio(pairs);
  const auto has_factor = [&](const ValuePair& pair) {
    return std::abs(pair.get_ratio() / factor - 1) <= kScaleTolerance &&
           (factor < 0 || pair.get_excess_factor() >= min_factor);
  };
  return is_table_wide(pairs, has_factor) ? std::optional(factor) : std::nullopt;
}

// Returns the differences between distant pairs. They cancel an offset, as from °C to °F.
std::vector<ValuePair> compute_pair_differences(std::vector<ValuePair> pairs) {
  std::ranges::stable_sort(pairs, {}, &ValuePair::before);
  std::vector<ValuePair> differences;
  for (std::size_t low = 0, high = (pairs.size() + 1) / 2; high < pairs.size(); ++low, ++high) {
    const ValuePair difference{pairs[high].before - pairs[low].before,
                               pairs[high].after - pairs[low].after,
                               std::max(pairs[high].explained_factor, pairs[low].explained_factor)};
    if (std::isnormal(difference.before) && std::isnormal(difference.after))
      differences.push_back(difference);
  }
  return differences;
}

// Returns the number of cells with a value in the ranges of hashes that `samples` cover. It is
// about the size of `samples` if values are as frequent as at discovery.
std::size_t count_cells_in_sampled_range(std::span<const CellSample> samples,
                                         const RowHashes& cells, const LabelGetter& get_label) {
  std::map<SampleHash, SampleHash> max_cells;  // by label
  for (const CellSample& sample : samples)
    max_cells[sample.label] = std::max(max_cells[sample.label], sample.cell);
  std::set<SampleHash> found;
  for (std::size_t row = 0; row < cells.size() && found.size() < samples.size(); ++row) {
    const std::optional<SampleHash> label = get_label(row);
    if (!label || cells[row] == 0) continue;
    const auto max_cell = max_cells.find(*label);
    if (max_cell != max_cells.end() && cells[row] <= max_cell->second) found.insert(cells[row]);
  }
  return found.size();
}

// What the sampled cells of one old label hold now.
struct LabelFate {
  std::size_t cell_count = 0;            // those that still have a value
  std::vector<SampleHash> successors{};  // a new label from each cell that has one
};

}  // namespace

std::vector<SampleHash> list_sample_cells(std::span<const CellSample> samples) {
  std::vector<SampleHash> cells(samples.size());
  std::ranges::transform(samples, cells.begin(), &CellSample::cell);
  return cells;
}

std::string describe_factor(double factor) {
  if (factor < 0 && std::abs(factor + 1) <= kScaleTolerance) return "has changed sign";
  const bool is_larger = std::abs(factor) > 1;
  return fmt::format("has changed scale: its values are {} by about {:.4g}",
                     is_larger ? "multiplied" : "divided", is_larger ? factor : 1 / factor);
}

std::optional<std::string> find_scale_change(std::span<const CellSample> samples,
                                             const RowHashes& cells,
                                             std::span<const double> numbers, bool is_dated) {
  const auto rows = find_rows_by_hash(cells, list_sample_cells(samples));
  std::vector<ValuePair> pairs;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const double mean = compute_cell_mean(numbers, rows[i]);
    if (mean == 0 || samples[i].mean == 0) continue;
    const double growth = static_cast<double>(rows[i].size()) / samples[i].row_count;
    pairs.push_back({samples[i].mean, mean, std::pow(std::max(growth, 1 / growth), 2)});
  }

  const double min_factor = is_dated ? kMinDatedScaleFactor : kMinUndatedScaleFactor;
  if (const auto factor = find_common_factor(pairs, min_factor)) return describe_factor(*factor);
  if (const auto factor = find_common_factor(compute_pair_differences(pairs), min_factor))
    return describe_factor(*factor) + ", with an offset";
  const auto is_extreme = [](const ValuePair& pair) {
    return pair.get_excess_factor() >= kMinUnevenScaleFactor;
  };
  if (is_table_wide(pairs, is_extreme)) return describe_factor(compute_median_ratio(pairs));
  return std::nullopt;
}

std::optional<std::string> find_constant_value(std::span<const CellSample> samples,
                                               const RowHashes& cells,
                                               std::span<const double> numbers) {
  std::optional<double> constant;
  for (std::size_t row = 0; row < cells.size(); ++row) {
    if (cells[row] == 0 || std::isnan(numbers[row])) continue;
    if (constant && *constant != numbers[row]) return std::nullopt;
    constant = numbers[row];
  }
  if (!constant) return std::nullopt;

  const auto rows = find_rows_by_hash(cells, list_sample_cells(samples));
  std::size_t changed_count = 0;
  std::set<double> old_values;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    // A cell that has lost rows may have lost its other values with them.
    if (rows[i].size() < samples[i].row_count) continue;
    old_values.insert(samples[i].mean);
    changed_count += std::abs(*constant / samples[i].mean - 1) > kScaleTolerance;
  }
  // A rate that is the same in all rows may be revised. Zeros are not sampled, so a flag also has
  // one old value.
  if (changed_count < kMinDriftSamples || (old_values.size() == 1 && *constant != 0))
    return std::nullopt;
  return fmt::format("is now {} in every row", *constant);
}

std::optional<std::string> find_lost_values(std::span<const CellSample> samples,
                                            const RowHashes& cells, const LabelGetter& get_label,
                                            bool is_dated) {
  const auto rows = find_rows_by_hash(cells, list_sample_cells(samples));
  const auto has_value = [&](std::size_t row) { return get_label(row).has_value(); };
  std::size_t compared_count = 0;
  std::size_t lost_count = 0;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (rows[i].size() < samples[i].row_count) continue;
    ++compared_count;
    lost_count += std::ranges::none_of(rows[i], has_value);
  }
  const auto is_most = [](std::size_t count, std::size_t total) {
    return static_cast<double>(count) >= kMinAgreeingFraction * static_cast<double>(total);
  };
  if (lost_count < kMinDriftSamples || !is_most(lost_count, compared_count)) return std::nullopt;
  if (!is_dated &&
      !is_most(samples.size() - count_cells_in_sampled_range(samples, cells, get_label),
               samples.size()))
    return std::nullopt;
  return fmt::format("has lost values: {} of {} sampled values are now missing", lost_count,
                     compared_count);
}

std::optional<std::string> find_renamed_labels(std::span<const CellSample> samples,
                                               const RowHashes& cells, const RowHashes& labels,
                                               bool may_be_reset) {
  std::map<SampleHash, LabelFate> fates;
  for (const CellSample& sample : samples) fates[sample.label];
  // Only then is a label outside the sample known to be new.
  const bool has_all_labels = fates.size() < kValueSampleSize;
  const auto cell_rows = find_rows_by_hash(cells, list_sample_cells(samples));
  for (std::size_t i = 0; i < samples.size(); ++i) {
    bool has_value = false;
    SampleHash successor = 0;
    for (const std::uint32_t row : cell_rows[i]) {
      has_value |= labels[row] != 0;
      if (!fates.contains(labels[row])) successor = std::max(successor, labels[row]);
    }
    LabelFate& fate = fates[samples[i].label];
    fate.cell_count += has_value;
    if (successor != 0) fate.successors.push_back(successor);
  }
  std::erase_if(fates, [](const auto& entry) { return entry.second.cell_count == 0; });

  std::size_t renamed_count = 0;
  bool is_corroborated = false;  // by several cells of one label
  std::set<SampleHash> successors;
  for (const auto& [label, fate] : fates) {
    if (fate.successors.size() < fate.cell_count) continue;
    if (std::ranges::find(labels, label) != labels.end()) continue;
    ++renamed_count;
    is_corroborated |= fate.cell_count > 1;
    successors.insert(fate.successors.begin(), fate.successors.end());
  }
  const bool is_majority = renamed_count > 1 && 2 * renamed_count > fates.size();
  const bool is_bijection = renamed_count == fates.size() && successors.size() == renamed_count;
  const bool is_renamed = may_be_reset ? is_majority && is_bijection
                                       : is_majority || (has_all_labels && is_corroborated);
  if (!is_renamed) return std::nullopt;
  return fmt::format(
      "has other values: {} of {} sampled values no longer occur, and new ones "
      "replace them",
      renamed_count, fates.size());
}

}  // namespace lakelift
