#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <pugixml.hpp>

#include "base/parallel.h"
#include "io/xlsx/xlsx_archive.h"

// Streaming of workbook XML. Names are compared without namespace prefixes, which vary by writer.

namespace lakelift {

// Extracts the elements with the given `names` from a document of any size, in batches, and skips
// all other content. An element must not contain another with the same name.
class XmlElementSplitter {
 public:
  XmlElementSplitter(XlsxArchive& archive, const std::string& entry,
                     std::vector<std::string_view> names);

  // Replaces `batch` with the next elements' XML; returns false at the end. Throws InputError.
  bool read_batch(std::string& batch);

 private:
  struct Tag {
    std::size_t start;
    std::string_view name;  // valid until more text is read
    bool is_closing;
  };

  std::size_t find(std::string_view needle, std::size_t from);
  void skip_past(std::string_view terminator);
  std::optional<Tag> next_tag();
  bool skip_attributes();
  void skip_contents(std::string_view name);
  bool append_element(std::string& batch);

  XlsxArchive::Entry entry_;
  std::vector<std::string_view> names_;
  std::string text_;
  std::size_t position_ = 0;
  std::string root_;
  bool root_closed_ = false;
};

// The XML of some consecutive elements, and its DOM.
struct XmlBatch {
  std::string text;
  pugi::xml_document elements;

  // Parses `text` in place, modifying it; `elements` then points into it. Throws InputError.
  void parse();
};

// Iterates over the parsed elements that an XmlElementSplitter extracts.
class XmlElementReader {
 public:
  XmlElementReader(XlsxArchive& archive, const std::string& entry,
                   std::vector<std::string_view> names)
      : splitter_(archive, entry, std::move(names)) {}

  // Returns the next element (valid until the next call) or an empty node. Throws InputError.
  pugi::xml_node next();

 private:
  XmlElementSplitter splitter_;
  XmlBatch batch_;
  pugi::xml_node current_;
};

// Calls `transform(elements, result)` to fill a reused Result from each batch, then
// `consume(result)` in document order. If `in_parallel`, batches are transformed concurrently.
template <typename Result>
void process_xml_batches(XmlElementSplitter splitter, bool in_parallel, auto transform,
                         auto consume) {
  struct Item {
    XmlBatch batch;
    Result result;
  };
  const auto start = [&](Item& item) { return splitter.read_batch(item.batch.text); };
  const auto work = [&](Item& item) {
    item.batch.parse();
    transform(item.batch.elements, item.result);
  };
  const auto finish = [&](Item& item) { consume(item.result); };
  if (in_parallel) {
    run_pipeline<Item>(start, work, finish);
    return;
  }
  for (Item item; start(item); finish(item)) work(item);
}

bool has_local_name(pugi::xml_node node, std::string_view name);
pugi::xml_node find_xml_child(pugi::xml_node node, std::string_view name);
// Returns an empty string if `node` has no attribute `name`.
std::string_view get_xml_attribute(pugi::xml_node node, std::string_view name);

// Appends the text of an element such as <t> or <v>, decoding escapes such as _x000D_.
void append_xml_text(pugi::xml_node element, std::string& text);

// Appends the text of a shared or inline string, including rich-text runs but not phonetic hints.
void append_rich_text(pugi::xml_node element, std::string& text);

}  // namespace lakelift
