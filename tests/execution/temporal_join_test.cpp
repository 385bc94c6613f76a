#include "execution/temporal_join.h"

#include <algorithm>
#include <numeric>

#include <gtest/gtest.h>

#include "base/random.h"
#include "support/simd_targets.h"

namespace lakelift {
namespace {

TEST(TemporalJoin, EachProbeMatchesRowsInItsIntervalOnEverySimdTarget) {
  std::vector<double> times(40);
  std::iota(times.begin(), times.end(), 0);
  Random random(1);
  std::vector<TimeInterval> intervals(1000);
  for (TimeInterval& interval : intervals) {
    interval.after = random.next_index(30) - 0.5;
    interval.until = interval.after + random.next_index(5);
  }
  const JoinMatches ordered =
      sort_matches_by_time(JoinMatches::match_all_rows(times.size(), 1), times);

  for_each_simd_target([&] {
    const JoinMatches matches =
        restrict_to_intervals(ordered, std::vector<std::uint32_t>(intervals.size()), intervals);
    EXPECT_EQ(matches.matched_range_count(), 30 * 4);  // equal intervals use the same range
    EXPECT_TRUE(std::ranges::is_sorted(matches.ranges, {}, &RowRange::begin));
    for (std::size_t probe = 0; probe < intervals.size(); ++probe) {
      std::vector<std::uint32_t> expected(intervals[probe].until - intervals[probe].after);
      std::iota(expected.begin(), expected.end(), intervals[probe].after + 0.5);
      ASSERT_TRUE(std::ranges::equal(matches.get_rows(matches.probe_ranges[probe]), expected));
    }
  });
}

}  // namespace
}  // namespace lakelift
