#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "index/index_store.h"

// The index's record of each lake file, as stored in the manifest and in segments.

namespace lakelift {

enum class SegmentId : std::uint64_t {};
using SegmentSet = std::set<SegmentId>;

// The location of a table in the index.
struct TableLocation {
  SegmentId segment{};
  std::uint32_t table = 0;
  std::uint64_t bytes = 0;  // size of its columns and its directory
  bool operator==(const TableLocation&) const = default;
};

// The result of ingesting one table: its `location`, or a non-empty `error`.
struct TableEntry {
  std::string sheet;
  std::string error;
  TableLocation location;
  bool operator==(const TableEntry&) const = default;
};

// The result of ingesting one file. It is shared by files with the same `content_hash`.
struct IngestOutcome {
  // A hash of the bytes and the format, or 0 if a retry might give a different result.
  std::uint64_t content_hash = 0;
  // Whether the file is not valid UTF-8, so that the outcome depends on `encoding`.
  bool needs_encoding = false;
  std::string encoding;
  std::vector<TableEntry> tables;  // empty only if the file is hashed but not yet ingested
  bool operator==(const IngestOutcome&) const = default;
};

// The record of one lake file.
struct FileEntry {
  std::string path;
  std::uint64_t size = 0;
  // The LakeFile's fingerprint at ingestion, or 0 if it cannot show that the file is unchanged.
  std::uint64_t metadata_fingerprint = 0;
  IngestOutcome outcome;
  bool operator==(const FileEntry&) const = default;
};

// Returns the deduplication key of a file with `content_hash` that is decoded with `encoding`.
// Files with equal content keys have equal outcomes.
std::uint64_t compute_content_key(std::uint64_t content_hash, const std::string& encoding);
// Returns the content key of `outcome`, which is just its content hash if it needs no encoding.
std::uint64_t compute_content_key(const IngestOutcome& outcome);

// These write and read the list of files that docs/internals/index-format.md describes.
void put_file_entries(ByteWriter& out, std::span<const FileEntry> files);
std::vector<FileEntry> get_file_entries(ByteReader& in);

// The lake's files, sorted by path. Replacing the manifest file commits a change to the index.
using Manifest = std::vector<FileEntry>;

// Returns the segments that contain any table of `files`.
SegmentSet collect_segment_ids(std::span<const FileEntry> files);

// Returns an empty manifest if `stored` is missing, corrupt or of another version.
Manifest read_manifest(const StoredManifest& stored);

// Writes `manifest` and commits it with IndexStore::replace_manifest(), whose result it returns.
std::optional<ManifestVersion> save_manifest(const IndexStore& store, const Manifest& manifest,
                                             const ManifestVersion& expected);

}  // namespace lakelift
