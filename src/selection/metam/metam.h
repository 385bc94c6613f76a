#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "selection/search.h"

namespace lakelift {

struct MetamOptions {
  // The maximum cluster radius, in profile units.
  double epsilon = 0.05;
  // The number of single-candidate queries per round. Defaults to the cluster count, capped so that
  // the query budget allows one round per column.
  std::optional<std::size_t> tau;
  std::uint64_t seed = 0;

  // The paper's ablations; NcEq is both.
  bool equal_importance = false;  // Eq: no ranking by profiles, and no Thompson sampling
  bool no_clusters = false;       // Nc: each candidate is a separate cluster
};

// Algorithm 1 of "METAM: Goal-Oriented Data Discovery" (Galhotra, Gong and Castro Fernandez).
//
//   Line     In the paper                     Here
//   1        GENERATE-CANDIDATES              generate_features()
//   2        EVALUATE-PROFILE                 make_profiled_space()
//   3, 6-20  the loop                         MetamLoop, in metam.cpp
//   4, 12    JPSCORE                          QualityScores
//   5        CLUSTER-PARTITION                cluster_partition()
//   13       IDENTIFY-GROUP                   GroupSampler
//   21-23    CHECK-STOP-CRITERION, best set   BudgetedEvaluator
//   24       IDENTIFY-MINIMAL                 identify_minimal()
class Metam : public ProfileSearch {
 public:
  // Throws InputError if epsilon is not between 0 and 1, or tau is 0.
  explicit Metam(const MetamOptions& options = {});

  SearchResult search(const Scorer& scorer, const SearchSpace& space, const SearchBudget& budget,
                      Monitor& monitor) const override;

 private:
  MetamOptions options_;
};

}  // namespace lakelift
