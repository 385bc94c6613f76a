#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "base/cache.h"
#include "index/index_store.h"
#include "index/manifest.h"
#include "index/postings.h"
#include "table/typed_table.h"

namespace lakelift {

std::string format_segment_name(SegmentId id);
// Returns nullopt if `name` is not a segment's, as for a segment that is still being written.
std::optional<SegmentId> parse_segment_name(std::string_view name);

// Thrown when a segment file is missing, unreadable or corrupt.
class CorruptSegmentError : public std::runtime_error {
 public:
  CorruptSegmentError(const std::filesystem::path& file, const std::exception& cause);
};

// The metadata block of one table in a segment.
struct TableDirectory {
  TableInfo info;
  std::vector<BlockRef> blocks;  // ordered by part, then by column

  Bytes encode() const;
  static TableDirectory decode(ByteView bytes);
};

// A table's entry in its segment's root block. Columns are numbered across the whole segment.
struct SegmentTableEntry {
  BlockRef directory;
  std::uint32_t first_column = 0;
  std::uint32_t column_count = 0;
};

// A key to look up, weighted by the number of query rows that have it.
struct WeightedKey {
  KeyHash key;
  std::uint32_t row_count;
};

// The intersection of one lake column with a set of keys.
struct KeyOverlap {
  std::uint32_t table = 0;
  std::uint32_t column = 0;
  std::uint32_t key_count = 0;
  std::uint32_t row_count = 0;  // the total weight of the matched keys
};

// An immutable, memory-mapped index file with some tables and the postings of their keys. Blocks
// are verified on first use, so any method may throw CorruptSegmentError. Thread-safe.
class Segment {
 public:
  Segment(const IndexStore& store, SegmentId id);

  std::size_t table_count() const { return tables_.size(); }
  std::uint64_t size_bytes() const { return file_->size(); }
  std::chrono::nanoseconds change_time() const { return file_->change_time(); }

  // The sum of TableLocation::bytes over all tables, including those whose ingestion failed.
  std::uint64_t table_bytes() const { return table_bytes_; }

  // Only the first call for `table` performs I/O. The segment must outlive the result.
  std::unique_ptr<TypedTable> open_table(std::uint32_t table) const;

  // Returns the entries of the files ingested into this segment. Compaction does not copy them.
  std::vector<FileEntry> read_file_entries() const;

  // Raw access, for copying a table to another segment.
  TableDirectory read_directory(std::uint32_t table) const;
  Bytes read_block(const BlockRef& block) const;

  // Returns every column that contains any of the distinct `keys`, sorted by table and column.
  // Fastest if `keys` are sorted.
  std::vector<KeyOverlap> find_overlaps(std::span<const WeightedKey> keys) const;

  // Reads and verifies every block.
  void verify() const;
  // Throws if the file changed since it was opened, which invalidates verified blocks.
  void check_unmodified() const;

 private:
  struct TableContents {
    TableInfo info;
    BlockViewCache blocks;
  };
  class StoredTable;

  // Calls `step`, and rethrows errors that indicate corruption as CorruptSegmentError.
  auto translate_errors(auto step) const;

  std::filesystem::path path_;
  std::unique_ptr<BlockFile> file_;
  std::vector<SegmentTableEntry> tables_;
  std::uint64_t column_count_ = 0;
  std::uint64_t table_bytes_ = 0;
  BlockRef file_entries_block_;
  std::vector<BlockRef> run_lists_;
  std::vector<Lazy<TableContents>> contents_;
  std::vector<Lazy<PostingRun>> runs_;
};

}  // namespace lakelift
