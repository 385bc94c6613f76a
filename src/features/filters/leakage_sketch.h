#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "features/candidate.h"
#include "stats/linear_algebra.h"

namespace lakelift {

// Approximates the rank correlation of a candidate with several responses on a few input rows.
// correlate() is thread-safe.
class CorrelationSketch {
 public:
  struct Correlation {
    double coefficient = 0;     // the largest magnitude among the responses
    std::size_t row_count = 0;  // on which the candidate is not null
  };

  CorrelationSketch() = default;
  // `rows` has at most kLeakSampleRows entries.
  explicit CorrelationSketch(std::vector<std::uint32_t> rows) : rows_(std::move(rows)) {}

  // `values` has one entry per row of the sketch. A duplicate of an earlier response is dropped.
  void add_response(std::span<const double> values);

  Correlation correlate(const BinsByRow& bins) const;

 private:
  std::vector<std::uint32_t> rows_;
  FloatColumns responses_;  // ranks, centered and of unit norm
};

}  // namespace lakelift
