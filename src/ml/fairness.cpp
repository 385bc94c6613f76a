#include "ml/fairness.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ml/parameters.h"

namespace lakelift {
namespace {

// Row counts by bin and sensitive group.
struct ContingencyTable {
  std::size_t group_count;
  std::vector<std::uint32_t> counts;  // bin-major
};

// Numeric bins are merged, more so with fewer rows. Nulls keep a separate bin.
ContingencyTable cross_tabulate(const SensitiveGroups& groups, RowSpan rows,
                                std::span<const std::uint8_t> bins, std::size_t bin_count,
                                bool categorical) {
  const auto max_bins = static_cast<std::size_t>(
      std::clamp(std::sqrt(rows.size() / kAssociationRowsPerCell), 2.0, kMaxAssociationBins));
  const bool merges_bins = !categorical && bin_count > max_bins + 1;
  std::array<std::uint8_t, 256> merged_bins{};
  for (std::size_t bin = 1; bin < bin_count; ++bin)
    merged_bins[bin] = merges_bins ? 1 + (bin - 1) * max_bins / (bin_count - 1) : bin;

  ContingencyTable table{groups.names.size()};
  table.counts.resize((merged_bins[bin_count - 1] + 1) * table.group_count);
  for (std::size_t i = 0; i < rows.size(); ++i)
    ++table.counts[merged_bins[bins[i]] * table.group_count + groups.row_to_group[rows[i]]];
  return table;
}

// Returns the adjusted R2 of predicting `get_value(group)` by its mean in each bin.
template <typename GetValue>
double compute_adjusted_r2(const ContingencyTable& table, GetValue get_value) {
  double row_count = 0;
  double bin_count = 0;
  double sum = 0;
  double squares = 0;
  double fitted = 0;
  for (std::size_t offset = 0; offset < table.counts.size(); offset += table.group_count) {
    double bin_rows = 0;
    double bin_sum = 0;
    for (std::size_t group = 0; group < table.group_count; ++group) {
      const double value = get_value(group);
      bin_rows += table.counts[offset + group];
      bin_sum += table.counts[offset + group] * value;
      squares += table.counts[offset + group] * value * value;
    }
    if (bin_rows == 0) continue;
    ++bin_count;
    row_count += bin_rows;
    sum += bin_sum;
    fitted += bin_sum * bin_sum / bin_rows;
  }
  const double total_squares = squares - sum * sum / row_count;
  if (!(total_squares > 0) || row_count <= bin_count) return 0;
  return 1 - (squares - fitted) / (row_count - bin_count) / (total_squares / (row_count - 1));
}

struct GroupRate {
  double sum = 0;
  double row_count = 0;

  void add(double value) {
    sum += value;
    ++row_count;
  }
};

// Indexed by output, then by group.
using GroupRates = std::vector<std::vector<GroupRate>>;

std::optional<double> compute_max_difference(const GroupRates& rates) {
  std::optional<double> max_difference;
  for (const std::vector<GroupRate>& output_rates : rates) {
    std::vector<double> means;
    for (const auto& [sum, row_count] : output_rates)
      if (row_count >= kMinRowsPerGroupRate) means.push_back(sum / row_count);
    if (means.size() < 2) continue;
    const auto [low, high] = std::ranges::minmax(means);
    max_difference = std::max(max_difference.value_or(0), high - low);
  }
  return max_difference;
}

}  // namespace

double compute_association(const SensitiveGroups& groups, RowSpan rows,
                           std::span<const std::uint8_t> bins, std::size_t bin_count,
                           bool categorical) {
  const ContingencyTable table = cross_tabulate(groups, rows, bins, bin_count, categorical);
  double max_r2 = groups.ordered ? compute_adjusted_r2(table, [](auto group) { return group; }) : 0;
  for (std::size_t k = 0; k < table.group_count; ++k)
    max_r2 = std::max(max_r2, compute_adjusted_r2(table, [&](auto group) { return group == k; }));
  return std::sqrt(std::clamp(max_r2, 0.0, 1.0));
}

Disparity compute_disparity(const SensitiveGroups& groups, const Target& target, RowSpan rows,
                            std::span<const double> predicted) {
  const std::size_t output_count = target.output_count();
  GroupRates selection_rates(output_count, std::vector<GroupRate>(groups.names.size()));
  GroupRates recall_rates = selection_rates;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::uint8_t group = groups.row_to_group[rows[i]];
    if (group == SensitiveGroups::kMissing) continue;
    if (target.class_count == 0) {
      selection_rates[0][group].add(predicted[i]);
      continue;
    }
    const auto row_values = predicted.subspan(i * output_count, output_count);
    const std::size_t argmax = std::ranges::max_element(row_values) - row_values.begin();
    const auto true_class = static_cast<std::size_t>(target.values[rows[i]]);
    for (std::size_t k = 0; k < output_count; ++k) selection_rates[k][group].add(argmax == k);
    recall_rates[true_class][group].add(argmax == true_class);
  }
  return {compute_max_difference(selection_rates), compute_max_difference(recall_rates)};
}

}  // namespace lakelift
