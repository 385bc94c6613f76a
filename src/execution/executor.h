#pragma once

#include <span>
#include <string>
#include <vector>

#include "execution/key_join.h"
#include "execution/plan_tables.h"
#include "execution/probe_side_cache.h"
#include "table/added_column.h"
#include "table/input_table.h"

namespace lakelift {

// The values of one plan for the input rows, and statistics of its joins.
struct ExecutedFeature {
  AddedColumn column;                 // its name is empty
  bool fans_out = false;              // some input row matched several lake rows
  std::size_t matched_row_count = 0;  // input rows that got a non-null value from the lake
  std::vector<FuzzyMatch> fuzzy_examples{};
  std::vector<std::string> unmatched_examples{};
  // For as-of joins.
  DataAges max_ages{};              // over the input rows that have a value, stale or not
  std::size_t stale_row_count = 0;  // input rows whose value is null because of the plan's limits
};

// Runs the input side of execute_plans(), which can overlap with reading the lake.
void prepare_probes(std::span<const FeaturePlan> plans, const ProbeSideCache& input);

// Executes `plans` for the input rows. All output tables are computed here, whether from the index
// or from the lake's files, so `apply` returns the same values as `discover`.
// Throws InputError if the input table lacks a column or has a date that cannot be parsed.
std::vector<ExecutedFeature> execute_plans(std::span<const FeaturePlan> plans,
                                           const ProbeSideCache& input, const PlanTables& lake);

// As above, but reads the lake tables from `index` and caches nothing between calls.
std::vector<ExecutedFeature> execute_plans(std::span<const FeaturePlan> plans,
                                           const InputTable& table, const Index& index);

}  // namespace lakelift
