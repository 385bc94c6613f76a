#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "catalog/catalog.h"
#include "catalog/corrections_errors.h"
#include "table/input_table.h"

namespace lakelift {

// A table that a catalog file names, with the tests of its contents that the file's entries need.
// A view: the constructor's arguments must outlive it. Not thread-safe.
class CorrectedTable {
 public:
  // The lake table `table` of `uncorrected`, a catalog without corrections.
  CorrectedTable(const Catalog& uncorrected, std::size_t table);
  explicit CorrectedTable(const InputTable& input);

  const std::string& label() const { return label_; }

  // Throws InputError, with the nearest names, if the table has no column `name`. The other methods
  // take only names that have passed this check.
  void check_column(const std::string& name, const EntryPath& path);
  const ColumnInfo& get_column(const std::string& name) const;

  // Returns whether the column `name` holds dates, or numbers or text that are read as times.
  bool holds_times(const std::string& name) const;
  // Returns whether the time in `end` is before that in the `start` columns in most of the rows
  // that have both.
  bool has_inverted_intervals(std::span<const std::string> start, const std::string& end) const;
  // Returns a value of `columns` that is in several rows, ignoring rows with a null in any of them.
  std::optional<std::string> find_duplicate(std::span<const std::string> columns) const;
  // Returns whether any value of `columns` equals, as a join key, one of `other_columns` in
  // `other`.
  bool shares_value(std::span<const std::string> columns, const CorrectedTable& other,
                    std::span<const std::string> other_columns) const;

  // Return whether inference gives the same fact. False for the input table.
  bool is_inferred_role(const std::string& name, ColumnRole role) const;
  bool is_inferred_primary_key(std::span<const std::string> columns) const;
  bool is_inferred_foreign_key(const RelationshipCorrection& relationship) const;
  // Returns whether inference uses the column `name` to date rows or cells.
  bool is_inferred_time(const std::string& name) const;
  bool is_inferred_interval(std::span<const std::string> start, const std::string& end) const;

 private:
  std::string label_;
  const Catalog* uncorrected_ = nullptr;  // null for the input table
  std::size_t lake_index_ = 0;
  const InputTable* input_ = nullptr;
  std::unique_ptr<TableInfo> input_info_;  // has details only of the checked columns
  std::unique_ptr<TypedTable> contents_;
};

}  // namespace lakelift
