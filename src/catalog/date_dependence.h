#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "catalog/row_dates.h"

namespace lakelift {

// Returns whether `count` of `row_count` rows is far too few to be chance, if each row has the
// probability `rate`, which must be strictly between 0 and 1.
bool is_nearly_absent(double count, double row_count, double rate);

// Tests which columns are filled in or changed at a later date of their row, as a status or a
// duration is at a delivery date. Uses a sample of the rows. The arguments must outlive it.
class DateDependence {
 public:
  // `dates` are all of the table's dates, among them `event_time` and `later`.
  DateDependence(const RowDate& event_time, const RowDate& later, std::span<const RowDate> dates);

  // A column's sampled values, reduced to a few bins in two ways. Bin 0 is null.
  struct BinnedColumn {
    std::string_view name;
    bool is_id;
    std::vector<std::uint8_t> labels;     // its frequent values, and one bin for all others
    std::vector<std::uint8_t> quantiles;  // for numbers; else equal to `labels`
  };
  static BinnedColumn bin_column(const TypedTable& table, std::size_t column, ColumnRole role);

  // Returns the evidence that `column` depends on the later date, or an empty string.
  std::string_view find_evidence(const BinnedColumn& column) const;

 private:
  bool reveals_pending_rows(std::span<const std::uint8_t> bins) const;

  const RowDate& event_time_;
  const RowDate& later_;
  std::vector<std::uint8_t> is_pending_;  // for each sampled row: the later date is not yet set
  // For each other date, the sampled rows in order of the time from it to the later date.
  std::vector<std::vector<std::uint32_t>> rows_by_delay_;
};

}  // namespace lakelift
