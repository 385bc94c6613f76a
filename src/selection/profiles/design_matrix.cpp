#include "selection/profiles/design_matrix.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <utility>

#include "selection/parameters.h"

namespace lakelift {

std::vector<std::vector<double>> one_hot_encode(const Feature& feature, std::size_t max_columns) {
  std::map<double, std::size_t> counts;
  for (const double value : feature.values)
    if (!std::isnan(value)) ++counts[value];
  std::vector<std::pair<double, std::size_t>> categories(counts.begin(), counts.end());
  std::ranges::stable_sort(categories, std::greater(), [](auto& entry) { return entry.second; });
  categories.resize(categories.size() == 2 ? 1 : std::min(categories.size(), max_columns));

  std::vector<std::vector<double>> indicators;
  for (const auto& [category, count] : categories)
    for (double& value : indicators.emplace_back(feature.values)) value = value == category;
  return indicators;
}

Eigen::VectorXf standardize_column(std::span<const double> values) {
  const Eigen::Map<const Eigen::ArrayXd> array(values.data(), std::ssize(values));
  const double finite_count = std::max<double>(1, array.isFinite().count());
  const double mean = array.isFinite().select(array, 0).sum() / finite_count;
  const Eigen::VectorXd centered = array.isFinite().select(array - mean, 0);
  return centered.stableNormalized().cast<float>();
}

Eigen::MatrixXf make_design_matrix(std::span<const Feature> features, std::size_t max_columns) {
  std::vector<Eigen::VectorXf> columns;
  for (const Feature& feature : features) {
    if (!feature.categorical) {
      columns.push_back(standardize_column(feature.values));
      continue;
    }
    for (const auto& indicator : one_hot_encode(feature, kMaxOneHotColumnsPerFeature))
      columns.push_back(standardize_column(indicator));
  }
  Eigen::MatrixXf matrix(features.front().values.size(), std::min(columns.size(), max_columns));
  for (Eigen::Index k = 0; k < matrix.cols(); ++k) matrix.col(k) = columns[k];
  return matrix;
}

}  // namespace lakelift
