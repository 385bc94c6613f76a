#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

namespace lakelift {

// Maps each distinct value of a list to a code, from 0 in order of first occurrence.
struct DictionaryEncoding {
  std::vector<std::uint32_t> codes;          // for each list element
  std::vector<std::uint32_t> first_indices;  // for each code, its first index in the list

  // Encodes `values` in parallel. Partitions large inputs so that each hash table fits in cache.
  static DictionaryEncoding encode(std::span<const std::uint64_t> values);

  // Encodes the pairs (outer[i], inner[i]). Elements must be below `outer_limit` and `inner_limit`
  // respectively. An empty `outer` is treated as all zeros.
  static DictionaryEncoding encode_pairs(std::span<const std::uint32_t> outer,
                                         std::size_t outer_limit,
                                         std::span<const std::uint32_t> inner,
                                         std::size_t inner_limit);

  // Returns, for each code, the sum of `weights[i]` over the elements i that have that code.
  std::vector<std::uint32_t> sum_by_code(std::span<const std::uint32_t> weights) const;
};

// A DictionaryEncoding that keeps its hash tables for lookups by value. Thread-safe.
class SearchableEncoding : public DictionaryEncoding {
 public:
  using CodeMap = boost::unordered_flat_map<std::uint64_t, std::uint32_t>;

  static SearchableEncoding encode(std::span<const std::uint64_t> values);

  // Returns the code of `value`, or 0 if it is absent; so the list should start with a sentinel.
  std::uint32_t find(std::uint64_t value) const {
    const CodeMap& table = tables_[tables_.size() == 1 ? 0 : get_bucket(value)];
    const auto found = table.find(value);
    return found == table.end() ? 0 : found->second;
  }

  static constexpr std::size_t kBucketCount = 256;
  static std::size_t get_bucket(std::uint64_t value) { return value * 0xd6e8feb86659fd93 >> 56; }

 private:
  std::vector<CodeMap> tables_;  // a single table, or one per bucket
};

}  // namespace lakelift
