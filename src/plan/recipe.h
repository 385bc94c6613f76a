#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lakelift/recipe.h"
#include "plan/plan.h"
#include "plan/profile.h"

namespace lakelift {

inline constexpr std::string_view kRecipeFormat = "lakelift-recipe";
// Users keep recipes, so every released version must remain readable.
inline constexpr int kRecipeVersion = 2;

struct RecipeColumn {
  std::string name;
  FeaturePlan plan;
  double match_rate = 0;  // measured at discovery time
  bool operator==(const RecipeColumn&) const = default;
};

struct Recipe::Data {
  std::vector<RecipeColumn> columns;
  std::vector<TableProfile> tables{};  // a table without a profile is not checked for drift
};

inline std::vector<FeaturePlan> list_plans(std::span<const RecipeColumn> columns) {
  std::vector<FeaturePlan> plans;
  plans.reserve(columns.size());
  for (const RecipeColumn& column : columns) plans.push_back(column.plan);
  return plans;
}

}  // namespace lakelift
