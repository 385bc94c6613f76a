#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include <hwy/base.h>

// Sorting, and the stored sort order of a column.

namespace lakelift {

// Returns an unsigned integer with the same ordering as `value`.
inline std::uint64_t make_sort_key(double value) {
  const auto bits = std::bit_cast<std::uint64_t>(value + 0.0);
  return bits ^ (bits >> 63 ? ~std::uint64_t{0} : std::uint64_t{1} << 63);
}

// These sort in ascending order with SIMD, and with several threads if the input is large.
// sort_by_key() compares only the `key` field, and `numbers` must not contain NaN.
void sort_by_key(std::span<hwy::K64V64> entries);
void sort_numbers(std::span<double> numbers);

// Returns `values` sorted, with NaNs removed.
std::vector<double> sort_non_null(std::vector<double> values);

// One column's sort order, stored so that ranking after a join needs no sort (COCOA). The non-null
// rows are listed by ascending value; each run of equal values has one dictionary code.
// A view: the underlying arrays must outlive it. Thread-safe.
struct OrderIndex {
  // Row indices, in the narrowest integer type that can index the table's rows.
  std::variant<std::span<const std::uint8_t>, std::span<const std::uint16_t>,
               std::span<const std::uint32_t>>
      rows;
  // Bit i % 64 of word i / 64 is set if `rows[i]` is the last row of a run of equal values.
  std::span<const std::uint64_t> run_ends;

  std::size_t size() const {
    return std::visit([](auto sorted) { return sorted.size(); }, rows);
  }

  std::size_t distinct_count() const {
    std::size_t count = 0;
    for (const std::uint64_t word : run_ends) count += std::popcount(word);
    return count;
  }

  // Calls `visitor(row, code)` for each non-null row in sorted order. Codes start at 0.
  template <typename Visitor>
  void for_each(Visitor visitor) const {
    std::visit(
        [&](auto sorted) {
          std::uint32_t code = 0;
          for (std::size_t i = 0; i < sorted.size(); ++i) {
            visitor(std::uint32_t{sorted[i]}, code);
            code += (run_ends[i / 64] >> (i % 64)) & 1;
          }
        },
        rows);
  }
};

// An order index that owns its arrays.
class OwnedOrderIndex {
 public:
  OwnedOrderIndex() = default;
  // Sorts `values`. NaN is null and is omitted.
  static OwnedOrderIndex build(std::span<const double> values);
  // Sorts `values` bytewise. The empty string is null and is omitted.
  static OwnedOrderIndex build(std::span<const std::string_view> values);

  // Appends the next `row` in sorted order. `ends_run` is true if no later row has its value.
  void add(std::uint32_t row, bool ends_run) {
    if (rows_.size() % 64 == 0) run_ends_.push_back(0);
    run_ends_.back() |= std::uint64_t{ends_run} << (rows_.size() % 64);
    rows_.push_back(row);
  }

  OrderIndex view() const { return {std::span<const std::uint32_t>(rows_), run_ends_}; }

 private:
  template <typename Entries, typename EndsRun>
  OwnedOrderIndex(const Entries& sorted, EndsRun ends_run);

  std::vector<std::uint32_t> rows_;
  std::vector<std::uint64_t> run_ends_;
};

}  // namespace lakelift
