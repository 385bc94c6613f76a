#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/cache.h"
#include "base/dictionary_encoding.h"
#include "ml/folds.h"
#include "objectives/prediction/unions/schema_alignment.h"
#include "table/decoded_column.h"

namespace lakelift {

// One dictionary-encoded column of lake rows, formatted like the input table's column.
struct ConvertedColumn {
  std::vector<std::string> raw_values{""};  // by code; code 0 is null
  std::vector<double> numbers;              // by code; empty if the input column is text
  std::vector<bool> in_input{false};        // by code: the value occurs in the input column
  std::vector<std::uint32_t> row_codes;
  bool is_row_number = false;  // the column is only a row number within its file

  const std::string& get_cell(std::size_t row) const { return raw_values[row_codes[row]]; }
  bool is_null(std::size_t row) const { return row_codes[row] == 0; }
  bool is_in_input(std::size_t row) const { return in_input[row_codes[row]]; }
};

// Lake rows in the input table's schema. A column that the lake table lacks is all null.
struct LakeRows {
  ColumnAlignment alignment;
  std::vector<ConvertedColumn> columns;
  // When each target became known, if the catalog says; else empty. NaN is never.
  std::vector<double> target_times{};

  std::size_t size() const { return columns.front().row_codes.size(); }
  void keep_rows(const RowList& rows);
};

// Converts lake values to the format of one input column. `table` must outlive it.
class ColumnConverter {
 public:
  ColumnConverter(const InputTable& table, std::size_t column);

  ConvertedColumn convert(const DecodedColumn& lake, const RowList& rows) const;

 private:
  void add_value(const DecodedColumn& lake, std::uint32_t code, ConvertedColumn& column) const;
  std::string_view find_input_value(std::string_view cell, double number) const;

  const ColumnType& type_;
  std::span<const std::string_view> raw_values_;
  SearchableEncoding exact_;       // by numeric value or exact text
  SearchableEncoding normalized_;  // by normalized key; text only
};

// Reads lake rows in the input table's format. A value that occurs in the input column takes its
// raw form there (NORTH becomes North, 1001 becomes 01001). Other numbers use the input's decimal
// separator, and other dates are ISO 8601. Thread-safe. The input table must outlive it.
class LakeRowReader {
 public:
  explicit LakeRowReader(const InputTable& input) : input_(input) {}

  LakeRows read_rows(const TypedTable& lake, const ColumnAlignment& alignment,
                     const RowList& rows) const;

 private:
  const InputTable& input_;
  mutable ConcurrentCache<std::size_t, ColumnConverter> converters_;
};

// Flags the rows of `lake` that are, or may be, duplicates of an input row. Training on them would
// leak test rows into the model.
std::vector<bool> find_duplicates(const InputTable& input, std::size_t target,
                                  const LakeRows& lake);

}  // namespace lakelift
