#pragma once

#include <cstddef>
#include <cstdint>

#include "io/parameters.h"

// Checks of the size limits in parameters.h. Each throws InputError if its limit is exceeded.

namespace lakelift {

void check_column_count(std::size_t column_count);
void check_cell_size(std::size_t bytes);
void check_row_size(std::size_t bytes);

// An expanded size over `exempt_bytes` may be at most `max_ratio` times the stored size.
struct ExpansionLimit {
  std::uint64_t max_ratio = kMaxExpansionRatio;
  std::uint64_t exempt_bytes = kExpansionExemptBytes;
};

// `stored` and `expanded` are sizes in bytes.
void check_expansion(std::uint64_t stored, std::uint64_t expanded, ExpansionLimit limit = {});

// Applies the expansion limit per range, so that a normal prefix cannot mask a decompression bomb.
class ExpansionLimiter {
 public:
  // Both arguments are cumulative totals.
  void check(std::uint64_t compressed_bytes, std::uint64_t expanded_bytes);

 private:
  // Offsets at which the current range starts.
  std::uint64_t compressed_start_ = 0;
  std::uint64_t expanded_start_ = 0;
};

// Applies the expansion limit to the null cells that pad short rows to `column_count`.
void check_padding(std::uint64_t stored_cells, std::uint64_t row_count, std::size_t column_count);

}  // namespace lakelift
