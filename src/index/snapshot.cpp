// Implements load_snapshot(), which updates the stored index under a lock.

#include <algorithm>
#include <cerrno>
#include <iterator>
#include <optional>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "base/parallel.h"
#include "index/ingest.h"
#include "index/parameters.h"
#include "index/refresh.h"
#include "index/saved_index.h"
#include "index/segment_writer.h"
#include "lakelift/error.h"
#include "storage/file_cache.h"

namespace lakelift {
namespace {

// Excludes other threads and processes from modifying an index. Released if the process dies.
struct IndexLock {
  File file;
  bool has_waited;
};

// Creates `directory` if needed. If the lock is held, notifies `monitor` and blocks. Throws
// std::system_error if `directory` is not writable.
IndexLock acquire_index_lock(const std::filesystem::path& directory, Monitor& monitor) {
  create_private_directory(directory);
  // An existing lock file may be writable even though its directory is not.
  if (::faccessat(AT_FDCWD, directory.c_str(), W_OK, AT_EACCESS) != 0)
    throw std::system_error(errno, std::generic_category());
  File file = File::open_or_create(directory / "index.lakelift-lock");
  if (file.try_lock()) return {std::move(file), false};
  monitor.notice("waiting for another process to update the index in " + directory.string());
  file.lock();
  return {std::move(file), true};
}

bool is_disk_full(const std::system_error& error) {
  return error.code() == std::errc::no_space_on_device ||
         error.code() == std::errc::file_too_large || error.code().value() == EDQUOT;
}

// Brings the stored index up to date with the lake: repairs, ingests, commits and compacts.
class IndexUpdater {
 public:
  IndexUpdater(const IndexSettings& settings, VerifyMode mode, Monitor& monitor)
      : settings_(settings), store_(*settings.store), verify_mode_(mode), monitor_(monitor) {}

  IndexSnapshot run() && {
    parallel_for(2, [&](std::size_t task) { task == 0 ? scan_lake() : load_saved_index(); });
    if (needs_update()) {
      if (const std::optional<IndexLock> lock = lock_unless_read_only()) {
        if (lock->has_waited) scan_lake();
        load_saved_index();  // another process may have updated the index
        update_until_saved();
      }
    }
    return {std::move(saved_.manifest), std::move(saved_.segments), std::move(skipped_files_),
            read_file_count_};
  }

 private:
  bool needs_update() const {
    return saved_.is_corrupt || saved_.has_orphan_files ||
           !is_manifest_current(saved_.manifest, files_, settings_);
  }

  void scan_lake() {
    files_ = settings_.lake->scan(monitor_);
    skipped_files_.clear();
    const auto is_skipped = [](const LakeFile& file) { return !file.skip_reason.empty(); };
    std::ranges::copy_if(files_, std::back_inserter(skipped_files_), is_skipped);
    std::erase_if(files_, is_skipped);
  }

  void load_saved_index() {
    saved_ = {};  // avoids holding two large manifests at once
    saved_ = load_index(store_, verify_mode_);
  }

  // A read-only index is still usable if it contains every table of the lake.
  std::optional<IndexLock> lock_unless_read_only() try {
    return acquire_index_lock(store_.directory(), monitor_);
  } catch (const std::system_error& error) {
    auto manifest = refresh_in_memory(saved_.manifest, files_, settings_);
    if (!manifest) throw_write_error(error);
    saved_.manifest = std::move(*manifest);
    return std::nullopt;
  }

  [[noreturn]] void throw_write_error(const std::system_error& error) const {
    const std::string cause = fmt::format("cannot write the index in {}: {}",
                                          store_.directory().string(), error.code().message());
    const std::string option = store_.is_remote() ? "XDG_CACHE_HOME" : "--index";
    if (!is_disk_full(error))
      throw InputError(cause, {"try: " + option + " with a directory that you can write to"});
    throw std::runtime_error(
        fmt::format("{}\n  try: freeing some space, or {} on another disk", cause, option));
  }

  // For a remote index, the lock excludes only local writers. After a conflict with another
  // machine, the ingested segments are recovered like those of an interrupted build.
  void update_until_saved() {
    for (int attempt = 1; !try_update(); ++attempt) {
      if (attempt == kMaxCommitAttempts) {
        throw std::runtime_error(fmt::format("cannot update the index {}: others keep changing it",
                                             store_.location().string()));
      }
      scan_lake();
      load_saved_index();
    }
    if (store_.is_remote()) return;
    for (const SegmentId id : saved_.referenced) saved_.segments.try_emplace(id, store_, id);
  }

  // Returns false if another writer replaced the manifest first.
  bool try_update() {
    if (saved_.is_corrupt) monitor_.notice("the index is damaged; rebuilding that part of it");
    saved_.segments.clear();
    try {
      Manifest manifest = ingest_changes(recover_orphans());
      if (saved_.is_corrupt || manifest != saved_.manifest) {
        SegmentSet added = collect_segment_ids(manifest);
        for (const SegmentId id : saved_.referenced) added.erase(id);
        if (!try_commit(std::move(manifest)) || !compact_unless_disk_full(added)) return false;
      }
    } catch (const std::system_error& error) {
      if (!is_disk_full(error)) throw;
      remove_orphan_files(store_, saved_.referenced);
      throw_write_error(error);
    }
    remove_orphan_files(store_, saved_.referenced);
    return true;
  }

  // Returns the entries of an interrupted build. Removes other orphans first, to free disk space.
  std::vector<FileEntry> recover_orphans() const {
    std::vector<FileEntry> recovered = recover_file_entries(store_, saved_.referenced);
    SegmentSet retained = collect_segment_ids(recovered);
    retained.insert(saved_.referenced.begin(), saved_.referenced.end());
    remove_orphan_files(store_, retained);
    return recovered;
  }

  Manifest ingest_changes(std::span<const FileEntry> recovered) {
    IngestResult refreshed;
    for (int pass = 1;; ++pass) {
      const Manifest& previous = pass == 1 ? saved_.manifest : refreshed.entries;
      refreshed = refresh_manifest(previous, recovered, files_, settings_, monitor_);
      read_file_count_ += refreshed.read_file_count;
      if (!refreshed.lake_changed || pass == kMaxRefreshPasses) return std::move(refreshed.entries);
      scan_lake();
    }
  }

  bool try_commit(Manifest manifest) {
    std::optional<ManifestVersion> version = save_manifest(store_, manifest, saved_.version);
    if (!version) return false;
    saved_.version = std::move(*version);
    saved_.manifest = std::move(manifest);
    // Remove even recent segments: a writer that still references them will fail to commit.
    const auto previous = std::exchange(saved_.referenced, collect_segment_ids(saved_.manifest));
    for (const SegmentId id : previous) {
      if (!saved_.referenced.contains(id)) store_.remove(format_segment_name(id));
    }
    remove_orphan_files(store_, saved_.referenced);
    raise_open_file_limit(saved_.referenced.size());
    return true;
  }

  // Compaction is optional, so a full disk only defers it until the next change.
  bool compact_unless_disk_full(const SegmentSet& new_segments) try {
    const auto plan = IngestMemoryPlan::from_budget(settings_.memory_budget, 1);
    auto manifest = compact_segments(store_, saved_.manifest, new_segments, plan.max_posting_bytes);
    return !manifest || try_commit(std::move(*manifest));
  } catch (const std::system_error& error) {
    if (!is_disk_full(error)) throw;
    return true;
  }

  const IndexSettings& settings_;
  const IndexStore& store_;
  VerifyMode verify_mode_;
  Monitor& monitor_;
  std::vector<LakeFile> files_;
  std::vector<LakeFile> skipped_files_;
  SavedIndex saved_;
  std::size_t read_file_count_ = 0;
};

}  // namespace

IndexSnapshot load_snapshot(const IndexSettings& settings, VerifyMode mode, Monitor& monitor) {
  return IndexUpdater(settings, mode, monitor).run();
}

}  // namespace lakelift
