#include "index/manifest.h"

#include <system_error>
#include <utility>

#include "base/hash.h"
#include "index/block.h"

namespace lakelift {

std::uint64_t compute_content_key(std::uint64_t content_hash, const std::string& encoding) {
  return hash_string(encoding, content_hash);
}

std::uint64_t compute_content_key(const IngestOutcome& outcome) {
  return outcome.needs_encoding ? compute_content_key(outcome.content_hash, outcome.encoding)
                                : outcome.content_hash;
}

void put_file_entries(ByteWriter& out, std::span<const FileEntry> files) {
  out.put(files.size());
  for (const auto& [path, size, fingerprint, outcome] : files) {
    out.put_fields(path, size, fingerprint);
    out.put_fields(outcome.content_hash, outcome.needs_encoding, outcome.encoding);
    out.put(static_cast<std::uint32_t>(outcome.tables.size()));
    for (const auto& [sheet, error, location] : outcome.tables)
      out.put_fields(sheet, error, location.segment, location.table, location.bytes);
  }
}

std::vector<FileEntry> get_file_entries(ByteReader& in) {
  std::vector<FileEntry> files(in.get<std::size_t>());
  for (auto& [path, size, fingerprint, outcome] : files) {
    in.get_fields(path, size, fingerprint);
    in.get_fields(outcome.content_hash, outcome.needs_encoding, outcome.encoding);
    outcome.tables.resize(in.get<std::uint32_t>());
    for (auto& [sheet, error, location] : outcome.tables)
      in.get_fields(sheet, error, location.segment, location.table, location.bytes);
  }
  return files;
}

SegmentSet collect_segment_ids(std::span<const FileEntry> files) {
  SegmentSet segments;
  for (const FileEntry& file : files) {
    for (const TableEntry& table : file.outcome.tables) {
      if (table.error.empty()) segments.insert(table.location.segment);
    }
  }
  return segments;
}

Manifest read_manifest(const StoredManifest& stored) try {
  if (!stored.file) return {};
  const Bytes root = stored.file->read_root(IndexFileKind::manifest);
  ByteReader in(root);
  return get_file_entries(in);
} catch (const std::system_error&) {
  return {};
} catch (const CorruptDataError&) {
  return {};
}

std::optional<ManifestVersion> save_manifest(const IndexStore& store, const Manifest& manifest,
                                             const ManifestVersion& expected) {
  ByteWriter out;
  put_file_entries(out, manifest);
  AtomicFileWriter file(store.directory() / kManifestName);
  write_footer(file, IndexFileKind::manifest, std::move(out).take());
  return store.replace_manifest(file, expected);
}

}  // namespace lakelift
