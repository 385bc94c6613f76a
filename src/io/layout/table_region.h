#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "io/layout/header.h"
#include "io/layout/non_data_rows.h"
#include "io/parts.h"
#include "table/text_table.h"

namespace lakelift {

// Extracts the table from the rows of a text file or worksheet, dropping titles, comments, empty
// rows, repeated headers and footnotes. The result does not depend on part boundaries.
class TableRegionExtractor {
 public:
  // `leading_rows` should include kHeaderSearchRows rows. Throws InputError if all are empty.
  explicit TableRegionExtractor(const TextRows& leading_rows);

  // Returns the data rows of `rows`. Call with every part in order, starting at the first row.
  TextTable extract(TextRows rows);

  const ReadReport& report() const { return report_; }

 private:
  bool repeats_header(const TextRows& rows, std::size_t row) const;
  bool should_skip(const TextRows& rows, std::size_t row);
  void defer_trailing_empty_rows(TextRows& rows);

  TableHeader header_;
  std::vector<std::string> names_;
  NonDataRowClassifier classifier_;
  // An unnamed last column counts only once it has a value, so trailing delimiters add no column.
  std::size_t column_count_ = 1;
  std::size_t next_row_index_ = 0;
  std::size_t deferred_row_count_ = 0;
  ReadReport report_;
};

}  // namespace lakelift
