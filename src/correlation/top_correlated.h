#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "distributed/sharded_index.h"
#include "plan/plan.h"
#include "table/input_table.h"

namespace lakelift {

// The parameters of find_top_correlated().
struct CorrelationQuery {
  std::vector<std::size_t> key;  // columns of the input table
  std::vector<double> target;    // NaN for null
  std::size_t min_rows = 0;      // labeled rows in which a column must be non-null
  std::size_t max_tables = 0;    // COCOA's k_t
  std::size_t max_columns = 0;   // COCOA's k_c
  CatalogSettings catalog{};
};

// The rank correlation of a lake column with the target: Spearman's, or rank-biserial for text.
struct Correlation {
  double coefficient = 0;
  std::optional<std::string> category;  // for text: the category that `coefficient` refers to
  std::size_t row_count = 0;  // input rows where both the target and the column are non-null
};

struct CorrelatedColumn {
  FeaturePlan plan;
  Correlation correlation;
};

// Runs COCOA: among the tables that overlap most with the key, returns the columns with the largest
// absolute correlation with the target.
std::vector<CorrelatedColumn> find_top_correlated(const Sharded<const IndexShard>& shards,
                                                  std::shared_ptr<const InputTable> table,
                                                  const CorrelationQuery& query);

}  // namespace lakelift
