#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "catalog/join_map.h"
#include "plan/plan.h"
#include "table/row_grouping.h"

namespace lakelift {

// Lake row indices, ordered so that the rows that match any one probe are contiguous.
struct SelectionVector {
  std::vector<std::uint32_t> rows;  // numbered across all parts of the table
  std::vector<double> times{};      // availability time of each row; temporal joins only
};

// The lake rows that each probe matches; the result of every join type. Its size is linear in the
// two tables, not in their product, because ranges may overlap and probes may use the same range.
struct JoinMatches {
  // Range ids. The first two ranges are always empty.
  static constexpr std::uint32_t kNullProbe = 0;  // the probe's key, time or location is null
  static constexpr std::uint32_t kNoMatch = 1;    // no lake row matches the probe
  static constexpr std::uint32_t kFirstMatch = 2;

  std::shared_ptr<const SelectionVector> selection;
  std::vector<RowRange> ranges{{}, {}};       // slices of `selection`, by ascending `begin`
  std::vector<std::uint32_t> probe_ranges{};  // the range id of each probe
  bool fans_out = false;                      // some range has several rows

  // These factories assign no probe to kNullProbe.
  static JoinMatches from_join_map(const JoinMap& map);
  static JoinMatches match_all_rows(std::size_t row_count, std::size_t probe_count);

  // Appends `range` and returns its id, or returns kNoMatch if it is empty.
  std::uint32_t add_range(RowRange range) {
    if (range.size() == 0) return kNoMatch;
    fans_out = fans_out || range.size() > 1;
    ranges.push_back(range);
    return ranges.size() - 1;
  }

  bool is_matched(std::size_t probe) const { return probe_ranges[probe] >= kFirstMatch; }
  std::size_t matched_range_count() const { return ranges.size() - kFirstMatch; }
  std::span<const std::uint32_t> get_rows(std::size_t range) const {
    return std::span(selection->rows).subspan(ranges[range].begin, ranges[range].size());
  }
};

// The filter step of a join, which selects one series, category or year of a long-format table.
// Partitions the matches once, so that each filter on `columns` reads only the rows it selects.
class CategoryIndex {
 public:
  // `unfiltered` must have disjoint ranges and outlive this object.
  CategoryIndex(const JoinMatches& unfiltered, const TypedTable& lake,
                std::vector<std::string> columns);

  // Returns the filters for each non-null combination of values in the matched rows, ascending.
  std::vector<std::vector<Filter>> list_filters() const;

  // Returns the matches that satisfy `where`, which has one filter per column, in column order.
  JoinMatches apply_filters(std::span<const Filter> where) const;

 private:
  using Values = std::vector<std::string>;
  struct Entry {
    std::uint32_t row;
    std::uint32_t range;  // in `unfiltered_`
  };

  void partition_rows(std::span<const std::uint32_t> categories, std::size_t category_count);

  const JoinMatches& unfiltered_;
  std::vector<std::string> columns_;
  std::vector<Values> sorted_values_;
  std::map<Values, std::uint32_t> category_ids_;
  std::vector<Entry> entries_;         // the matched rows, stably sorted by category
  std::vector<std::uint32_t> starts_;  // each category's first index in `entries_`
};

}  // namespace lakelift
