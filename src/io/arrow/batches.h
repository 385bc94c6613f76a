#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "lakelift/arrow_abi.h"
#include "table/added_column.h"
#include "table/input_table.h"

namespace lakelift {

// An RAII owner of an Arrow C data interface struct: calls its `release` on destruction.
template <typename Struct>
class ArrowOwned {
 public:
  explicit ArrowOwned(Struct value = {}) : value_(value) {}
  ArrowOwned(ArrowOwned&& other) noexcept : value_(std::exchange(other.value_, {})) {}
  ArrowOwned& operator=(ArrowOwned&& other) noexcept {
    std::swap(value_, other.value_);
    return *this;
  }
  ~ArrowOwned() {
    if (value_.release) value_.release(&value_);
  }

  Struct* get() { return &value_; }
  const Struct* operator->() const { return &value_; }

 private:
  Struct value_;
};

// Holds the record batches of an Arrow stream without copying them. Thread-safe.
class ArrowBatches {
 public:
  // Reads `stream` to its end and releases it. Throws InputError.
  explicit ArrowBatches(ArrowArrayStream stream);

  std::size_t row_count() const { return row_count_; }
  // Returns the column names, which may be empty or duplicated.
  std::vector<std::string> get_column_names() const;

  // Formats `rows` (ascending, below row_count()) of `column` as text. Throws InputError.
  FetchedColumn fetch_column(std::size_t column, std::span<const std::uint32_t> rows) const;

 private:
  ArrowOwned<ArrowSchema> schema_;
  std::vector<ArrowOwned<ArrowArray>> batches_;
  std::size_t row_count_ = 0;
};

// Returns a one-batch stream, which the caller must release. added_to_arrow() documents its types.
ArrowArrayStream export_arrow_stream(std::vector<AddedColumn> columns, std::size_t row_count);

}  // namespace lakelift
