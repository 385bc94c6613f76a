#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "base/hash.h"

namespace lakelift {

// SplitMix64 generator. Unlike std distributions, its output is the same on every platform.
class Random {
 public:
  using result_type = std::uint64_t;

  explicit Random(std::uint64_t seed) : state_(hash_integer(seed)) {}

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }
  result_type operator()() { return hash_integer(state_ += 0x9e3779b97f4a7c15); }

  // Returns a uniform value in [0, 1).
  double next_double() { return static_cast<double>((*this)() >> 11) * 0x1p-53; }

  // Returns a uniform integer in [0, count).
  std::size_t next_index(std::size_t count) {
    return static_cast<std::size_t>(next_double() * count);
  }

  template <typename Range>
  void shuffle(Range& items) {
    for (std::size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[next_index(i)]);
  }

 private:
  std::uint64_t state_;
};

// Returns a uniform sample without replacement of at most `max_count` of `rows`, in their original
// order. The running time depends only on `max_count`.
std::vector<std::uint32_t> sample_uniform(const std::vector<std::uint32_t>& rows,
                                          std::size_t max_count, Random random);

}  // namespace lakelift
