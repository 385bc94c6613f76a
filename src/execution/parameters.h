#pragma once

#include <cstddef>
#include <cstdint>

// Thresholds of plan execution. Those of name matching also determine what a saved recipe computes.

namespace lakelift {

// Fuzzy name matching. `./dev bench names` measures its precision, recall and speed.

// Posting lists with more names than this are too unselective to scan.
constexpr std::uint32_t kMaxNameCandidates = 64;
// In letters: a name whose only core word is this long is also indexed by a prefix of that word.
constexpr std::size_t kMinPrefixedWordLength = 7;
constexpr std::size_t kNamePrefixLength = 4;

// Fractions of a column's names. A word role this frequent defines the column's entity type.
constexpr double kMinRoleFraction = 0.05;
// A word this frequent carries little information (common word) or none (stop word).
constexpr double kCommonWordFraction = 0.2;
constexpr double kStopWordFraction = 0.8;
constexpr std::uint32_t kMinCommonWordCount = 8;  // names that contain the word

// Minimum letters in a word with a typo: if another core word matches, and if none does.
constexpr std::size_t kMinTypoWordLength = 8;
constexpr std::size_t kMinSoleTypoWordLength = 9;
constexpr std::size_t kMinLettersBeforeTypo = 2;
// Letters that an abbreviation must omit, and that it must keep to count as a matching core word.
constexpr std::size_t kMinOmittedLetters = 3;
constexpr std::size_t kMinCoreAbbreviationLength = 4;
// Minimum letters in a name that may have been truncated to a field width.
constexpr std::size_t kMinTruncatedNameLength = 24;
// A short suffix gives an institution's location; a longer one names a subdivision of it.
constexpr std::size_t kMaxSuffixWords = 3;

// Spatial joins. Set by hand, with no benchmark.

// A table's point spacing is this percentile of the nearest-neighbor distances of a sample.
constexpr std::size_t kSpacingPercentile = 90;
constexpr std::size_t kSpacingSampleSize = 256;  // points
// Only a radius join materializes its row pairs, so only it is executed in slices of input rows.
// Its examples come from the first slice.
constexpr std::uint32_t kRadiusJoinSliceRows = 50'000;

// Input times. Set by hand, with no benchmark.

constexpr double kMaxLabelsPerTime = 1.25;  // allows a few variant spellings, such as FY12 and 2012

// Stale as-of values. Set by hand, with no benchmark.

constexpr double kStaleAgeRatio = 3;  // to the largest age that is normal for the table
// A table's earliest times are often placeholders or sparse, so their gaps are not normal.
constexpr double kIgnoredEarlyTimeFraction = 0.1;
// Even a table with a row each second is exported only now and then: a weekend is normal, unless it
// is more than a fraction of the table's history.
constexpr double kExportDelaySeconds = 3 * 24 * 3600;
constexpr double kMaxExportDelayFraction = 0.05;

// Examples reported for each added column. Set by hand, with no benchmark.

constexpr std::size_t kMaxUnmatchedExamples = 3;
constexpr std::size_t kMaxFuzzyExamples = 3;  // per join

}  // namespace lakelift
