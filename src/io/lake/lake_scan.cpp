#include "io/lake/lake_scan.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <iterator>
#include <memory>
#include <set>
#include <system_error>
#include <utility>

#include <dirent.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/parallel.h"
#include "base/text.h"
#include "io/parameters.h"
#include "io/text_stream.h"
#include "lakelift/error.h"

namespace lakelift {
namespace fs = std::filesystem;
namespace {

struct ScanDirectory {
  std::string path;  // empty for the root, otherwise ends in a slash
  std::pair<dev_t, ino_t> inode;
  bool is_symlink = false;
};

struct DirectoryListing {
  std::vector<LakeFile> files;
  std::vector<ScanDirectory> directories;
};

std::string describe_errno(int error) {
  if (error == ELOOP) return "a link that loops";
  if (error == ENOENT) return "a link to nothing";
  return std::generic_category().message(error);
}

LakeFile describe_file(std::string path, const struct stat& status) {
  if (!S_ISREG(status.st_mode)) return make_skipped_file(std::move(path), "not a regular file");
  const auto format = detect_file_format(path);
  if (!format) return make_skipped_file(std::move(path), kUnsupportedExtension);

  std::uint64_t fingerprint = hash_combine(status.st_size, status.st_ino);
  for (const timespec& time : {status.st_mtim, status.st_ctim})
    fingerprint = hash_combine(hash_combine(fingerprint, time.tv_sec), time.tv_nsec);
  using Clock = std::chrono::system_clock;
  const auto age = Clock::now() - Clock::from_time_t(status.st_ctim.tv_sec);
  return {.path = std::move(path),
          .format = *format,
          .size = static_cast<std::uint64_t>(status.st_size),
          .metadata_fingerprint = fingerprint,
          .recently_modified = std::chrono::abs(age) < kFileTimeResolution};
}

DirectoryListing list_directory(const fs::path& root, const ScanDirectory& directory) {
  const std::unique_ptr<DIR, int (*)(DIR*)> dir(opendir((root / directory.path).c_str()), closedir);
  if (!dir) {
    const std::string reason = describe_errno(errno);
    if (directory.path.empty())
      throw InputError(fmt::format("cannot list {}: {}", root.string(), reason));
    return {{make_skipped_file(directory.path.substr(0, directory.path.size() - 1), reason)}};
  }
  DirectoryListing listing;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): each DIR belongs to one thread
  while (const dirent* entry = readdir(dir.get())) {
    if (is_hidden_name(entry->d_name)) continue;
    std::string path = directory.path + entry->d_name;
    struct stat status{};
    if (!is_utf8(entry->d_name)) {
      listing.files.push_back(make_skipped_file(std::move(path), "its name is not UTF-8"));
    } else if (fstatat(dirfd(dir.get()), entry->d_name, &status, 0) != 0) {
      listing.files.push_back(make_skipped_file(std::move(path), describe_errno(errno)));
    } else if (S_ISDIR(status.st_mode)) {
      const bool is_symlink = entry->d_type == DT_LNK;
      listing.directories.push_back({path + '/', {status.st_dev, status.st_ino}, is_symlink});
    } else {
      listing.files.push_back(describe_file(std::move(path), status));
    }
  }
  std::ranges::sort(listing.files, {}, &LakeFile::path);
  return listing;
}

// Sorts `files`, whose first `sorted_count` entries are sorted. The tail usually is too.
void merge_sorted_tail(std::vector<LakeFile>& files, std::size_t sorted_count) {
  const auto tail = std::span(files).subspan(sorted_count);
  if (!std::ranges::is_sorted(tail, {}, &LakeFile::path))
    std::ranges::sort(tail, {}, &LakeFile::path);
  std::ranges::inplace_merge(files, files.begin() + sorted_count, {}, &LakeFile::path);
}

}  // namespace

LakeFile make_skipped_file(std::string path, std::string reason) {
  return {.path = std::move(path), .skip_reason = std::move(reason)};
}

bool is_hidden_name(std::string_view name) {
  return name.starts_with('.') || name.starts_with("~$") || name == "__MACOSX" ||
         name == "_SUCCESS" || name == "_metadata" || name == "_common_metadata";
}

std::optional<FormatId> detect_fragment_format(std::span<const LakeFile> files,
                                               std::size_t prefix_length) {
  std::vector<std::string> fragments;
  for (const LakeFile& file : files) {
    if (detect_file_format(file.path)) fragments.push_back(file.path.substr(prefix_length));
  }
  return detect_directory_format(fragments);
}

LakeFile merge_fragments(std::string directory, FormatId format, std::span<const LakeFile> files) {
  LakeFile table{.path = std::move(directory), .format = format, .is_directory = true};
  for (const LakeFile& file : files) {
    table.size += file.size;
    table.metadata_fingerprint =
        hash_combine(table.metadata_fingerprint, hash_string(file.path, file.metadata_fingerprint));
    table.recently_modified = table.recently_modified || file.recently_modified;
  }
  return table;
}

void collapse_partitions(std::vector<LakeFile>& files) {
  std::set<std::string> directories;
  for (const TableFormat* format : get_formats()) {
    if (!format->find_table_directory) continue;
    for (const LakeFile& file : files) {
      const std::string_view directory = format->find_table_directory(file.path);
      if (!directory.empty() && file.skip_reason.empty()) directories.emplace(directory);
    }
  }
  std::vector<bool> collapsed(files.size());
  std::vector<LakeFile> tables;
  for (const std::string& root : directories) {
    const auto first = std::ranges::lower_bound(files, root + '/', {}, &LakeFile::path);
    const auto last = std::ranges::lower_bound(files, root + char{'/' + 1}, {}, &LakeFile::path);
    const auto format = detect_fragment_format({first, last}, root.size() + 1);
    if (!format) continue;
    std::fill_n(collapsed.begin() + (first - files.begin()), last - first, true);
    tables.push_back(merge_fragments(root, *format, {first, last}));
  }
  if (tables.empty()) return;
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (!collapsed[i]) tables.push_back(std::move(files[i]));
  }
  files = std::move(tables);
  std::ranges::sort(files, {}, &LakeFile::path);
}

std::vector<LakeFile> list_files(const fs::path& directory) {
  struct stat status{};
  stat(directory.c_str(), &status);  // list_directory() reports any error
  std::vector<ScanDirectory> frontier{{"", {status.st_dev, status.st_ino}}};
  std::set visited{frontier.front().inode};
  std::vector<ScanDirectory> symlinks;  // visited last, so that real paths take precedence
  std::vector<LakeFile> files;

  while (!frontier.empty()) {
    std::vector<DirectoryListing> listings(frontier.size());
    parallel_for(frontier.size(),
                 [&](std::size_t i) { listings[i] = list_directory(directory, frontier[i]); });
    std::vector<ScanDirectory> found;
    const std::size_t sorted_count = files.size();
    for (DirectoryListing& listing : listings) {
      std::ranges::move(listing.files, std::back_inserter(files));
      for (ScanDirectory& child : listing.directories)
        (child.is_symlink ? symlinks : found).push_back(std::move(child));
    }
    if (found.empty()) found.swap(symlinks);
    std::ranges::sort(found, {}, &ScanDirectory::path);
    frontier.clear();
    for (ScanDirectory& child : found) {
      if (visited.insert(child.inode).second) {
        frontier.push_back(std::move(child));
      } else {
        child.path.pop_back();
        files.push_back(make_skipped_file(child.path, "a link that loops back into the lake"));
      }
    }
    merge_sorted_tail(files, sorted_count);
  }
  return files;
}

std::uint64_t hash_contents(const fs::path& path) {
  std::uint64_t hash = 0;
  if (fs::is_directory(path)) {
    for (const LakeFile& fragment : list_files(path)) {
      if (!fragment.skip_reason.empty()) continue;
      hash = hash_combine(hash, hash_string(fragment.path, hash_contents(path / fragment.path)));
    }
    return hash;
  }
  File file = File::open_for_reading(path);
  std::array<char, std::size_t{64} << 10> chunk;
  while (const std::size_t size = file.read(chunk)) hash = hash_string({chunk.data(), size}, hash);
  return hash;
}

}  // namespace lakelift
