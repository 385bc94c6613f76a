#include <algorithm>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

#include "base/hash.h"
#include "base/serialization.h"
#include "index/block.h"
#include "index/ingest.h"
#include "index/parameters.h"

namespace lakelift {
namespace {

// What a worker needs besides its own settings.
struct IngestBatch {
  IngestRequest request;
  std::vector<EncodingRule> encodings;
};

// Seeds the checksum, so that a peer with another index or message format is rejected.
constexpr std::uint64_t kBatchFormatVersion = hash_combine(kIndexVersion, 2);

// Serializes `message`, followed by a checksum.
Bytes encode_with_checksum(const auto& message) {
  ByteWriter out;
  serialize(out, message);
  Bytes bytes = std::move(out).take();
  const std::uint64_t checksum = hash_bytes(bytes, kBatchFormatVersion);
  std::ranges::copy(std::as_bytes(std::span(&checksum, 1)), std::back_inserter(bytes));
  return bytes;
}

template <typename Message>
Message decode_with_checksum(ByteView bytes) {
  const ByteView body = bytes.first(bytes.size() - std::min(bytes.size(), sizeof(std::uint64_t)));
  const auto checksum = ByteReader(bytes.subspan(body.size())).get<std::uint64_t>();
  if (checksum != hash_bytes(body, kBatchFormatVersion))
    throw CorruptDataError("a batch of files is damaged, or is from another version of lakelift");
  const Bytes aligned(body.begin(), body.end());  // received bytes may be misaligned
  ByteReader in(aligned);
  return deserialize<Message>(in);
}

// Batches shrink with the remaining cost, so that workers finish together with few batches. Files
// of equal size may be duplicates, so they stay in one batch where possible.
std::vector<std::span<const LakeFile>> split_into_batches(std::span<const LakeFile> files,
                                                          std::size_t worker_count) {
  std::uint64_t remaining_cost = estimate_ingest_cost(files);
  // Even a small lake gives every worker a batch.
  const std::uint64_t min_cost = std::min(kMinBatchCostBytes, remaining_cost / worker_count);
  std::vector<std::span<const LakeFile>> batches;
  while (!files.empty()) {
    const std::uint64_t target_cost =
        std::clamp(remaining_cost / (2 * worker_count), min_cost, kMaxBatchCostBytes);
    std::uint64_t cost = estimate_ingest_cost(files[0]);
    std::size_t count = 1;
    for (; count < files.size(); cost += estimate_ingest_cost(files[count++])) {
      const bool same_size = files[count].size == files[count - 1].size;
      if (cost >= (same_size ? target_cost + target_cost / 4 : target_cost)) break;
    }
    batches.push_back(files.first(count));
    files = files.subspan(count);
    remaining_cost -= cost;
  }
  return batches;
}

// Returns the part of `request` that concerns `files`.
IngestRequest slice_request(const IngestRequest& request, std::span<const LakeFile> files) {
  // A duplicate has the same size, so send only the keys in this batch's size range.
  constexpr auto kSize = &IndexedContent::size;
  const auto first = std::ranges::lower_bound(request.indexed, files.back().size, {}, kSize);
  const auto last = std::ranges::upper_bound(request.indexed, files.front().size, {}, kSize);
  return {{files.begin(), files.end()}, {first, last}, request.ingest_duplicates};
}

}  // namespace

IngestResult ingest_in_batches(const IngestRequest& request, const IndexSettings& settings) {
  std::vector<Bytes> batches;
  const std::size_t worker_count = std::max<std::size_t>(settings.worker_count, 1);
  for (const auto files : split_into_batches(request.files, worker_count)) {
    const IngestBatch batch{slice_request(request, files), settings.encodings};
    batches.push_back(encode_with_checksum(batch));
  }
  IngestResult merged;
  merged.entries.reserve(request.files.size());
  for (const Bytes& encoded : settings.ingest_remotely(std::move(batches))) {
    auto result = decode_with_checksum<IngestResult>(encoded);
    std::ranges::move(result.entries, std::back_inserter(merged.entries));
    merged.read_file_count += result.read_file_count;
    merged.lake_changed |= result.lake_changed;
  }
  if (!std::ranges::equal(merged.entries, request.files, {}, &FileEntry::path, &LakeFile::path)) {
    throw CorruptDataError(
        "the workers' results are not those of the batches that they were given");
  }
  return merged;
}

Bytes ingest_batch(ByteView batch, const IndexSettings& settings) {
  auto [request, encodings] = decode_with_checksum<IngestBatch>(batch);
  IndexSettings batch_settings = settings;
  batch_settings.encodings = std::move(encodings);
  Monitor silent_monitor;
  return encode_with_checksum(ingest_files(request, batch_settings, silent_monitor));
}

}  // namespace lakelift
