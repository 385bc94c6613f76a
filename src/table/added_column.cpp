#include "table/added_column.h"

#include <cmath>

#include "base/parallel_ranges.h"
#include "table/date.h"
#include "table/number.h"

namespace lakelift {

std::string GroupValues::format_value(std::uint32_t group) const {
  const double value = values[group];
  if (std::isnan(value)) return {};
  if (kind == ColumnKind::text) return categories[static_cast<std::size_t>(value)];
  return kind == ColumnKind::date ? format_time(value, unit) : format_number(value);
}

Feature GroupValues::gather(std::span<const std::uint32_t> row_groups) const {
  return {lakelift::gather(values, row_groups), kind == ColumnKind::text};
}

}  // namespace lakelift
