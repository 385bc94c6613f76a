#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

namespace lakelift {

using TokenIds = std::vector<std::int64_t>;

// The tokenizer of an uncased BERT. Thread-safe.
class WordPieceTokenizer {
 public:
  // `vocabulary` has one token per line. Throws InputError if it lacks [CLS], [SEP] or [UNK].
  explicit WordPieceTokenizer(std::string_view vocabulary);

  // Returns the token ids of `text`, including [CLS] and [SEP], truncated to kMaxEmbeddedTokens.
  TokenIds encode(std::string_view text) const;

 private:
  TokenIds encode_word(std::string_view word) const;

  boost::unordered_flat_map<std::string, std::int64_t> ids_;
};

}  // namespace lakelift
