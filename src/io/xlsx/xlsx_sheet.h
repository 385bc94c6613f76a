#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/layout/table_region.h"
#include "io/parts.h"

namespace lakelift {

constexpr std::size_t kMaxSheetColumns = 16'384;  // A to XFD

// Converts a worksheet's sparse cells to dense rows for TableRegionExtractor. Drops empty columns
// and shortens long runs of empty rows, so the cost of a cell is independent of its position.
// Throws InputError if a limit is exceeded.
class SheetTableBuilder {
 public:
  SheetTableBuilder(std::uint64_t stored_bytes, PartSize size, const PartSink& sink)
      : stored_bytes_(stored_bytes), part_size_(size), sink_(sink) {}

  // `row` and `column` are 0-based, `column` < kMaxSheetColumns. Add a row's cells consecutively.
  void add_cell(std::size_t row, std::size_t column, std::string_view text);

  ReadReport finish();

 private:
  struct Cell {
    std::size_t offset = 0;
    std::uint32_t size = 0;
    std::uint16_t column = 0;
  };

  void begin_row(std::size_t row);
  std::size_t count_padded_cells() const { return row_starts_.size() * columns_.size(); }
  bool is_part_full() const;
  void flush_part(bool is_last);

  std::uint64_t stored_bytes_;
  PartSize part_size_;
  const PartSink& sink_;
  std::optional<TableRegionExtractor> extractor_;
  std::vector<std::uint16_t> columns_;  // non-empty worksheet columns, in table order
  std::vector<bool> in_use_ = std::vector<bool>(kMaxSheetColumns);
  std::size_t next_row_ = 0;
  std::uint64_t flushed_size_ = 0;  // text bytes plus cell count

  // State of the current part.
  std::string text_;
  std::vector<Cell> cells_;
  std::vector<std::size_t> row_starts_;  // indices into cells_
  std::size_t row_text_start_ = 0;
};

}  // namespace lakelift
