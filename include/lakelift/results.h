#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lakelift/source.h"
#include "lakelift/table.h"

// The result of each operation. discovery.h has the result of Lake::discover().

namespace lakelift {

struct SkippedFile {
  std::string path;
  std::string reason;
};

struct IndexResult {
  std::size_t tables = 0;      // including identical copies
  std::size_t files_read = 0;  // in this run; the others were unchanged or copies
  std::uint64_t bytes = 0;
  std::vector<SkippedFile> skipped;
};

struct InspectedColumn {
  std::string name;
  std::string type;  // number, date or text
  bool can_be_key = false;
  bool decimal_comma = false;
  std::vector<std::string> missing_markers;
  std::string caveat;  // a warning about how the column was parsed; usually empty
};

struct InspectedTable {
  std::string path;
  std::string format;
  std::string encoding;   // empty if the format determines it
  std::string delimiter;  // empty if the format has none
  std::optional<std::size_t> header_row;
  std::size_t rows = 0;
  std::size_t note_rows = 0;      // titles, comments, footnotes and repeated headers
  std::size_t overlong_rows = 0;  // skipped for having more cells than the header
  std::vector<InspectedColumn> columns;
};

struct InspectResult {
  std::vector<InspectedTable> tables;
  std::vector<SkippedFile> skipped;
};

struct JoinMatch {
  std::vector<Join> path;  // joins to any lookup tables, then to the matched table
  std::string description;
  std::size_t overlap = 0;  // the number of distinct keys on both sides
  double match_rate = 0;    // the fraction of input rows that have a match
};

struct JoinsResult {
  std::vector<JoinMatch> joins;  // best first
};

struct CorrelatedSource : ColumnSource {
  double coefficient = 0;
  std::optional<std::string> value;  // for a text column, the category that was correlated
  std::size_t rows = 0;              // rows with both a target and a value
};

struct CorrelateResult {
  std::vector<CorrelatedSource> columns;  // by descending absolute coefficient
  Table table;
};

struct AppliedSource : ColumnSource {
  double discovered_match_rate = 0;
};

struct ApplyResult {
  std::vector<AppliedSource> columns;
  Table table;
};

struct SqlResult {
  std::string sql;
  std::string file;  // the file that the script was written to, if any
};

}  // namespace lakelift
