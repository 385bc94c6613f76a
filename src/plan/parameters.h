#pragma once

#include <cstddef>

// The thresholds of recipes and of drift detection. Set by hand, with no benchmark.

namespace lakelift {

// --- Limits on a recipe, which may come from an untrusted source ---

constexpr std::size_t kMaxRecipeBytes = std::size_t{64} << 20;
constexpr int kMaxRecipeDepth = 16;  // levels of JSON nesting
constexpr int kMaxTrimCount = 64;    // characters removed from a hierarchical code
constexpr int kMaxUtcOffsetSeconds = 24 * 3600;
constexpr double kMaxJoinDistanceKm = 20'100;  // half of the Earth's circumference, rounded up
constexpr std::size_t kMaxSampleSize = 4096;   // entries of one sample in a profile

// --- Profiles. Saved recipes are read with these, so a change needs a new recipe version ---

constexpr std::size_t kKeySampleSize = 64;    // keys
constexpr std::size_t kCellSampleSize = 64;   // cells whose rows are counted
constexpr std::size_t kValueSampleSize = 32;  // cells of a number column, or distinct labels
constexpr std::size_t kCellsPerLabel = 3;
constexpr std::size_t kRepeatSampleSize = 1024;  // cells that estimate `repeated_fraction`
constexpr int kSampleMeanDigits = 4;             // significant digits
constexpr double kTimeTailFraction = 0.05;       // of the rows, before `low` and again after `high`
constexpr double kCoordinateStepsPerDegree = 100;  // locations within about 1 km have the same key

// --- Drift ---

constexpr std::size_t kMinDriftSamples = 4;    // fewer keys or cells are no evidence
constexpr double kMinAgreeingFraction = 0.75;  // of the compared cells, for a table-wide change
// Of the smaller of the old and the new key set. A window that has rolled halfway retains 0.5.
constexpr double kMinSharedKeyFraction = 0.25;
// A table has one row per cell up to the first fraction of repeated cells, and has lost that
// property above the second.
constexpr double kMaxUniqueRepeatedFraction = 0.02;
constexpr double kMinDriftRepeatedFraction = 0.1;
// Ratios of new to old values within this relative distance of their median are the same factor.
constexpr double kScaleTolerance = 0.05;
// The smallest common factor that is a change of unit. A dated value should never change, whereas
// undated totals may all grow at the same rate.
constexpr double kMinDatedScaleFactor = 1.5;
constexpr double kMinUndatedScaleFactor = 8;
constexpr double kMinUnevenScaleFactor =
    40;  // if the ratios differ, as after rounding or an update

// --- Drift in the rows that are later than any that discovery saw ---

constexpr std::size_t kMinStepRows = 10;     // fewer new rows are no evidence
constexpr std::size_t kStepWindowRows = 16;  // of one key, on either side of the step
constexpr double kMinStepFactor = 20;        // between the medians of the two windows
constexpr double kMinStepRangeFactor = 2;    // between the new median and the nearest old value
constexpr double kMinStepTrendRatio = 2;     // of the step to the trend within the windows, in logs

}  // namespace lakelift
