#pragma once

#include <cstddef>

// The thresholds of Lake's methods. All are set by hand; no benchmark measures their effect.

namespace lakelift {

constexpr std::size_t kMinCorrelationRows = 3;  // any two points are perfectly correlated
// The fraction of --max-seconds for join discovery, which leaves time for selection.
constexpr double kJoinTimeFraction = 0.6;
// The lake columns that a result lists.
constexpr std::size_t kMaxAlternatives = 5;  // per added column
constexpr std::size_t kMaxProxiesInJson = 20;
constexpr std::size_t kMaxProxiesInText = 3;

}  // namespace lakelift
