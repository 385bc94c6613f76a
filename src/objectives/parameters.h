#pragma once

#include <array>
#include <cstddef>

// The thresholds of the objectives. A heading names the benchmark that measures its group's effect.
// A "NegLogP" is the negative natural logarithm of a p-value.

namespace lakelift {

// --- Prediction (`./dev bench commands` for run time, `false_alarms` for false positives) ---

// The rows that a query uses. Classes cost more per row, so they get
// kClassificationQueryBudget / (kQueryRowCostInClasses + classes).
constexpr std::size_t kMaxRegressionQueryRows = 12000;
constexpr std::size_t kClassificationQueryBudget = 280000;
constexpr std::size_t kQueryRowCostInClasses = 30;
// Generalization needs many groups, not large ones.
constexpr std::size_t kQueryRowsPerGroup = 20;
constexpr std::size_t kMinQueryRowBudget = 3000;
// A small table gets more folds to keep more training rows, and more repeats to reduce the variance
// due to fold assignment. The limits on rows are exclusive.
constexpr std::size_t kSmallTableCvFolds = 5;
constexpr std::size_t kLargeTableCvFolds = 3;
constexpr std::size_t kThreeCvRepeatsRowLimit = 80;
constexpr std::size_t kTwoCvRepeatsRowLimit = 600;
constexpr std::size_t kSmallTableCvRowLimit = 2500;
constexpr std::size_t kMaxSmallTableCvClasses = 10;
constexpr std::size_t kResidualClipPercentile = 99;  // so that outliers do not dominate screening
constexpr double kNegligiblePredictionGain = 0.001;  // score
// The curves of estimate_noise_floor(), fitted to simulations on tables of 30 to 12,000 rows.
constexpr double kRegressionNoiseScale = 1.5;
constexpr double kRegressionNoiseExponent = 0.75;
constexpr double kClassificationNoiseScale = 0.5;
constexpr double kMinUnexplainedScore = 0.02;

// --- The out-of-sample estimate (`./dev bench interval`) ---

// A small table needs k-fold validation to test every row. With this many independent groups, one
// fold of kHoldoutDivisor suffices; a slow selector gets fewer folds sooner.
constexpr std::size_t kMinHoldoutGroups = 6000;
constexpr std::size_t kMinSlowHoldoutGroups = 1000;
constexpr std::size_t kHoldoutDivisor = 4;
constexpr std::size_t kOuterFolds = 3;
constexpr std::size_t kSmallTableOuterFolds = 5;
constexpr std::size_t kSmallTableOuterRowLimit = 1000;
constexpr std::size_t kMaxNearMisses = 3;  // columns listed when none is added
// A column is very strong if it removes this fraction of the error and reaches this score.
constexpr double kVeryStrongErrorFraction = 0.8;
constexpr double kVeryStrongScore = 0.9;

// --- A target that is a formula of columns (set by hand) ---

// The search runs from these scores, which trees reach on any formula.
constexpr double kMinFormulaRegressionScore = 0.6;
constexpr double kMinFormulaClassificationScore = 0.8;
constexpr std::size_t kMaxFormulaBaseFeatures = 24;
constexpr std::size_t kMaxFormulaOperands = 6;
constexpr std::size_t kMaxProductOperands = 4;  // a formula of more is a weighted sum
constexpr std::size_t kFormulaBeamWidth = 2;    // sets of operands
constexpr std::size_t kMaxFormulaScanRows = 2000;
constexpr std::size_t kFormulaFitRows = 128;
constexpr int kFormulaFitPasses = 2;
constexpr int kMinRowsPerFormulaTerm = 4;
// This fraction of the rows must be within the tolerance, or within the target's rounding error up
// to a limit. Both are fractions of the target's interdecile range.
constexpr double kMinFormulaRowFraction = 0.85;
constexpr double kFormulaTolerance = 0.005;
constexpr double kMaxFormulaRoundingError = 0.05;
// For a categorical target.
constexpr std::size_t kThresholdFitRows = 400;
constexpr int kThresholdFitPasses = 16;
constexpr int kMinFormulaClassRows = 30;

// --- A user's command or function (set by hand) ---

// In queries. A larger batch would waste them: a selector learns nothing until all are scored.
constexpr std::size_t kDefaultCommandBatchSize = 4;
// Without --min-gain or --until, each further column must add this fraction of the gain so far,
// which keeps a search from fitting noise in the score.
constexpr double kBlackBoxMinGainFraction = 0.01;

// --- Unions (`./dev bench papers`) ---

constexpr double kMinAlignedColumnFraction = 0.5;  // exclusive; of input columns but the target
constexpr std::size_t kMaxUnionTables = 48;
constexpr std::size_t kMaxUnionTablesEvaluated = 12;
constexpr std::size_t kMaxUnionRowsRead = 60'000;  // per table
constexpr std::size_t kMaxUnionRowsKept = 20'000;  // per table
constexpr std::size_t kUnionFoldCount = 4;
constexpr std::size_t kUnionRangeTailDivisor = 20;  // a range is the 5th to the 95th percentile
// Disjoint ranges, such as two spans of years, are compatible up to this ratio of medians.
constexpr double kMaxUnionMedianRatio = 1.5;
// Columns identify rows if their distinct count is at least this fraction of the non-null rows.
constexpr double kMinRowIdDistinctFraction = 0.95;
constexpr int kDuplicateRowDigits = 5;  // significant digits compared; fewer than a float preserves

// --- Causal independence tests (`./dev bench causal`) ---

// A column that covers a smaller fraction of the rows can be neither conditioned on nor ruled out.
constexpr float kMinCausalMatchRate = 0.25F;
constexpr double kBaseFeatureAlpha = 0.01;  // family-wise rate of spurious edges to base features
constexpr std::size_t kMinCausalClusterCount = 8;  // for an id or time column to cluster the rows
// Numbers of time blocks to cluster rows by, to cover long- and short-range autocorrelation.
constexpr std::array<std::size_t, 2> kTimeBlockCounts{8, 32};
constexpr double kIndependenceNegLogP = 4.605;  // p = 0.01; less is taken to show independence
constexpr std::size_t kMaxConditioningSetSize = 3;
constexpr std::size_t kMaxIndicatorCount = 12;  // per categorical variable; rarer values are pooled
constexpr std::size_t kMinGroupsPerIndicator = 5;
// Conditioning on a variable must retain this fraction of the units, and this many per column.
constexpr double kMinRetainedUnitFraction = 1.0 / 3;
constexpr std::size_t kMinUnitsPerCovariate = 4;
constexpr std::size_t kMinNearDuplicateUnits = 20;
constexpr int kCanonicalPowerIterations = 8;
// Fewer distinct values than this indicate an ordinal scale, such as a rating, not clusters.
constexpr std::size_t kMinTieClusterCount = 8;
constexpr double kMinIntraclassZScore = 2;  // for residuals to count as clustered

// --- Causal graph (`./dev bench causal`) ---

constexpr std::size_t kMaxNeighborSearches = 16;  // each is a pass over all the candidates
// The number of tests in a search grows as the fourth power of the node's degree.
constexpr std::size_t kMaxTargetDegree = 10;
constexpr std::size_t kMaxNonTargetDegree = 6;
// Screening understates a column with missing values, so it uses this fraction of a critical value.
constexpr double kCausalScreeningFraction = 0.7;
constexpr double kMinSeparatorNegLogP = 9.21;     // p = 1e-4
constexpr std::size_t kMaxSeparatingSetSize = 3;  // variables, when classifying a triple
// ln(100): the p-values with and without a triple's middle variable must differ 100-fold.
constexpr double kMinNegLogPDifference = 4.605;
// p = 0.05. A false collider propagates, so its parents need a stricter independence test.
constexpr double kMaxColliderParentNegLogP = 3;
// ln(3): a direction must make its neighborhood three times as likely as the reverse does.
constexpr double kMinOrderLogLikelihoodRatio = 1.1;
constexpr std::size_t kMaxOrderedVariables = 11;  // in that neighborhood; each doubles the cost
// Added to the diagonal, so that collinear columns, such as indicators, do not fit perfectly.
constexpr double kCorrelationJitter = 1e-3;

// --- Clustering (`./dev bench papers`) ---

constexpr std::size_t kMaxClusterCount = 20;
constexpr std::size_t kMaxClusteringRows = 1000;        // per query
constexpr std::size_t kMinRowsPerClusterOrColumn = 10;  // with fewer, noise looks like clusters
constexpr std::size_t kClusteringScreenBins = 8;        // equal-width bins of a candidate's ranks
// The best of 1,000 columns of noise gains about this times sqrt(clusters / rows).
constexpr double kClusteringNoiseScale = 1.2;
constexpr double kMinClusteringGain = 0.05;     // score
constexpr double kMinClusteringCoverage = 0.8;  // fraction of rows for which a column has a value
constexpr std::size_t kMinClusteringDistinctValues = 10;
constexpr double kMaxClusteringModeFraction = 0.2;   // of a column's non-null rows
constexpr std::size_t kClusteringTailDivisor = 100;  // a column is winsorized at 1% and 99%
constexpr std::size_t kRandomClusterInitCount = 4;
constexpr int kWhiteningIterations = 2;
constexpr std::size_t kMinClusterRows = 5;
constexpr double kMinRelativeClusterSize = 0.2;    // fraction of the mean cluster size
constexpr double kMinBaseVarianceExplained = 0.2;  // fraction, for at least one base feature

// --- Entity linking (`./dev bench papers`) ---

// The fraction of rows on which a disambiguator matches its attribute. Below 1, because any entity
// table lacks some entities, whose rows then match only another entity of the same name.
constexpr double kMinLinkAgreement = 0.8;
constexpr double kMinLinkKappa = 0.7;  // Cohen's kappa: 0 for shuffled rows, 1 for full agreement
constexpr double kMinLinkAgreementNegLogP = 13.8;  // p = 1e-6

}  // namespace lakelift
