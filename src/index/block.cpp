#include "index/block.h"

#include <algorithm>
#include <array>
#include <utility>

#include <sys/mman.h>

#include "base/hash.h"

namespace lakelift {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t kMaxArenaBlockBytes = 4 << 10;
constexpr std::size_t kMaxProcessArenaBytes = 256 << 20;

std::atomic<std::size_t> process_arena_bytes = 0;

struct IndexFileFooter {
  static constexpr std::array kMagic{'l', 'a', 'k', 'e', 'l', 'i', 'f', 't'};

  BlockRef root;
  std::uint32_t version = kIndexVersion;
  IndexFileKind kind = IndexFileKind::manifest;
  std::array<char, 8> magic = kMagic;
};

void check_block_bounds(const BlockRef& block, std::uint64_t file_size) {
  if (block.offset > file_size || block.size > file_size - block.offset)
    throw CorruptDataError("a block lies past the end of its file");
}

void verify_checksum(ByteView bytes, const BlockRef& block) {
  if (hash_bytes(bytes) != block.checksum) throw CorruptDataError("a block fails its checksum");
}

// Mapping a small block that did not fit in the arena also faults in neighboring pages, so release
// all pages periodically. Views stay valid, and the pages stay in the page cache.
void maybe_release_pages(const BlockRef& block, ByteView mapping) {
  constexpr std::uint64_t kPageBytes = 4 << 10;
  constexpr unsigned kBlocksPerRelease = 64;
  thread_local unsigned small_block_count = 0;
  if (block.size > kPageBytes || ++small_block_count % kBlocksPerRelease != 0) return;
  ::madvise(const_cast<std::byte*>(mapping.data()), mapping.size(), MADV_DONTNEED);
}

}  // namespace

BlockRef write_block(AtomicFileWriter& file, ByteView bytes) {
  constexpr std::array<std::byte, 8> kPadding{};
  const BlockRef block{file.size(), bytes.size(), hash_bytes(bytes)};
  file.write(bytes);
  file.write(std::span(kPadding).first(align_to_8(bytes.size()) - bytes.size()));
  return block;
}

void write_footer(AtomicFileWriter& file, IndexFileKind kind, ByteView root) {
  const IndexFileFooter footer{.root = write_block(file, root), .kind = kind};
  file.write(std::as_bytes(std::span(&footer, 1)));
}

SmallBlockArena::~SmallBlockArena() { process_arena_bytes -= allocated_bytes_; }

std::span<std::byte> SmallBlockArena::try_allocate(std::size_t size) {
  if (size > kMaxArenaBlockBytes || process_arena_bytes > kMaxProcessArenaBytes) return {};
  const std::scoped_lock lock(mutex_);
  auto* const start = static_cast<std::byte*>(memory_.allocate(size, alignof(std::uint64_t)));
  allocated_bytes_ += size;
  process_arena_bytes += size;
  return {start, size};
}

BlockFile::BlockFile(const fs::path& path) : BlockFile(File::open_for_reading(path), nullptr) {}

BlockFile::BlockFile(File cache, std::unique_ptr<BlockFetcher> fetcher)
    : file_(std::move(cache)), fetcher_(std::move(fetcher)), initial_status_(file_.get_status()) {}

// Calls `read`; if it finds corrupt data, fetches the range and retries. Checksums alone detect the
// holes in a sparse cache, so there is no separate record that could become stale.
auto BlockFile::read_or_fetch(std::uint64_t offset, std::uint64_t size, auto read) const {
  try {
    return read();
  } catch (const CorruptDataError&) {
    if (!fetcher_) throw;
  }
  fetcher_->fetch(file_, offset, size);
  return read();
}

void BlockFile::read_at(std::uint64_t offset, std::span<std::byte> bytes) const {
  if (file_.read_at(offset, bytes) < bytes.size()) throw CorruptDataError("the file is truncated");
}

void BlockFile::read_into(std::span<std::byte> bytes, const BlockRef& block) const {
  read_or_fetch(block.offset, block.size, [&] {
    read_at(block.offset, bytes);
    verify_checksum(bytes, block);
  });
}

void BlockFile::read(const BlockRef& block, Bytes& bytes) const {
  check_block_bounds(block, size());
  bytes.resize(block.size);
  read_into(bytes, block);
}

Bytes BlockFile::read(const BlockRef& block) const {
  Bytes bytes;
  read(block, bytes);
  return bytes;
}

Bytes BlockFile::read_root(IndexFileKind kind) const {
  if (size() < sizeof(IndexFileFooter)) throw CorruptDataError("the file is truncated");
  const std::uint64_t end = size() - sizeof(IndexFileFooter);
  return read_or_fetch(end, sizeof(IndexFileFooter), [&] {
    IndexFileFooter footer;
    read_at(end, std::as_writable_bytes(std::span(&footer, 1)));
    if (footer.magic != IndexFileFooter::kMagic) throw CorruptDataError("the file has no footer");
    if (footer.version != kIndexVersion) throw CorruptDataError("the file is of another version");
    if (footer.kind != kind) throw CorruptDataError("the file is of another kind");
    // The footer has no checksum, so validate the root's size before allocating that much.
    if (footer.root.offset + align_to_8(footer.root.size) != end)
      throw CorruptDataError("the footer does not follow the root block");
    return read(footer.root);
  });
}

ByteView BlockFile::view(const BlockRef& block) const {
  if (const std::span<std::byte> copy = arena_.try_allocate(block.size); !copy.empty()) {
    read_into(copy, block);
    return copy;
  }
  // Accessing a mapped page past the end of a truncated file raises SIGBUS.
  check_block_bounds(block, std::min(size(), file_.size()));
  const MappedFile& mapping = mapping_.get([&] { return MappedFile(file_, size()); });
  maybe_release_pages(block, mapping.bytes());
  const ByteView bytes = mapping.bytes().subspan(block.offset, block.size);
  read_or_fetch(block.offset, block.size, [&] { verify_checksum(bytes, block); });
  return bytes;
}

void BlockFile::check_unmodified() const {
  const FileStatus status = file_.get_status();
  const bool was_written = status.modification_time != initial_status_.modification_time;
  if (status.size != size() || (was_written && !fetcher_))
    throw CorruptDataError("the file changed while it was in use");
}

BlockViewCache::BlockViewCache(const BlockFile& file, std::vector<BlockRef> blocks)
    : file_(file), blocks_(std::move(blocks)), verified_(blocks_.size()) {}

ByteView BlockViewCache::operator[](std::size_t i) const {
  if (!verified_[i]) verified_[i] = file_.view(blocks_[i]).data();
  return {verified_[i].load(), blocks_[i].size};
}

}  // namespace lakelift
