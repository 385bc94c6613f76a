#include "io/json/json_format.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "base/parallel.h"
#include "base/text.h"
#include "io/json/json_stream_parser.h"
#include "io/text_stream.h"
#include "lakelift/error.h"

namespace lakelift {
namespace {

// Guesses record boundaries by searching for the text before the first record's first value.
class RecordBoundaryFinder {
 public:
  explicit RecordBoundaryFinder(std::string_view start)
      : separators_(trim(start).starts_with('{') ? " \t\r\n" : " \t\r\n,") {
    constexpr std::size_t kMaxPrefixBytes = 100;
    const auto record = start.substr(std::min(start.find('{'), start.size()), kMaxPrefixBytes);
    record_prefix_ = record.substr(0, record.find(':'));
  }

  // Returns the last likely record end in the second half of `text`, or text.size() if none.
  std::size_t find_last(std::string_view text) const {
    for (std::size_t i = text.rfind(record_prefix_); i < text.size() && 2 * i > text.size();) {
      const std::size_t before = text.find_last_not_of(separators_, i - 1);
      if (before == std::string::npos) break;
      if (text[before] == '}') return before + 1;
      i = text.rfind(record_prefix_, before - (before > 0));
    }
    return text.size();
  }

 private:
  std::string_view separators_;
  std::string record_prefix_;
};

// A parser with its own rows, which are merged only if the speculation holds.
struct SpeculativeJsonParse {
  // Nulls can make rows far larger than their text. Such a block falls back to the serial parser.
  explicit SpeculativeJsonParse(std::size_t block_bytes)
      : records({.bytes = 8 * block_bytes}, reject_sink) {}

  PartSink reject_sink = [](const TextTable&, bool) { throw InputError("too many nulls"); };
  JsonRowBuilder records;
  JsonStreamParser parser{records};
};

struct JsonBlock {
  std::string text;
  bool is_interior = false;  // neither the first nor the last block
  std::optional<SpeculativeJsonParse> speculation;
};

void parse_block_speculatively(JsonBlock& block) try {
  if (block.is_interior &&
      block.speculation.emplace(block.text.size()).parser.parse_speculatively(block.text))
    return;
  block.speculation.reset();
} catch (const InputError&) {
  block.speculation.reset();  // the serial retry reports a real error with its line number
}

// Feeds all of `stream` to `parser`, parsing blocks of about `block_bytes` in parallel. Records and
// errors are identical to a serial parse.
//
// Each block is parsed speculatively as if it followed a record, and again if it did not.
void parse_json_in_blocks(TextStream& stream, std::size_t block_bytes, JsonStreamParser& parser) {
  std::string buffer;
  std::optional<RecordBoundaryFinder> finder;
  bool at_end = false;
  const auto read_block = [&](JsonBlock& block) {
    if (at_end) return false;
    at_end = !stream.fill(buffer, block_bytes + 1) && buffer.size() <= block_bytes;
    block.is_interior = finder && !at_end;
    if (!finder) finder.emplace(buffer);
    const std::string_view window = std::string_view(buffer).substr(0, block_bytes);
    block.text = window.substr(0, at_end ? window.size() : finder->find_last(window));
    buffer.erase(0, block.text.size());
    return true;
  };
  const auto commit_block = [&](JsonBlock& block) {
    if (!block.speculation || !parser.merge_speculative(block.speculation->parser))
      parser.parse(block.text);
  };
  run_pipeline<JsonBlock>(read_block, parse_block_speculatively, commit_block);
}

void parse_json_serially(TextStream& stream, JsonStreamParser& parser) {
  std::string text;
  for (bool has_more = true; has_more; text.clear()) {
    has_more = stream.fill(text, 1);
    parser.parse(text);
  }
}

void read_wrapped_records(const JsonRowBuilder& object, PartSize size, const PartSink& sink) {
  const auto list = object.find_wrapped_records();
  if (!list) {
    throw InputError(
        "not a list of records, but a single object (from pandas, save with orient=\"records\")");
  }
  JsonRowBuilder records(size, sink);
  JsonStreamParser(records).parse(*list);
  records.finish();
}

// The meaning of a file that is one top-level object.
enum class SingleObject { wraps_records, is_record };

template <SingleObject kSingleObject>
ReadReport read_json(const TableSource& source, PartSize size, const PartSink& sink) {
  TextStream stream(source.path, source.encoding);
  JsonRowBuilder records(size, sink);
  JsonStreamParser parser(records);
  if (size.in_parallel) {
    parse_json_in_blocks(stream, size.bytes, parser);
  } else {
    parse_json_serially(stream, parser);
  }
  parser.finish();
  if (records.is_single_object() && kSingleObject == SingleObject::wraps_records) {
    read_wrapped_records(records, size, sink);
  } else {
    records.finish();
  }
  return {.encoding = stream.encoding()};
}

constexpr auto kJsonExtensions = std::to_array<std::string_view>({".json"});
constexpr auto kJsonLinesExtensions = std::to_array<std::string_view>({".jsonl", ".ndjson"});

}  // namespace

constinit const TableFormat json_format{
    .name = "json",
    .label = "JSON",
    .extensions = kJsonExtensions,
    .allows_gzip = true,
    .read = read_json<SingleObject::wraps_records>,
};

constinit const TableFormat json_lines_format{
    .name = "json",
    .extensions = kJsonLinesExtensions,
    .allows_gzip = true,
    .read = read_json<SingleObject::is_record>,
};

}  // namespace lakelift
