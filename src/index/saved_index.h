#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include "index/manifest.h"
#include "index/segment.h"
#include "index/settings.h"

namespace lakelift {

// Which segments are fully verified on loading: those changed after the manifest was saved, or all.
enum class VerifyMode { modified_segments, all_segments };

// The contents of an IndexStore, which may be stale relative to the lake.
struct SavedIndex {
  Manifest manifest;  // excludes files that have a table in a corrupt segment
  ManifestVersion version;
  SegmentSet referenced;  // by the stored manifest, including corrupt segments
  // Kept open, so that removal by another process is harmless. Empty for a remote store, where
  // opening costs a request and gives no such protection.
  std::map<SegmentId, Segment> segments;
  bool is_corrupt = false;
  bool has_orphan_files = false;
};

// Reads the manifest of `store` and checks its segments. Needs no lock.
SavedIndex load_index(const IndexStore& store, VerifyMode mode);

// Raises RLIMIT_NOFILE if needed: each open segment uses a descriptor, and 1,024 may be too few.
void raise_open_file_limit(std::size_t segment_count);

// Removes the files left by an interrupted or repeated build: partially written ones, and segments
// not in `referenced`. Requires the index lock, so that no other process is using them.
void remove_orphan_files(const IndexStore& store, const SegmentSet& referenced);

// Returns the file entries stored in finished segments that are not in `referenced`. An entry may
// be stale, and a path may have several.
std::vector<FileEntry> recover_file_entries(const IndexStore& store, const SegmentSet& referenced);

// A manifest and its segments, which are kept open as in SavedIndex.
struct IndexSnapshot {
  Manifest manifest;
  std::map<SegmentId, Segment> segments;
  std::vector<LakeFile> skipped_files;  // files that are not tables, each with the reason
  std::size_t read_file_count = 0;
};

// Returns an up-to-date snapshot. Takes the lock only if the index needs a refresh or a repair, so
// a current index may be read-only. Throws CorruptSegmentError if it finds corruption on the way; a
// retry with VerifyMode::all_segments repairs it.
IndexSnapshot load_snapshot(const IndexSettings& settings, VerifyMode mode, Monitor& monitor);

}  // namespace lakelift
