#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace lakelift {

// The metadata of one object in a bucket.
struct StoredObject {
  std::string key;
  std::uint64_t size = 0;
  std::string etag;  // without its quotes
  std::chrono::system_clock::time_point modification_time{};
};

// A shallow listing omits the keys that have a slash after the prefix.
enum class ListDepth { shallow, recursive };

// A bucket on an S3 server. Transient failures are retried before throwing. Thread-safe.
//
// Throws std::system_error if an object is missing (ENOENT) or access to it is denied (EACCES),
// InputError for a wrong endpoint, bucket or credential, and std::runtime_error otherwise.
class Bucket {
 public:
  virtual ~Bucket() = default;

  // The server's URL, or an empty string for Amazon S3.
  virtual const std::string& endpoint() const = 0;

  using PageSink = std::function<void(std::vector<StoredObject>)>;
  // Calls `on_page` for each page of the objects whose keys start with `prefix`. Returns only if
  // the listing is complete, and never throws std::system_error.
  virtual void list_pages(const std::string& prefix, ListDepth depth,
                          const PageSink& on_page) const = 0;
  // Returns the objects from all pages of a listing.
  std::vector<StoredObject> list_objects(const std::string& prefix, ListDepth depth) const;
  std::optional<StoredObject> find_object(const std::string& key) const;

  // Downloads `key` to `file`. Returns the metadata of the version that was actually downloaded.
  virtual StoredObject download(const std::string& key,
                                const std::filesystem::path& file) const = 0;
  // Returns `size` bytes from `offset`, or fewer if the end of the object is reached.
  virtual std::string read(const std::string& key, std::uint64_t offset,
                           std::uint64_t size) const = 0;

  virtual void put(const std::string& key, ByteView bytes) const = 0;
  // Writes `key` only if its ETag is `etag`, or it is absent and `etag` is empty. Returns the new
  // ETag, or nullopt if the condition failed or the response to a successful write was lost.
  virtual std::optional<std::string> put_if_match(const std::string& key, const std::string& etag,
                                                  ByteView bytes) const = 0;
  virtual void remove(const std::string& key) const = 0;
};

// Opens a bucket with the environment's AWS settings, without sending a request. It lives until the
// process exits. The first call loads the S3 plug-in, so local lakes avoid that cost.
const Bucket& open_bucket(const std::string& name);

// The plug-in's only exported function. The caller owns the result.
extern "C" Bucket* lakelift_new_bucket(const char* name);

}  // namespace lakelift
