#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "io/json/json_row_builder.h"

namespace lakelift {

// Incrementally parses a sequence of JSON documents from arbitrarily split text. Throws InputError.
class JsonStreamParser {
 public:
  explicit JsonStreamParser(JsonRowBuilder& records);
  ~JsonStreamParser();

  void parse(std::string_view text);
  // Throws if the input was empty or ends inside a document.
  void finish();

  // Parses `text` assuming that it follows a record, and returns whether it ends with a record at
  // the same depth. Must be the first call on this parser.
  bool parse_speculatively(std::string_view text);

  // Appends the records that `other` parsed speculatively. Returns false on a misprediction.
  bool merge_speculative(JsonStreamParser& other);

 private:
  struct Parser;

  void parse_lines(std::string_view text);
  void parse_line(std::string_view text);

  JsonRowBuilder& records_;
  std::unique_ptr<Parser> parser_;
  std::size_t line_ = 1;
  std::size_t document_line_ = 0;  // first line of the unfinished document, or 0 if none
  bool started_ = false;
  bool in_comment_ = false;    // in a line comment or code fence between documents
  bool after_record_ = false;  // the last parsed byte ended a record
};

}  // namespace lakelift
