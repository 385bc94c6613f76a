#include "index/saved_index.h"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

namespace lakelift {
namespace fs = std::filesystem;
namespace {

// Returns partially written files and segments not in `referenced`, unless they may be in use.
std::vector<std::string> find_orphan_files(std::span<const IndexFile> files,
                                           const SegmentSet& referenced) {
  // The directory may also contain user files. A temporary file has its destination's extension.
  const std::set extensions{fs::path(kManifestName).extension(),
                            fs::path(format_segment_name({})).extension()};
  std::vector<std::string> orphans;
  for (const IndexFile& file : files) {
    const std::optional<SegmentId> id = parse_segment_name(file.name);
    const bool is_used = file.name == kManifestName || (id && referenced.contains(*id));
    if (!is_used && !file.may_be_in_use && extensions.contains(fs::path(file.name).extension()))
      orphans.push_back(file.name);
  }
  return orphans;
}

std::chrono::nanoseconds get_modification_time(const fs::path& path) {
  std::error_code error;
  const auto time = fs::last_write_time(path, error);
  if (error) return {};
  return std::chrono::file_clock::to_sys(time).time_since_epoch();
}

SavedIndex load_manifest(const IndexStore& store) {
  const StoredManifest stored = store.open_manifest();
  SavedIndex index{read_manifest(stored), stored.version};
  index.referenced = collect_segment_ids(index.manifest);
  raise_open_file_limit(index.referenced.size());
  return index;
}

void drop_corrupt_files(const SegmentSet& corrupt, SavedIndex& index) {
  index.is_corrupt = !corrupt.empty();
  if (corrupt.empty()) return;
  std::erase_if(index.manifest, [&](const FileEntry& file) {
    return std::ranges::any_of(file.outcome.tables, [&](const TableEntry& table) {
      return table.error.empty() && corrupt.contains(table.location.segment);
    });
  });
}

SavedIndex load_local_index(const IndexStore& store, VerifyMode mode) {
  const fs::path manifest = store.directory() / kManifestName;
  const std::chrono::nanoseconds manifest_time = get_modification_time(manifest);
  SavedIndex index = load_manifest(store);
  SegmentSet corrupt;
  bool any_modified = false;
  for (const SegmentId id : index.referenced) {
    try {
      Segment segment(store, id);
      const bool is_modified = segment.change_time() > manifest_time;
      if (is_modified || mode == VerifyMode::all_segments) segment.verify();
      any_modified = any_modified || is_modified;
      index.segments.emplace(id, std::move(segment));
    } catch (const CorruptSegmentError&) {
      corrupt.insert(id);
    }
  }
  // Update the manifest's mtime, if writable, so that the next command skips this verification.
  if (any_modified && corrupt.empty()) ::utimensat(AT_FDCWD, manifest.c_str(), nullptr, 0);
  drop_corrupt_files(corrupt, index);
  index.has_orphan_files = !find_orphan_files(store.list_files(), index.referenced).empty();
  return index;
}

bool is_segment_valid(const IndexStore& store, SegmentId id) try {
  Segment(store, id).verify();
  return true;
} catch (const CorruptSegmentError&) {
  return false;
}

SavedIndex load_remote_index(const IndexStore& store, VerifyMode mode) {
  while (true) {
    SavedIndex index = load_manifest(store);
    const std::vector<IndexFile> files = store.list_files();
    SegmentSet corrupt = index.referenced;
    for (const IndexFile& file : files) {
      const std::optional<SegmentId> id = parse_segment_name(file.name);
      if (!id || !corrupt.contains(*id)) continue;
      if (mode != VerifyMode::all_segments || is_segment_valid(store, *id)) corrupt.erase(*id);
    }
    // Retry if a writer on another machine replaced the manifest and removed the old segments.
    if (!corrupt.empty() && store.open_manifest().version != index.version) continue;
    drop_corrupt_files(corrupt, index);
    index.has_orphan_files = !find_orphan_files(files, index.referenced).empty();
    return index;
  }
}

}  // namespace

SavedIndex load_index(const IndexStore& store, VerifyMode mode) {
  return store.is_remote() ? load_remote_index(store, mode) : load_local_index(store, mode);
}

void raise_open_file_limit(std::size_t segment_count) {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0 || 2 * segment_count < limit.rlim_cur) return;
  limit.rlim_cur = std::min<rlim_t>(limit.rlim_max, limit.rlim_cur + segment_count);
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

void remove_orphan_files(const IndexStore& store, const SegmentSet& referenced) {
  for (const auto& name : find_orphan_files(store.list_files(), referenced)) store.remove(name);
}

std::vector<FileEntry> recover_file_entries(const IndexStore& store, const SegmentSet& referenced) {
  std::vector<FileEntry> files;
  for (const IndexFile& file : store.list_files()) {
    const std::optional<SegmentId> id = parse_segment_name(file.name);
    if (!id || referenced.contains(*id)) continue;
    try {
      std::ranges::move(Segment(store, *id).read_file_entries(), std::back_inserter(files));
    } catch (const CorruptSegmentError&) {
      continue;  // its files will be ingested again
    }
  }
  return files;
}

}  // namespace lakelift
