#include "table/dictionary_column.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "base/dictionary_encoding.h"
#include "base/hash.h"
#include "base/parallel_ranges.h"
#include "base/text.h"

namespace lakelift {
namespace {

// Most cells are a few bytes long. Packed with their length into one 64-bit key, they are hashed
// and compared without reading the text again.
constexpr std::size_t kMaxPackedBytes = 7;

// Returns a key that is unique for short cells and never equals the hashed key of a long cell.
std::uint64_t compute_cell_key(std::string_view cell) {
  const std::uint64_t size = cell.size();
  if (size > kMaxPackedBytes) return hash_string(cell) | std::uint64_t{1} << 63;
  if (size == 0) return 0;
  if (size < 4) {
    const auto byte = [&](std::size_t i) -> std::uint64_t { return cell[i] & 0xff; };
    return size << 56 | byte(0) << 16 | byte(size / 2) << 8 | byte(size - 1);
  }
  std::uint32_t head = 0;
  std::uint32_t tail = 0;
  std::memcpy(&head, cell.data(), 4);
  std::memcpy(&tail, cell.data() + size - 4, 4);
  return size << 56 | std::uint64_t{tail} << (8 * (size - 4)) | head;
}

// Assigns codes to a column's raw values. A large column's hash table far exceeds the CPU cache, so
// this one can prefetch the slots of many cells at once, which library hash tables cannot.
class RawValueDictionary {
 public:
  explicit RawValueDictionary(std::size_t row_count) : row_count_(row_count) {
    reserve(std::min(row_count, kInitialCapacity));
    find_or_insert("", 0);
  }

  // Reserves `extra_count` more values, or all rows if `processed_rows` were nearly all distinct.
  void ensure_capacity(std::size_t extra_count, std::size_t processed_rows) {
    if (keys_.size() + extra_count <= capacity_) return;
    const bool is_nearly_unique =
        processed_rows > 4 * kInitialCapacity && 50 * keys_.size() > 49 * processed_rows;
    reserve(is_nearly_unique ? row_count_ : std::min(row_count_, 4 * capacity_));
  }

  void prefetch(std::uint64_t key) const { __builtin_prefetch(&slots_[get_home_slot(key)]); }

  std::uint32_t find_or_insert(std::string_view cell, std::uint64_t key) {
    std::size_t slot = get_home_slot(key);
    for (; slots_[slot] != kEmptySlot; slot = (slot + 1) & (slots_.size() - 1)) {
      const std::uint32_t id = slots_[slot];
      if (keys_[id] == key && (cell.size() <= kMaxPackedBytes || values_[id] == cell)) return id;
    }
    slots_[slot] = keys_.size();
    keys_.push_back(key);
    values_.push_back(cell);
    return slots_[slot];
  }

  std::vector<std::string_view> release_values() && { return std::move(values_); }

 private:
  static constexpr std::uint32_t kEmptySlot = UINT32_MAX;
  static constexpr std::size_t kInitialCapacity = 512;

  std::size_t get_home_slot(std::uint64_t key) const {
    return hash_integer(key) & (slots_.size() - 1);
  }

  void reserve(std::size_t value_count) {
    if (value_count + 1 <= capacity_) return;
    capacity_ = value_count + 1;  // plus the empty string
    keys_.reserve(capacity_);
    values_.reserve(capacity_);
    slots_.assign(std::bit_ceil(2 * value_count + 2), kEmptySlot);
    for (std::size_t code = 0; code < keys_.size(); ++code) {
      std::size_t slot = get_home_slot(keys_[code]);
      while (slots_[slot] != kEmptySlot) slot = (slot + 1) & (slots_.size() - 1);
      slots_[slot] = code;
    }
  }

  std::size_t row_count_;
  std::size_t capacity_ = 0;
  std::vector<std::uint32_t> slots_;
  std::vector<std::uint64_t> keys_;
  std::vector<std::string_view> values_;
};

// Fast path: nearly every cell has no surrounding whitespace and does not start with "=".
bool is_stripped(std::string_view cell) {
  const auto is_plain = [](char c) { return static_cast<signed char>(c) > ' '; };
  return cell.empty() || (is_plain(cell.front()) && is_plain(cell.back()) && cell.front() != '=');
}

std::string_view strip_space_and_formula(std::string_view cell) {
  cell = trim(cell);
  if (cell.size() >= 3 && cell.starts_with("=\"") && cell.find('"', 2) == cell.size() - 1)
    return trim(cell.substr(2, cell.size() - 3));
  return cell;
}

}  // namespace

std::string_view strip_cell(std::string_view cell) {
  return is_stripped(cell) ? cell : strip_space_and_formula(cell);
}

// Processes each block of rows in separate passes, so that the cells' cache misses overlap.
DictionaryColumn dictionary_encode(const TextRows& rows, std::size_t column) {
  constexpr std::size_t kBlockRows = 64;
  std::array<std::string_view, kBlockRows> block;
  std::array<std::uint64_t, kBlockRows> keys;
  RawValueDictionary dictionary(rows.size());
  DictionaryColumn cells{.row_codes = std::vector<std::uint32_t>(rows.size())};

  for (std::size_t first_row = 0; first_row < rows.size(); first_row += kBlockRows) {
    const std::size_t count = std::min(kBlockRows, rows.size() - first_row);
    dictionary.ensure_capacity(count, first_row);
    for (std::size_t i = 0; i < count; ++i) {
      block[i] = rows.at(first_row + i, column);
      __builtin_prefetch(block[i].data());
    }
    for (std::size_t i = 0; i < count; ++i) {
      block[i] = strip_cell(block[i]);
      keys[i] = compute_cell_key(block[i]);
      dictionary.prefetch(keys[i]);
    }
    for (std::size_t i = 0; i < count; ++i)
      cells.row_codes[first_row + i] = dictionary.find_or_insert(block[i], keys[i]);
  }
  cells.raw_values = std::move(dictionary).release_values();
  cells.row_counts.resize(cells.raw_values.size());
  for (const std::uint32_t code : cells.row_codes) ++cells.row_counts[code];
  return cells;
}

DictionaryColumn dictionary_encode(const ChunkedRows& rows, std::size_t column) {
  const std::size_t chunk_count = rows.chunk_count();
  if (chunk_count == 0) return dictionary_encode(TextRows(), column);
  if (chunk_count == 1) return dictionary_encode(rows.chunk(0), column);
  std::vector<DictionaryColumn> encoded(chunk_count);
  std::vector<std::vector<std::uint64_t>> chunk_hashes(chunk_count);
  parallel_for(chunk_count, [&](std::size_t i) {
    encoded[i] = dictionary_encode(rows.chunk(i), column);
    chunk_hashes[i].resize(encoded[i].raw_values.size());
    std::ranges::transform(encoded[i].raw_values, chunk_hashes[i].begin(),
                           [](std::string_view raw_value) { return hash_string(raw_value); });
  });

  // Concatenate the chunks' dictionaries. Like keys, raw values are compared by 64-bit hash.
  std::vector<std::size_t> offsets{0};
  for (const auto& cells : encoded) offsets.push_back(offsets.back() + cells.raw_values.size());
  auto hashes = allocate_vector<std::uint64_t>(offsets.back());
  auto row_counts = allocate_vector<std::uint32_t>(offsets.back());
  parallel_for(chunk_count, [&](std::size_t i) {
    std::ranges::copy(std::exchange(chunk_hashes[i], {}), &hashes[offsets[i]]);
    std::ranges::copy(encoded[i].row_counts, &row_counts[offsets[i]]);
  });
  const DictionaryEncoding encoding = DictionaryEncoding::encode(hashes);

  DictionaryColumn merged{allocate_vector<std::string_view>(encoding.first_indices.size()),
                          encoding.sum_by_code(row_counts),
                          allocate_vector<std::uint32_t>(rows.row_count())};
  parallel_for(chunk_count, [&](std::size_t i) {
    const DictionaryColumn cells = std::move(encoded[i]);
    const std::uint32_t* merged_codes = &encoding.codes[offsets[i]];
    const auto& firsts = encoding.first_indices;
    auto first = std::ranges::lower_bound(firsts, offsets[i]);
    for (; first != firsts.end() && *first < offsets[i + 1]; ++first)
      merged.raw_values[first - firsts.begin()] = cells.raw_values[*first - offsets[i]];
    std::ranges::transform(cells.row_codes, &merged.row_codes[rows.first_row(i)],
                           [&](std::uint32_t code) { return merged_codes[code]; });
  });
  return merged;
}

}  // namespace lakelift
