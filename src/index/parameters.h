#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

// The limits for building and maintaining the index, all set by hand. They affect time, memory and
// the layout of segments, but not the result of a query.

namespace lakelift {

// Memory. `./dev bench index` measures the time and memory of a build.

constexpr std::size_t kDefaultBudgetBytesPerThread = std::size_t{256} << 20;
constexpr std::size_t kMinDefaultBudgetBytes = std::size_t{1} << 30;
constexpr std::size_t kProcessLimitBudgetDivisor = 4;  // caps the default, of ulimit -d or -v
constexpr std::size_t kMinReaderBudgetBytes = std::size_t{64} << 20;  // also the minimum --memory
// Divisors of a reader's budget. In the worst case, with short distinct cells, a part's cells, hash
// tables and encoded columns take about 25 times the size of its text. The rest is for postings,
// read buffers and allocator overhead.
constexpr std::size_t kPartBudgetDivisor = 40;
constexpr std::size_t kPostingBudgetDivisor = 8;
constexpr std::size_t kMaxIngestPartBytes = std::size_t{256} << 20;  // of cell text

// Division of work. `./dev bench lakes` measures local builds, and `./dev bench cluster` batches.

constexpr std::uint64_t kFileOpenCostBytes = 2'000;
// Less work than this does not justify another reader, which would create another segment.
constexpr std::uint64_t kMinCostBytesPerReader = std::uint64_t{1} << 20;
// Each batch creates a segment, and each segment slows every query. The maximum bounds the work
// that is repeated when a worker dies.
constexpr std::uint64_t kMinBatchCostBytes = std::uint64_t{4} << 20;
constexpr std::uint64_t kMaxBatchCostBytes = std::uint64_t{256} << 20;

// Segments and compaction. No benchmark.

// Large enough for a query to open all segments; small enough to rebuild one that is corrupt.
constexpr std::uint64_t kFullSegmentBytes = std::uint64_t{256} << 20;
// A killed build loses at most a few seconds or a tenth of the elapsed time, and a slow build still
// creates few segments.
constexpr std::chrono::seconds kMinCheckpointInterval{3};
constexpr int kCheckpointIntervalDivisor = 10;  // of the elapsed time
// Compaction rewrites a segment with less live data, and merges small ones if there are too many.
constexpr std::uint64_t kMinLiveSegmentPercent = 75;  // of its table bytes
constexpr std::uint64_t kSmallSegmentBytes = std::uint64_t{16} << 20;
constexpr std::size_t kMaxSmallSegments = 8;
// Keeps a large segment from being rewritten to absorb a tiny one.
constexpr std::uint64_t kSegmentMergeRatio = 2;  // its bytes per byte already selected

// Concurrent changes and corruption. No benchmark.

// A file that changes during this many consecutive passes is skipped until the next command.
constexpr int kMaxRefreshPasses = 3;
// Each conflict means that another writer succeeded, which usually leaves nothing to do.
constexpr int kMaxCommitAttempts = 10;
// One repair fixes every segment, so repeated failures mean that writes are being corrupted.
constexpr int kMaxRepairAttempts = 5;
// A remote segment was probably just superseded, and verifying all would download them.
constexpr int kMaxUnverifiedRemoteRepairs = 2;
// The lock does not cover other machines, so their builds get this long to reference a segment.
constexpr std::chrono::hours kOrphanGracePeriod{24};

}  // namespace lakelift
