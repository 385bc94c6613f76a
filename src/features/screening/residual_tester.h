#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "features/candidate.h"
#include "features/screening/shape_fit.h"
#include "stats/linear_algebra.h"
#include "stats/residuals.h"

namespace lakelift {

// Tests the association between a candidate and residuals, robustly to outliers, rare values and
// correlated rows. A column with one value for each of 30 countries counts as 30 observations,
// regardless of the row count.
//
// Each test returns the squared z-score with the same tail probability. It is the minimum over the
// choices of independent unit: rows, the candidate's groups, and each clustering's clusters.
class ClusterRobustTest {
 public:
  // `observations` must outlive it. `grouping` is the candidate's.
  ClusterRobustTest(const Observations& observations, const RowGrouping& grouping);

  // Tests for a positive slope of `residuals` on `values`. Both must be centered.
  float test_numeric(FloatSpan values, FloatSpan residuals) const;

  // Tests whether the mean of `residuals` differs between categories.
  float test_categorical(const BinsByRow& bins, FloatSpan residuals) const;

 private:
  const Observations& observations_;
  RowClustering groups_;
};

// A candidate's distribution over the observed rows. Does not depend on the target.
struct CandidateMoments {
  ShapeMoments shape{};                 // if numeric
  std::vector<float> category_sizes{};  // if categorical
};

// One output's residuals, summed over the groups of one grouping.
struct GroupResiduals {
  GroupWeights sums;
  float between_sum_squares = 0;  // the sum of squares that the group means explain
  float group_count = 0;          // non-empty groups
  float noise_floor = 0;          // the sum of squares that a random line would explain
};

// Fits `candidate` to `residuals`. See fit_shape() for `unexplained_fraction` and `ridge`.
ShapeFit fit_candidate(const Candidate& candidate, const CandidateMoments& moments,
                       const GroupResiduals& residuals, float unexplained_fraction, float ridge);

// Tests single candidates against residuals. Its arguments must outlive it. Thread-safe.
class ResidualTester {
 public:
  ResidualTester(std::span<const RowGrouping> groupings, const Observations& observations);

  CandidateMoments compute_moments(const Candidate& candidate) const;
  GroupResiduals sum_by_group(std::size_t grouping, FloatSpan residuals) const;

  // Returns the squared z-score (ClusterRobustTest) of `candidate` conditional on `selected`, minus
  // a degrees-of-freedom penalty. `selected` must already be projected out of `residuals`.
  float compute_test_statistic(const Candidate& candidate, float unexplained_fraction,
                               const Residuals& residuals, const LinearSpan& selected) const;

  // Encodes `candidate` for a linear model: a number as its centered rank, with 0 for null; a
  // category as its mean of the output that the categories explain best.
  std::vector<float> encode_linear(const Candidate& candidate, const Residuals& residuals) const;

 private:
  std::vector<float> compute_fitted_values(const Candidate& candidate, const ShapeMoments& moments,
                                           const ShapeFit& shape) const;

  std::span<const RowGrouping> groupings_;
  const Observations& observations_;
  std::vector<GroupWeights> counts_;  // by grouping
};

}  // namespace lakelift
