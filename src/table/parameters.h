#pragma once

#include <cstddef>

// The thresholds for parsing and typing columns, all set by hand. Most affect what the index
// stores, so increment kIndexVersion with them, and check the macros in src/sql/ for a copy.

namespace lakelift {

// Numbers and column types. `./dev bench reading` compares the parsed numbers with those of pandas.

constexpr std::size_t kMaxFormattedNumberBytes = 48;  // with separators, currency or footnote
// A few unparsable cells make a column text. A warning quotes the first, within these limits.
constexpr std::size_t kMaxUnparsableRows = 3;
constexpr std::size_t kMinParsedPerUnparsableRow = 10;  // rows
constexpr std::size_t kMaxUnparsableExampleBytes = 40;
// A rarer comma among integers is as likely to be a list separator, as in 14,15.
constexpr std::size_t kMaxNumbersPerDecimalComma = 4;

// Missing values, also measured by `./dev bench reading`.

constexpr std::size_t kMaxRecordedNullMarkers = 8;  // distinct markers per column
// "NA" is a value in a column of codes such as DE and FR.
constexpr std::size_t kMaxRowsPerTwoLetterCode = 2;
// <5 and >95% are censored values. Other bounds, such as <1990 or >2, are more likely categories.
constexpr double kCensoredBoundLimit = 1000;  // exclusive, in the column's unit
constexpr double kMinCensoredPercent = 95;
// A sentinel such as -9999 must repeat and lie far outside the other values. Prices and counts have
// long upper tails, so the distance above is greater.
constexpr std::size_t kMinSentinelRows = 2;
constexpr double kSentinelDistanceBelow = 2;  // multiples of the other values' range
constexpr double kSentinelDistanceAbove = 5;  // multiples of the other values' range

// Dates and time codes. No benchmark.

// Outside these years a date-like cell is more likely a code or a version, such as 6.1.7601.
constexpr int kMinDateYear = 1500;
constexpr int kMaxDateYear = 2199;
// Two-digit years map to 1940-2039, earlier than in POSIX, because most data is about the past.
constexpr int kTwoDigitYearPivot = 40;
// Apr-12 is April 2012 only in a monthly series, where several months share each year.
constexpr std::size_t kMinMonthsPerSeriesYear = 3;
// One or two dates can be the first of a month by coincidence; two are rarely the first of a year.
constexpr std::size_t kMinTimesForMonthUnit = 3;  // distinct times
constexpr std::size_t kMinTimesForYearUnit = 2;   // distinct times
// A numeric column can hold years only if its maximum is in this range.
constexpr int kMinNumericYear = 1500;
constexpr int kMaxNumericYear = 2300;
constexpr int kMinNamedTimeValue = 1000;  // the earliest year in a column named "date" or "time"
// The years of time codes such as 201204, and of columns whose name does not suggest a year.
constexpr int kMinModernYear = 1800;
constexpr int kMaxModernYear = 2100;
// The spreadsheet serial dates of 1 January 1950 and 2080.
constexpr double kMinSerialDate = 18'264;
constexpr double kMaxSerialDate = 65'746;
constexpr std::size_t kMinUnnamedYearCount = 3;  // distinct values of such a column
constexpr double kMaxMeanYearSpacing = 10;       // years per distinct value of such a column
constexpr double kMaxYearRangeLength = 30;       // years, as in 2010-2012
constexpr double kMaxDurationYears = 10'000;

// Names. `./dev bench names` measures the precision and recall of fuzzy matching.

constexpr std::size_t kMaxTokenizedNameBytes = 120;  // longer text is prose
constexpr std::size_t kMinTokenizedNameLetters = 3;

// Keys, features and messages. No benchmark.

// A numeric column can be a join key if nearly all of its nonzero values are integers.
constexpr std::size_t kMinKeyRowsPerNonInteger = 10;
constexpr double kCoordinateBandDegrees = 5;  // see make_band_tag()
// A text column with more distinct values than this is treated as an identifier, not a feature.
constexpr std::size_t kMaxCategories = 64;
// An unknown column name gets a suggestion if another is this similar.
constexpr double kMinSuggestedColumnSimilarity = 0.4;  // fraction of character bigrams

}  // namespace lakelift
