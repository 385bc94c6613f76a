#include "index/index_store.h"

#include <system_error>

namespace lakelift {
namespace fs = std::filesystem;
namespace {

class LocalIndexStore : public IndexStore {
 public:
  explicit LocalIndexStore(const fs::path& directory) : IndexStore(directory, directory) {}

  std::vector<IndexFile> list_files() const override {
    std::vector<IndexFile> files;
    std::error_code ignored;
    for (const fs::path& file : fs::directory_iterator(directory(), ignored)) {
      std::error_code error;
      const std::uintmax_t size = fs::file_size(file, error);
      files.push_back({file.filename(), error ? 0 : size});
    }
    return files;
  }

  std::unique_ptr<BlockFile> open(const std::string& name) const override {
    return std::make_unique<BlockFile>(directory() / name);
  }

  void publish(AtomicFileWriter& file) const override { file.commit(); }

  void remove(const std::string& name) const override {
    std::error_code ignored;
    fs::remove(directory() / name, ignored);
  }

  StoredManifest open_manifest() const override try {
    return {open(std::string(kManifestName))};
  } catch (const std::system_error&) {
    return {};
  }

  std::optional<ManifestVersion> replace_manifest(
      AtomicFileWriter& file, const ManifestVersion& /*expected*/) const override {
    file.commit();
    return ManifestVersion();
  }
};

}  // namespace

std::shared_ptr<const IndexStore> open_index_store(const fs::path& location) {
  if (is_url(location)) return open_bucket_store(S3Url::parse(location));
  return std::make_shared<LocalIndexStore>(location);
}

}  // namespace lakelift
