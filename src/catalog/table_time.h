#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/table_roles.h"
#include "catalog/time_columns.h"

// When the rows and cells of a table became known (docs/reference/catalog.md).

namespace lakelift {

class Catalog;

enum class TableKind : std::uint8_t {
  events,     // a row is known from its event time
  periods,    // a row is known once its period has ended
  intervals,  // a row is valid from its event time until `valid_to`
  snapshot,   // the state of some entities when the table was exported
};

// When the cells of a column became known.
enum class Availability : std::uint8_t {
  with_row,
  at_date,      // when a later date in the row has passed; never if that date is null
  undated,      // unknown: usable, but the results say so
  overwritten,  // changed after the row's time, so its earlier values are lost and it is unusable
};

std::string_view to_string(TableKind kind);
std::string_view to_string(Availability availability);

struct ColumnTime {
  Availability availability = Availability::undated;
  std::optional<TimeColumnSpec> date{};  // set for Availability::at_date
  std::string_view evidence{};           // a string literal; empty if the table's kind explains it
};

struct TableTime {
  TableKind kind = TableKind::snapshot;
  // When a row becomes known; for a snapshot, when it was created. Its columns are those of the
  // last of `parents`, if any.
  std::optional<TimeColumnSpec> event_time{};
  std::vector<ParentLink> parents{};
  std::optional<TimeColumnSpec> valid_to{};  // set for TableKind::intervals
  std::vector<ColumnTime> columns{};
  std::string evidence{};
};

// Returns what the columns of `table` alone say about its time.
TableTime infer_own_time(const TypedTable& table, const std::vector<InferredRole>& roles,
                         const TableCorrection& correction);

// Makes the snapshot `table` available at `date`, a constant whose period begins at `start`.
void date_snapshot(TableTime& time, const TypedTable& table, TimeColumnSpec date, double start,
                   std::string evidence);

// Returns the time of the lake table `table`, which may come from a parent or from its path. Use
// Catalog::get_time(), which caches it.
TableTime infer_table_time(const Catalog& catalog, std::size_t table);

}  // namespace lakelift
