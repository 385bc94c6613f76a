#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

// The result of Lake::catalog(): what each table is, how tables relate, and when their cells became
// known. docs/reference/catalog.md defines the values. Each `evidence` is one human-readable line.

namespace lakelift {

struct CatalogColumn {
  std::string name;
  std::string role;  // id, category, flag, measurement, time, coordinate, text or row_number
  std::string role_evidence;
  std::string availability;                 // with_row, at_date, undated or overwritten
  std::optional<std::string> available_at;  // the later date column, for at_date
  std::string availability_evidence;
};

// The time that the rows of a table inherit through a foreign key.
struct InheritedTime {
  std::string parent;
  std::vector<std::string> columns;     // the foreign key, in the child
  std::string table;                    // has the time: `parent`, or an ancestor of it
  std::vector<std::string> event_time;  // in `table`; empty if the time is in its path
};

struct CatalogTable {
  std::string path;
  std::size_t rows = 0;
  std::optional<std::string> copy_of;  // the first listed table with identical contents

  std::vector<std::string> primary_key;  // empty if there is none
  std::string primary_key_evidence;

  std::string kind;  // events, periods, intervals or snapshot
  // One column, or year, month[, day[, hour]]. Empty if no column of this table dates its rows.
  std::vector<std::string> event_time;
  std::optional<std::string> valid_to;  // the column that ends each validity interval
  std::optional<std::string> period;    // the duration that each time starts, such as 7d
  std::optional<InheritedTime> inherited_time;
  std::optional<std::string> path_time;  // the ISO date in the path, if it dates the rows
  std::string time_evidence;

  std::vector<CatalogColumn> columns;
};

// A foreign key: `columns` of `child` refer to `parent_columns` of `parent`.
struct CatalogRelationship {
  std::string child;
  std::vector<std::string> columns;
  std::string parent;
  std::vector<std::string> parent_columns;
  std::string evidence;
};

struct CatalogResult {
  std::vector<CatalogTable> tables;                // in order of path, including identical copies
  std::vector<CatalogRelationship> relationships;  // between `tables`, in order of child
};

}  // namespace lakelift
