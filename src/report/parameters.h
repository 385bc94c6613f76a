#pragma once

#include <cstddef>

// Limits on what a report shows. All are set by hand for legibility; no benchmark measures them.

namespace lakelift {

// Terminal output.

constexpr std::size_t kMaxSkippedPathsShown = 3;  // per reason, by `lakelift index`
// By `lakelift catalog`. A lake with more than kMaxTablesDetailed tables gets one line for each.
constexpr std::size_t kMaxTablesDetailed = 16;
constexpr std::size_t kMaxTablesListed = 40;   // and as many relationships
constexpr std::size_t kMaxColumnsListed = 30;  // per table

// Plots of the HTML report.

constexpr std::size_t kMaxQueryDots = 400;        // besides those that set a new best score
constexpr std::size_t kMaxPlottedRows = 100'000;  // a larger table is sampled
constexpr std::size_t kRowsPerTrendGroup = 12;    // unless the group count is at a limit
constexpr std::size_t kMinTrendGroups = 3;
constexpr std::size_t kMaxTrendGroups = 12;
constexpr std::size_t kMaxShownCategories = 7;  // of an added column; the rest are omitted
constexpr std::size_t kMaxShownClasses = 5;     // of the target; the last pools the rest
constexpr std::size_t kMinNullGroupRows = 5;    // fewer rows with a null value are not plotted

// Schema diagrams of the catalog's HTML report.

constexpr std::size_t kMaxDiagrams = 12;       // one for each group of related tables
constexpr std::size_t kMaxDiagramTables = 24;  // in one diagram, and of the unrelated tables
constexpr std::size_t kMaxBoxRows = 10;        // for the columns of one table

}  // namespace lakelift
