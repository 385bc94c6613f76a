#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "ml/embedding/wordpiece.h"

struct OrtSession;

namespace lakelift {

using Embedding = std::vector<float>;

// Scales `vector` to unit L2 norm, unless it is all zeros.
void normalize_embedding(Embedding& vector);

// A BERT model run by ONNX Runtime. The runtime is loaded on first use. Thread-safe.
class SentenceEncoder {
 public:
  // `model` is the content of an ONNX file. Both methods throw InputError if it is not BERT.
  explicit SentenceEncoder(ByteView model);

  // Returns each text's normalized mean token vector. All `texts` must have equal token counts.
  std::vector<Embedding> embed(std::span<const TokenIds> texts) const;

 private:
  std::shared_ptr<OrtSession> session_;
  std::vector<std::string> input_names_;
  std::string output_name_;
};

}  // namespace lakelift
