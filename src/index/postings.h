#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "index/block.h"
#include "table/key.h"

// The inverted index from a key to the columns that contain it. It is stored as runs: sorted lists
// of postings, split into pages so that a lookup reads and verifies only a few kilobytes.

namespace lakelift {

// Accumulates postings in any order, to be written as one sorted run.
class PostingBuffer {
 public:
  explicit PostingBuffer(std::size_t max_bytes) : capacity_(max_bytes / sizeof(Posting)) {}

  // The buffer must not be full.
  void add(KeyHash key, std::uint32_t column) {
    // Incremental growth would copy the postings and temporarily double their memory.
    if (postings_.empty()) postings_.reserve(capacity_);
    postings_.push_back({column, static_cast<std::uint64_t>(key)});
  }
  bool empty() const { return postings_.empty(); }
  bool is_full() const { return postings_.size() >= capacity_; }
  bool is_nearly_full() const { return postings_.size() >= capacity_ - capacity_ / 8; }
  void clear() { postings_.clear(); }

  // Writes the postings to `file`, clears the buffer and returns the run's page list block.
  BlockRef write_run(AtomicFileWriter& file);

 private:
  // Laid out to sort as a 128-bit integer: by key, then by column.
  struct alignas(16) Posting {
    std::uint64_t column;
    std::uint64_t key;
    bool operator==(const Posting&) const = default;
  };
  std::size_t capacity_;
  std::vector<Posting> postings_;
};

// Reads one stored run. `file` must outlive it, and its exceptions propagate. Thread-safe.
class PostingRun {
 public:
  PostingRun(const BlockFile& file, const BlockRef& run);

  // Looks up keys, fastest in ascending order. Not thread-safe; the run must outlive it.
  class Cursor {
   public:
    explicit Cursor(const PostingRun& run) : run_(&run) {}

    // Appends the columns that contain `key` to `columns`, in ascending order.
    void find(KeyHash key, std::vector<std::uint32_t>& columns);

   private:
    void load_page(std::size_t page);

    const PostingRun* run_;
    std::size_t next_page_ = 0;  // index of the loaded page plus 1, or 0 if none
    Bytes scratch_;
    std::span<const KeyHash> keys_;
    std::span<const std::uint32_t> offsets_;
    std::span<const std::uint8_t> deltas_;
  };

  // Reads every page, and throws if any is corrupt.
  static void verify(const BlockFile& file, const BlockRef& run);

 private:
  struct PageList;
  PostingRun(const BlockFile& file, PageList list);

  std::vector<KeyHash> first_keys_;
  BlockViewCache pages_;
  mutable std::vector<std::atomic<bool>> was_read_;  // for each page
};

}  // namespace lakelift
