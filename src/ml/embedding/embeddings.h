#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "lakelift/monitor.h"
#include "ml/embedding/encoder.h"

namespace lakelift {

// The files of a sentence embedding model.
struct ModelFiles {
  std::filesystem::path vocabulary;
  std::filesystem::path weights;
};

// Finds vocab.txt and model.onnx (or onnx/model.onnx) in `directory`. Throws InputError.
ModelFiles locate_model(const std::filesystem::path& directory);

// Returns Xenova/all-MiniLM-L6-v2 from the Hugging Face cache, downloading it first if needed.
// Throws std::runtime_error if the download fails.
ModelFiles fetch_default_model(Monitor& monitor);

using Embeddings = std::map<std::string, Embedding>;

// Returns a map with the embeddings of `texts` and possibly of other texts. Runs the model only for
// those not cached in `cache_directory`. The map is incomplete if `monitor` requests a stop.
Embeddings embed_texts(const std::set<std::string>& texts, const ModelFiles& model,
                       const std::filesystem::path& cache_directory, Monitor& monitor);

}  // namespace lakelift
