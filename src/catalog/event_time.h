#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "catalog/row_dates.h"

namespace lakelift {

// What a time column records.
enum class DateUse {
  event,        // something that happened once
  plan,         // a date that was set in advance
  last_change,  // overwritten by each change
  export_time,  // when the table was copied
  label,        // the same for all rows, or the year or month of a finer date
};

// All dates of a table, and the choice of its event time.
//
// A row exists from the first of its events. But an earlier date may instead be an attribute, such
// as a birth date or the period that a figure describes, and dating the row by it would reveal the
// future. Choosing a later date only loses information, so doubt is resolved that way.
struct TableDates {
  TableDates(const TypedTable& table, std::span<const InferredRole> roles,
             const TableCorrection& correction);
  TableDates(const TableDates&) = delete;
  TableDates& operator=(const TableDates&) = delete;

  std::vector<RowDate> all;
  std::vector<DateUse> uses;  // for each of `all`

  // These point into `all`, or are null.
  const RowDate* event = nullptr;
  const RowDate* valid_to = nullptr;
  const RowDate* label = nullptr;  // a constant date, which dates a snapshot
  bool is_period_end = false;      // `event` ends or follows the period that its row describes
  std::string_view evidence;       // for `event`
};

}  // namespace lakelift
