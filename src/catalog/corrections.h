#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/table_roles.h"
#include "catalog/table_time.h"

// What the user's --catalog file states. A field that is set replaces inference. Tables are named
// by TableName::label(), and every name has been checked against the lake.

namespace lakelift {

// The name of the input table in a catalog file.
inline constexpr std::string_view kInputTableName = "$input";

// The evidence of every fact that comes from the file.
inline constexpr std::string_view kDeclaredEvidence = "declared with --catalog";

struct ColumnCorrection {
  std::string name;
  std::optional<ColumnRole> role{};
  std::optional<Availability> availability{};
  // A time column of the same table; set only with Availability::at_date. Naming the table's event
  // time is equivalent to Availability::with_row.
  std::optional<std::string> available_at{};
};

struct TableCorrection {
  std::string table;
  std::optional<std::vector<std::string>> primary_key{};  // empty if the table has none
  std::optional<TableKind> kind{};
  // One column, or year, month[, day[, hour]]. Empty if no column of the table dates its rows.
  std::optional<std::vector<std::string>> event_time{};
  std::optional<std::string> valid_to{};
  std::optional<Duration> period{};  // zero if the event time does not start a longer period
  std::vector<ColumnCorrection> columns{};

  // Returns null if the file states nothing about the column `name`.
  const ColumnCorrection* find_column(std::string_view name) const {
    const auto found = std::ranges::find(columns, name, &ColumnCorrection::name);
    return found == columns.end() ? nullptr : &*found;
  }
};

// A foreign key. If `parent` is empty, it states that `columns` refer to no table.
struct RelationshipCorrection {
  std::string child;
  std::vector<std::string> columns;
  std::string parent{};
  std::vector<std::string> parent_columns{};
};

struct CatalogCorrections {
  std::vector<TableCorrection> tables{};  // sorted by name
  std::vector<RelationshipCorrection> relationships{};

  // Returns a correction with no field set if the file states nothing about `table`.
  const TableCorrection& get_table(std::string_view table) const {
    static const TableCorrection none;
    const auto found = std::ranges::lower_bound(tables, table, {}, &TableCorrection::table);
    return found != tables.end() && found->table == table ? *found : none;
  }
};

}  // namespace lakelift
