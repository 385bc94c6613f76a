#pragma once

#include <optional>
#include <span>

#include "index/ingest.h"
#include "index/manifest.h"
#include "index/settings.h"
#include "io/lake/lake_scan.h"
#include "lakelift/monitor.h"

namespace lakelift {

// Returns whether `manifest` lists exactly `files`, all unchanged.
bool is_manifest_current(const Manifest& manifest, std::span<const LakeFile> files,
                         const IndexSettings& settings);

// Builds the manifest entries of `files`, all with tables. Reuses those of `previous` and
// `recovered`, whose segments must exist, for unchanged, moved and duplicate files, and ingests the
// rest into new segments.
IngestResult refresh_manifest(const Manifest& previous, std::span<const FileEntry> recovered,
                              std::span<const LakeFile> files, const IndexSettings& settings,
                              Monitor& monitor);

// Like refresh_manifest(), but writes nothing. Returns nullopt if any file needs ingesting.
std::optional<Manifest> refresh_in_memory(const Manifest& previous, std::span<const LakeFile> files,
                                          const IndexSettings& settings);

}  // namespace lakelift
