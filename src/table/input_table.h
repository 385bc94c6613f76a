#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/parallel.h"
#include "table/column_type.h"
#include "table/dictionary_column.h"
#include "table/feature.h"
#include "table/text_table.h"
#include "table/typed_table.h"

namespace lakelift {

// The values of an in-memory column, formatted as text.
struct FetchedColumn {
  TextRows cells;           // one cell per row
  bool is_numeric = false;  // the source is numeric, so the decimal mark is a point
};

// Formats `rows` (ascending) of `column` as text. Must be thread-safe.
using ColumnFetcher =
    std::function<FetchedColumn(std::size_t column, std::span<const std::uint32_t> rows)>;

// A self-contained copy of an encoded and typed column, for sending to another process.
struct ColumnSnapshot {
  std::size_t column_index = 0;
  std::vector<std::string> raw_values;
  std::vector<std::uint32_t> row_codes;
  ColumnType type;
};

// The table that the user wants to add columns to. It keeps the raw cell values, and infers a
// column's type on first use, by the same rules as for lake tables. Thread-safe.
class InputTable {
 public:
  // `label` names the table in messages.
  InputTable(std::string label, TextTable text);
  // `header` supplies everything except the rows.
  InputTable(std::string label, TextTable header, ChunkedRows rows);
  // Wraps a table in the caller's memory. `fetch` is called for a column only on first use.
  InputTable(std::string label, std::vector<std::string> names, std::size_t row_count,
             ColumnFetcher fetch);
  // Restores some `columns` of a remote table. Only their cells and types are available.
  InputTable(std::string label, std::vector<std::string> names, std::size_t row_count,
             bool prefers_decimal_comma, std::vector<ColumnSnapshot> columns);

  const std::string& label() const { return label_; }
  // Returns all cells. Expensive for an in-memory table, since it fetches every column.
  const ChunkedRows& text() const;
  const std::vector<std::string>& names() const { return header_.names; }
  const std::string& get_raw_name(std::size_t column) const { return header_.get_raw_name(column); }
  std::size_t row_count() const { return row_count_; }
  bool prefers_decimal_comma() const { return header_.prefers_decimal_comma; }

  // Returns a table with only `rows`, which must be ascending.
  std::shared_ptr<const InputTable> select_rows(std::vector<std::uint32_t> rows) const;
  // Returns a copy of this table with `rows` appended.
  std::shared_ptr<const InputTable> append_rows(TextRows rows) const;

  // Returns the index of column `name`. Throws InputError ("cannot <purpose> ...") if it is absent.
  std::size_t require_column(std::string_view name, std::string_view purpose) const;

  const DictionaryColumn& cells(std::size_t column) const;
  const ColumnType& type(std::size_t column) const;
  // Returns the metadata that the index would store, except `warning` and `is_row_number`.
  ColumnInfo compute_info(std::size_t column) const;
  ColumnSnapshot make_snapshot(std::size_t column) const;

  // Text becomes category codes in sorted order. Dates are seconds since the epoch.
  Feature make_feature(std::size_t column) const;
  // Returns the value of each raw value in cells(column), encoded as in make_feature().
  const std::vector<double>& values(std::size_t column) const;

 private:
  struct LazyColumn {
    OnceFlag fetch_once;
    ChunkedRows fetched_rows;
    bool is_numeric = false;
    OnceFlag encode_once;
    DictionaryColumn cells;
    std::vector<std::string> owned_raw_values;  // backs `cells` if restored from a snapshot
    OnceFlag infer_once;
    TypeInferrer inferrer;
    OnceFlag type_once;
    ColumnType type;
    OnceFlag parse_once;
    std::vector<double> values;
  };
  const LazyColumn& fetch_column(std::size_t column) const;
  const TypeInferrer& get_inferrer(std::size_t column) const;

  std::string label_;
  TextTable header_;
  std::size_t row_count_;
  ColumnFetcher fetch_;  // empty if `text_` was provided
  mutable OnceFlag text_once_;
  mutable ChunkedRows text_;
  mutable std::vector<LazyColumn> columns_;
};

}  // namespace lakelift
