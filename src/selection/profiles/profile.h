#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "features/candidate_set.h"
#include "plan/plan.h"
#include "selection/search.h"
#include "table/feature.h"
#include "table/order_index.h"

namespace lakelift {

// A candidate column on a sample of the input rows.
struct CandidateSample {
  const FeaturePlan& plan;
  const Feature& feature;
  OrderIndex order;   // of `feature`
  double match_rate;  // over all rows
};

// One of METAM's data profiles: a cheap estimate of a candidate's utility that needs no scorer. To
// add one, implement this interface and add it to the list passed to the selector.
class Profile {
 public:
  virtual ~Profile() = default;

  // Returns a value in [0, 1]; higher is better. Must be deterministic and thread-safe.
  virtual double measure(const CandidateSample& candidate) const = 0;
};

using Profiles = std::vector<std::unique_ptr<Profile>>;

// The absolute Spearman or rank-biserial coefficient with `target` (if categorical, with its most
// correlated class), scaled down by the fraction of null rows.
std::unique_ptr<Profile> make_correlation_profile(const Feature& target);

// The mutual information of the binned candidate and the binned `target`, corrected for bias.
std::unique_ptr<Profile> make_mutual_information_profile(const Feature& target);

// The word overlap of the candidate's file and column names with `input_names`.
std::unique_ptr<Profile> make_metadata_profile(std::span<const std::string> input_names);

// The fraction of rows that are not null.
std::unique_ptr<Profile> make_overlap_profile();

// Computes each profile of each candidate (line 2 of METAM's Algorithm 1). `sample` lists the rows
// that `profiles` were built for.
ProfileMatrix measure_profiles(const CandidateSet& candidates,
                               const std::function<const FeaturePlan&(std::size_t)>& get_plan,
                               std::span<const std::uint32_t> sample, const Profiles& profiles);

}  // namespace lakelift
