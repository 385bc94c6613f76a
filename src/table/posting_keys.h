#pragma once

#include <functional>

#include "table/column.h"
#include "table/column_roles.h"
#include "table/key.h"
#include "table/typed_table.h"

// The keys under which a column appears in the inverted index: the keys of its values, plus the
// synthetic tags below. Increment kIndexVersion when they change.

namespace lakelift {

using KeyCallback = std::function<void(KeyHash)>;

// Calls `emit` with each key of one `part` of a column, in any order and possibly repeatedly. The
// statistics in `info` may cover only the parts read so far.
void for_each_posting_key(const Column& part, const ColumnInfo& info, const KeyCallback& emit);

// Returns the tag of columns that contain a name whose make_fuzzy_name_key() is `name_key`.
KeyHash make_fuzzy_name_tag(KeyHash name_key);

// Returns the tag of time columns whose range includes `year`.
KeyHash make_year_tag(int year);

// Returns the tag of coordinate columns with a value in the same band as `degrees`.
KeyHash make_band_tag(Axis axis, double degrees);

// Returns the tag of columns of possibly hierarchical codes.
KeyHash make_code_tag();

}  // namespace lakelift
