#include "io/xlsx/xlsx_xml.h"

#include <algorithm>
#include <charconv>
#include <cstdint>

#include <unicode/unistr.h>

#include "base/text.h"
#include "io/limits.h"
#include "io/parameters.h"
#include "io/text_stream.h"

namespace lakelift {
namespace {

constexpr std::size_t kNotFound = std::string::npos;
// Small enough that a batch and its DOM stay in the CPU cache.
constexpr std::size_t kXmlBatchBytes = std::size_t{32} << 10;
constexpr std::size_t kMaxTagNameBytes = 256;

std::string_view get_local_name(std::string_view name) { return name.substr(name.rfind(':') + 1); }

std::string_view parse_tag_name(std::string_view text) {
  std::size_t start = 0;
  std::size_t end = 0;
  for (; end < text.size() && text[end] != '>' && text[end] != '/' && !is_space(text[end]); ++end) {
    if (text[end] == ':') start = end + 1;
  }
  return text.substr(start, end - start);
}

// Removes an escape such as _x000D_ from the front of `text` and returns its UTF-16 code unit.
std::optional<char16_t> consume_escape(std::string_view& text) {
  if (text.size() < 7 || !text.starts_with("_x") || text[6] != '_') return std::nullopt;
  std::uint16_t unit = 0;
  if (std::from_chars(&text[2], &text[6], unit, 16).ptr != &text[6]) return std::nullopt;
  text.remove_prefix(7);
  return unit;
}

void append_unescaped(std::string_view escaped, std::string& text) {
  if (!is_utf8(escaped)) throw make_workbook_error("it has text that is not UTF-8");
  for (std::size_t offset = escaped.find("_x"); offset != kNotFound; offset = escaped.find("_x")) {
    text += escaped.substr(0, offset);
    escaped.remove_prefix(offset);
    icu::UnicodeString units;
    while (const auto unit = consume_escape(escaped)) units.append(*unit);
    units.toUTF8String(text);
    if (units.isEmpty() && consume_prefix(escaped, "_x")) text += "_x";
  }
  text += escaped;
}

}  // namespace

XmlElementSplitter::XmlElementSplitter(XlsxArchive& archive, const std::string& entry,
                                       std::vector<std::string_view> names)
    : entry_(archive, entry), names_(std::move(names)) {}

// Returns the offset of `needle`, reading more input as needed, or kNotFound at the end.
std::size_t XmlElementSplitter::find(std::string_view needle, std::size_t from) {
  while (true) {
    const auto offset = needle.size() == 1 ? text_.find(needle[0], from) : text_.find(needle, from);
    if (offset != kNotFound) return offset;
    from = std::max(from, text_.size() - std::min(text_.size(), needle.size()));
    if (!entry_.read_chunk(text_)) return kNotFound;
    check_row_size(text_.size());
  }
}

void XmlElementSplitter::skip_past(std::string_view terminator) {
  const std::size_t offset = find(terminator, position_);
  if (offset == kNotFound) throw make_workbook_error("its XML is cut short");
  position_ = offset + terminator.size();
}

std::optional<XmlElementSplitter::Tag> XmlElementSplitter::next_tag() {
  for (std::size_t start = find("<", position_); start != kNotFound; start = find("<", position_)) {
    position_ = start + 1;
    if (text_.size() - position_ < kMaxTagNameBytes && entry_.read_chunk(text_))
      check_row_size(text_.size());
    std::string_view rest = std::string_view(text_).substr(position_, kMaxTagNameBytes);
    if (!rest.starts_with('!') && !rest.starts_with('?')) {
      const bool is_closing = consume_prefix(rest, "/");
      return Tag{start, parse_tag_name(rest), is_closing};
    }
    if (rest.starts_with("!--")) {
      skip_past("-->");
    } else if (rest.starts_with("![CDATA[")) {
      skip_past("]]>");
    }
  }
  return std::nullopt;
}

// Advances past the end of a start tag and returns whether it is self-closing.
bool XmlElementSplitter::skip_attributes() {
  char quote = 0;
  do {
    const std::size_t start = position_;
    skip_past(">");
    for (const char c : std::string_view(text_).substr(start, position_ - start)) {
      if (c == quote) {
        quote = 0;
      } else if (quote == 0 && (c == '"' || c == '\'')) {
        quote = c;
      }
    }
  } while (quote != 0);
  return text_[position_ - 2] == '/';
}

void XmlElementSplitter::skip_contents(std::string_view name) {
  for (std::size_t tag_count = 0; tag_count < kMaxXmlTagsPerElement; ++tag_count) {
    const auto tag = next_tag();
    if (!tag) throw make_workbook_error("its XML is cut short");
    if (tag->is_closing && tag->name == name) {
      skip_past(">");
      return;
    }
  }
  throw make_workbook_error("a row or a string has over a million XML tags");
}

// Appends the next matching element to `batch`. Returns false at the end of the document.
bool XmlElementSplitter::append_element(std::string& batch) {
  while (true) {
    if (position_ >= kXmlBatchBytes) text_.erase(0, std::exchange(position_, 0));
    const auto tag = next_tag();
    if (!tag) break;
    const auto match = std::ranges::find(names_, tag->name);
    if (root_.empty()) {
      root_ = tag->name;
      root_closed_ = skip_attributes();
    } else if (tag->is_closing) {
      root_closed_ = tag->name == root_;
    } else if (match != names_.end()) {
      if (!skip_attributes()) skip_contents(*match);
      batch.append(text_, tag->start, position_ - tag->start);
      return true;
    }
  }
  if (!root_closed_) throw make_workbook_error("its XML is cut short or is not UTF-8");
  return false;
}

bool XmlElementSplitter::read_batch(std::string& batch) {
  batch.clear();
  while (batch.size() < kXmlBatchBytes && append_element(batch)) {
  }
  return !batch.empty();
}

void XmlBatch::parse() {
  constexpr unsigned kOptions = pugi::parse_default | pugi::parse_ws_pcdata_single;
  if (!elements.load_buffer_inplace(text.data(), text.size(), kOptions, pugi::encoding_utf8))
    throw make_workbook_error("its XML is not well formed");
}

pugi::xml_node XmlElementReader::next() {
  current_ = current_.next_sibling();
  if (current_ || !splitter_.read_batch(batch_.text)) return current_;
  batch_.parse();
  return current_ = batch_.elements.first_child();
}

bool has_local_name(pugi::xml_node node, std::string_view name) {
  return get_local_name(node.name()) == name;
}

pugi::xml_node find_xml_child(pugi::xml_node node, std::string_view name) {
  return node.find_child([&](pugi::xml_node child) { return has_local_name(child, name); });
}

std::string_view get_xml_attribute(pugi::xml_node node, std::string_view name) {
  const auto has_name = [&](auto attribute) { return get_local_name(attribute.name()) == name; };
  return node.find_attribute(has_name).value();
}

void append_xml_text(pugi::xml_node element, std::string& text) {
  for (const pugi::xml_node child : element) append_unescaped(child.value(), text);
}

void append_rich_text(pugi::xml_node element, std::string& text) {
  for (const pugi::xml_node child : element) {
    if (has_local_name(child, "t")) append_xml_text(child, text);
    if (has_local_name(child, "r")) append_xml_text(find_xml_child(child, "t"), text);
  }
}

}  // namespace lakelift
