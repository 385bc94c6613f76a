#include "storage/bucket.h"

#include <algorithm>
#include <iterator>
#include <string_view>
#include <utility>

#include <unistd.h>

#include "base/cache.h"
#include "base/hash.h"
#include "base/shared_library.h"

namespace lakelift {
namespace {

// The cache key for buckets. A notebook may change the AWS_* variables between calls, and a forked
// child must not reuse its parent's connections.
std::uint64_t hash_aws_environment() {
  std::uint64_t hash = ::getpid();
  for (char** variable = environ; *variable; ++variable) {
    if (std::string_view(*variable).starts_with("AWS_")) hash = hash_string(*variable, hash);
  }
  return hash;
}

}  // namespace

const Bucket& open_bucket(const std::string& name) {
  static const SharedLibrary plugin("liblakelift-s3.so", "the support for S3");
  // Intentionally leaked, because the SDK's statics may be destroyed first at exit.
  static auto& buckets = *new ConcurrentCache<std::pair<std::string, std::uint64_t>, const Bucket*>;
  return *buckets.get({name, hash_aws_environment()}, [&] {
    void* factory = plugin.get_symbol("lakelift_new_bucket");
    return reinterpret_cast<decltype(&lakelift_new_bucket)>(factory)(name.c_str());
  });
}

std::vector<StoredObject> Bucket::list_objects(const std::string& prefix, ListDepth depth) const {
  std::vector<StoredObject> objects;
  list_pages(prefix, depth, [&](std::vector<StoredObject> page) {
    std::ranges::move(page, std::back_inserter(objects));
  });
  return objects;
}

// Uses a listing, because a failed HEAD request does not say whether the key or bucket is at fault.
std::optional<StoredObject> Bucket::find_object(const std::string& key) const {
  for (StoredObject& object : list_objects(key, ListDepth::shallow)) {
    if (object.key == key) return std::move(object);
  }
  return std::nullopt;
}

}  // namespace lakelift
