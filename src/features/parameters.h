#pragma once

#include <cstddef>

// The thresholds for generating, filtering and screening candidates. All are set by hand. Unless a
// heading names a benchmark, none measures their effect.

namespace lakelift {

// Feature generation: which features are generated.

// Fractions of the input rows: that a feature must cover, and that a count's join must match.
constexpr double kMinFeatureCoverage = 0.2;
constexpr double kMinCountMatchFraction = 0.02;
// A one-to-one join that matches this fraction gets no count: a zero would mean a misspelled key.
constexpr double kMaxOneToOneCountMatchFraction = 0.8;
// A direct match on keys and periods is kept even with this few input rows, because it may reveal
// that its table contains the target.
constexpr std::size_t kMinDirectMatchRows = 15;
constexpr std::size_t kMinColumnFamilySize =
    3;  // columns to unpivot, unless the query is point-in-time
// In a series of up to this many years, each year is kept even if it resembles the next.
constexpr std::size_t kMaxUnprunedYears = 30;
constexpr std::size_t kMaxYearFilters = 600;  // distinct values of the time column
// Radii per spatial join: if it is unfiltered and at full depth, and otherwise.
constexpr std::size_t kFullDepthRadiusCount = 4;
constexpr std::size_t kBasicRadiusCount = 2;

// Feature generation: the budget and its cost model (`./dev bench width` and `lakes`).

// Memory for the features' bins: at basic depth, and divided equally among the joins.
constexpr double kMaxBasicBytes = 200e6;
constexpr double kSpareBytes = 120e6;
// Cells read or written for the aggregations beyond basic depth: in total, and for panels.
constexpr double kMaxFullDepthCells = 60e6;
constexpr double kMaxPanelCells = kMaxFullDepthCells / 2;
constexpr double kMinOneToManyRowsPerKey = 1.1;
constexpr double kMaxPanelSparsity = 4;  // possible (key, period) pairs per lake row
// Approximate features per column of a one-to-many join.
constexpr int kBasicDepthFeatures = 3;
constexpr double kFullDepthFeatures = 8;
constexpr double kFullDepthTemporalFeatures = 30;
constexpr int kMaxEstimatedRowsPerProbe = 100;  // lake rows of a long-format table
constexpr int kFullDepthBytesMargin = 2;        // bytes granted per estimated byte
// A spec stores a few numbers per probe until all columns of the table have been aggregated.
constexpr std::size_t kSpecBytesPerProbe = 4;

// Coverage.

constexpr double kMinLabeledCoverage = 0.05;  // fraction of labeled rows
// Unlabeled over labeled coverage. A model assumes the null rate that it was trained on.
constexpr double kMinUnlabeledCoverageRatio = 0.6;
// In standard deviations. With few unlabeled rows, all may be null at random.
constexpr double kUnlabeledCoverageTolerance = 2;

// Redundancy. A similarity is an absolute rank correlation.

// In bins, out of 255. Corresponds to a similarity of about 0.98.
constexpr std::size_t kMinMeanBinDifference = 10;
constexpr double kMaxRedundantCoverageGain = 0.1;  // fraction of rows
// Columns with at least this similarity are interchangeable, and a model needs only one.
constexpr float kNearDuplicateSimilarity = 0.96F;
constexpr std::size_t kCandidateSketchRows = 512;
// A sketch of this few rows rules out most candidates cheaply.
constexpr std::size_t kCoarseSketchRows = 32;
constexpr float kMinCoarseSimilarity = 0.85F;

// Leakage: what is known of the input table.

constexpr std::size_t kLeakSampleRows = 256;
constexpr std::size_t kMaxInputPartitions = 16;
constexpr double kMinRowsPerPartitionGroup = 1.5;  // on average

// Leakage by a monotone transform. The prefilter compares pairs of rows, and rules out a candidate
// whose discordant or tied pairs exceed a slack plus a multiple of the untied pairs.

constexpr int kMinLeakPrefilterPairs = 8;
constexpr int kMaxLeakPrefilterPairs = 400;
constexpr double kMaxDiscordantFraction = 0.04;
constexpr int kDiscordantPairSlack = 3;
constexpr int kTiedPairSlack = 8;
constexpr std::size_t kMaxMonotoneChecksPerTable = 8;
// Out-of-order rows, as a fraction of those in a random permutation. Tolerates typos and revisions.
constexpr double kMaxDisorderFraction = 0.02;
// For the observed order under independence. High, because a large store means many tests.
constexpr double kMinLeakNegLogPValue = 18;
// Of the row pairs that differ in one column, the fraction that may tie in a function of it.
constexpr double kMaxLeakTieFraction = 0.1;
// A bin of the target is compared with the next if either has this many distinct values.
constexpr std::size_t kMinValuesPerBin = 6;
constexpr double kClusterFlankFraction = 1.0 / 6;  // of a bin's values lie beyond its flank
// The distance between two flanks, over that from a flank to its median. It is 1 for bins of a
// uniform target, and 2 for normal clusters whose means are 3.9 standard deviations apart.
constexpr double kMinClusterSeparation = 2;

// Leakage by a partial copy. The prefilter needs a long increasing subsequence in a sample of rows.

constexpr std::size_t kPartialCopySampleRows = 128;
constexpr int kMinIncreasingRows = 10;
constexpr double kMinIncreasingExcessFraction = 0.07;  // of the rows, beyond a random order's
constexpr std::size_t kMaxPartialCopyTables = 12;
constexpr std::size_t kMaxPartialCopyChecksPerTable = 2;
constexpr double kCopyRelativeTolerance = 1e-7;
constexpr std::size_t kMinCopiedValues = 10;         // distinct values of the target
constexpr double kMinCopiedFraction = 0.2;           // of the distinct values of the target
constexpr std::size_t kMinExactToAdjacentRatio = 3;  // matches of the target, over its neighbors
constexpr int kOperandDigits = 3;  // significant digits of the target's ratio to a partial copy

// Leakage by a table of which the input is a sample.

constexpr std::size_t kMaxSupersetTables = 6;
constexpr std::size_t kMaxLinkageColumns = 64;    // of each table
constexpr std::size_t kMaxLinkedPairs = 100'000;  // of an input row and a lake row
constexpr std::size_t kMinLinkedRows = 20;
// Fractions of the matched input rows: that two columns must agree on to be the same attribute, and
// whose target must be found. A scan stops once it is short of them by the slack, in rows.
constexpr double kMinLinkedRowFraction = 0.6;
constexpr double kMinContainedRowFraction = 0.5;
constexpr std::size_t kMissedRowSlack = 5;
// The factors tried between the target and a lake column: powers of ten, and the ratios in a few
// input rows that match few enough values.
constexpr int kMaxScaleExponent = 6;
constexpr std::size_t kScaleAnchorRows = 3;
constexpr std::size_t kMaxScaleAnchorValues = 64;

// Leakage by a group statistic. The prefilter correlates bins with statistics in a sample of
// groups.

constexpr std::size_t kSketchGroups = 48;
constexpr double kMinStatisticCorrelation = 0.6;
constexpr double kMaxSketchCorrelation = 0.9999;  // keeps the z-score finite
constexpr std::size_t kMaxGroupStatisticTables = 6;
constexpr std::size_t kMaxGroupStatisticChecksPerTable = 2;
constexpr std::size_t kMaxGroupStatisticClasses = 4;
constexpr std::size_t kMinStatisticGroups = 7;
constexpr std::size_t kMaxStatisticGroups = 600;
// A group agrees with a column within this many standard errors, as 12% do with a perfect
// predictor.
constexpr double kMaxAgreementZScore = 0.15;
// Multiplies the sampling variance for an aggregate of several lake rows.
constexpr double kAggregateVarianceScale = 1e-3;
constexpr double kMaxDisagreeingGroupFraction = 0.3;
// Lower limits of one group's p-value, because statistics of a discrete target often coincide.
constexpr double kMinGroupPValue = 1e-3;
constexpr double kTiePValue = 0.4;
// Residual over sampling variance. For a mean, it is the fraction of its rows that are not labeled.
constexpr double kVarianceRatioMargin = 1.6;  // times that fraction
constexpr double kMaxVarianceRatio = 0.65;
constexpr double kMinTestedVarianceRatio = 0.1;  // a lower ratio is no further evidence
// Low, because only a nearly perfect predictor can pass by chance, and a lake has few.
constexpr double kMinUnderdispersionNegLogPValue = 7;

// Proxies for a sensitive column.

// A numeric column with more distinct values than this, such as age, is binned by quantile.
constexpr std::size_t kMaxNumericGroups = 10;
constexpr std::size_t kSensitiveQuantileCount = 4;
// More rows would barely improve the estimate of an association.
constexpr std::size_t kMaxProxyRows = 8000;

// Significance tests. `./dev bench false_alarms` measures the false positive rate.

// The probability that any independent null candidate exceeds its critical value. The actual rate
// is lower, because candidates are correlated and must also improve the held-out score.
constexpr double kFamilyWiseErrorRate = 0.04;
constexpr int kMaxComplexityTier = 4;        // more complex plans share this tier's critical value
constexpr double kTierErrorRateRatio = 0.5;  // of each tier's error rate to the previous tier's
// Category means are fitted to the residuals that they are tested on, so each pair of rows counts
// twice. Near the critical value, this inflates a squared z-score by up to this factor.
constexpr float kCategoricalInflation = 1.7F;
constexpr double kMaxClusterLeverage = 0.999;   // keeps the jackknife variance finite
constexpr double kCategoryPriorClusters = 2.0;  // clusters of zeros that shrink a category's mean

// Screening scores. `./dev bench queries` measures the queries that the search then needs. A noise
// floor is the sum of squares that a random line would explain.

constexpr int kRampStart = 80;  // bins from the middle bin
// In noise floors. These terms can overfit, and most real effects are linear in rank.
constexpr float kCurvePenalty = 5.0F;
constexpr float kNullOffsetPenalty = 7.0F;
// In noise floors. Noise explains 1 per category, and estimating each one costs a model more.
constexpr float kPenaltyPerCategory = 1.5F;
// Complex and sparse candidates are numerous, so their best score is more inflated by selection.
constexpr float kComplexityCost = 3.5F;       // noise floors per unit of complexity
constexpr float kComplexityPenalty = 0.03F;   // fraction of the gain per unit of complexity
constexpr float kMissingValuePenalty = 0.7F;  // fraction of the gain, if all rows were null
// Of a candidate's variance. Dividing by less would amplify binning errors.
constexpr float kMinUnexplainedFraction = 0.02F;
constexpr float kMaxScreeningRSquared = 0.999F;  // keeps the squared z-score finite

// The candidates that a round of screening returns (`./dev bench queries`).

// The screening statistic can be as low as about this fraction of the full test statistic.
constexpr float kMinCriticalValueFraction = 0.6F;
constexpr std::size_t kMaxCandidatesPerRound = 1024;
constexpr std::size_t kMaxRoundCandidatesPerTable = 48;  // a table's candidates are mostly similar
// Once the large effects are selected, screening scores change slowly. Later rounds therefore
// screen only the best candidates, with a cutoff estimated from a sample.
constexpr std::size_t kFullScanRounds = 4;
constexpr std::size_t kMinActiveCandidates = 2000;
constexpr std::size_t kCutoffSampleCandidates = 512;

}  // namespace lakelift
