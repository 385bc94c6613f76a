#pragma once

#include <cstddef>

// The thresholds of the selectors. All are set by hand. Each heading names the benchmarks that
// measure their effect. The defaults of options are in SearchBudget and MetamOptions.

namespace lakelift {

// Forward selection by residuals (`./dev bench queries` and `./dev bench false_alarms`).

// The search stops after this many consecutive candidates fail their query.
constexpr std::size_t kMaxConsecutiveRejections = 6;
constexpr std::size_t kMaxSignificanceTestsPerRound = 64;
// The score loss tolerated as the row count approaches 0, as a fraction of the scorer's min_gain().
constexpr float kMaxLossTolerance = 0.6F;
// The ridge penalty, as a number of extra rows that show no effect. On a small table it favors a
// second measurement of a selected signal over an unrelated column that may be spurious.
constexpr float kRidgePseudoCount = 80.0F;
// The scorer's nonlinear fit is shrunk with this multiple of the ridge penalty.
constexpr float kNonlinearRidgeFactor = 2;
// A column that is significant by itself need only explain this fraction of the residual variance,
// or reach this squared z-score.
constexpr float kMinConditionalVarianceFraction = 0.01F;
constexpr float kMinConditionalZSquared = 4.0F;
// Base features that leave more than this fraction of the variance are treated as uninformative.
constexpr float kMaxBaseResidualFraction = 0.95F;
// Candidates with at least this rank correlation have similar gains, so a round queries only one.
constexpr float kRedundantSimilarity = 0.9F;

// Greedy selection from a ranking (`./dev bench papers`).

constexpr double kFirstRoundQueryFraction = 0.8;  // of the query budget
constexpr std::size_t kLaterRoundCandidateCount = 50;
constexpr std::size_t kMaxGreedyBatchQueries = 16;

// Data profiles (`./dev bench papers`).

constexpr std::size_t kProfiledRows = 500;
// Without a target, each base feature costs as much as a target would, so fewer rows are used.
constexpr std::size_t kProfiledRowsWithoutTarget = 200;
constexpr std::size_t kMaxReferenceColumns = 16;  // base features that substitute for a target
constexpr std::size_t kMaxCorrelatedClasses = 6;
// Mutual information uses sqrt(rows / kRowsPerJointBin) bins per column, within these limits.
constexpr double kRowsPerJointBin = 8;
constexpr double kMinProfileBins = 2;
constexpr double kMaxProfileBins = 10;
// Per feature, so that one categorical feature does not fill a design matrix.
constexpr std::size_t kMaxOneHotColumnsPerFeature = 8;
// With fewer rows per column, a partial correlation would lose much of the target to overfitting.
constexpr std::size_t kMinRowsPerControlColumn = 10;
// Each column adds to the cost of a pass over the candidates.
constexpr std::size_t kMaxControlColumns = 16;
constexpr std::size_t kMaxTargetOutputs = 6;  // one-hot columns of a categorical target

// METAM (`./dev bench papers`).

// In a round's first tau steps, one step in this many also queries a group.
constexpr std::size_t kStepsPerGroupQuery = 4;
// Thirds of a round's queries that are the default tau; groups and homogeneity tests get the rest.
constexpr std::size_t kTauThirdsOfRound = 2;
// Without a target score, METAM and multiplicative weights stop after max_queries / this many steps
// with no gain.
constexpr std::size_t kStallBudgetDivisor = 8;
constexpr std::size_t kMaxStepsPerCandidate = 4;  // in one round
// In queries. In eager mode a failed query counts little against its cluster, because one useful
// column may be clustered with many that only have similar profiles.
constexpr double kEagerClusterEvidence = 1.0 / 16;
// Divided equally among the clusters. Each query scans all eligible candidates.
constexpr std::size_t kMaxEligibleCandidates = 16384;
constexpr std::size_t kMinEligiblePerCluster = 4;
// The prior on the profile weights counts as this many queries of average candidates.
constexpr double kPriorQueryCount = 4;
// Keeps a nearly constant profile from getting a very large weight.
constexpr double kMinProfileVariance = 0.0025;

// Baselines (`./dev bench papers`).

// The fraction of its weight that an expert loses when its proposal gains nothing.
constexpr double kExpertPenalty = 0.1;
constexpr std::size_t kMinExpertFailures = 16;  // consecutive queries before it may stop
constexpr std::size_t kArdaBatchCandidates = 100;
constexpr std::ptrdiff_t kArdaInjectedColumns = 20;
constexpr int kArdaInjectionRounds = 4;
constexpr int kArdaTreeCount = 8;
constexpr std::ptrdiff_t kArdaColumnsPerSplitAttempt = 3;
constexpr std::size_t kMinArdaRowsToSplit = 24;
constexpr int kArdaDescentSweeps = 5;
constexpr std::size_t kMaxArdaOutputs = 16;
constexpr std::size_t kMaxArdaBaseColumns = 32;

}  // namespace lakelift
