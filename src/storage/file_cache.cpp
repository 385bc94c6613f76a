#include "storage/file_cache.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <stdexcept>
#include <system_error>
#include <vector>

#include <fmt/format.h>
#include <sys/stat.h>

#include "base/hash.h"
#include "storage/parameters.h"

namespace lakelift {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view kCachedFileExtension = ".cached";

struct CachedFile {
  fs::path path;
  std::uint64_t disk_bytes;  // allocated size, excluding holes
  std::time_t last_used;

  bool is_entry() const { return path.extension() == kCachedFileExtension; }
  bool is_temporary() const { return path.filename().native().starts_with("."); }
};

std::vector<CachedFile> list_cache_directory(const fs::path& directory) {
  std::vector<CachedFile> files;
  std::error_code ignored;
  for (const fs::path& file : fs::directory_iterator(directory, ignored)) {
    struct stat status{};
    if (::stat(file.c_str(), &status) != 0) continue;
    files.push_back({file, static_cast<std::uint64_t>(status.st_blocks) * 512, status.st_mtime});
  }
  return files;
}

void try_remove(const fs::path& file) {
  std::error_code ignored;
  fs::remove(file, ignored);
}

}  // namespace

fs::path get_cache_directory(std::string_view cache_key) {
  const auto get_env_path = [](const char* name) {
    const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): no setenv() calls
    return fs::path(value ? value : "");
  };
  fs::path cache = get_env_path("XDG_CACHE_HOME");
  if (!cache.is_absolute()) cache = get_env_path("HOME") / ".cache";
  if (!cache.is_absolute()) return {};
  return cache / "lakelift" / fmt::format("{:016x}", hash_string(cache_key));
}

void create_private_directory(const fs::path& directory) {
  if (fs::create_directories(directory)) fs::permissions(directory, fs::perms::owner_all);
}

fs::path FileCache::get_path(const std::string& name) const {
  return directory_ / (name + std::string(kCachedFileExtension));
}

std::optional<File> FileCache::find(const std::string& name) const try {
  File file = File::open_for_updating(get_path(name));
  if (file.size() == 0) return std::nullopt;  // left by a power failure
  ::futimens(file.descriptor(), nullptr);
  return file;
} catch (const std::system_error&) {
  return std::nullopt;
}

File FileCache::open_or_create(const std::string& name,
                               const std::function<std::uint64_t()>& get_size) const {
  if (std::optional<File> found = find(name)) return std::move(*found);
  const std::uint64_t bytes = get_size();
  evict_to_limit();
  try {
    // Concurrent creators set the same size, so the race is harmless.
    File file = File::open_or_create(get_path(name));
    file.replace_tail(bytes, "");
    return file;
  } catch (const std::system_error& error) {
    throw std::runtime_error(error.what());
  }
}

void FileCache::insert(const fs::path& file, const std::string& name) const {
  std::error_code ignored;
  fs::rename(file, get_path(name), ignored);
  evict_to_limit();
}

void FileCache::erase(const std::string& name) const { try_remove(get_path(name)); }

void FileCache::retain_only(const std::set<std::string>& names) const {
  using Clock = std::chrono::system_clock;
  const std::time_t cutoff = Clock::to_time_t(Clock::now() - kMaxCacheTemporaryAge);
  for (const CachedFile& file : list_cache_directory(directory_)) {
    const bool is_abandoned = file.is_temporary() && file.last_used < cutoff;
    if (file.is_entry() ? !names.contains(file.path.stem()) : is_abandoned) try_remove(file.path);
  }
}

void FileCache::evict_to_limit() const {
  std::vector<CachedFile> files = list_cache_directory(directory_);
  std::erase_if(files, [](const CachedFile& file) { return !file.is_entry(); });
  std::ranges::sort(files, {}, &CachedFile::last_used);
  std::uint64_t bytes = 0;
  for (const CachedFile& file : files) bytes += file.disk_bytes;
  std::error_code error;
  const std::uintmax_t available = fs::space(directory_, error).available;
  if (error) return;
  const std::uint64_t max_bytes = (available + bytes) / kCacheDiskSpaceDivisor;
  for (auto oldest = files.begin(); bytes > max_bytes; bytes -= (oldest++)->disk_bytes)
    try_remove(oldest->path);
}

}  // namespace lakelift
