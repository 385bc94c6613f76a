#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <optional>
#include <string>

#include "table/text_table.h"

// Types common to all format readers. A reader emits a table in parts of bounded size, so the table
// may exceed memory. Readers throw InputError with a short reason that omits the path.

namespace lakelift {

// The target size of one part.
struct PartSize {
  std::size_t bytes = std::numeric_limits<std::size_t>::max();  // of cell text
  // Whether several parts are built concurrently. For text formats only `bytes` then bounds a part,
  // so it should be small.
  bool in_parallel = false;

  // The cell count is also bounded, since the offsets of tiny cells outweigh their text.
  std::size_t max_cells() const { return bytes / 8; }
  bool is_reached_by(const TextRows& rows) const {
    return rows.text().size() >= bytes || rows.cell_count() >= max_cells();
  }
};

// Receives each part in order. There is at least one, and the last may have no rows. A later part
// has all columns of the earlier ones and may add more.
using PartSink = std::function<void(TextTable part, bool is_last)>;

struct SkippedRows {
  std::size_t count = 0;
  std::string first_row;  // truncated preview, for messages
};

// Metadata on how a file was parsed.
struct ReadReport {
  std::string encoding;  // empty if the format defines it
  std::optional<char> delimiter;
  // For text files and worksheets: the 1-based row number of the header, if any.
  std::optional<std::size_t> header_row;
  SkippedRows notes;  // titles, comments, footnotes and repeated headers
  // Rows with more cells than the table has columns, which cannot be aligned with the header.
  SkippedRows overlong;
};

}  // namespace lakelift
