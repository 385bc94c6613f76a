#include "ml/embedding/wordpiece.h"

#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include "base/text.h"
#include "lakelift/error.h"
#include "ml/parameters.h"

namespace lakelift {
namespace {

constexpr int kMaxWordLength = 100;  // BERT encodes a longer word as [UNK]

bool is_ignored_char(UChar32 c) {
  return c == 0xfffd || (U_GET_GC_MASK(c) & (U_GC_C_MASK | U_GC_MN_MASK)) != 0;
}

// BERT counts every ASCII symbol as punctuation, and each Chinese character as a word.
bool is_single_char_word(UChar32 c) {
  if (c < 0x80) return !u_isalnum(c);
  return u_ispunct(c) || u_hasBinaryProperty(c, UCHAR_UNIFIED_IDEOGRAPH);
}

// Splits `text` into lowercase words with accents removed.
std::vector<icu::UnicodeString> split_bert_words(std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* decomposer = icu::Normalizer2::getNFDInstance(status);
  if (U_FAILURE(status)) throw std::runtime_error(u_errorName(status));
  const auto decomposed = decomposer->normalize(icu::UnicodeString::fromUTF8(text), status);

  std::vector<icu::UnicodeString> words(1);
  for (int i = 0; i < decomposed.length(); i = decomposed.moveIndex32(i, 1)) {
    const UChar32 c = decomposed.char32At(i);
    if (u_isUWhiteSpace(c)) {
      words.emplace_back();
    } else if (is_ignored_char(c)) {
      continue;
    } else if (is_single_char_word(c)) {
      words.emplace_back(c);
      words.emplace_back();
    } else {
      words.back().append(u_tolower(c));
    }
  }
  return words;
}

}  // namespace

WordPieceTokenizer::WordPieceTokenizer(std::string_view vocabulary) {
  for (std::int64_t id = 0; !vocabulary.empty(); ++id) {
    const std::string_view line = vocabulary.substr(0, vocabulary.find('\n'));
    ids_.emplace(trim(line), id);
    vocabulary.remove_prefix(std::min(line.size() + 1, vocabulary.size()));
  }
  for (const char* token : {"[CLS]", "[SEP]", "[UNK]"}) {
    if (ids_.contains(token)) continue;
    throw InputError(fmt::format("the model's vocab.txt has no {}", token),
                     {"try: a model with the vocabulary of an uncased BERT"});
  }
}

TokenIds WordPieceTokenizer::encode(std::string_view text) const {
  TokenIds tokens{ids_.at("[CLS]")};
  for (const icu::UnicodeString& word : split_bert_words(text)) {
    std::string utf8;
    word.toUTF8String(utf8);
    const TokenIds pieces =
        word.countChar32() > kMaxWordLength ? TokenIds{ids_.at("[UNK]")} : encode_word(utf8);
    tokens.insert(tokens.end(), pieces.begin(), pieces.end());
  }
  tokens.resize(std::min(tokens.size(), kMaxEmbeddedTokens - 1));
  tokens.push_back(ids_.at("[SEP]"));
  return tokens;
}

// Greedy longest-match-first tokenization. Returns [UNK] if part of `word` has no match.
TokenIds WordPieceTokenizer::encode_word(std::string_view word) const {
  TokenIds pieces;
  while (!word.empty()) {
    const std::size_t prefix = pieces.empty() ? 0 : 2;
    std::string piece = std::string(prefix, '#').append(word);
    while (piece.size() > prefix && !ids_.contains(piece)) piece.pop_back();
    if (piece.size() == prefix) return {ids_.at("[UNK]")};
    pieces.push_back(ids_.at(piece));
    word.remove_prefix(piece.size() - prefix);
  }
  return pieces;
}

}  // namespace lakelift
