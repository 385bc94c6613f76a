#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "table/number.h"

// Join key normalization. A key depends on one cell only, so it is the same in any batch of rows.

namespace lakelift {

// The hash of a normalized join key. Equal for cells that differ only in case, spacing, accents, or
// the format of an integer (01001, 1001, 1001.0) or a time (2012-04-03, 3 Apr 2012). Collisions of
// the 64-bit hash are assumed not to occur.
enum class KeyHash : std::uint64_t {};

// `cell` must be trimmed and non-empty. `mark` decides whether 1.352 is an integer. An ambiguous
// date such as 03/04/2012 is hashed as text; use make_date_key() with the column's date order.
KeyHash make_text_key(std::string_view cell, DecimalMark mark = DecimalMark::point);

// Return the key that make_text_key() gives for the same integer or time.
KeyHash make_integer_key(std::int64_t number);
KeyHash make_date_key(double seconds);

// Returns `text` in lower case, without accents, and with single spaces between words.
std::string fold_text(std::string_view text);

// Returns whether case and leading zeros may be significant in `cell`, as in aB3 or 007.
bool looks_like_id(std::string_view cell);

}  // namespace lakelift
