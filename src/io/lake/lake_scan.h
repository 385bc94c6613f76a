#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/source.h"

namespace lakelift {

// A lake file, or a partitioned directory that is treated as one file.
struct LakeFile {
  std::string path;  // relative to the lake root, separated by slashes
  FormatId format = kDefaultFormat;
  std::string skip_reason;  // why it is not a table; if set, the fields below are unset
  std::uint64_t size = 0;
  std::uint64_t metadata_fingerprint = 0;  // hash of the size and either inode and times, or ETag
  // True if it changed so recently that another write might not alter its timestamps.
  bool recently_modified = false;
  bool is_directory = false;

  // Returns 0 if `metadata_fingerprint` may not identify the contents.
  auto reliable_fingerprint() const { return recently_modified ? 0 : metadata_fingerprint; }
};

// Returns the entry of a file that is not a table.
LakeFile make_skipped_file(std::string path, std::string reason);

constexpr const char* kUnsupportedExtension = "not a table, by its extension";

// Returns whether `name` is a dot file, or metadata written by Office, macOS or Spark.
bool is_hidden_name(std::string_view name);

// Lists the non-hidden files under `directory`, sorted by path. Follows symlinks but visits each
// directory once. Throws InputError if `directory` itself cannot be listed.
std::vector<LakeFile> list_files(const std::filesystem::path& directory);

// Returns the format in which `files` are the fragments of one table, if any. Ignores files with an
// unknown extension. `prefix_length` is the length of the directory prefix in their paths.
std::optional<FormatId> detect_fragment_format(std::span<const LakeFile> files,
                                               std::size_t prefix_length = 0);

// Returns the entry of a partitioned table, with the combined size and fingerprint of its `files`.
LakeFile merge_fragments(std::string directory, FormatId format, std::span<const LakeFile> files);

// Replaces the fragments of each partitioned table with its directory. `files` is sorted by path.
void collapse_partitions(std::vector<LakeFile>& files);

// Hashes a file's bytes, or the names and bytes of a directory's files. Throws std::system_error.
std::uint64_t hash_contents(const std::filesystem::path& path);

}  // namespace lakelift
