#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/bytes.h"
#include "table/column_type.h"
#include "table/dictionary_column.h"
#include "table/key.h"
#include "table/order_index.h"

namespace lakelift {

// A typed, dictionary-encoded column: an order index plus the sorted distinct values, addressed by
// dictionary code. Nothing is stored in row order, because a scan of the order index yields each
// row's code. docs/internals/index-format.md has the layout.
// A view: the encoded bytes must outlive it. Thread-safe.
class Column {
 public:
  // Throws CorruptDataError if `encoded` is shorter than its header declares.
  explicit Column(ByteView encoded);

  ColumnKind kind() const { return header_.kind; }
  std::size_t row_count() const { return header_.row_count; }
  std::size_t distinct_count() const { return header_.distinct_count; }
  const OrderIndex& order() const { return order_; }

  // The resolution of a date column. It is the same in every part of a table.
  TimeUnit unit() const { return header_.unit; }

  // Returns the value of `code` in a number or date column (dates are seconds since the epoch).
  double number(std::size_t code) const {
    if (header_.divisor == 0) return double_values_[code];
    return fixed_point_values_[code] * step_ / header_.divisor;
  }
  // Returns whether every number() satisfies is_exact_integer(). False for text.
  bool is_integral() const;

  std::string_view text(std::size_t code) const {
    return {text_.data() + text_offsets_[code], text_offsets_[code + 1] - text_offsets_[code]};
  }
  // Returns the join key of `code`, or nullopt for a non-integer number.
  std::optional<KeyHash> get_key(std::size_t code) const;

  // Serializes `cells`, parsed as `type`. Requires fewer than 2^32 rows.
  static Bytes encode(const DictionaryColumn& cells, const ColumnType& type);

 private:
  struct Header {
    std::uint32_t row_count;
    std::uint32_t non_null_count;
    std::uint32_t distinct_count;
    ColumnKind kind;
    TimeUnit unit;
    std::array<std::uint8_t, 2> padding;
    // Numbers with few decimals are stored as 32-bit multiples of 1 / `divisor`; 0 means doubles.
    // Dates are stored in hours or days instead of seconds if `unit` allows it.
    double divisor;
  };

  Header header_{};
  double step_ = 1;
  OrderIndex order_;
  std::span<const double> double_values_;
  std::span<const std::int32_t> fixed_point_values_;
  std::span<const std::uint32_t> text_offsets_;
  std::span<const char> text_;
  std::span<const KeyHash> text_keys_;
};

}  // namespace lakelift
