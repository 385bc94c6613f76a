#pragma once

#include <cstddef>

// Thresholds of the catalog, set by hand. `./dev bench commands` measures their effect on tasks.

namespace lakelift {

// Names

// Two words are inflections of one if they share a stem, as bestell and bestellungen do.
constexpr std::size_t kMinWordStemLength = 4;    // bytes
constexpr std::size_t kMaxWordEndingLength = 5;  // bytes
// Of a parent's range of serial numbers, which a child's must span if its name is an abbreviation.
constexpr double kMinAbbreviatedSpan = 0.8;

// Roles. A density is the fraction of the integers in a column's range that occur in it.

constexpr std::size_t kMinRowsPerRepeatedValue = 2;  // on average
constexpr std::size_t kSampledTextCount = 16;        // distinct values
constexpr std::size_t kMinProseSpaces = 6;           // per value, on average
constexpr double kMinRangeDensity = 0.9;    // from here, inclusion in a column is no evidence
constexpr double kMinSerialDensity = 0.75;  // serial numbers, some of them deleted
// Fewer values are dense or balanced by coincidence, or are the levels of an experiment.
constexpr std::size_t kMinSerialCount = 9;
constexpr double kMinSerialOffset = 100;            // the lowest first value other than 0 and 1
constexpr std::size_t kMinSkewedSerialCount = 128;  // a quantity with so many values has a tail
constexpr double kMaxUniformDistance = 0.15;        // between cumulative fractions of rows
constexpr double kMinBalancedRowRatio = 0.98;       // to the rows of the most frequent value
// Values are unique by design if a quantity would be expected to have this many equal pairs.
constexpr double kMinExpectedCollisions = 10;
constexpr std::size_t kMinCodeCount = 32;  // distinct values
constexpr double kMinCodeValue = 1000;
constexpr double kMinLongCodeValue = 100'000;  // repeated quantities rarely all have 6 digits
constexpr double kMaxGapInCodeBlock = 2;       // US county codes are odd numbers
constexpr double kMinMeanToMedianCodeGap = 5;

// Primary keys

constexpr std::size_t kMaxPrimaryKeyColumns = 4;
constexpr std::size_t kMaxPrimaryKeyCandidates = 8;  // columns

// Relationships. `./dev bench foreign_keys` measures their precision and recall.

constexpr std::size_t kMaxSiblingTables = 32;      // on each side of a table in its directory
constexpr std::size_t kSampledKeyCount = 64;       // distinct values, to measure inclusion
constexpr std::size_t kPostingKeyCount = 3;        // of those, to find parents in other directories
constexpr std::size_t kMaxNearDirectorySteps = 2;  // as from sales/ to crm/
// Fractions of a child's distinct keys that the parent must contain.
constexpr double kMinNamedInclusion = 0.8;
constexpr double kMinUnnamedInclusion = 0.95;
// Inclusion is evidence by itself for this many distinct keys, if they are this fraction of the
// parent's, and the parent is text or has at most this density.
constexpr std::size_t kMinUnnamedKeyCount = 10;
constexpr double kMinUnnamedCoverage = 0.05;
constexpr double kMaxUnnamedDensity = 0.5;
// Of a parent's range of serial numbers, which a child's must span if the names are inconclusive.
constexpr double kMinSerialSpan = 0.5;
constexpr std::size_t kMaxCompositeCandidates = 24;  // leftmost columns of the child
constexpr double kMinRowsPerCompositeKey = 1.5;      // in the child

// Spurious joins on integer keys

// A key is an integer key if it has more than this many integer values per other value.
constexpr std::size_t kMinIntegersPerNonInteger = 4;
// Years, ages, ranks and the row numbers of most tables are all below this value.
constexpr double kMaxSmallInteger = 3000;
// Two columns rarely have equal value sets by coincidence if these have this many values and skip
// several ranges of numbers, as US state codes do.
constexpr std::size_t kMinSparseEqualSetSize = 20;
constexpr std::size_t kMinSkippedRanges = 4;
// By how much a column must contain more keys than neighbors of keys. The z-score is high because
// a key is compared with tens of thousands of columns.
constexpr int kMinKeysPerNeighbor = 2;
constexpr double kMinKeyExcessZScore = 3.5;
constexpr double kMinIntegerKeyOverlap = 0.5;  // fraction of the smaller side's distinct values
// Large codes are those of another column if they have these fractions in it and of its range.
constexpr double kMinCodeInclusion = 0.95;
constexpr double kMinCodeSpan = 0.8;

// Table grain: the columns (dimensions) that may distinguish the rows of one key

constexpr std::size_t kMaxDimensionColumns = 8;
constexpr std::size_t kMaxSeriesCount = 2000;  // distinct values per part of the table
constexpr std::size_t kMinRowsPerDimensionValue = 2;
constexpr double kMinDimensionNonNullFraction = 0.9;
constexpr double kMinDimensionValuesPerKey = 1.2;

// Table grain: series and categories

constexpr double kMinUniqueRowFraction = 0.95;  // groups per matched row, in a regular table
// Fractions of all (key, value) pairs that occur. Most keys have most series, which distinguishes a
// series id from an integer measurement.
constexpr double kMinTextSeriesDensity = 0.2;
constexpr double kMinNonTextSeriesDensity = 0.6;
constexpr std::size_t kMinSeriesGrowthPercent = 20;  // of the group count, for each series column
constexpr std::size_t kMaxSeriesColumns = 3;
constexpr std::size_t kMaxCategoryCardinality = 16;  // distinct values per part of the table
constexpr std::size_t kMaxCategoryColumns = 3;

// Time: periods. `tests/cli/test_point_in_time.py` checks each rule; no benchmark sets a value.

constexpr std::size_t kMinSpacedTimes = 4;         // distinct times that can show a spacing
constexpr double kMinRegularGapFraction = 0.75;    // of the gaps between consecutive times
constexpr double kMinPeriodSeconds = 60;           // times that are any closer are events
constexpr double kMinEqualRowCountFraction = 0.5;  // of consecutive times, in a panel
constexpr std::size_t kMinCompactDates = 10;   // distinct numbers like 20120403, with no date name
constexpr double kMaxPeriodLengthRatio = 1.5;  // of the longest gap to the shortest
constexpr int kMinMonthEndDay = 26;            // the earliest last business day of a month
constexpr std::size_t kMaxPeriodLabelBytes = 12;
constexpr std::size_t kMaxLabelsPerYear = 12;
constexpr int kMinPathYear = 1900;
constexpr int kMinOpenEndYear = 2099;  // a later date, such as 9999-12-31, means "no end yet"

// Time: which of several dates is the event time

// Fractions of the rows that the table's fullest date covers.
constexpr double kMinEventTimeCoverage = 0.9;
constexpr double kMinCompleteDateCoverage = 0.99;
constexpr double kMinRedundantPeriodFraction = 0.95;   // of rows whose period contains a finer date
constexpr double kMinRowsBeforeLogFraction = 0.5;      // of an attribute date, such as a birth date
constexpr double kMinConstantInEntityFraction = 0.99;  // of consecutive rows of one entity
constexpr double kMinHistoryPerExportSpan = 100;       // ratio of two dates' time spans
constexpr double kMinEntityKeyUniqueness = 0.95;  // distinct values per row, in a table of entities
constexpr std::size_t kMaxEntityColumns = 6;
constexpr std::size_t kMaxParentDepth =
    3;  // foreign keys between a table and the one that dates it

// Time: validity intervals, as fractions of the consecutive rows of one entity

constexpr double kMinDisjointIntervalFraction = 0.95;
constexpr double kMinAdjacentIntervalFraction = 0.5;

// Time: cells that change after the event time

// A date of last activity is long after the creation date, or is usually recent.
constexpr double kMinLongDelayFraction = 0.1;  // median delay over the table's time span
constexpr double kRecentSpanFraction = 0.1;
constexpr double kMinRecentDateFraction = 0.4;
constexpr std::size_t kDependenceSampleRows = 20'000;
constexpr std::size_t kDependenceBinCount = 16;
// A column depends on a date if it contradicts it this rarely, relative to an independent column.
constexpr double kMaxDependentErrorRatio = 0.1;
constexpr double kMinDependenceNegLogPValue = 14;
constexpr std::size_t kSharedStemLength = 5;   // letters, as in delivery and delivered
constexpr std::size_t kMinStemWordLength = 4;  // letters

}  // namespace lakelift
