#include "objectives/causal/causal_data.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include <boost/math/distributions/normal.hpp>

#include "objectives/parameters.h"

namespace lakelift {
namespace {

using BinValueTable = std::array<float, 256>;

BinValueTable make_normal_scores(int power) {
  BinValueTable scores{NAN};
  for (std::size_t bin = 1; bin < scores.size(); ++bin)
    scores[bin] = std::pow(quantile(boost::math::normal(), (bin - 0.5) / 255), power);
  return scores;
}

std::vector<std::uint8_t> list_frequent_categories(const CausalVariable& variable) {
  std::array<std::size_t, 256> counts{};
  for (const std::uint8_t bin : variable.bins) ++counts[bin];
  std::vector<std::uint8_t> frequent;
  for (std::size_t bin = 1; bin < counts.size(); ++bin)
    if (counts[bin] >= kMinGroupsPerIndicator) frequent.push_back(bin);
  std::ranges::stable_sort(frequent, std::greater(), [&](std::uint8_t bin) { return counts[bin]; });
  frequent.resize(std::min(frequent.size(), kMaxIndicatorCount));
  return frequent;
}

std::vector<float> compute_unit_means(const CausalVariable& variable, const BinValueTable& values,
                                      const RowGrouping& units) {
  const std::vector<std::uint32_t>& row_groups = variable.grouping->row_groups;
  std::vector<float> means(units.group_count);
  if (variable.grouping == &units) {
    for (std::size_t u = 0; u < means.size(); ++u) means[u] = values[variable.bins[u]];
  } else if (units.group_count == row_groups.size()) {
    for (std::size_t row = 0; row < means.size(); ++row)
      means[units.row_groups[row]] = values[variable.bins[row_groups[row]]];
  } else {
    std::vector<float> counts(units.group_count);
    for (std::size_t row = 0; row < row_groups.size(); ++row) {
      const std::uint8_t bin = variable.bins[row_groups[row]];
      if (bin == 0) continue;
      means[units.row_groups[row]] += values[bin];
      ++counts[units.row_groups[row]];
    }
    for (std::size_t u = 0; u < means.size(); ++u)
      means[u] = counts[u] > 0 ? means[u] / counts[u] : NAN;
  }
  return means;
}

}  // namespace

const RowGrouping& CausalData::get_test_units(VariableId a, VariableId b) const {
  // A tie goes to the later variable, the lake's, whose many columns then need no averaging.
  const RowGrouping& earlier = *variables[std::min(a, b)].grouping;
  const RowGrouping& later = *variables[std::max(a, b)].grouping;
  return earlier.group_count < later.group_count ? earlier : later;
}

FloatColumns encode_variable(const CausalVariable& variable, const RowGrouping& units,
                             bool quadratic) {
  FloatColumns columns;
  if (variable.categorical) {
    for (const std::uint8_t bin : list_frequent_categories(variable)) {
      BinValueTable indicator{NAN};
      indicator[bin] = 1;
      columns.push_back(compute_unit_means(variable, indicator, units));
    }
    return columns;
  }
  static const std::array powers{make_normal_scores(1), make_normal_scores(2)};
  columns.push_back(compute_unit_means(variable, powers[0], units));
  if (quadratic) columns.push_back(compute_unit_means(variable, powers[1], units));
  return columns;
}

}  // namespace lakelift
