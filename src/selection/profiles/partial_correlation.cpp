#include "selection/profiles/partial_correlation.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "features/screening/residual_tester.h"
#include "features/screening/screener.h"
#include "selection/parameters.h"
#include "selection/profiles/design_matrix.h"
#include "stats/linear_algebra.h"

namespace lakelift {
namespace {

// Ties get their mean rank. Missing values and categorical features are unchanged.
Feature rank_transform(Feature feature) {
  if (feature.categorical) return feature;
  std::vector<double> sorted = feature.values;
  std::erase_if(sorted, [](double value) { return std::isnan(value); });
  std::ranges::sort(sorted);
  for (double& value : feature.values) {
    if (std::isnan(value)) continue;
    const auto ties = std::ranges::equal_range(sorted, value);
    value = (ties.begin() - sorted.begin()) + ties.size() / 2.0;
  }
  return feature;
}

FloatColumns make_rank_columns(std::span<const Feature> features, std::size_t max_columns) {
  if (features.empty()) return {};
  std::vector<Feature> ranks(features.size());
  std::ranges::transform(features, ranks.begin(), rank_transform);
  const Eigen::MatrixXf matrix = make_design_matrix(ranks, max_columns);
  FloatColumns columns;
  for (const auto& column : matrix.colwise()) columns.emplace_back(column.begin(), column.end());
  return columns;
}

}  // namespace

PartialCorrelation::PartialCorrelation(const CandidateSet& candidates, RowList rows,
                                       const Feature& target,
                                       std::span<const Feature> base_features)
    : candidates_(candidates),
      observations_{.independent_count = rows.size(),
                    .null_model_residuals = make_rank_columns({&target, 1}, kMaxTargetOutputs)},
      base_columns_(make_rank_columns(
          base_features, std::min(kMaxControlColumns, rows.size() / kMinRowsPerControlColumn))) {
  observations_.rows = std::move(rows);
}

std::vector<float> PartialCorrelation::operator()(std::span<const CandidateId> selected) const {
  Screener screener(candidates_, observations_, 0);
  const ResidualTester tester(candidates_.groupings(), observations_);
  LinearSpan fit;
  for (const std::vector<float>& column : base_columns_) screener.partial_out(fit.add(column));
  for (const CandidateId id : selected)
    screener.partial_out(
        fit.add(tester.encode_linear(candidates_.load(id), observations_.null_model_residuals)));

  Residuals residuals = observations_.null_model_residuals;
  float squares = 0;
  for (std::vector<float>& output : residuals) {
    fit.project_out(output);
    squares += dot(output, output);
  }
  std::vector<float> correlations(candidates_.size());
  if (squares == 0) return correlations;
  const std::vector<ScreeningScore> scores = screener.screen(residuals);
  for (std::size_t id = 0; id < scores.size(); ++id)
    correlations[id] = std::sqrt(std::clamp(scores[id].penalized_gain / squares, 0.0F, 1.0F));
  return correlations;
}

}  // namespace lakelift
