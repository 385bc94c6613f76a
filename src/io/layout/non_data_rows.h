#pragma once

#include <cstddef>
#include <string_view>

#include "io/layout/header.h"
#include "table/text_table.h"

namespace lakelift {

// Distinguishes comments, separator lines and footnotes from data rows. A data row with only a key
// resembles a note and must never be dropped, so a note must differ from the first-column values.
class NonDataRowClassifier {
 public:
  // Collects first-column statistics from `leading_rows`, in which `header` was found.
  NonDataRowClassifier(const TextRows& leading_rows, const TableHeader& header);

  // Returns whether `row` is neither data nor empty. Call for every row below the header, in order.
  bool classify_next(const TextRows& rows, std::size_t row);

 private:
  enum class RowKind { data, empty, comment, footer_separator, footnote };

  bool has_no_values(const TextRows& rows, std::size_t row) const;
  bool is_footnote(std::string_view text) const;
  RowKind get_row_kind(const TextRows& rows, std::size_t row) const;

  std::size_t column_count_;
  bool has_padded_delimiters_;
  std::size_t max_key_words_ = 0;  // 0 if the keys are numeric
  bool keys_have_hashes_ = false;
  bool has_data_ = false;
  RowKind previous_ = RowKind::data;
};

}  // namespace lakelift
