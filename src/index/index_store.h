#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "index/block.h"
#include "storage/url.h"

namespace lakelift {

constexpr std::string_view kManifestName = "index.lakelift-manifest";

// An entry in the listing of an IndexStore.
struct IndexFile {
  std::string name;
  std::uint64_t size = 0;
  // True if it is so recent that a writer not covered by the lock may be about to reference it.
  bool may_be_in_use = false;
};

// Identifies a manifest revision. Empty if there is none, or if the lock excludes all writers.
using ManifestVersion = std::string;

struct StoredManifest {
  std::unique_ptr<BlockFile> file;  // null if there is none
  ManifestVersion version{};
};

// Local or remote storage for an index: immutable segments and one manifest. Thread-safe.
//
// A std::system_error concerns one file or the local disk. Any other exception except
// CorruptDataError means that the store is unreachable, and implies nothing about its files.
class IndexStore {
 public:
  virtual ~IndexStore() = default;

  // The index's directory or URL.
  const std::filesystem::path& location() const { return location_; }
  // The local directory for the lock and new files: the index itself, or its cache.
  const std::filesystem::path& directory() const { return directory_; }
  bool is_remote() const { return location_ != directory_; }

  // Returns the files in no particular order, including unrelated and partially written ones.
  virtual std::vector<IndexFile> list_files() const = 0;

  // Opens the file `name`. A remote file's blocks are downloaded on demand.
  virtual std::unique_ptr<BlockFile> open(const std::string& name) const = 0;
  // Makes a finished segment, destined for directory(), visible to all processes. Needs no lock.
  virtual void publish(AtomicFileWriter& file) const = 0;
  // Removes the file `name`. Failure is ignored, because a later refresh retries.
  virtual void remove(const std::string& name) const = 0;

  virtual StoredManifest open_manifest() const = 0;
  // Replaces the manifest if its version is `expected`, and returns the new version; otherwise
  // nullopt. Requires the lock. The destination of `file` must be directory() / kManifestName.
  virtual std::optional<ManifestVersion> replace_manifest(
      AtomicFileWriter& file, const ManifestVersion& expected) const = 0;

 protected:
  IndexStore(std::filesystem::path location, std::filesystem::path directory)
      : location_(std::move(location)), directory_(std::move(directory)) {}

 private:
  std::filesystem::path location_;
  std::filesystem::path directory_;
};

// `location` is a directory, which need not exist yet, or an s3:// URL. Throws InputError.
std::shared_ptr<const IndexStore> open_index_store(const std::filesystem::path& location);

// Opens the index stored under `url`, with a local cache for this user. Throws InputError.
std::shared_ptr<const IndexStore> open_bucket_store(const S3Url& url);

}  // namespace lakelift
