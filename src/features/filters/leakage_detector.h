#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "features/filters/leakage.h"
#include "features/filters/leakage_input.h"

namespace lakelift {

// Finds one kind of leakage among the candidates of a shard, in two steps: a prefilter on the bins
// of every candidate, then an exact check of the most suspicious. There may be thousands of strong
// columns, and exact values require executing the join again. Thread-safe.
class LeakDetector {
 public:
  virtual ~LeakDetector() = default;

  // Returns nullopt if the candidate is ruled out, and otherwise a score; lower is more suspicious.
  // The score must not depend on the shard's other tables.
  virtual std::optional<double> score_candidate(std::size_t candidate) const = 0;
  virtual std::optional<Leak> check_candidate(std::size_t candidate) const = 0;
};

// The arguments of these factories must outlive the detector.

// Detects a monotone transform of the target, or a pattern of missing values that restates it.
std::unique_ptr<LeakDetector> make_monotone_detector(const CandidateShard& shard,
                                                     const LeakageInput& input);
// Detects a column that equals the target in some of the rows.
std::unique_ptr<LeakDetector> make_partial_copy_detector(const CandidateShard& shard,
                                                         const LeakageInput& input);
// Detects a table that has the input rows among the several that their keys match.
std::unique_ptr<LeakDetector> make_superset_detector(const CandidateShard& shard,
                                                     const LeakageInput& input);
// Detects a statistic of the target by group.
std::unique_ptr<LeakDetector> make_group_statistic_detector(const CandidateShard& shard,
                                                            const LeakageInput& input);

}  // namespace lakelift
