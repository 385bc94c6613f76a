#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "table/typed_table.h"

// Infers a column's semantic role from its name and value range.

namespace lakelift {

enum class Axis { latitude, longitude };

// If `column` may hold degrees on `axis`, returns its name without the axis keyword, which pairs it
// with the other axis: "pickup" for pickup_lat and PickupLongitude. Otherwise returns nullopt.
std::optional<std::string> get_coordinate_label(const ColumnInfo& column, Axis axis);

// Returns whether the column's name indicates dates or times.
bool has_time_name(const ColumnInfo& column);

// Returns the unit of a date column or of time codes (see decode_time_code()), or nullopt.
std::optional<TimeUnit> detect_time_unit(const ColumnInfo& column);

// Returns whether `word`, from split_name_words(), marks an identifier but names no entity.
bool is_id_word(std::string_view word);

// How clearly a name indicates an identifier.
enum class IdHint {
  none,
  weak,    // also fits a quantity: case_number and total_number, or custid and paid
  strong,  // store_id, Kundennummer, codigo_postal
};
IdHint get_id_hint(std::string_view name);

// Returns whether the column's name indicates an identifier, such as store_id.
bool has_id_name(const ColumnInfo& column);

// Returns whether the column's name indicates a possibly hierarchical code, such as county_fips.
bool has_code_name(const ColumnInfo& column);

}  // namespace lakelift
