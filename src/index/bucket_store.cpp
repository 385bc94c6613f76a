#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <set>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/hash.h"
#include "index/index_store.h"
#include "index/parameters.h"
#include "lakelift/error.h"
#include "storage/bucket.h"
#include "storage/file_cache.h"

namespace lakelift {
namespace fs = std::filesystem;
namespace {

// Calls `read` and converts EACCES to InputError, so that it is not treated as corruption.
auto run_index_read(auto read) try { return read(); } catch (const std::system_error& error) {
  if (error.code() != std::errc::permission_denied) throw;
  throw InputError(error.what(), {"try: credentials that may read the index, or another --index"});
}

// Most blocks are small, and a request's latency equals the transfer time of far more data.
constexpr std::uint64_t kFetchChunkBytes = std::uint64_t{256} << 10;
constexpr std::size_t kMaxChunksPerRequest = 32;

// Downloads ranges of the object `key` on demand, each at most once.
class RemoteBlockFetcher : public BlockFetcher {
 public:
  RemoteBlockFetcher(const Bucket& bucket, std::string key, std::uint64_t size)
      : bucket_(bucket),
        key_(std::move(key)),
        chunks_((size + kFetchChunkBytes - 1) / kFetchChunkBytes) {}

  void fetch(const File& cache, std::uint64_t offset, std::uint64_t size) override {
    const std::size_t end = (offset + size + kFetchChunkBytes - 1) / kFetchChunkBytes;
    std::unique_lock lock(mutex_);
    for (std::size_t chunk = offset / kFetchChunkBytes; chunk < end; ++chunk) {
      state_changed_.wait(lock, [&] { return chunks_[chunk] != ChunkState::in_flight; });
      if (chunks_[chunk] == ChunkState::present) continue;
      const std::size_t count = compute_fetch_count(chunk, end - chunk);
      set_state(chunk, count, ChunkState::in_flight);
      lock.unlock();
      try {
        download(cache, chunk, count);
      } catch (...) {
        lock.lock();
        set_state(chunk, count, ChunkState::absent);
        throw;
      }
      lock.lock();
      set_state(chunk, count, ChunkState::present);
    }
  }

 private:
  enum class ChunkState : std::uint8_t { absent, in_flight, present };

  // Returns the number of chunks to download from `first`. Reads ahead by as many chunks as are
  // present just before it, because lookups of sorted keys are sequential.
  std::size_t compute_fetch_count(std::size_t first, std::size_t needed) const {
    std::size_t readahead = 0;
    while (readahead < std::min(first, kMaxChunksPerRequest) &&
           chunks_[first - readahead - 1] == ChunkState::present) {
      ++readahead;
    }
    const std::size_t max_count =
        std::min({std::max(needed, readahead), kMaxChunksPerRequest, chunks_.size() - first});
    std::size_t count = 1;
    while (count < max_count && chunks_[first + count] == ChunkState::absent) ++count;
    return count;
  }

  void set_state(std::size_t first, std::size_t count, ChunkState state) {
    std::fill_n(chunks_.begin() + first, count, state);
    state_changed_.notify_all();
  }

  void download(const File& cache, std::size_t first, std::size_t count) const {
    const std::uint64_t offset = first * kFetchChunkBytes;
    const std::string bytes =
        run_index_read([&] { return bucket_.read(key_, offset, count * kFetchChunkBytes); });
    try {
      cache.write_at(offset, bytes);
    } catch (const std::system_error& error) {
      throw std::runtime_error(error.what());  // not a corrupt segment
    }
  }

  const Bucket& bucket_;
  std::string key_;
  std::mutex mutex_;
  std::condition_variable state_changed_;
  std::vector<ChunkState> chunks_;  // tracks only this fetcher's downloads
};

fs::path create_index_cache(const S3Url& url) {
  const std::string& endpoint = open_bucket(url.bucket).endpoint();
  fs::path directory = get_cache_directory(fmt::format("index {} {}", endpoint, url.to_string()));
  const auto make_error = [&](std::string_view cause) {
    return InputError(
        fmt::format("cannot keep a cache of the index {}: {}", url.to_string(), cause),
        {"try: XDG_CACHE_HOME set to a directory that you can write to"});
  };
  if (directory.empty()) throw make_error("HOME is not set");
  try {
    create_private_directory(directory);
  } catch (const std::system_error& error) {
    throw make_error(error.code().message());
  }
  return directory;
}

// Calls `put` with the contents written to `file`.
auto upload_file(AtomicFileWriter& file, auto put) {
  file.flush();
  const MappedFile mapped(File::open_for_reading(file.temporary_path()), file.size());
  return put(mapped.bytes());
}

class BucketIndexStore : public IndexStore {
 public:
  explicit BucketIndexStore(const S3Url& url)
      : IndexStore(url.to_string(), create_index_cache(url)),
        bucket_(open_bucket(url.bucket)),
        prefix_(url.prefix),
        cache_(directory()) {}

  std::vector<IndexFile> list_files() const override {
    const auto cutoff = std::chrono::system_clock::now() - kOrphanGracePeriod;
    std::vector<IndexFile> files;
    std::set<std::string> live_names;
    for (const StoredObject& object : bucket_.list_objects(prefix_, ListDepth::shallow)) {
      if (!object.key.starts_with(prefix_)) continue;
      const std::string name = object.key.substr(prefix_.size());
      if (!is_safe_relative_path(name)) continue;
      files.push_back({name, object.size, /*may_be_in_use=*/object.modification_time > cutoff});
      live_names.insert(name == kManifestName ? get_manifest_cache_name(object.etag) : name);
    }
    cache_.retain_only(live_names);
    return files;
  }

  std::unique_ptr<BlockFile> open(const std::string& name) const override {
    const std::string key = prefix_ + name;
    File cached = cache_.open_or_create(name, [&] {
      const std::optional<StoredObject> object = bucket_.find_object(key);
      if (!object) throw std::system_error(ENOENT, std::generic_category(), key);
      return object->size;
    });
    auto fetcher = std::make_unique<RemoteBlockFetcher>(bucket_, key, cached.size());
    return std::make_unique<BlockFile>(std::move(cached), std::move(fetcher));
  }

  void publish(AtomicFileWriter& file) const override {
    const std::string name = file.destination().filename();
    upload_file(file, [&](ByteView bytes) { bucket_.put(prefix_ + name, bytes); });
    cache_.insert(file.temporary_path(), name);
  }

  void remove(const std::string& name) const override {
    cache_.erase(name);
    try {
      bucket_.remove(prefix_ + name);
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): an orphan is harmless
    }
  }

  StoredManifest open_manifest() const override {
    const std::optional<StoredObject> listed = bucket_.find_object(get_manifest_key());
    if (!listed) return {};
    if (auto cached = cache_.find(get_manifest_cache_name(listed->etag));
        cached && cached->size() == listed->size) {
      return {std::make_unique<BlockFile>(std::move(*cached), nullptr), listed->etag};
    }
    // Download in a single request, because the manifest may be replaced between requests.
    const AtomicFileWriter download(directory() / kManifestName);
    const StoredObject fetched = run_index_read(
        [&] { return bucket_.download(get_manifest_key(), download.temporary_path()); });
    auto file = std::make_unique<BlockFile>(download.temporary_path());
    cache_.insert(download.temporary_path(), get_manifest_cache_name(fetched.etag));
    return {std::move(file), fetched.etag};
  }

  std::optional<ManifestVersion> replace_manifest(AtomicFileWriter& file,
                                                  const ManifestVersion& expected) const override {
    auto version = upload_file(file, [&](ByteView bytes) {
      return bucket_.put_if_match(get_manifest_key(), expected, bytes);
    });
    if (version) cache_.insert(file.temporary_path(), get_manifest_cache_name(*version));
    return version;
  }

 private:
  std::string get_manifest_key() const { return prefix_ + std::string(kManifestName); }

  static std::string get_manifest_cache_name(const std::string& etag) {
    return fmt::format("{:016x}.lakelift-manifest", hash_string(etag));
  }

  const Bucket& bucket_;
  std::string prefix_;
  FileCache cache_;
};

}  // namespace

std::shared_ptr<const IndexStore> open_bucket_store(const S3Url& url) {
  return std::make_shared<BucketIndexStore>(url);
}

}  // namespace lakelift
