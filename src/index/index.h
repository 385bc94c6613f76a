#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "index/segment.h"
#include "index/settings.h"
#include "lakelift/monitor.h"
#include "table/table_name.h"

namespace lakelift {

// The stored index does not have the expected fingerprint.
class IndexMismatchError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// An immutable snapshot of a lake's index. Cheap to copy. Thread-safe.
class Index {
 public:
  // A file or sheet that could not be indexed.
  struct SkippedTable {
    TableName name;
    std::string reason;
    bool needs_encoding = false;
  };
  // The size of a segment's live tables, with duplicates counted once.
  struct SegmentSize {
    SegmentId id;
    std::size_t table_count = 0;
    std::uint64_t bytes = 0;
  };

  // Refreshes the index and runs `job` on it. A local snapshot stays valid whatever other processes
  // do. `job` is restarted if a segment is found corrupt, after a rebuild, or if another writer
  // removes a remote segment.
  static void refresh_and_run(const IndexSettings& settings, Monitor& monitor,
                              const std::function<void(const Index&)>& job);

  // Opens the index that another process is using, without scanning the lake or locking. Segments
  // are opened lazily, so a removed one throws CorruptSegmentError on first use. Throws
  // IndexMismatchError unless the index has `fingerprint`.
  static Index open_existing(const IndexSettings& settings, std::uint64_t fingerprint);
  // Returns a hash of every table's path and location.
  std::uint64_t compute_fingerprint() const;
  // Runs `job` on this index. Throws CorruptSegmentError if a segment was modified meanwhile.
  void run_checked(const std::function<void(const Index&)>& job) const;

  // Tables are numbered in order of path, including duplicates.
  std::size_t table_count() const;
  const TableName& table_name(std::size_t table) const;
  // Returns the index of the table `name`, which must exist.
  std::size_t find_table(const TableName& name) const;
  std::unique_ptr<TypedTable> open_table(std::size_t table) const;

  const std::vector<SkippedTable>& skipped_tables() const;
  std::size_t read_file_count() const;       // files ingested by the refresh
  std::uint64_t compute_size_bytes() const;  // of the segments in use

  // Returns every column that contains any of the distinct `keys`, sorted by table and column, in
  // the searched tables that satisfy `allowed`. Of duplicate tables, only the first allowed one is
  // returned. Fastest if `keys` are sorted.
  std::vector<KeyOverlap> find_overlaps(std::span<const WeightedKey> keys,
                                        const TableFilter& allowed) const;

  // Returns the segments in ascending order of id. Duplicate tables share a segment.
  std::vector<SegmentSize> list_segments() const;
  SegmentId get_segment_id(std::size_t table) const;
  // Returns a copy with the same tables, whose find_overlaps() searches only `segments`.
  Index restrict_to_segments(std::span<const SegmentId> segments) const;
  // Undoes restrict_to_segments().
  Index with_all_segments() const { return Index(state_); }

 private:
  struct State;
  explicit Index(std::shared_ptr<const State> state);

  std::shared_ptr<const State> state_;
  std::vector<bool> is_searched_;  // for each segment
};

}  // namespace lakelift
