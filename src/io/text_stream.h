#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "lakelift/error.h"

namespace lakelift {

// Thrown when the bytes are invalid in the attempted encoding. Another --encoding may succeed.
class EncodingError : public InputError {
 public:
  using InputError::InputError;
};

// Returns whether `text`, which must be under 2 GB, is well-formed UTF-8.
bool is_utf8(std::string_view text);

// Throws InputError unless `name` is a supported encoding.
void check_encoding_name(const std::string& name);

// Streams a plain or gzipped file as valid UTF-8 without NULs. The encoding comes from the BOM,
// else is UTF-8, else `fallback_encoding` if that is not empty. There is no heuristic detection.
class TextStream {
 public:
  TextStream(const std::filesystem::path& file, const std::string& fallback_encoding);
  ~TextStream();

  // Appends text until `text` has at least `size` bytes. Returns false at the end of the file.
  // Throws InputError or its subclass EncodingError.
  bool fill(std::string& text, std::size_t size);

  const std::string& encoding() const;

 private:
  class Decoder;
  std::unique_ptr<Decoder> decoder_;
};

// Tracks the line number for error messages over chunked text. Lines end in LF, CRLF or CR.
class LineCounter {
 public:
  void advance(std::string_view text) {
    if (text.empty()) return;
    std::size_t newline_count = ends_line(previous_, text.front());
    for (std::size_t i = 1; i < text.size(); ++i) newline_count += ends_line(text[i - 1], text[i]);
    line_ += newline_count;
    previous_ = text.back();
  }

  // The 1-based line number of the next character.
  std::size_t line() const { return line_; }

 private:
  // Branch-free, so that the loop in advance() is vectorized.
  static int ends_line(char previous, char c) {
    return static_cast<int>(c == '\r') +
           (static_cast<int>(c == '\n') & static_cast<int>(previous != '\r'));
  }

  std::size_t line_ = 1;
  char previous_ = 0;
};

}  // namespace lakelift
