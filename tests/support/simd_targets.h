#pragma once

#include <cstdint>

#include <gtest/gtest.h>
#include <hwy/targets.h>

namespace lakelift {

// Runs `check` once for each SIMD target that the CPU supports, with that target as the best one.
template <typename Check>
void for_each_simd_target(Check check) {
  // Better targets have lower bits.
  for (std::int64_t targets = hwy::SupportedTargets(); targets != 0; targets &= targets - 1) {
    SCOPED_TRACE(hwy::TargetName(targets & -targets));
    hwy::SetSupportedTargetsForTest(targets);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace lakelift
