#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <Eigen/Core>

#include "table/feature.h"

// Encodes features for a linear model.

namespace lakelift {

// Returns an indicator for each of the `max_columns` most frequent categories of `feature`, or only
// one if it is binary. A missing value is 0 in all of them.
std::vector<std::vector<double>> one_hot_encode(const Feature& feature, std::size_t max_columns);

// Returns `values` with mean 0 and norm 1. Missing values are imputed with the mean.
Eigen::VectorXf standardize_column(std::span<const double> values);

// Returns up to `max_columns` standardized columns: one per numeric or binary feature, and one per
// frequent category of the others. `features` must not be empty.
Eigen::MatrixXf make_design_matrix(std::span<const Feature> features, std::size_t max_columns);

}  // namespace lakelift
