#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "table/text_table.h"

namespace lakelift {

// Streams a Parquet file as the text that a canonical CSV file would contain:
//
//   null, NaN    empty                    date        2012-04-03
//   boolean      true, false              timestamp   2012-04-03T23:30:00.250
//   integer      exact                      if zoned  2012-04-04T03:30:00.250Z
//   decimal      exact, as in 12.50       other       DuckDB's text, as in [1, 2] or \xFF
//   float        the shortest text that round-trips, as in 0.1 or 1e+300
//
// Times of day and zoned or INT96 timestamps are kept to the microsecond, others to the nanosecond.
// A file with decimals of more than 38 digits is rejected.
//
// A file that is unreadable, corrupt or not Parquet, or a cell or row over TextRows' limits,
// throws InputError with a one-line reason and no path; corruption may surface in a later batch.
// A reader runs on the calling thread, and any number of readers may run concurrently.
class ParquetReader {
 public:
  explicit ParquetReader(const std::filesystem::path& file);
  ~ParquetReader();

  // Returns the column names as stored in the file; they may be empty or duplicated.
  const std::vector<std::string>& names() const;

  // Appends the next 2,048 rows to `rows`, or fewer if they exceed 1 MiB of text. At the end of the
  // file, appends nothing and returns false.
  bool read_batch(TextRows& rows);

  // An alternative to read_batch() that formats on all threads. Passes all rows to `consume` in
  // order, in chunks of a few megabytes.
  void read_chunks(const std::function<void(TextRows rows)>& consume);

 private:
  struct Scan;
  std::unique_ptr<Scan> scan_;
};

}  // namespace lakelift
