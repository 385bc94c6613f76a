#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

// The provenance of an added column. A lake table is identified by its lake-relative path, followed
// by #sheet for a workbook with several sheets.

namespace lakelift {

struct Join {
  std::string table;
  // Key columns of the input table, or of the preceding lookup table.
  std::vector<std::string> left;
  std::vector<std::string> right;
  std::string kind;  // exact, composite, time, as-of, nearest, near or nested
};

struct ColumnSource {
  std::string name;  // in the output table
  std::string column;
  std::vector<Join> joins;               // the last join is to the table that holds `column`
  std::optional<std::string> aggregate;  // nullopt if each match is a single row
  std::string description;               // one human-readable line
  double match_rate = 0;                 // the fraction of input rows that got a value
  bool undated = false;  // the rows have a time, but this column's availability time is unknown

  // Examples of fuzzy matches, as (input key, lake key), and of input keys that matched nothing.
  std::vector<std::pair<std::string, std::string>> loose_matches;
  std::vector<std::string> unmatched;

  const std::string& table() const { return joins.back().table; }
};

}  // namespace lakelift
