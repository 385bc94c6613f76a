#pragma once

#include <span>
#include <vector>

#include "catalog/catalog.h"
#include "plan/plan.h"
#include "plan/profile.h"

namespace lakelift {

// Returns the catalog's facts and the profile of each lake table that `plans` read, sorted by name.
std::vector<TableProfile> profile_tables(std::span<const FeaturePlan> plans,
                                         const Catalog& catalog);

}  // namespace lakelift
