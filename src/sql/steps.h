#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "execution/plan_tables.h"
#include "sql/scan.h"
#include "sql/script.h"

// The script steps that a plan compiles to. In order, they read a lake table (lake_table.cpp),
// prepare its rows for one join (lake_side.cpp), and follow the join path (path_steps.cpp).

namespace lakelift::sql {

// A step that holds a lake table's parsed values. Numbers are DOUBLE, as are dates (seconds since
// 1970). Columns are named by get_column_alias().
struct TableStep {
  std::string name;
  std::vector<ColumnType> types;    // of every column in the file
  std::filesystem::path directory;  // argument for Script::run()
  std::string assertion;            // a predicate that raises an error if the table has no rows
};

// Adds steps that read the `projection` columns as lakelift does. Reads the file with DuckDB and
// adds a special case for each difference (header, non-data rows, null markers, unusual formats).
// Throws InputError, without the path, if the results still differ.
TableStep add_table_steps(Script& script, const LakeSource& table, const ColumnFilter& projection);

// Generates the SQL that normalizes the cells of one pair of key columns to keys.
struct KeyNormalizer {
  bool has_dates = false;         // the lake column contains dates
  std::string exact_keys_step{};  // step listing the keys that must match exactly, or empty

  // Returns an expression for the key of the text expression `cell`.
  std::string build_key(const std::string& cell, DecimalMark mark = DecimalMark::point) const;

  // Returns an expression for `key`, or for its raw value `cell` if that must match exactly.
  std::string preserve_exact_key(const std::string& key, const std::string& cell) const;
};

// A lake table as the script and as lakelift read it.
struct ExportedTable {
  const TableStep* step;
  const TypedTable* table;
};

// The right side of a join: the rows of a lake table that satisfy its filters.
struct LakeSide {
  // A step with the table's values, the keys k1, k2, ..., and, if the join needs them, the columns
  // `point`, `available` (the availability time) and `valid_until` (exclusive; null if open).
  std::string step_name;
  std::vector<KeyNormalizer> normalizers;  // one per key pair
  std::string last_time_step;  // temporal joins only: the latest row time in the unfiltered table
};

// Adds the steps for the right side of `join` and runs them once. `tables` holds the table of
// `join`, then each of its parents. Throws InputError if the steps cannot parse a key or a time.
LakeSide add_lake_side(Script& script, const JoinPlan& join, std::span<const ExportedTable> tables);

// Returns an expression that formats `value` as an output table does, up to key normalization.
std::string build_formatted_value(const std::string& value, const ColumnInfo& column);

// Returns an expression for the parent code of `cell`, or `cell` itself if `trim_count` is zero.
std::string build_parent_code(const std::string& cell, int trim_count);

// Compiles a join path to script steps that mirror TableJoin. Input rows that are equal in
// every column that the path reads form one probe.
class PathSteps {
 public:
  // `input_step` holds the input table and `lakelift_row`. `sides` has one entry per join.
  PathSteps(Script& script, const std::string& input_step, const JoinPath& path,
            std::span<const LakeSide> sides, const PlanTables& lake);

  // Returns the name of the step that maps each `lakelift_row` to its `probe`.
  const std::string& rows_step() const { return rows_step_; }

  // Returns a query for (probe, value). The value of a probe that is absent from it is null.
  std::string build_values_query(const FeaturePlan& plan) const;

 private:
  void add_probes(const std::string& input_step, const JoinPath& path);
  void add_left_side(const JoinPlan& join, std::span<const KeyNormalizer> normalizers,
                     bool is_first_join);
  void add_nearest(const JoinPlan& join);
  void add_lookup(const JoinPlan& lookup, const JoinPlan& next);
  std::string build_join_clause(const JoinPlan& join) const;
  std::string build_last_time_query(const JoinPlan& join, const std::string& aggregates,
                                    const std::string& predicate) const;
  std::string build_aggregate_query(const FeaturePlan& plan) const;

  Script& script_;
  const PlanTables& lake_;
  std::string rows_step_;
  std::string probes_step_;  // has l1, l2, ...: the left values of the next join
  std::map<TimeColumnSpec, std::string> timestamps_steps_;  // by input time column
  // The steps of the most recently added join.
  std::string left_step_;
  std::string right_step_;
  std::string last_time_step_;
};

}  // namespace lakelift::sql
