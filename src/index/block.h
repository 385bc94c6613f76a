#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <memory_resource>
#include <mutex>
#include <span>
#include <vector>

#include "base/bytes.h"
#include "base/cache.h"
#include "base/file.h"

// The container format of all index files: checksummed blocks, then a footer that points to the
// root block. docs/internals/index-format.md describes the bytes.

namespace lakelift {

// Increment when the layout or any rule for parsing files changes. Older indexes are rebuilt.
constexpr std::uint32_t kIndexVersion = 6;

enum class IndexFileKind : std::uint32_t { manifest = 1, segment = 2 };

// The byte range and checksum of a block within its file.
struct BlockRef {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint64_t checksum = 0;
};

// Appends `bytes` to `file`, padded to a multiple of 8.
BlockRef write_block(AtomicFileWriter& file, ByteView bytes);

// Writes the root block and the footer, after which the file can be published.
void write_footer(AtomicFileWriter& file, IndexFileKind kind, ByteView root);

// Supplies the bytes of a remote file whose local copy is a sparse cache.
class BlockFetcher {
 public:
  virtual ~BlockFetcher() = default;
  // Writes at least [offset, offset + size) to the same range of `cache`. Thread-safe.
  virtual void fetch(const File& cache, std::uint64_t offset, std::uint64_t size) = 0;
};

// Memory for copies of small blocks. A page fault on a mapped file maps 64 KB, so a query over many
// small tables would otherwise make nearly the whole index resident. Thread-safe.
class SmallBlockArena {
 public:
  ~SmallBlockArena();

  // Returns `size` bytes that live as long as the arena, or an empty span if the block should be
  // mapped instead: it is large, or the process-wide limit has been reached.
  std::span<std::byte> try_allocate(std::size_t size);

 private:
  std::mutex mutex_;
  std::pmr::monotonic_buffer_resource memory_;
  std::size_t allocated_bytes_ = 0;
};

// Reads a finished index file, even after it is removed or replaced. Throws CorruptDataError for a
// corrupt block and std::system_error for a failed system call. Thread-safe.
class BlockFile {
 public:
  explicit BlockFile(const std::filesystem::path& path);
  // `cache` has the remote file's size. Blocks that fail their checksum are read from `fetcher`.
  BlockFile(File cache, std::unique_ptr<BlockFetcher> fetcher);

  std::uint64_t size() const { return initial_status_.size; }
  // The file's ctime when it was opened.
  std::chrono::nanoseconds change_time() const { return initial_status_.change_time; }

  // These return verified copies, which later changes to the file cannot affect.
  Bytes read(const BlockRef& block) const;
  void read(const BlockRef& block, Bytes& bytes) const;
  Bytes read_root(IndexFileKind kind) const;

  // Returns a verified view that is valid for this object's lifetime. Small blocks are copied and
  // others are mapped. The file is mapped lazily, so building an index uses no address space.
  ByteView view(const BlockRef& block) const;
  // Throws CorruptDataError if the file changed since it was opened, which invalidates views.
  void check_unmodified() const;

 private:
  void read_at(std::uint64_t offset, std::span<std::byte> bytes) const;
  void read_into(std::span<std::byte> bytes, const BlockRef& block) const;
  auto read_or_fetch(std::uint64_t offset, std::uint64_t size, auto read) const;

  File file_;
  std::unique_ptr<BlockFetcher> fetcher_;
  FileStatus initial_status_;
  Lazy<MappedFile> mapping_;
  mutable SmallBlockArena arena_;
};

// Views of a list of blocks, each verified only on first access. Thread-safe.
class BlockViewCache {
 public:
  // `file` must outlive it.
  BlockViewCache(const BlockFile& file, std::vector<BlockRef> blocks);

  std::size_t size() const { return blocks_.size(); }
  ByteView operator[](std::size_t i) const;
  // Copies block `i` into `bytes` without caching it.
  void read(std::size_t i, Bytes& bytes) const { file_.read(blocks_[i], bytes); }

 private:
  const BlockFile& file_;
  std::vector<BlockRef> blocks_;
  mutable std::vector<std::atomic<const std::byte*>> verified_;  // null until first access
};

}  // namespace lakelift
