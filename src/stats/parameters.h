#pragma once

#include <cstddef>

// The thresholds of the statistical kernels. All are set by hand, with no benchmark.

namespace lakelift {

// --- Outliers ---

constexpr std::size_t kMinWinsorizedRows = 16;
// Each trimmed tail has sqrt(rows) / this many rows, as a larger table can learn more of its tail.
constexpr double kWinsorizedTailDivisor = 4;

// --- Gram-Schmidt: fractions of a column's variance that the earlier columns leave unexplained ---

// Lower bounds that keep a linearly dependent column from contributing its rounding errors.
constexpr float kSpanVarianceFloor = 1e-3F;
constexpr float kWhiteningVarianceFloor = 1e-4F;
// A basis skips a column with less: binning alone leaves this much unexplained by a column's copy.
constexpr float kMinBasisResidualVariance = 2e-3F;

}  // namespace lakelift
