#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "base/parallel.h"

// Parallel loops over rows or other elements too cheap to schedule singly, and vector operations.

namespace lakelift {

constexpr std::size_t kRangeSize = 1 << 15;  // elements per task

constexpr std::size_t count_ranges(std::size_t count) {
  return (count + kRangeSize - 1) / kRangeSize;
}

// Calls `step(begin, end)` through parallel_for() for consecutive ranges that cover [0, count).
// Range i begins at i * kRangeSize, regardless of the number of threads.
template <typename Step>
void parallel_for_ranges(std::size_t count, Step step) {
  if (count <= kRangeSize) {
    if (count > 0) step(std::size_t{0}, count);
    return;
  }
  parallel_for(count_ranges(count),
               [&](std::size_t i) { step(i * kRangeSize, std::min(count, (i + 1) * kRangeSize)); });
}

// Returns std::vector<T>(count), with its pages faulted in parallel: page faults on fresh memory
// cost more than most loops that fill it.
template <typename T>
std::vector<T> allocate_vector(std::size_t count) {
  std::vector<T> values;
  values.reserve(count);
  prefault_pages(values.data(), count * sizeof(T));
  values.resize(count);
  return values;
}

// Returns the vector of `make(i)` for each i in [0, count).
template <typename Make>
auto parallel_generate(std::size_t count, Make make) {
  auto values = allocate_vector<decltype(make(count))>(count);
  constexpr std::size_t kBatchSize = kRangeSize / 8;  // smaller, since `make` may be costly
  parallel_for((count + kBatchSize - 1) / kBatchSize, [&](std::size_t batch) {
    const std::size_t end = std::min(count, (batch + 1) * kBatchSize);
    for (std::size_t i = batch * kBatchSize; i < end; ++i) values[i] = make(i);
  });
  return values;
}

// Returns the vector of `make(item)` for each of `items`.
template <typename Items, typename Make>
auto parallel_map(const Items& items, Make make) {
  return parallel_generate(items.size(), [&](std::size_t i) { return make(items[i]); });
}

// Returns the sum of the integers `term(i)` for each i in [0, count).
template <typename Term>
std::size_t parallel_sum(std::size_t count, Term term) {
  std::atomic<std::size_t> total = 0;
  parallel_for_ranges(count, [&](std::size_t begin, std::size_t end) {
    std::size_t sum = 0;
    for (std::size_t i = begin; i < end; ++i) sum += term(i);
    total += sum;
  });
  return total;
}

// A parallel std::ranges::count_if().
template <typename Items, typename Predicate>
std::size_t parallel_count_if(const Items& items, Predicate predicate) {
  return parallel_sum(items.size(), [&](std::size_t i) -> bool { return predicate(items[i]); });
}

// Returns, in ascending order, each i in [0, count) that satisfies `predicate(i)`. Runs in
// parallel, and may call `predicate` twice for each i.
template <typename Predicate>
std::vector<std::uint32_t> find_indices(std::size_t count, Predicate predicate) {
  std::vector<std::size_t> offsets(count_ranges(count) + 1);
  parallel_for_ranges(count, [&](std::size_t begin, std::size_t end) {
    std::size_t match_count = 0;
    for (std::size_t i = begin; i < end; ++i) match_count += predicate(i);
    offsets[begin / kRangeSize + 1] = match_count;
  });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  auto indices = allocate_vector<std::uint32_t>(offsets.back());
  parallel_for_ranges(count, [&](std::size_t begin, std::size_t /*end*/) {
    const std::size_t last = offsets[begin / kRangeSize + 1];
    for (std::size_t i = begin, next = offsets[begin / kRangeSize]; next < last; ++i) {
      indices[next] = i;
      next += predicate(i);
    }
  });
  return indices;
}

// Returns `values[i]` for each i in `indices`, or an empty vector if `values` is empty.
template <typename Values>
auto gather(const Values& values, std::span<const std::uint32_t> indices) {
  auto gathered = allocate_vector<typename Values::value_type>(values.empty() ? 0 : indices.size());
  parallel_for_ranges(gathered.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) gathered[i] = values[indices[i]];
  });
  return gathered;
}

// Returns the items of all `lists`, in order.
template <typename Item>
std::vector<Item> concatenate(std::vector<std::vector<Item>> lists) {
  std::vector<Item> result;
  for (std::vector<Item>& list : lists) std::ranges::move(list, std::back_inserter(result));
  return result;
}

// Returns lists where result[i] is the concatenation of source[i] over all `sources`. There must be
// at least one source, and all must have the same number of lists.
template <typename Item>
auto concatenate_by_index(std::vector<std::vector<std::vector<Item>>> sources) {
  std::vector<std::vector<Item>> result = std::move(sources.front());
  for (std::size_t source = 1; source < sources.size(); ++source) {
    for (std::size_t i = 0; i < result.size(); ++i)
      std::ranges::move(sources[source].at(i), std::back_inserter(result[i]));
  }
  return result;
}

}  // namespace lakelift
