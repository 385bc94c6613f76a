#include "io/limits.h"

#include <fmt/format.h>

#include "base/text.h"
#include "lakelift/error.h"

namespace lakelift {
namespace {

bool exceeds_limit(std::uint64_t stored, std::uint64_t expanded, ExpansionLimit limit = {}) {
  return expanded > limit.exempt_bytes && expanded / limit.max_ratio > stored;
}

}  // namespace

void check_column_count(std::size_t column_count) {
  if (column_count <= kMaxColumnCount) return;
  throw InputError("more than the limit of " + format_integer(kMaxColumnCount) + " columns");
}

void check_cell_size(std::size_t bytes) {
  if (bytes <= kMaxCellBytes) return;
  throw InputError(fmt::format("a cell is over the limit of {} MB", kMaxCellMegabytes));
}

void check_row_size(std::size_t bytes) {
  if (bytes <= kMaxRowBytes) return;
  throw InputError(fmt::format("a row is over the limit of {} MB", kMaxRowBytes >> 20));
}

void check_expansion(std::uint64_t stored, std::uint64_t expanded, ExpansionLimit limit) {
  if (!exceeds_limit(stored, expanded, limit)) return;
  throw InputError(fmt::format("expands past the limit of {} times its stored size",
                               format_integer(limit.max_ratio)));
}

void ExpansionLimiter::check(std::uint64_t compressed_bytes, std::uint64_t expanded_bytes) {
  const std::uint64_t stored = compressed_bytes - compressed_start_;
  const std::uint64_t expanded = expanded_bytes - expanded_start_;
  check_expansion(stored, expanded);
  if (expanded / kMaxExpansionRatio > stored) return;
  compressed_start_ = compressed_bytes;
  expanded_start_ = expanded_bytes;
}

void check_padding(std::uint64_t stored_cells, std::uint64_t row_count, std::size_t column_count) {
  if (!exceeds_limit(stored_cells, row_count * column_count)) return;
  throw InputError(fmt::format(
      "its rows are so much shorter than its header that it expands past the limit of {} times",
      kMaxExpansionRatio));
}

}  // namespace lakelift
