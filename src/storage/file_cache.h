#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "base/file.h"

namespace lakelift {

// Returns the directory for `cache_key` in the user's cache, which may not exist yet, or an empty
// path if neither XDG_CACHE_HOME nor HOME is usable.
std::filesystem::path get_cache_directory(std::string_view cache_key);

// Creates `directory` with owner-only permissions unless it exists: an index contains the lake's
// data, which may be private. Throws std::system_error.
void create_private_directory(const std::filesystem::path& directory);

// A disk cache of complete or sparse copies of immutable files, shared by any number of processes.
// It limits its disk usage by LRU eviction; an evicted file that is open stays usable.
class FileCache {
 public:
  // `directory` must exist. Other files in it are preserved, except abandoned temporary ones.
  explicit FileCache(std::filesystem::path directory) : directory_(std::move(directory)) {}

  // Opens the cached file `name` for reading and writing, or returns nullopt.
  std::optional<File> find(const std::string& name) const;
  // Like find(), but on a miss creates a sparse file of `get_size()` bytes. Throws
  // std::runtime_error if that fails, so any std::system_error comes from `get_size`.
  File open_or_create(const std::string& name,
                      const std::function<std::uint64_t()>& get_size) const;

  // Renames `file`, a complete copy in the cache directory, to the entry `name`. Ignores failure.
  void insert(const std::filesystem::path& file, const std::string& name) const;
  void erase(const std::string& name) const;
  // Removes all entries except `names`, and abandoned temporary files.
  void retain_only(const std::set<std::string>& names) const;

 private:
  std::filesystem::path get_path(const std::string& name) const;
  void evict_to_limit() const;

  std::filesystem::path directory_;
};

}  // namespace lakelift
