#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "io/parts.h"

namespace lakelift {

// Builds rows from JSON parser events, which may span many documents. A record is an object at the
// top level or in a top-level array. Throws InputError if a size limit is exceeded.
class JsonRowBuilder {
 public:
  // Thrown when a value that is not an object appears where a record is expected.
  struct NotARecord {};

  JsonRowBuilder(PartSize size, const PartSink& sink) : part_size_(size), sink_(sink) {}

  // Adds `bytes` to the input size that the expansion limit is checked against.
  void add_input_bytes(std::size_t bytes) { input_bytes_ += bytes; }

  void begin_object();
  void end_object();
  void begin_array();
  void end_array();
  void add_key(std::string_view name);
  void add_string(std::string_view text);
  void add_literal(std::string_view raw_value);  // a number, true or false
  void add_null();

  std::uint64_t record_count() const { return record_count_; }
  bool in_array() const { return in_array_; }

  // Appends the records of `other`, which must not have flushed a part. Both builders must be
  // between records. Returns false, with no effect, if `other` has no columns or only one of the
  // two is inside an array.
  bool append(JsonRowBuilder& other);

  // Returns whether the input so far is exactly one top-level object.
  bool is_single_object() const { return record_count_ == 1 && !saw_array_; }
  // Returns the single object's only array of objects, if it exceeds kWrappedRecordsFraction.
  std::optional<std::string_view> find_wrapped_records() const;

  // Flushes the last part.
  void finish();

 private:
  struct Span {
    std::size_t offset = 0;
    std::size_t size = 0;
  };

  bool in_record() const { return !prefix_sizes_.empty(); }
  bool in_cell() const { return cell_depth_ > 0; }
  void begin_record();
  void end_record();
  void begin_value(bool is_object = false);
  void end_value();
  void open_nested(char bracket);
  void close_nested(char bracket);
  void append_quoted(std::string_view text);
  std::size_t resolve_column();
  void flush_part(bool is_last);

  PartSize part_size_;
  const PartSink& sink_;
  TextRows rows_;
  std::vector<std::string> paths_;  // dotted key path of each column
  std::vector<std::string> names_;  // names of the columns flushed so far
  boost::unordered_flat_map<std::string, std::size_t> path_to_column_;
  std::size_t path_bytes_ = 0;
  std::uint64_t input_bytes_ = 0;
  std::uint64_t record_count_ = 0;
  bool saw_array_ = false;
  bool in_array_ = false;

  // State of the current record.
  std::vector<Span> cells_;  // indexed by column, up to the last one that is set
  std::size_t record_start_ = 0;
  std::size_t next_column_ = 0;
  std::string path_;                       // dotted path of the latest key
  std::vector<std::size_t> prefix_sizes_;  // length of path_ at each open object
  std::size_t cell_start_ = 0;
  std::size_t cell_depth_ = 0;    // nesting depth within an array stored as a cell
  bool is_record_array_ = false;  // that array has contained only objects so far

  // Columns in which the first record has an array of objects.
  std::vector<std::size_t> record_array_columns_;
};

}  // namespace lakelift
