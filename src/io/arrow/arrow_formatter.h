#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "lakelift/arrow_abi.h"

namespace lakelift {

// Formats the values of one Arrow type as text, the same way ParquetReader does. Durations become
// seconds. Lists, maps and structs cannot be keys or features, and are read as null.
class ArrowValueFormatter {
 public:
  // Throws InputError, without the column name, if `type` is unsupported.
  explicit ArrowValueFormatter(const ArrowSchema& type);

  bool is_numeric() const { return is_numeric_; }

  // Appends the value at `row` of `array` to `text`. Appends nothing for a null.
  void append_value(const ArrowArray& array, std::int64_t row, std::string& text) const;

  // `slot` includes the array's offset, and its value must not be null.
  using FormatFunction = std::function<void(const ArrowArray&, std::int64_t slot, std::string&)>;

 private:
  FormatFunction format_;  // empty if every value is read as null
  bool is_numeric_ = false;
};

}  // namespace lakelift
