#include "objectives/causal/independence.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <utility>

#include <boost/math/special_functions/gamma.hpp>

#include "base/parallel.h"
#include "features/similarity.h"
#include "objectives/parameters.h"

namespace lakelift {
namespace {

// The two vectors of a correlation: centered, with unit length.
struct CanonicalVariates {
  std::vector<float> x;
  std::vector<float> y;
};

// The units (groups of `grouping`) that the variates have values for.
struct ObservedUnits {
  const RowGrouping& grouping;
  std::span<const std::uint32_t> units;
};

// A partition of the units into clusters.
class UnitClusters {
 public:
  template <typename GetCluster>
  UnitClusters(const ObservedUnits& observed, std::size_t cluster_count, GetCluster get_cluster)
      : cluster_count_(cluster_count) {
    std::vector<double> sizes(cluster_count);
    unit_clusters_.reserve(observed.units.size());
    for (const std::uint32_t unit : observed.units)
      ++sizes[unit_clusters_.emplace_back(get_cluster(observed.grouping.first_rows[unit]))];
    for (const double size : sizes) {
      pair_count_ += size * (size - 1);
      non_empty_count_ += size > 0;
    }
  }

  std::size_t non_empty_count() const { return non_empty_count_; }

  // Returns 1 + (m - 1) times both intraclass correlations, for clusters of m units; or 1 unless
  // the residual of `y` on `x` is significantly clustered, since a true effect also clusters `y`.
  double compute_inflation(std::span<const float> x, std::span<const float> y) const {
    if (pair_count_ == 0) return 1;
    const float correlation = dot(x, y);
    std::vector<float> residuals(y.size());
    for (std::size_t i = 0; i < y.size(); ++i) residuals[i] = y[i] - correlation * x[i];
    const double standard_error = std::sqrt(2 * pair_count_) / y.size();
    if (sum_pair_products(residuals) <=
        kMinIntraclassZScore * standard_error * dot(residuals, residuals))
      return 1;
    return 1 + std::max(0.0, sum_pair_products(x)) * sum_pair_products(y) * y.size() / pair_count_;
  }

 private:
  // Returns the sum of the products of `values` over all pairs of units in the same cluster.
  double sum_pair_products(std::span<const float> values) const {
    std::vector<float> sums(cluster_count_);
    for (std::size_t i = 0; i < values.size(); ++i) sums[unit_clusters_[i]] += values[i];
    return dot(sums, sums) - dot(values, values);
  }

  std::size_t cluster_count_;
  std::vector<std::uint32_t> unit_clusters_;
  double pair_count_ = 0;
  std::size_t non_empty_count_ = 0;
};

// Each correction below for dependent or skewed data is a variance inflation factor of at least 1,
// by which the number of units is divided.

double compute_tie_inflation(const CausalVariable& variable, std::span<const float> values,
                             std::span<const float> other_values, const ObservedUnits& observed) {
  if (variable.categorical) return 1;
  const UnitClusters ties(observed, 256, [&](std::uint32_t row) {
    return variable.bins[variable.grouping->row_groups[row]];
  });
  if (ties.non_empty_count() < kMinTieClusterCount) return 1;
  return ties.compute_inflation(values, other_values);
}

double sum_cubes(std::span<const float> values) {
  std::vector<float> squares(values.size());
  std::ranges::transform(values, squares.begin(), [](float value) { return value * value; });
  return dot(squares, values);
}

// Returns the largest Moulton factor over the clusterings of `data`. Ties in a numeric variable
// count as a clustering too: a state-level value may be joined to the rows by county.
double compute_cluster_inflation(const CausalData& data, VariableId x, VariableId y,
                                 const CanonicalVariates& variates, const ObservedUnits& observed) {
  double inflation =
      std::max({1.0, compute_tie_inflation(data.variables[x], variates.x, variates.y, observed),
                compute_tie_inflation(data.variables[y], variates.y, variates.x, observed)});
  for (const RowGrouping& clustering : data.clusterings) {
    const UnitClusters clusters(observed, clustering.group_count,
                                [&](std::uint32_t row) { return clustering.row_groups[row]; });
    inflation = std::max({inflation, clusters.compute_inflation(variates.x, variates.y),
                          clusters.compute_inflation(variates.y, variates.x)});
  }
  return inflation;
}

// Returns a factor that replaces the normal tail by a Poisson tail of the same skewness. Two rare
// values coincide by chance far more often than the normal approximation predicts.
double compute_skew_inflation(const CanonicalVariates& variates) {
  // The z-score times its skewness under permutation. For two indicators, this is the relative
  // excess of their co-occurrences over the expected number.
  const double excess = dot(variates.x, variates.y) * sum_cubes(variates.x) *
                        sum_cubes(variates.y) * variates.x.size();
  if (excess < 1e-3) return 1;
  return excess * excess / (2 * ((1 + excess) * std::log1p(excess) - excess));
}

std::vector<std::uint32_t> drop_missing_units(std::vector<std::uint32_t> units,
                                              const FloatColumns& columns) {
  std::erase_if(units, [&](auto u) { return columns.empty() || std::isnan(columns[0][u]); });
  return units;
}

// Returns Wilks' lambda: the product of 1 - r² over the canonical correlations of `x` and `y`.
double compute_wilks_lambda(const OrthonormalBasis& x, const OrthonormalBasis& y) {
  // Cholesky factorization of I - C'C, where C holds the correlations between the two bases.
  FloatColumns cross;
  for (const std::vector<float>& a : x.directions()) {
    cross.emplace_back();
    for (const std::vector<float>& b : y.directions()) cross.back().push_back(dot(a, b));
  }
  const std::size_t n = cross.size();
  std::vector<double> factor(n * n);
  double lambda = 1;
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      double entry = (i == j ? 1.0 : 0.0) - dot(cross[i], cross[j]);
      for (std::size_t k = 0; k < j; ++k) entry -= factor[i * n + k] * factor[j * n + k];
      factor[i * n + j] = i == j ? std::sqrt(std::max(entry, 1e-6)) : entry / factor[j * n + j];
    }
    lambda *= factor[i * n + i] * factor[i * n + i];
  }
  return lambda;
}

// Returns the first pair of canonical variates of `x` and `y`, by power iteration.
CanonicalVariates compute_leading_variates(const OrthonormalBasis& x, const OrthonormalBasis& y) {
  CanonicalVariates pair{x.directions().front(), y.directions().front()};
  if (x.rank() == 1 && y.rank() == 1) return pair;
  const int iteration_count = x.rank() == 1 || y.rank() == 1 ? 1 : kCanonicalPowerIterations;
  for (int iteration = 0; iteration < iteration_count; ++iteration) {
    pair.y = y.project_normalized(pair.x);
    pair.x = x.project_normalized(pair.y);
  }
  return pair;
}

// Returns each of `sets` extended by each element of `ids` greater than its last. All are sorted.
std::vector<VariableIds> extend_subsets(std::span<const VariableIds> sets, const VariableIds& ids) {
  std::vector<VariableIds> extended;
  for (const VariableIds& set : sets) {
    for (const VariableId id : ids)
      if (set.empty() || id > set.back()) extended.emplace_back(set).push_back(id);
  }
  return extended;
}

}  // namespace

double compute_chi_squared_neg_log_p(double statistic, std::size_t degrees_of_freedom) {
  if (!(statistic > 0)) return 0;
  using Policy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  const double shape = degrees_of_freedom / 2.0;
  const double half = statistic / 2;
  if (half < 600) return -std::log(boost::math::gamma_q(shape, half, Policy()));
  // The tail probability underflows a double here, so use the first term of its expansion.
  return half - (shape - 1) * std::log(half) + boost::math::lgamma(shape, Policy());
}

DependenceResult test_independence(const CausalData& data, VariableId x, VariableId y,
                                   std::span<const VariableId> conditioned_on) {
  return Residualizer(data, y, conditioned_on, data.get_test_units(x, y), x).test(x);
}

bool are_near_duplicates(const CausalData& data, VariableId x, VariableId y) {
  const DependenceResult result = Residualizer(data, y, {}, *data.row_grouping, x).test(x);
  return result.unit_count >= kMinNearDuplicateUnits &&
         std::abs(result.correlation) >= kNearDuplicateSimilarity;
}

Residualizer::Residualizer(const CausalData& data, VariableId y,
                           std::span<const VariableId> conditioned_on, const RowGrouping& units,
                           std::optional<VariableId> partner)
    : data_(data), y_id_(y), units_(units), observed_(units.group_count) {
  FloatColumns y_columns = encode_variable(data.variables[y], units);
  std::iota(observed_.begin(), observed_.end(), 0);
  observed_ = drop_missing_units(std::move(observed_), y_columns);
  if (partner)
    observed_ =
        drop_missing_units(std::move(observed_), encode_variable(data.variables[*partner], units));

  const auto min_units = static_cast<std::size_t>(kMinRetainedUnitFraction * observed_.size());
  FloatColumns covariates;
  for (const VariableId id : conditioned_on) {
    FloatColumns columns = encode_variable(data.variables[id], units, data.quadratic);
    std::vector<std::uint32_t> remaining = drop_missing_units(observed_, columns);
    if (remaining.size() <
        std::max(min_units, kMinUnitsPerCovariate * (covariates.size() + columns.size())))
      continue;
    observed_ = std::move(remaining);
    std::ranges::move(columns, std::back_inserter(covariates));
  }
  for (const auto& column : covariates) covariates_.add_column(gather(column, observed_));
  y_residuals_ = compute_residual_basis(std::move(y_columns));
}

OrthonormalBasis Residualizer::compute_residual_basis(FloatColumns columns) const {
  OrthonormalBasis basis;
  for (std::vector<float>& column : columns)
    basis.add_column(
        observed_.size() == column.size() ? std::move(column) : gather(column, observed_),
        covariates_);
  return basis;
}

// Divides the sample size by the variance inflation factor `inflation`.
DependenceResult Residualizer::run_bartlett_test(const OrthonormalBasis& x,
                                                 double inflation) const {
  if (x.rank() == 0 || y_residuals_.rank() == 0) return {.unit_count = observed_.size()};
  const double n = (static_cast<double>(observed_.size()) - covariates_.rank()) / inflation;
  const double statistic = -(n - (x.rank() + y_residuals_.rank() + 3) / 2.0) *
                           std::log(compute_wilks_lambda(x, y_residuals_));
  return {.neg_log_p = compute_chi_squared_neg_log_p(statistic, x.rank() * y_residuals_.rank()),
          .unit_count = observed_.size()};
}

DependenceResult Residualizer::screen(VariableId x) const {
  return run_bartlett_test(compute_residual_basis(encode_variable(data_.variables[x], units_)), 1);
}

DependenceResult Residualizer::test(VariableId x) const {
  const auto basis = compute_residual_basis(encode_variable(data_.variables[x], units_));
  DependenceResult result = run_bartlett_test(basis, 1);
  if (result.neg_log_p == 0) return result;
  const CanonicalVariates variates = compute_leading_variates(basis, y_residuals_);
  if (result.neg_log_p >= kIndependenceNegLogP) {
    const ObservedUnits observed{units_, observed_};
    const double inflation = compute_cluster_inflation(data_, x, y_id_, variates, observed);
    result = run_bartlett_test(basis, inflation * compute_skew_inflation(variates));
  }
  result.correlation = dot(variates.x, variates.y);
  return result;
}

const DependenceResult& IndependenceTester::test(VariableId a, VariableId b,
                                                 VariableIds conditioned_on) const {
  if (a > b) std::swap(a, b);
  std::ranges::sort(conditioned_on);
  return cache_.get({a, b, conditioned_on}, [&] {
    ++test_count_;
    return test_independence(data_, b, a, conditioned_on);
  });
}

ConditionalDependence IndependenceTester::find_weakest_test(VariableId a, VariableId b,
                                                            VariableIds others,
                                                            double critical_value) const {
  std::erase_if(others, [&](VariableId id) { return id == a || id == b; });
  std::ranges::sort(others);
  ConditionalDependence weakest{test(a, b, {}), {}};
  const auto test_sets = [&](const std::vector<VariableIds>& sets) {
    if (weakest.neg_log_p < critical_value) return;
    parallel_for(sets.size(), [&](std::size_t i) { test(a, b, sets[i]); });
    for (const VariableIds& set : sets) {
      const DependenceResult& result = test(a, b, set);
      if (result.neg_log_p < weakest.neg_log_p) weakest = {result, set};
    }
  };
  test_sets({others});
  std::vector<VariableIds> sets(1);
  for (std::size_t size = 1; size <= kMaxConditioningSetSize; ++size)
    test_sets(sets = extend_subsets(sets, others));
  return weakest;
}

}  // namespace lakelift
