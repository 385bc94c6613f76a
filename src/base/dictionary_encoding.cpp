#include "base/dictionary_encoding.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <numeric>

#include "base/parallel_ranges.h"

namespace lakelift {
namespace {

using CodeMap = SearchableEncoding::CodeMap;

constexpr std::size_t kMaxSerialEncodeCount = 2 * kRangeSize;

DictionaryEncoding encode_hashed_serial(std::span<const std::uint64_t> values, CodeMap& code_map) {
  DictionaryEncoding encoding{std::vector<std::uint32_t>(values.size())};
  code_map.reserve(values.size());
  for (std::uint32_t index = 0; index < values.size(); ++index) {
    const auto [entry, is_new] = code_map.try_emplace(values[index], code_map.size());
    if (is_new) encoding.first_indices.push_back(index);
    encoding.codes[index] = entry->second;
  }
  return encoding;
}

// A list in which each range of kRangeSize values is partitioned by hash. Equal values fall in the
// same bucket, so each bucket is processed by one thread with a small hash table.
class HashPartitionedValues {
 public:
  explicit HashPartitionedValues(std::span<const std::uint64_t> values)
      : size_(values.size()), ends_(count_ranges(size_)) {
    prefault_pages(slots_.get(), size_ * sizeof slots_[0]);
    parallel_for_ranges(size_, [&](std::size_t begin, std::size_t end) {
      BucketEnds next{};
      for (std::size_t i = begin; i < end; ++i) ++next[SearchableEncoding::get_bucket(values[i])];
      std::exclusive_scan(next.begin(), next.end(), next.begin(), std::uint32_t{0});
      for (std::size_t i = begin; i < end; ++i) {
        const std::size_t slot = begin + next[SearchableEncoding::get_bucket(values[i])]++;
        slots_[slot] = values[i];
        offsets_[slot] = i - begin;
      }
      ends_[begin / kRangeSize] = next;
    });
  }

  // Returns, for each element, the index of the first element with the same value. If `code_maps`
  // is not empty, it receives each bucket's map from value to first index.
  std::vector<std::uint32_t> find_first_occurrences(std::span<CodeMap> code_maps) && {
    parallel_for(kBucketCount, [&](std::size_t bucket) {
      CodeMap firsts = replace_with_first_indices(bucket);
      if (code_maps.empty()) return;
      firsts.rehash(0);  // shrink: capacity was reserved for all-distinct values
      code_maps[bucket] = std::move(firsts);
    });
    auto firsts = allocate_vector<std::uint32_t>(size_);
    parallel_for_ranges(size_, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) firsts[begin + offsets_[i]] = slots_[i];
    });
    return firsts;
  }

 private:
  static constexpr std::size_t kBucketCount = SearchableEncoding::kBucketCount;
  using BucketEnds = std::array<std::uint32_t, kBucketCount>;
  static_assert(kRangeSize <= 1 << 16);

  CodeMap replace_with_first_indices(std::size_t bucket) {
    CodeMap firsts;
    firsts.reserve(size_ / kBucketCount);
    for (std::size_t range = 0; range < ends_.size(); ++range) {
      const std::size_t begin = range * kRangeSize;
      const std::size_t end = begin + ends_[range][bucket];
      for (auto slot = begin + (bucket > 0 ? ends_[range][bucket - 1] : 0); slot < end; ++slot)
        slots_[slot] = firsts.try_emplace(slots_[slot], begin + offsets_[slot]).first->second;
    }
    return firsts;
  }

  // NOLINTBEGIN(modernize-avoid-c-arrays): a vector would be zero-filled on one thread
  std::size_t size_;
  std::unique_ptr<std::uint64_t[]> slots_ = std::make_unique_for_overwrite<std::uint64_t[]>(size_);
  std::unique_ptr<std::uint16_t[]> offsets_ =  // relative to the start of the range
      std::make_unique_for_overwrite<std::uint16_t[]>(size_);
  // NOLINTEND(modernize-avoid-c-arrays)
  std::vector<BucketEnds> ends_;  // for each range
};

void atomic_store_max(std::uint32_t& target, std::uint32_t bound) {
  const std::atomic_ref value(target);
  std::uint32_t old = value.load(std::memory_order_relaxed);
  while (old < bound && !value.compare_exchange_weak(old, bound, std::memory_order_relaxed)) {
  }
}

// The dense variants use a lookup array. All `count` values must be below `limit`.
template <typename GetValue>
DictionaryEncoding encode_dense_serial(std::size_t count, std::size_t limit, GetValue get_value) {
  DictionaryEncoding encoding{std::vector<std::uint32_t>(count)};
  std::vector<std::uint32_t> one_based_codes(limit);
  for (std::uint32_t index = 0; index < count; ++index) {
    std::uint32_t& code = one_based_codes[get_value(index)];
    if (code == 0) {
      encoding.first_indices.push_back(index);
      code = encoding.first_indices.size();
    }
    encoding.codes[index] = code - 1;
  }
  return encoding;
}

template <typename GetValue>
DictionaryEncoding encode_dense_parallel(std::size_t count, std::size_t limit, GetValue get_value) {
  // Each value's slot first holds `count` minus its first index, and later its code.
  auto slots = allocate_vector<std::uint32_t>(limit);
  parallel_for_ranges(count, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) atomic_store_max(slots[get_value(i)], count - i);
  });
  auto firsts = find_indices(count, [&](auto i) { return slots[get_value(i)] == count - i; });
  parallel_for_ranges(firsts.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t code = begin; code < end; ++code) slots[get_value(firsts[code])] = code;
  });
  return {parallel_generate(count, [&](auto i) { return slots[get_value(i)]; }), std::move(firsts)};
}

DictionaryEncoding encode_hashed_parallel(std::span<const std::uint64_t> values,
                                          std::span<CodeMap> code_maps) {
  // Each entry first holds the index of its value's first occurrence, and later the value's code.
  auto entries = HashPartitionedValues(values).find_first_occurrences(code_maps);
  auto firsts = find_indices(entries.size(), [&](std::size_t i) { return entries[i] == i; });
  parallel_for_ranges(firsts.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t code = begin; code < end; ++code) entries[firsts[code]] = code;
  });
  parallel_for_ranges(entries.size(), [&](std::size_t begin, std::size_t end) {
    auto next = std::ranges::lower_bound(firsts, begin);
    for (std::size_t i = begin; i < end; ++i) {
      const bool is_first = next != firsts.end() && *next == i;
      next += is_first;
      if (!is_first) entries[i] = entries[entries[i]];
    }
  });
  parallel_for(code_maps.size(), [&](std::size_t bucket) {
    for (auto& [value, first] : code_maps[bucket]) first = entries[first];
  });
  return {std::move(entries), std::move(firsts)};
}

}  // namespace

DictionaryEncoding DictionaryEncoding::encode(std::span<const std::uint64_t> values) {
  CodeMap code_map;
  return values.size() <= kMaxSerialEncodeCount ? encode_hashed_serial(values, code_map)
                                                : encode_hashed_parallel(values, {});
}

DictionaryEncoding DictionaryEncoding::encode_pairs(std::span<const std::uint32_t> outer,
                                                    std::size_t outer_limit,
                                                    std::span<const std::uint32_t> inner,
                                                    std::size_t inner_limit) {
  const auto get_pair_value = [=](std::size_t i) -> std::uint64_t {
    return (outer.empty() ? 0 : outer[i] * inner_limit) + inner[i];
  };
  const std::size_t count = inner.size();
  const std::size_t limit = (outer.empty() ? 1 : outer_limit) * inner_limit;
  // A lookup array over all possible pairs is fastest unless `limit` far exceeds `count`.
  if (count <= kMaxSerialEncodeCount && limit <= 8 * count + 1024)
    return encode_dense_serial(count, limit, get_pair_value);
  return limit <= 2 * count ? encode_dense_parallel(count, limit, get_pair_value)
                            : encode(parallel_generate(count, get_pair_value));
}

SearchableEncoding SearchableEncoding::encode(std::span<const std::uint64_t> values) {
  const bool is_small = values.size() <= kMaxSerialEncodeCount;
  SearchableEncoding encoding;
  encoding.tables_.resize(is_small ? 1 : kBucketCount);
  static_cast<DictionaryEncoding&>(encoding) =
      is_small ? encode_hashed_serial(values, encoding.tables_.front())
               : encode_hashed_parallel(values, encoding.tables_);
  return encoding;
}

std::vector<std::uint32_t> DictionaryEncoding::sum_by_code(
    std::span<const std::uint32_t> weights) const {
  auto sums = allocate_vector<std::uint32_t>(first_indices.size());
  for (std::size_t i = 0; i < codes.size(); ++i) sums[codes[i]] += weights[i];
  return sums;
}

}  // namespace lakelift
