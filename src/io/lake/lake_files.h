#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/file.h"
#include "io/lake/lake_scan.h"
#include "lakelift/monitor.h"
#include "storage/url.h"

namespace lakelift {

// A lake file or partitioned directory that is available on the local disk.
struct LocalFile {
  std::filesystem::path path;
  // The LakeFile::metadata_fingerprint of exactly these bytes, or 0 if no fingerprint is reliable.
  std::uint64_t metadata_fingerprint = 0;
  // If `path` is a private copy, the temporary directory that mirrors the lake root. The copy is
  // immutable and is deleted with the last reference.
  std::shared_ptr<const TemporaryDirectory> temp_directory{};

  bool is_copy() const { return temp_directory != nullptr; }
};

// Access to the files of a local or remote lake. Thread-safe.
//
// std::system_error means that one file is missing or unreadable. Any other exception means that
// the lake is unreachable or the disk is full, and implies nothing about the file.
class LakeFiles {
 public:
  virtual ~LakeFiles() = default;

  // The directory path or URL.
  const std::filesystem::path& location() const { return location_; }
  virtual bool is_remote() const = 0;
  // Returns an identifier that is unique to the lake and independent of how its path is written.
  virtual std::string get_canonical_id() const = 0;

  // Lists the lake's files like list_files(), with each partitioned table as one entry.
  virtual std::vector<LakeFile> scan(Monitor& monitor) const = 0;

  // Returns `file` on the local disk. For a remote lake, each call downloads its current version.
  virtual LocalFile fetch(const LakeFile& file) const = 0;
  // Like fetch(), by relative `path` and without a scan. Returns nullopt if `path` does not exist.
  virtual std::optional<LocalFile> find(const std::string& path) const = 0;
  // Hints that `file` will be fetched soon. Never blocks or throws.
  virtual void prefetch(const LakeFile& /*file*/) const {}

 protected:
  explicit LakeFiles(std::filesystem::path location) : location_(std::move(location)) {}

 private:
  std::filesystem::path location_;
};

// Opens the objects under the prefix of `url` as a lake, with keys treated as relative paths.
std::shared_ptr<const LakeFiles> open_bucket_lake(const S3Url& url);

// Throws InputError if `location` is neither a directory nor a well-formed s3:// URL.
std::shared_ptr<const LakeFiles> open_lake(const std::filesystem::path& location);

}  // namespace lakelift
