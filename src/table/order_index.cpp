#include "table/order_index.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include <hwy/contrib/sort/vqsort.h>

#include "base/parallel_ranges.h"

namespace lakelift {
namespace {

template <typename Item>
void parallel_vqsort(std::span<Item> items) {
  constexpr std::size_t kMinItemsToSplit = 1 << 21;
  if (items.size() < kMinItemsToSplit) {
    hwy::VQSort(items.data(), items.size(), hwy::SortAscending());
    return;
  }
  const std::size_t middle = items.size() / 2;
  hwy::VQSelect(items.data(), items.size(), middle, hwy::SortAscending());
  parallel_for(2, [&](std::size_t half) {
    parallel_vqsort(half == 0 ? items.first(middle) : items.subspan(middle));
  });
}

using Entry = hwy::K64V64;  // sorted by `key`; `value` is the row

// Returns the eight bytes of `text` from offset `depth`, as an integer with the same ordering.
std::uint64_t make_text_sort_key(std::string_view text, std::size_t depth) {
  std::uint64_t key = 0;
  if (text.size() >= depth + 8) {
    std::memcpy(&key, &text[depth], 8);
    return __builtin_bswap64(key);
  }
  for (std::size_t i = depth; i < text.size(); ++i)
    key |= std::uint64_t{static_cast<unsigned char>(text[i])} << (56 - 8 * (i - depth));
  return key;
}

// Sorts `entries` by text, eight bytes per pass. On return, an entry's key is 1 if it is the last
// of a run of equal texts, otherwise 0.
void sort_by_text(std::span<Entry> entries, std::span<const std::string_view> texts,
                  std::size_t depth) {
  const auto is_exhausted = [&](const Entry& entry) { return texts[entry.value].size() <= depth; };
  if (entries.size() < 4 || depth >= 128 || std::ranges::all_of(entries, is_exhausted)) {
    const auto get_text = [&](const Entry& entry) { return texts[entry.value]; };
    std::ranges::sort(entries, {}, get_text);
    for (std::size_t i = 0; i < entries.size(); ++i)
      entries[i].key = i + 1 == entries.size() || get_text(entries[i]) != get_text(entries[i + 1]);
    return;
  }
  for (Entry& entry : entries) entry.key = make_text_sort_key(texts[entry.value], depth);
  sort_by_key(entries);
  for (std::size_t start = 0, end = 0; start < entries.size(); start = end) {
    while (end < entries.size() && entries[end].key == entries[start].key) ++end;
    if (end - start == 1) {
      entries[start].key = 1;
    } else {
      sort_by_text(entries.subspan(start, end - start), texts, depth + 8);
    }
  }
}

}  // namespace

void sort_by_key(std::span<hwy::K64V64> entries) { parallel_vqsort(entries); }

void sort_numbers(std::span<double> numbers) { parallel_vqsort(numbers); }

std::vector<double> sort_non_null(std::vector<double> values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  sort_numbers(values);
  return values;
}

template <typename Entries, typename EndsRun>
OwnedOrderIndex::OwnedOrderIndex(const Entries& sorted, EndsRun ends_run)
    : rows_(allocate_vector<std::uint32_t>(sorted.size())), run_ends_((sorted.size() + 63) / 64) {
  parallel_for_ranges(sorted.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      rows_[i] = sorted[i].value;
      run_ends_[i / 64] |= std::uint64_t{ends_run(i)} << (i % 64);
    }
  });
}

OwnedOrderIndex OwnedOrderIndex::build(std::span<const double> values) {
  constexpr std::uint64_t kNullKey = UINT64_MAX;  // sorts after every number
  auto entries = allocate_vector<Entry>(values.size());
  parallel_for_ranges(values.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row)
      entries[row] = {row, std::isnan(values[row]) ? kNullKey : make_sort_key(values[row])};
  });
  sort_by_key(entries);
  entries.erase(std::ranges::lower_bound(entries, kNullKey, {}, &Entry::key), entries.end());
  return {entries, [&](std::size_t i) {
            return i + 1 == entries.size() || entries[i + 1].key != entries[i].key;
          }};
}

OwnedOrderIndex OwnedOrderIndex::build(std::span<const std::string_view> values) {
  std::vector<Entry> entries;
  entries.reserve(values.size());
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (!values[row].empty()) entries.push_back({row, 0});
  }
  sort_by_text(entries, values, 0);
  return {entries, [&](std::size_t i) { return entries[i].key != 0; }};
}

}  // namespace lakelift
