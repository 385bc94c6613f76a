#include "ml/embedding/embeddings.h"

#include <atomic>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/parallel.h"

namespace lakelift {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t kTextsPerBatch = 32;
// Increment when the cache's layout or the computation of an embedding changes.
constexpr std::uint64_t kEmbeddingCacheVersion = 1;

// Returns an empty map if the cache file is missing or corrupt.
Embeddings read_embedding_cache(const fs::path& path) try {
  const File file = File::open_for_reading(path);
  Bytes bytes(file.size());
  file.read_at(0, bytes);
  ByteReader in(bytes);
  const auto checksum = in.get<std::uint64_t>();
  if (checksum != hash_bytes(ByteView(bytes).subspan(sizeof checksum))) return {};
  Embeddings cached;
  for (auto remaining = in.get<std::uint64_t>(); remaining > 0; --remaining) {
    Embedding& embedding = cached[std::string(in.get_string())];
    const auto values = in.get_array<float>(in.get<std::uint32_t>());
    embedding.assign(values.begin(), values.end());
  }
  return cached;
} catch (const std::runtime_error&) {
  return {};
}

// The file is replaced atomically, so concurrent writers can lose entries but not corrupt it.
void write_embedding_cache(const fs::path& path, const Embeddings& entries, Monitor& monitor) try {
  ByteWriter out;
  out.put(std::uint64_t{entries.size()});
  for (const auto& [text, embedding] : entries) {
    out.put_string(text);
    out.put(static_cast<std::uint32_t>(embedding.size()));
    out.put_array(embedding);
  }
  const Bytes body = std::move(out).take();
  const std::uint64_t checksum = hash_bytes(body);
  AtomicFileWriter file(path);
  file.write(std::as_bytes(std::span(&checksum, 1)));
  file.write(body);
  file.commit();
} catch (const std::system_error& error) {
  monitor.notice(fmt::format("the embeddings are not kept for next time: {}", error.what()));
}

// Texts with equal token counts, which avoids the cost of padding.
struct TextBatch {
  std::vector<std::string> texts;
  std::vector<TokenIds> tokens;
  std::vector<Embedding> embeddings;
};

std::vector<TextBatch> make_text_batches(std::span<const std::string> texts,
                                         const WordPieceTokenizer& tokenizer) {
  std::vector<TextBatch> batches;
  std::map<std::size_t, std::size_t> batch_by_length;
  for (const std::string& text : texts) {
    TokenIds tokens = tokenizer.encode(text);
    const auto entry = batch_by_length.emplace(tokens.size(), batches.size()).first;
    if (entry->second == batches.size()) batches.emplace_back();
    TextBatch& batch = batches[entry->second];
    batch.texts.push_back(text);
    batch.tokens.push_back(std::move(tokens));
    if (batch.texts.size() == kTextsPerBatch) batch_by_length.erase(entry);
  }
  return batches;
}

void embed_batches(std::span<TextBatch> batches, const SentenceEncoder& encoder, Monitor& monitor) {
  std::atomic<std::size_t> done_count = 0;
  parallel_for(batches.size(), [&](std::size_t k) {
    if (monitor.stop_requested()) return;
    batches[k].embeddings = encoder.embed(batches[k].tokens);
    monitor.progress("embedding names", ++done_count, batches.size());
  });
}

}  // namespace

Embeddings embed_texts(const std::set<std::string>& texts, const ModelFiles& model,
                       const fs::path& cache_directory, Monitor& monitor) {
  const File vocabulary_file = File::open_for_reading(model.vocabulary);
  const std::string vocabulary = vocabulary_file.read_at(0, vocabulary_file.size());
  const File weights_file = File::open_for_reading(model.weights);
  const MappedFile weights(weights_file, weights_file.size());
  const std::uint64_t model_hash =
      hash_bytes(weights.bytes(), hash_string(vocabulary, kEmbeddingCacheVersion));
  const fs::path cache_path = cache_directory / fmt::format("{:016x}.embeddings", model_hash);

  Embeddings embeddings = read_embedding_cache(cache_path);
  std::vector<std::string> missing;
  for (const std::string& text : texts)
    if (!embeddings.contains(text)) missing.push_back(text);
  if (missing.empty()) return embeddings;

  std::vector<TextBatch> batches = make_text_batches(missing, WordPieceTokenizer(vocabulary));
  embed_batches(batches, SentenceEncoder(weights.bytes()), monitor);
  for (TextBatch& batch : batches) {
    for (std::size_t i = 0; i < batch.embeddings.size(); ++i)
      embeddings.emplace(std::move(batch.texts[i]), std::move(batch.embeddings[i]));
  }
  embeddings.merge(read_embedding_cache(cache_path));  // entries added by other processes
  write_embedding_cache(cache_path, embeddings, monitor);
  return embeddings;
}

}  // namespace lakelift
