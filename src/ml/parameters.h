#pragma once

#include <array>
#include <cstddef>

// The thresholds of dataset preparation, validation and the models. A heading names the benchmark
// that measures its group's effect; a group without one is set by hand.

namespace lakelift {

// --- Row sample and target encoding (`./dev bench commands`, for run time) ---

constexpr std::size_t kMinLabeledRows = 20;
// More rows would barely change the selection or narrow the confidence interval.
constexpr std::size_t kMaxLabeledRows = 24000;
constexpr std::size_t kMaxUnlabeledRows = 6000;
constexpr std::size_t kMaxTargetEncodedColumns = 4;  // each adds to the cost of scoring a candidate
constexpr double kMinRowsPerEncodedId = 1.5;
// A number is an id if the target differs this many times more between its values than within them,
// plus a noise margin of kNumericIdMargin / sqrt(distinct values - 1).
constexpr double kMinNumericIdRatio = 1.1;
constexpr double kNumericIdMargin = 2;
constexpr std::size_t kEncodingFoldCount = 10;
constexpr double kEncodingPseudoCount = 1;  // rows with the global mean, added to each id

// --- Classes ---

constexpr std::size_t kMaxClassCount = 100;
// An integer target is taken for classes within these two limits.
constexpr std::size_t kMaxIntegerClassCount = 10;
constexpr std::size_t kMinRowsPerIntegerClass = 5;
constexpr std::size_t kMaxContrastCount = 6;
constexpr int kSoftLabelExponent = 4;  // soft labels are proportional to this power of probability
constexpr int kSoftLabelBisectionSteps = 8;
constexpr double kProbabilitySumTolerance = 0.01;  // for the output of a custom model

// --- Splits by group or time ---

constexpr std::size_t kMinSplitGroups = 8;
constexpr double kMinOtherTimesFraction = 0.1;  // of labeled rows, outside the largest time block
// The unlabeled rows are shifted if enough of them are later, or are in new groups.
constexpr double kMinShiftedRowFraction = 0.8;
constexpr double kMaxRandomShiftFraction = 0.5;  // of rows that would be so in a random sample
constexpr double kMaxShiftPValue = 1e-3;

// --- Folds and independent blocks (`./dev bench false_alarms`) ---

// The weight of equal fold sizes relative to equal stratum proportions, when groups prevent both.
constexpr double kFoldSizeWeight = 4;
constexpr std::size_t kMaxRegressionStrata = 10;
constexpr std::size_t kEarlyRowFoldCount = 3;       // for the rows with too little history
constexpr std::size_t kMinIndependentBlocks = 20;   // a cluster-robust test has no power with fewer
constexpr std::size_t kMaxIndependentPeriods = 60;  // adjacent times are autocorrelated
constexpr double kPeriodsPerSqrtRow = 2;

// --- Confidence interval of the gain (`./dev bench interval`) ---

// With many predictions a resample is expensive and the interval is narrow, so fewer are drawn.
constexpr std::size_t kMaxSmallBootstrapValues = 2000;  // rows times outputs
constexpr std::size_t kSmallBootstrapResamples = 600;
constexpr std::size_t kLargeBootstrapResamples = 200;
constexpr std::size_t kIntervalTailDivisor = 40;  // 2.5% of the resamples in each tail
// The bootstrap covers only the sampling variance of the test rows. These margins for other
// training rows and for another model were calibrated on that benchmark's synthetic instances.
constexpr double kIntervalWidthFactor = 1.25;
constexpr double kIntervalFewBlocksFactor = 2;     // divided by the test blocks, and added to that
constexpr double kIntervalModelMargin = 0.03;      // fraction of the gain
constexpr double kIntervalSampleSizeMargin = 0.7;  // score, divided by sqrt(training blocks + 1)

// --- Binning and tree models (`./dev bench learner`) ---

constexpr std::size_t kBinEdgeSampleRows = 16384;  // more would barely change the edges
// On a small table, scanning bins dominates the run time, and finer bins would only overfit.
constexpr std::size_t kMinRowsForFineBins = 1000;
constexpr std::size_t kCoarseNumericBins = 31;
constexpr std::size_t kFineNumericBins = 63;
constexpr std::size_t kMinRowsPerCategoryBin = 3;
// Of the input table's columns, in one fit. Boosting makes only a few hundred splits in all.
constexpr std::size_t kMaxModelBaseColumns = 256;
constexpr std::size_t kForestTreeCount = 100;

// More rows support more and deeper trees, and a smaller fraction of them suffices for a split. The
// "extra" values are phased in from kSmallBoostingRows to 100 times as many, on a log scale.
constexpr float kSmallBoostingRows = 100;
constexpr float kBaseTreeCount = 64;
constexpr float kExtraTreeCount = 56;
constexpr float kBaseLearningRate = 0.14F;
constexpr float kExtraLearningRate = 0.02F;
constexpr std::size_t kBaseTreeDepth = 3;
constexpr std::size_t kMaxTreeDepth = 6;
constexpr std::array<std::size_t, 3> kRowsForExtraDepth{200, 3000, 15000};  // one level each
constexpr double kMaxBagFraction = 0.8;                                     // of training rows
constexpr double kBagRowsPerSqrtRow = 30;
// BoostingParams and TreeParams describe these, with their units.
constexpr float kRegressionLeafPenalty = 3;
constexpr float kClassificationLeafPenalty = 1;
constexpr float kTreeSplitPenalty = 1;
constexpr float kTreeMinGainFactor = 0.6F;
constexpr float kMulticlassMinGainFactor = 0.4F;
constexpr float kMulticlassLearningRateFactor = 1.4F;
// The softmax loss.
constexpr float kClassPriorPseudoCount = 0.1F;  // rows added to each class
constexpr float kMaxLogOddsStep = 1.5F;         // Newton steps overshoot near a probability of 0

// --- Fairness, k-means and embeddings ---

constexpr double kMinRowsPerGroupRate = 10;  // a rate over fewer rows is too noisy
// An association uses sqrt(rows / kAssociationRowsPerCell) bins of a number, and at least two.
constexpr double kAssociationRowsPerCell = 8;
constexpr double kMaxAssociationBins = 16;
constexpr int kMaxLloydIterations = 12;  // well-separated clusters converge in a few
constexpr std::size_t kMaxEmbeddedTokens = 64;

}  // namespace lakelift
