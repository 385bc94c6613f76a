#include "base/random.h"

#include <algorithm>

#include <boost/unordered/unordered_flat_set.hpp>

#include "base/parallel_ranges.h"

namespace lakelift {

// Floyd's algorithm.
std::vector<std::uint32_t> sample_uniform(const std::vector<std::uint32_t>& rows,
                                          std::size_t max_count, Random random) {
  if (rows.size() <= max_count) return rows;
  boost::unordered_flat_set<std::uint32_t> sampled(max_count);
  for (std::size_t last = rows.size() - max_count; last < rows.size(); ++last) {
    if (!sampled.insert(random.next_index(last + 1)).second) sampled.insert(last);
  }
  std::vector<std::uint32_t> indices(sampled.begin(), sampled.end());
  std::ranges::sort(indices);
  return gather(rows, indices);
}

}  // namespace lakelift
