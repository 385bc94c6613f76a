#pragma once

#include <array>
#include <cstddef>

// The thresholds of join discovery. All are set by hand, and no benchmark isolates the effect of
// one on the answer. `./dev bench commands` times the stage on real tasks, `./dev bench width` on
// each kind of join, and `./dev bench lakes` on lakes of many tables.

namespace lakelift {

// All joins.

constexpr std::size_t kMaxJoinCandidates = 4000;  // kept at each step, whatever the lake's size
// Executed beyond the number to list, since only execution gives a temporal or fuzzy overlap.
constexpr std::size_t kExtraListedCandidates = 300;
constexpr std::size_t kMinJoinedRows = 5;
// Of the input rows. Low, because an event table may match few and still give every row a count.
constexpr double kMinJoinedRowFraction = 0.03;
// A join that matches a smaller fraction of the input rows needs related column names, or must
// match kMinSameDomainKeyFraction of the lake column's keys.
constexpr double kMinUnconditionalMatchFraction = 0.2;
constexpr double kMinSameDomainKeyFraction = 0.5;
// A model learns everything about so few distinct values from the key column itself.
constexpr std::size_t kMaxSmallKeyCardinality = 8;

// Redundant joins to one table.

constexpr double kMinEquivalentRowFraction = 0.9;  // of the redundant join's matched rows
constexpr double kMinEquivalentKeyFraction = 0.5;  // of the other join's distinct keys
constexpr double kMaxDependentKeyGrowth = 1.02;    // ratio of distinct keys after adding dependents
// A composite key replaces its parts if it has at most this many lake rows per key, and keeps this
// fraction of their matched rows.
constexpr double kMaxSubsumingRowsPerKey = 1.1;
constexpr double kMinSubsumingRowFraction = 0.8;

// Single-column keys.

constexpr double kMinRelatedNameKeyFraction = 0.95;  // of the best overlap, to win by its name
constexpr std::size_t kMinFuzzyValueBytes = 5;       // a shorter value is not a name
constexpr double kMinFuzzyValueFraction = 0.5;       // of a column's keys that must be names

// Composite keys. A key is extended by one part (a pair of columns) at a time.

constexpr std::size_t kMaxCompositeKeyColumns = 3;
constexpr std::size_t kMaxExtendedKeysPerTable = 4;
constexpr std::size_t kMaxKeyPartsPerInputColumn = 2;
constexpr std::size_t kMaxKeyPartsTried = 2 * kMaxCompositeKeyColumns;
constexpr double kMaxUniqueRowsPerKey = 1.02;       // lake rows; such a key needs no further part
constexpr std::size_t kMinRowsPerPeriod = 2;        // in a series of several keys, on average
constexpr double kMaxKeyPartFanOutRatio = 0.98;     // of lake rows per key, after to before
constexpr double kMinKeyPartRowFraction = 0.5;      // of the matched rows that a part must keep
constexpr double kMinWeakKeyPartRowFraction = 0.9;  // the same, with weak evidence
constexpr std::size_t kMaxLakeColumnsPerExplicitKeyPart = 3;
constexpr std::size_t kMaxExplicitKeyCombinations = 32;  // per table

// Hierarchical codes.

constexpr std::size_t kMinParentCodes = 5;      // a few short codes would match any column
constexpr int kMaxHierarchicalCodeLength = 16;  // characters
constexpr std::size_t kMinChildrenPerParentCode = 2;
constexpr double kMinIdLikeCodeFraction = 0.5;  // of the keys of a text column
// Value range per distinct value: a hierarchical scheme skips numbers; a sequential id does not.
constexpr double kMinInputCodeSparsity = 3.0;
constexpr double kMinLakeCodeSparsity = 1.5;
constexpr double kMinMatchedCodeFraction = 0.8;        // of the input's codes, or of their parents
constexpr double kMinParentJoinRowFraction = 0.5;      // of the input rows
constexpr std::size_t kMaxLakeToMatchedCodeRatio = 3;  // of a parent's keys, or a child's rows

// Join paths. A bridge key is a column of a lookup table on which the next table is joined.

constexpr std::size_t kMaxJoinPathLength = 3;     // joins
constexpr std::size_t kMaxLookupTables = 250;     // per path length
constexpr std::size_t kMaxBridgeKeys = 24;        // per path length
constexpr std::size_t kMaxLookupRowsPerKey = 2;   // exclusive; such tables are tried first
constexpr double kMinJoinPathRowFraction = 0.25;  // of the input rows, at each join
// A location from a lookup table is approximate, such as the center of a county.
constexpr std::size_t kMaxBridgeSpatialJoins = 8;
// With fewer distinct values, the key itself gives a model all that its tables could.
constexpr std::size_t kMinBridgeCardinality = 9;
constexpr double kMinBridgeRowsPerModeRow = 1.5;  // so no value has two thirds of the rows
// In a table this narrow, any integer column is checked for being a foreign key.
constexpr std::size_t kMaxMappingTableColumns = 4;
constexpr std::size_t kKeySignatureRows = 256;    // sampled to compare two bridge keys
constexpr double kMaxDistinctKeyAgreement = 0.5;  // fraction of those rows with equal values

// Spatial joins.

constexpr std::array kRadiusStepsKm{0.1,  0.2,  0.5,  1.0,   2.0,   5.0,
                                    10.0, 25.0, 50.0, 100.0, 250.0, 500.0};
constexpr std::size_t kSpatialSampleSize = 128;  // probes
// Some tables have only one or two points, just outside the probe's band.
constexpr double kBandMarginDegrees = 2.0;
// A probe is within a table's area if a point lies within a few times their typical spacing.
constexpr double kNearestRangePerSpacing = 3;
constexpr double kMinNearestRangeKm = 1.0;
constexpr double kSinglePointRangeKm = 100;
// Mean rows per probe. A radius with more covers a whole region and is expensive to enumerate.
constexpr double kMinRowsInRadius = 0.5;
constexpr double kMaxRowsInRadius = 100;

// Temporal joins.

constexpr double kMinInputTimeCoverage = 0.5;  // of the input rows, to date them without --time
// With fewer periods, the time column itself gives a model all that a series could.
constexpr std::size_t kMinTimeJoinPeriods = 9;
// Years overlap with everything, so they are useful only if the input has about one row per year.
constexpr std::size_t kMaxInputRowsPerYear = 4;
// A date order is chosen if it gives this ratio of the other's common periods, plus this margin.
constexpr double kMinDateOrderRatio = 1.2;
constexpr double kMinDateOrderMarginPeriods = 2;
// A listing shows a time condition that passes these, relative to the join on keys alone.
constexpr double kMinSamePeriodRowFraction = 0.5;
constexpr std::size_t kMinAsOfOverlapRatio = 2;
// Trailing windows for each time unit. A step counts as one day.
constexpr std::array kStepWindows{"2d", "4d", "7d", "12d", "30d"};
constexpr std::array kHourlyWindows{"1h", "6h", "1d", "7d", "30d"};
constexpr std::array kDailyWindows{"3d", "7d", "30d", "90d", "1y"};
constexpr std::array kMonthlyWindows{"3mo", "6mo", "1y"};
constexpr std::array kQuarterlyWindows{"1y", "3y"};
constexpr std::array kYearlyWindows{"3y", "5y", "10y"};

}  // namespace lakelift
