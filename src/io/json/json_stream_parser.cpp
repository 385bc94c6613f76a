#include "io/json/json_stream_parser.h"

#include <algorithm>
#include <cstdint>
#include <string>

#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/src.hpp>  // Boost.JSON's implementation, compiled only here
#include <fmt/format.h>

#include "base/text.h"
#include "io/limits.h"
#include "lakelift/error.h"

namespace lakelift {

namespace json = boost::json;
using ErrorCode = boost::system::error_code;

// Forwards Boost.JSON events to a JsonRowBuilder, reassembling split keys, strings and numbers.
class JsonSaxHandler {
 public:
  // NOLINTBEGIN(readability-identifier-naming, readability-named-parameter): Boost's interface
  static constexpr std::size_t max_object_size = -1;
  static constexpr std::size_t max_array_size = -1;
  static constexpr std::size_t max_key_size = -1;
  static constexpr std::size_t max_string_size = -1;

  explicit JsonSaxHandler(JsonRowBuilder& records) : records_(records) {}

  bool on_object_begin(ErrorCode&) { return emit(&JsonRowBuilder::begin_object); }
  bool on_object_end(std::size_t, ErrorCode&) { return emit(&JsonRowBuilder::end_object); }
  bool on_array_begin(ErrorCode&) { return emit(&JsonRowBuilder::begin_array); }
  bool on_array_end(std::size_t, ErrorCode&) { return emit(&JsonRowBuilder::end_array); }
  bool on_null(ErrorCode&) { return emit(&JsonRowBuilder::add_null); }
  bool on_bool(bool value, ErrorCode&) {
    return emit(&JsonRowBuilder::add_literal, value ? "true" : "false");
  }

  bool on_key_part(std::string_view text, std::size_t, ErrorCode&) { return buffer_token(text); }
  bool on_string_part(std::string_view text, std::size_t, ErrorCode&) { return buffer_token(text); }
  bool on_number_part(std::string_view text, ErrorCode&) { return buffer_token(text); }
  bool on_key(std::string_view text, std::size_t, ErrorCode&) {
    return emit(&JsonRowBuilder::add_key, text);
  }
  bool on_string(std::string_view text, std::size_t, ErrorCode&) {
    return emit(&JsonRowBuilder::add_string, text);
  }
  bool on_int64(std::int64_t, std::string_view text, ErrorCode&) { return emit_number(text); }
  bool on_uint64(std::uint64_t, std::string_view text, ErrorCode&) { return emit_number(text); }
  bool on_double(double, std::string_view text, ErrorCode&) { return emit_number(text); }

  static bool on_document_begin(ErrorCode&) { return true; }
  static bool on_document_end(ErrorCode&) { return true; }
  static bool on_comment_part(std::string_view, ErrorCode&) { return true; }
  static bool on_comment(std::string_view, ErrorCode&) { return true; }
  // NOLINTEND(readability-identifier-naming, readability-named-parameter)

 private:
  bool buffer_token(std::string_view text) {
    check_cell_size(token_.size() + text.size());
    token_ += text;
    return true;
  }

  bool emit(void (JsonRowBuilder::*event)()) {
    (records_.*event)();
    token_.clear();
    return true;
  }

  bool emit(void (JsonRowBuilder::*event)(std::string_view), std::string_view suffix) {
    (records_.*event)(token_.empty() ? suffix : std::string_view(token_ += suffix));
    token_.clear();
    return true;
  }

  bool emit_number(std::string_view suffix) {
    const bool is_finite = suffix.empty() || is_digit(suffix.back());
    return is_finite ? emit(&JsonRowBuilder::add_literal, suffix) : emit(&JsonRowBuilder::add_null);
  }

  JsonRowBuilder& records_;
  std::string token_;
};

namespace {

json::parse_options make_parse_options() {
  json::parse_options options;
  options.max_depth = kMaxJsonDepth;
  options.numbers = json::number_precision::none;
  options.allow_comments = true;
  options.allow_trailing_commas = true;
  options.allow_infinity_and_nan = true;
  options.allow_invalid_utf16 = true;  // an unpaired surrogate becomes U+FFFD
  return options;
}

std::string_view skip_whitespace(std::string_view text) {
  return text.substr(std::ranges::find_if_not(text, is_space) - text.begin());
}

}  // namespace

struct JsonStreamParser::Parser : json::basic_parser<JsonSaxHandler> {
  using basic_parser::basic_parser;
};

JsonStreamParser::JsonStreamParser(JsonRowBuilder& records)
    : records_(records), parser_(std::make_unique<Parser>(make_parse_options(), records)) {}

JsonStreamParser::~JsonStreamParser() = default;

void JsonStreamParser::parse(std::string_view text) {
  const bool may_end_record = consume_suffix(text, "}");
  parse_lines(text);
  const std::uint64_t previous_count = records_.record_count();
  if (may_end_record) parse_lines("}");
  after_record_ = records_.record_count() > previous_count;
}

void JsonStreamParser::finish() {
  if (!started_) throw InputError("empty file");
  if (document_line_ == 0) return;
  parse_line(" ");  // terminates a top-level number
  throw InputError(fmt::format("the JSON that starts on line {} is cut short", document_line_));
}

bool JsonStreamParser::parse_speculatively(std::string_view text) {
  const bool in_array = skip_whitespace(text).starts_with(',');
  parse(in_array ? "[\n" : "\n");  // so `text` starts on line 2
  if (in_array) {
    parse(text.substr(0, text.find(',')));
    text.remove_prefix(text.find(',') + 1);
  }
  parse(text);
  return after_record_ && records_.in_array() == in_array;
}

// Parsing the block would leave `parser_` in its current state, so it can skip the text.
bool JsonStreamParser::merge_speculative(JsonStreamParser& other) {
  if (!after_record_ || !records_.append(other.records_)) return false;
  if (other.document_line_ > 1) document_line_ = line_ + other.document_line_ - 2;
  line_ += other.line_ - 2;
  return true;
}

// Parses one line at a time, since Boost.JSON reports no position when a handler throws.
void JsonStreamParser::parse_lines(std::string_view text) {
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    records_.add_input_bytes(line.size());
    parse_line(line);
    if (line.ends_with('\n')) {
      ++line_;
      in_comment_ = false;
    }
    text.remove_prefix(line.size());
  }
}

void JsonStreamParser::parse_line(std::string_view text) try {
  while (!text.empty()) {
    if (document_line_ == 0) {
      text = skip_whitespace(text);
      in_comment_ = in_comment_ || text.starts_with("//") || text.starts_with('`');
      if (text.empty() || in_comment_) return;
      (*parser_).reset();
      document_line_ = line_;
      started_ = true;
    }
    ErrorCode error;
    text.remove_prefix(parser_->write_some(true, text.data(), text.size(), error));
    if (error == json::error::too_deep) {
      throw InputError(
          fmt::format("line {} is nested past the limit of {} levels", line_, kMaxJsonDepth));
    }
    if (error) throw InputError(fmt::format("line {} is not valid JSON", line_));
    if (parser_->done()) document_line_ = 0;
  }
} catch (const JsonRowBuilder::NotARecord&) {
  throw InputError(
      fmt::format("not a list of records: line {} has a value that is not an object", line_));
}

}  // namespace lakelift
