#include "io/lake/lake_files.h"

#include <system_error>

#include <fmt/format.h>

#include "lakelift/error.h"

namespace lakelift {
namespace fs = std::filesystem;
namespace {

class DirectoryLake : public LakeFiles {
 public:
  explicit DirectoryLake(const fs::path& directory) : LakeFiles(directory) {
    if (std::error_code error; !fs::is_directory(directory, error)) {
      throw InputError(fmt::format("cannot open the lake {}: {}", directory.string(),
                                   error ? error.message() : "it is not a directory"),
                       {"try: the path of a directory of tables"});
    }
  }

  bool is_remote() const override { return false; }
  std::string get_canonical_id() const override { return fs::canonical(location()); }

  std::vector<LakeFile> scan(Monitor& /*monitor*/) const override {
    std::vector<LakeFile> files = list_files(location());
    collapse_partitions(files);
    return files;
  }

  LocalFile fetch(const LakeFile& file) const override {
    return {location() / file.path, file.reliable_fingerprint()};
  }

  void prefetch(const LakeFile& file) const override { prefetch_file(location() / file.path); }

  std::optional<LocalFile> find(const std::string& path) const override {
    if (std::error_code ignored; !fs::exists(location() / path, ignored)) return std::nullopt;
    return LocalFile{location() / path};
  }
};

}  // namespace

std::shared_ptr<const LakeFiles> open_lake(const fs::path& location) {
  if (is_url(location)) return open_bucket_lake(S3Url::parse(location));
  return std::make_shared<DirectoryLake>(location);
}

}  // namespace lakelift
