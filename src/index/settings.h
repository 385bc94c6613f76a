#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "base/bytes.h"
#include "index/index_store.h"
#include "io/lake/lake_files.h"
#include "lakelift/encoding.h"

namespace lakelift {

// The lake to index, where to store the index, and how to build it.
struct IndexSettings {
  std::shared_ptr<const LakeFiles> lake;
  std::shared_ptr<const IndexStore> store;
  std::vector<EncodingRule> encodings;
  std::optional<std::size_t> memory_budget;  // bytes

  // If set, a refresh opens no lake file and calls this instead, with the costliest `batches`
  // first. It must run ingest_batch() on each, in any process with access to the lake and index,
  // and return the results in order. An exception aborts the refresh but keeps finished segments.
  std::function<std::vector<Bytes>(std::vector<Bytes> batches)> ingest_remotely{};
  std::size_t worker_count = 1;  // the number of batches that are ingested concurrently
};

}  // namespace lakelift
