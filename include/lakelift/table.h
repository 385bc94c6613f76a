#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "lakelift/encoding.h"
#include "lakelift/monitor.h"

namespace lakelift {

// An input table with its raw cell values, plus any columns that lakelift has added. Immutable, and
// cheap to copy. Lake::write() saves it.
class Table {
 public:
  // Reads `file` in any supported format, with the same rules as lake files. Reports skipped
  // titles, notes and totals to `monitor`. Throws InputError.
  static Table read(const std::filesystem::path& file, std::span<const EncodingRule> encodings = {},
                    Monitor* monitor = nullptr);

  std::size_t rows() const;
  std::vector<std::string> column_names() const;
  // Returns the cell as text, or an empty string for a missing value.
  std::string cell(std::size_t row, std::size_t column) const;

  // Internal to the library.
  struct Data;
  explicit Table(std::shared_ptr<const Data> data) : data_(std::move(data)) {}
  const Data& data() const { return *data_; }

 private:
  std::shared_ptr<const Data> data_;
};

}  // namespace lakelift
