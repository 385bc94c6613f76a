#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/bytes.h"
#include "index/manifest.h"
#include "index/parameters.h"
#include "index/settings.h"
#include "io/lake/lake_scan.h"
#include "io/parts.h"
#include "lakelift/monitor.h"

// Reads lake files into new segments, in this process or in batches on workers.

namespace lakelift {

// The division of a memory budget among the threads that ingest files.
struct IngestMemoryPlan {
  std::size_t reader_count = 1;
  PartSize part_size;                 // for each reader
  std::size_t max_posting_bytes = 0;  // for each reader

  // `budget` is in bytes. The default depends on the thread count.
  static IngestMemoryPlan from_budget(std::optional<std::size_t> budget, std::size_t max_readers);
};

// The size and content key of a file that is already indexed.
struct IndexedContent {
  std::uint64_t size;
  std::uint64_t content_key;
  auto operator<=>(const IndexedContent&) const = default;
};

// Files to add to the index. Each is hashed, then ingested unless it is a duplicate.
struct IngestRequest {
  std::vector<LakeFile> files;          // largest first, for load balancing
  std::vector<IndexedContent> indexed;  // sorted
  bool ingest_duplicates = false;
};

struct IngestResult {
  // One per requested file. A duplicate of an indexed or another requested file has no tables.
  std::vector<FileEntry> entries;
  std::size_t read_file_count = 0;
  bool lake_changed = false;  // a file was skipped because it changed or was removed meanwhile
};

// These estimate the cost of ingestion, in bytes: each file's size plus a fixed overhead.
std::uint64_t estimate_ingest_cost(const LakeFile& file);
std::uint64_t estimate_ingest_cost(std::span<const LakeFile> files);

// Ingests files into new segments, publishing each as soon as it is finished. Needs no lock.
IngestResult ingest_files(const IngestRequest& request, const IndexSettings& settings,
                          Monitor& monitor);

// Only hashes `files`, as if all were duplicates. Writes nothing to the index.
IngestResult hash_files(std::span<const LakeFile> files, const IndexSettings& settings);

// Like ingest_files(), but in other processes, through `settings.ingest_remotely`. Duplicate files
// that fall in different batches are each ingested.
IngestResult ingest_in_batches(const IngestRequest& request, const IndexSettings& settings);

// Ingests `batch`, with the encodings that it carries, into new segments and returns the serialized
// IngestResult. Takes no lock and leaves the manifest alone, so it may be killed or rerun; a
// refresh removes unused segments. Throws CorruptDataError for a corrupt batch or another version.
Bytes ingest_batch(ByteView batch, const IndexSettings& settings);

}  // namespace lakelift
