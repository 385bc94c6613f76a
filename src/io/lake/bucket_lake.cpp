// Implements LakeFiles for the objects under an S3 prefix.

#include <algorithm>
#include <mutex>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "base/hash.h"
#include "base/parallel.h"
#include "io/lake/lake_files.h"
#include "io/text_stream.h"
#include "lakelift/error.h"
#include "storage/bucket.h"

namespace lakelift {
namespace fs = std::filesystem;
namespace {

// Without an ETag the fingerprint is unreliable, so the file is marked as recently modified.
LakeFile describe_object(std::string path, const StoredObject& object) {
  if (!is_utf8(path)) return make_skipped_file(path, "its name is not UTF-8");
  if (!is_safe_relative_path(path)) return make_skipped_file(path, "its key is not a plain path");
  const auto format = detect_file_format(path);
  if (!format) return make_skipped_file(std::move(path), kUnsupportedExtension);
  return {.path = std::move(path),
          .format = *format,
          .size = object.size,
          .metadata_fingerprint = hash_string(object.etag, object.size),
          .recently_modified = object.etag.empty()};
}

bool is_hidden_key(const fs::path& path) {
  return is_safe_relative_path(path.native()) &&
         std::ranges::any_of(path, [](const auto& name) { return is_hidden_name(name.native()); });
}

// Removes the marker objects that some tools create with the same name as a directory, since a file
// system cannot hold both. A non-empty marker is reported as skipped.
void remove_directory_markers(std::vector<LakeFile>& files) {
  std::vector<bool> is_marker(files.size());
  for (std::size_t i = 0; i < files.size(); ++i) {
    const std::string directory = files[i].path + '/';
    const auto child = std::ranges::lower_bound(files, directory, {}, &LakeFile::path);
    is_marker[i] = child != files.end() && child->path.starts_with(directory);
  }
  std::vector<LakeFile> kept;
  kept.reserve(files.size());
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (!is_marker[i]) {
      kept.push_back(std::move(files[i]));
    } else if (files[i].size > 0) {
      kept.push_back(make_skipped_file(std::move(files[i].path), "a directory has the same name"));
    }
  }
  files = std::move(kept);
}

class BucketLake : public LakeFiles {
 public:
  explicit BucketLake(const S3Url& url)
      : LakeFiles(url.to_string()), bucket_(open_bucket(url.bucket)), prefix_(url.prefix) {}

  bool is_remote() const override { return true; }
  std::string get_canonical_id() const override {
    return bucket_.endpoint() + ' ' + location().native();
  }

  std::vector<LakeFile> scan(Monitor& monitor) const override {
    std::vector<LakeFile> files = list_objects("", monitor);
    // S3 has no empty directories, so the prefix is missing. That must not clear the index.
    if (files.empty()) {
      throw InputError(fmt::format("cannot open the lake {}: there are no objects under it",
                                   location().string()),
                       {"try: the prefix of a directory of tables"});
    }
    collapse_partitions(files);
    return files;
  }

  LocalFile fetch(const LakeFile& file) const override {
    if (!file.is_directory) return copy_object(file.path);
    std::optional<LocalFile> copy = copy_partitioned(file.path);
    if (!copy) throw std::system_error(ENOENT, std::generic_category());
    return std::move(*copy);
  }

  std::optional<LocalFile> find(const std::string& path) const override {
    if (!is_safe_relative_path(path)) return std::nullopt;
    const std::optional<StoredObject> object = bucket_.find_object(prefix_ + path);
    const std::optional<FormatId> format = detect_file_format(path);
    if (!object || object->size == 0 || (format && get_format(*format).is_table_directory)) {
      if (auto directory = copy_partitioned(path)) return directory;
    }
    if (!object || (object->size == 0 && !format)) return std::nullopt;
    return copy_object(path);
  }

 private:
  // Returns the files under `directory`, which is empty or ends in a slash, sorted by path.
  std::vector<LakeFile> list_objects(const std::string& directory, Monitor& monitor) const {
    std::vector<LakeFile> files;
    const std::string key_prefix = prefix_ + directory;
    const auto add_page = [&](const std::vector<StoredObject>& page) {
      for (const StoredObject& object : page) {
        if (!object.key.starts_with(key_prefix) || object.key.ends_with('/')) continue;
        std::string path = object.key.substr(prefix_.size());
        if (!is_hidden_key(path)) files.push_back(describe_object(std::move(path), object));
      }
      monitor.progress("Listing", files.size(), files.size());
    };
    bucket_.list_pages(key_prefix, ListDepth::recursive, add_page);
    std::ranges::sort(files, {}, &LakeFile::path);
    remove_directory_markers(files);
    return files;
  }

  static LocalFile allocate_local_file(const fs::path& path) try {
    static std::once_flag cleanup_flag;
    std::call_once(cleanup_flag, TemporaryDirectory::remove_abandoned);
    auto temp_directory = std::make_shared<const TemporaryDirectory>();
    return {.path = temp_directory->path() / path, .temp_directory = temp_directory};
  } catch (const std::system_error& error) {
    throw std::runtime_error(error.what());  // a local failure must not be blamed on the file
  }

  LakeFile download(const std::string& path, const fs::path& destination) const {
    std::error_code ignored;
    fs::create_directories(destination.parent_path(), ignored);
    return describe_object(path, bucket_.download(prefix_ + path, destination));
  }

  LocalFile copy_object(const std::string& path) const {
    LocalFile copy = allocate_local_file(path);
    copy.metadata_fingerprint = download(path, copy.path).reliable_fingerprint();
    return copy;
  }

  // Downloads the partitioned table under `directory`. Returns nullopt if it is not one.
  std::optional<LocalFile> copy_partitioned(const std::string& directory) const {
    Monitor silent_monitor;
    std::vector<LakeFile> files = list_objects(directory + '/', silent_monitor);
    const auto format = detect_fragment_format(files, directory.size() + 1);
    if (!format) return std::nullopt;
    LocalFile copy = allocate_local_file(directory);
    parallel_for(files.size(), [&](std::size_t i) {
      const std::string& path = files[i].path;
      if (files[i].skip_reason.empty()) {
        files[i] = download(path, copy.path / path.substr(directory.size() + 1));
      } else if (detect_file_format(path)) {  // skipping a fragment would silently lose rows
        throw std::system_error(EILSEQ, std::generic_category());
      }
    });
    copy.metadata_fingerprint = merge_fragments(directory, *format, files).reliable_fingerprint();
    return copy;
  }

  const Bucket& bucket_;
  std::string prefix_;
};

}  // namespace

std::shared_ptr<const LakeFiles> open_bucket_lake(const S3Url& url) {
  return std::make_shared<BucketLake>(url);
}

}  // namespace lakelift
