#pragma once

#include <chrono>
#include <cstdint>

// The limits of object storage and its disk cache. All are set by hand, with no benchmark.

namespace lakelift {

// S3 requests. A request fails if it transfers nothing for its stall timeout.

constexpr long kS3ConnectTimeoutMs = 3'000;
constexpr long kS3ReadStallTimeoutMs = 5'000;
constexpr long kS3WriteStallTimeoutMs = 60'000;
constexpr unsigned kS3MaxConnections = 64;  // per client

// The disk cache.

// The cache may use 1/4 of the disk space that is free or already in use by the cache.
constexpr std::uint64_t kCacheDiskSpaceDivisor = 4;
// An older temporary file in the cache is considered abandoned, and is deleted.
constexpr std::chrono::hours kMaxCacheTemporaryAge{24};

}  // namespace lakelift
