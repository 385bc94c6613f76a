#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>

#include "index/index.h"
#include "io/typed_reader.h"
#include "plan/plan.h"

namespace lakelift {

// Opens a lake table in which at least the columns in `projection` are readable. Thread-safe.
using TableOpener = std::function<std::shared_ptr<const TypedTable>(
    const TableName& name, const ColumnFilter& projection)>;

// Return an opener for the tables in `index`, which must outlive it.
ParentOpener make_parent_opener(const Index& index);
TableOpener make_index_opener(const Index& index);

// The lake tables that `plans` read, each opened once and validated against them. Thread-safe.
class PlanTables {
 public:
  // Throws InputError if a column is missing or its type has changed.
  PlanTables(std::span<const FeaturePlan> plans, const TableOpener& open);

  // Returns the table of `join`, unpivoted if `join.unpivot_pattern` is set.
  const TypedTable& get_table(const JoinPlan& join) const {
    return *tables_.at({join.table, join.unpivot_pattern});
  }

  // Returns an opener for the parents that date the plans' rows. This object must outlive it.
  ParentOpener make_parent_opener() const {
    return [this](const TableName& name) { return tables_.at({name, ""}); };
  }

  // Returns user-facing warnings about how the columns were parsed.
  const std::set<std::string>& warnings() const { return warnings_; }

 private:
  std::map<std::pair<TableName, std::string>, std::shared_ptr<const TypedTable>> tables_;
  std::set<std::string> warnings_;
};

}  // namespace lakelift
