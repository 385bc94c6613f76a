#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "base/cache.h"
#include "objectives/causal/causal_data.h"
#include "stats/linear_algebra.h"

// Conditional independence: a likelihood-ratio test of the partial correlation of normal scores
// or, for categorical variables, Bartlett's test of the canonical correlations of their indicators.

namespace lakelift {

struct DependenceResult {
  double neg_log_p = 0;    // -log(p-value)
  double correlation = 0;  // partial; if categorical, the largest canonical correlation (unsigned)
  std::size_t unit_count = 0;  // the number of observations used
};

// Returns -log of the probability that a chi-squared variable exceeds `statistic`.
double compute_chi_squared_neg_log_p(double statistic, std::size_t degrees_of_freedom);

// Tests `x` against `y` on the units that have values for all variables. Skips any variable of
// `conditioned_on` that would leave too few units, since a test without power always shows
// independence. The p-value is corrected for clustering and rare values.
DependenceResult test_independence(const CausalData& data, VariableId x, VariableId y,
                                   std::span<const VariableId> conditioned_on);

// Returns whether `x` and `y` are almost perfectly correlated across rows.
bool are_near_duplicates(const CausalData& data, VariableId x, VariableId y);

// The residuals of `y` on `conditioned_on`, precomputed for testing many variables. Thread-safe.
class Residualizer {
 public:
  // Also drops the units for which `partner` is missing.
  Residualizer(const CausalData& data, VariableId y, std::span<const VariableId> conditioned_on,
               const RowGrouping& units, std::optional<VariableId> partner = std::nullopt);

  // A fast, liberal test: imputes missing values with the mean and treats units as independent.
  DependenceResult screen(VariableId x) const;

  // The full test. `x` must be the constructor's `partner`.
  DependenceResult test(VariableId x) const;

 private:
  OrthonormalBasis compute_residual_basis(FloatColumns columns) const;
  DependenceResult run_bartlett_test(const OrthonormalBasis& x, double inflation) const;

  const CausalData& data_;
  VariableId y_id_;
  const RowGrouping& units_;
  std::vector<std::uint32_t> observed_;  // indexes into `units_`
  OrthonormalBasis covariates_;
  OrthonormalBasis y_residuals_;
};

// A test result with its conditioning set.
struct ConditionalDependence : DependenceResult {
  VariableIds conditioned_on;
};

// Runs conditional independence tests on `data` and caches their results. Thread-safe.
class IndependenceTester {
 public:
  explicit IndependenceTester(const CausalData& data) : data_(data) {}

  const CausalData& data() const { return data_; }
  std::size_t test_count() const { return test_count_; }

  // Returns the cached result of test_independence(), in any order of the arguments.
  const DependenceResult& test(VariableId a, VariableId b, VariableIds conditioned_on) const;

  // Returns the least significant test of `a` and `b` given all of `others` or up to three of them,
  // as in the PC algorithm. Stops once a test's -log(p) is below `critical_value`.
  ConditionalDependence find_weakest_test(VariableId a, VariableId b, VariableIds others,
                                          double critical_value) const;

 private:
  const CausalData& data_;
  mutable ConcurrentCache<std::tuple<VariableId, VariableId, VariableIds>, DependenceResult> cache_;
  mutable std::atomic<std::size_t> test_count_ = 0;
};

}  // namespace lakelift
