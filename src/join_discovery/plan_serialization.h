#pragma once

#include <vector>

#include "base/serialization.h"
#include "plan/plan.h"

namespace lakelift {

// Include this header wherever a FeaturePlan is sent to or from a worker.
template <>
struct Serializer<JoinPath> {
  static void put(ByteWriter& out, const JoinPath& path) {
    serialize(out, std::vector(path.joins().begin(), path.joins().end()));
  }
  static JoinPath get(ByteReader& in) { return JoinPath(deserialize<std::vector<JoinPlan>>(in)); }
};

}  // namespace lakelift
