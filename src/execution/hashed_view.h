#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "execution/table_views.h"
#include "table/typed_table.h"

// Reads a lake table as hashes of its keys and cells, and samples them. Profiling and drift
// detection share this, so that they compare like with like.

namespace lakelift {

// One hash for each row; 0 if the row is null or excluded.
using RowHashes = std::vector<SampleHash>;

// A table with the key and the cell of each row. Its vectors are in row order, so nothing depends
// on the part boundaries. Thread-safe.
class HashedView {
 public:
  // Unpivots `table` if `definition` says so. Throws InputError if a column is missing.
  HashedView(std::shared_ptr<const TypedTable> table, const CellDefinition& definition,
             const TableView& view);

  std::size_t row_count() const { return cells_.size(); }
  const RowHashes& keys() const { return keys_; }
  const RowHashes& cells() const { return cells_; }
  // Returns nullopt if no row has a time.
  const std::optional<TimeQuantiles>& times() const { return times_; }

  // Returns cells(), with 0 for the rows that do not pass `where`.
  RowHashes filter_cells(std::span<const Filter> where) const;

  // Returns the hash of each value: exact for SampleType::categories, and otherwise normalized.
  RowHashes read_labels(const std::string& column, SampleType type) const;
  // Returns NaN for null and for text.
  std::vector<double> read_numbers(const std::string& column) const;
  // Returns the start of each row's period, or NaN for null.
  std::vector<double> read_times(const TimeColumnSpec& spec) const;
  bool is_all_null(const std::string& column) const;

  // Returns the classes of the characters in each key column, such as "letters+digits, digits".
  std::string describe_key_format() const;

 private:
  std::shared_ptr<const TypedTable> table_;
  std::vector<std::string> key_columns_;
  RowHashes keys_;
  RowHashes cells_;
  std::optional<TimeQuantiles> times_;
};

// Returns the `count` smallest distinct nonzero `hashes`, ascending (a bottom-k sketch).
std::vector<SampleHash> find_smallest_hashes(std::span<const SampleHash> hashes, std::size_t count);

// Returns, for each of the nonzero hashes `requested`, the ascending rows that have it.
std::vector<std::vector<std::uint32_t>> find_rows_by_hash(std::span<const SampleHash> hashes,
                                                          std::span<const SampleHash> requested);

// Returns the mean of the `numbers` of `rows`, ignoring NaN; 0 if there is none or it is infinite.
double compute_cell_mean(std::span<const double> numbers, std::span<const std::uint32_t> rows);

}  // namespace lakelift
