#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "table/text_table.h"

namespace lakelift {

// A dictionary-encoded column of raw (unparsed) values, so that parsing, folding and sorting run
// once per distinct value instead of once per row. A view: the source rows must outlive it.
struct DictionaryColumn {
  // `raw_values` has the distinct stripped values in order of first appearance; code 0 is always
  // the empty string. `row_counts` is indexed by code, and `row_codes` by row.
  std::vector<std::string_view> raw_values;
  std::vector<std::uint32_t> row_counts;
  std::vector<std::uint32_t> row_codes;
};

// Encode `column` of `rows`. Chunks are encoded in parallel, with the same result as a single one.
DictionaryColumn dictionary_encode(const TextRows& rows, std::size_t column);
DictionaryColumn dictionary_encode(const ChunkedRows& rows, std::size_t column);

// Removes surrounding whitespace and the ="..." formula that keeps spreadsheet codes as text.
std::string_view strip_cell(std::string_view cell);

}  // namespace lakelift
