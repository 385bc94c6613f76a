#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "index/manifest.h"
#include "index/segment.h"

// Writes segments, from newly ingested tables or by compacting existing segments.

namespace lakelift {

// Streams tables into new segments, each of which is published atomically. Not thread-safe.
class SegmentWriter {
 public:
  // Buffers at most about `max_posting_bytes` of postings in memory.
  SegmentWriter(const IndexStore& store, std::size_t max_posting_bytes);

  // To write a table, call add_part() for each encoded part in order, then end_table(). A table
  // that is abandoned or restarted leaves dead bytes, which readers never see.
  void add_part(std::span<const Bytes> columns, const TableInfo& info);
  TableLocation end_table(TableInfo info);

  // Copies `table` of `source` without parsing it again, and rebuilds its postings.
  TableLocation copy_table(const Segment& source, std::uint32_t table);

  // Records the source of the preceding tables, so the segment is recoverable without a manifest.
  void add_file(FileEntry file);

  // Returns whether the caller should finish() after the current file.
  bool is_full() const;
  // Publishes the segment. The next table begins a new one.
  void finish();

 private:
  void begin_table();
  void write_part(std::span<const Bytes> columns, const TableInfo& info);
  BlockRef write_table_block(ByteView bytes);

  const IndexStore& store_;

  // The segment being written.
  SegmentId id_{};
  std::optional<AtomicFileWriter> file_;
  std::vector<SegmentTableEntry> tables_;
  std::vector<FileEntry> files_;
  std::size_t column_count_ = 0;
  std::uint64_t table_bytes_ = 0;
  PostingBuffer postings_;
  std::vector<BlockRef> runs_;

  // The table being written.
  std::size_t first_column_ = 0;
  std::uint64_t table_start_bytes_ = 0;
  std::vector<BlockRef> blocks_;
};

// Rewrites the live tables of segments with many dead bytes, and of small segments if there are
// many. Returns the updated manifest, or nullopt if nothing was rewritten. `new_segments` are never
// merged as small, because a parallel build would then be written twice.
std::optional<Manifest> compact_segments(const IndexStore& store, const Manifest& manifest,
                                         const SegmentSet& new_segments,
                                         std::size_t max_posting_bytes);

}  // namespace lakelift
