#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "io/csv/tokenizer.h"
#include "io/parts.h"
#include "io/text_stream.h"

namespace lakelift {

// Reads CSV, TSV or other delimited text, detecting its dialect and header.
ReadReport read_csv(TextStream& stream, DelimiterHint hint, PartSize size, const PartSink& sink);

// Appends input until `text` holds at least `bytes` bytes. Returns false at the end of the input.
using TextFiller = std::function<bool(std::string& text, std::size_t bytes)>;

// Receives the next batch of rows, which may be empty.
using RowSink = std::function<void(TextRows rows, bool is_last)>;

// Tokenizes `initial_text` and then the input from `fill` in parallel blocks of about
// `block_bytes`. `sink` receives the rows in order; rows and errors match a serial tokenize().
//
// A row boundary depends on all preceding text, so each block is tokenized speculatively as if it
// started a row, and is tokenized again if the previous block did not end at a row boundary.
void tokenize_in_blocks(std::string initial_text, const TextFiller& fill, Dialect dialect,
                        std::size_t block_bytes, const RowSink& sink);

}  // namespace lakelift
