#include "index/refresh.h"

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

namespace lakelift {
namespace {

bool is_unchanged(const FileEntry& entry, const LakeFile& file, const IndexSettings& settings) {
  return entry.path == file.path && entry.metadata_fingerprint == file.metadata_fingerprint &&
         (!entry.outcome.needs_encoding ||
          entry.outcome.encoding == select_encoding(file.path, settings.encodings));
}

// Resolves each lake file in the cheapest way: by its metadata fingerprint, as a duplicate, or by
// ingesting it. Files with equal content keys get one outcome, even if it was stored repeatedly.
class ManifestRefresher {
 public:
  ManifestRefresher(const Manifest& previous, std::span<const FileEntry> recovered,
                    std::span<const LakeFile> files, const IndexSettings& settings)
      : files_(files), settings_(settings), result_{Manifest(files.size())} {
    originals_.reserve(std::max(previous.size(), files.size()));
    auto next = files.begin();
    for (const FileEntry& entry : previous) {
      while (next != files.end() && next->path < entry.path) ++next;
      reuse_entry(entry, next - files.begin());
    }
    for (const FileEntry& entry : recovered) {
      next = std::ranges::lower_bound(files, entry.path, {}, &LakeFile::path);
      reuse_entry(entry, next - files.begin());
    }
    for (std::size_t i = 0; i < files.size(); ++i) {
      if (!is_resolved(i)) unresolved_.push_back(i);
    }
    std::ranges::stable_sort(unresolved_, std::greater(), [&](auto i) { return files[i].size; });
  }

  bool is_done() const { return unresolved_.empty(); }
  IngestResult take_result() && { return std::move(result_); }

  IngestRequest make_request() const {
    IngestRequest request;
    request.files.reserve(unresolved_.size());
    for (const std::size_t i : unresolved_) request.files.push_back(files_[i]);
    for (const auto& [content_key, entry] : originals_) {
      // Only a file of the same size can be a duplicate.
      if (std::ranges::binary_search(request.files, entry->size, std::greater(), &LakeFile::size))
        request.indexed.push_back({entry->size, content_key});
    }
    std::ranges::sort(request.indexed);
    return request;
  }

  // Applies the result of make_request(). A duplicate stays unresolved if its original failed.
  void apply_result(IngestResult result) {
    result_.read_file_count += result.read_file_count;
    result_.lake_changed |= result.lake_changed;
    for (std::size_t k = 0; k < unresolved_.size(); ++k) {
      FileEntry& entry = result_.entries[unresolved_[k]] = std::move(result.entries[k]);
      if (is_resolved(unresolved_[k])) entry.outcome = intern_outcome(entry);
    }
    std::erase_if(unresolved_, [&](auto i) { return is_resolved(i) || resolve_duplicate(i); });
  }

 private:
  bool is_resolved(std::size_t i) const { return !result_.entries[i].outcome.tables.empty(); }

  // Returns the first outcome seen with the content key of `entry`, whose address must be stable.
  const IngestOutcome& intern_outcome(const FileEntry& entry) {
    if (entry.outcome.content_hash == 0) return entry.outcome;
    return originals_.try_emplace(compute_content_key(entry.outcome), &entry)
        .first->second->outcome;
  }

  // Reuses `entry` for file `i` if that file exists and is unchanged. No other file can match it.
  void reuse_entry(const FileEntry& entry, std::size_t i) {
    const IngestOutcome& outcome = intern_outcome(entry);
    if (i < files_.size() && is_unchanged(entry, files_[i], settings_))
      result_.entries[i] = {entry.path, entry.size, entry.metadata_fingerprint, outcome};
  }

  bool resolve_duplicate(std::size_t i) {
    FileEntry& duplicate = result_.entries[i];
    const std::uint64_t content_hash = duplicate.outcome.content_hash;
    auto original = originals_.find(content_hash);
    if (original == originals_.end()) {
      original = originals_.find(
          compute_content_key(content_hash, select_encoding(duplicate.path, settings_.encodings)));
    }
    if (original != originals_.end()) duplicate.outcome = original->second->outcome;
    return is_resolved(i);
  }

  std::span<const LakeFile> files_;
  const IndexSettings& settings_;
  IngestResult result_;
  std::unordered_map<std::uint64_t, const FileEntry*> originals_;  // by content key
  std::vector<std::size_t> unresolved_;                            // largest first
};

}  // namespace

bool is_manifest_current(const Manifest& manifest, std::span<const LakeFile> files,
                         const IndexSettings& settings) {
  return std::ranges::equal(manifest, files, [&](const FileEntry& entry, const LakeFile& file) {
    return is_unchanged(entry, file, settings);
  });
}

IngestResult refresh_manifest(const Manifest& previous, std::span<const FileEntry> recovered,
                              std::span<const LakeFile> files, const IndexSettings& settings,
                              Monitor& monitor) {
  ManifestRefresher refresher(previous, recovered, files, settings);
  for (const bool ingest_duplicates : {false, true}) {
    if (refresher.is_done()) break;
    IngestRequest request = refresher.make_request();
    request.ingest_duplicates = ingest_duplicates;
    refresher.apply_result(settings.ingest_remotely ? ingest_in_batches(request, settings)
                                                    : ingest_files(request, settings, monitor));
  }
  return std::move(refresher).take_result();
}

std::optional<Manifest> refresh_in_memory(const Manifest& previous, std::span<const LakeFile> files,
                                          const IndexSettings& settings) {
  ManifestRefresher refresher(previous, {}, files, settings);
  refresher.apply_result(hash_files(refresher.make_request().files, settings));
  if (!refresher.is_done()) return std::nullopt;
  return std::move(refresher).take_result().entries;
}

}  // namespace lakelift
