#include "io/xlsx/xlsx_workbook.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <map>
#include <optional>

#include "base/text.h"
#include "io/limits.h"
#include "io/text_stream.h"
#include "io/xlsx/xlsx_xml.h"

namespace lakelift {
namespace fs = std::filesystem;
namespace {

struct Relationship {
  std::string kind;  // last segment of the type URI, such as worksheet
  std::string entry;
};
using Relationships = std::map<std::string, Relationship, std::less<>>;  // by id

// Reads the relationships of `source_entry`, or of the package root if it is empty.
Relationships read_relationships(XlsxArchive& archive, const fs::path& source_entry) {
  const fs::path directory = source_entry.parent_path();
  const std::string rels_entry = directory / "_rels" / (source_entry.filename().string() + ".rels");
  Relationships found;
  if (!archive.contains(rels_entry)) return found;
  XmlElementReader elements(archive, rels_entry, {"Relationship"});
  while (const pugi::xml_node element = elements.next()) {
    const std::string_view type = get_xml_attribute(element, "Type");
    // An absolute target replaces `directory`.
    const fs::path target = (directory / get_xml_attribute(element, "Target")).lexically_normal();
    found[std::string(get_xml_attribute(element, "Id"))] = {
        std::string(type.substr(type.rfind('/') + 1)), target.relative_path()};
  }
  return found;
}

std::string find_entry_by_kind(const Relationships& relationships, std::string_view kind) {
  for (const auto& [id, relationship] : relationships) {
    if (relationship.kind == kind) return relationship.entry;
  }
  return {};
}

std::optional<std::size_t> parse_xlsx_index(std::string_view text) {
  std::size_t index = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), index);
  return error == std::errc() && end == text.end() ? std::optional(index) : std::nullopt;
}

std::vector<NumberFormat> read_number_formats(XlsxArchive& archive, const std::string& styles) {
  std::map<std::size_t, NumberFormat> custom;
  std::vector<std::size_t> ids;
  XmlElementReader lists(archive, styles, {"numFmts", "cellXfs"});
  while (const pugi::xml_node list = lists.next()) {
    for (const pugi::xml_node item : list) {
      const std::size_t id = parse_xlsx_index(get_xml_attribute(item, "numFmtId")).value_or(0);
      if (has_local_name(item, "xf")) ids.push_back(id);
      if (has_local_name(item, "numFmt"))
        custom[id] = parse_number_format(get_xml_attribute(item, "formatCode"));
    }
  }
  std::vector<NumberFormat> formats;
  formats.reserve(ids.size());
  for (const std::size_t id : ids)
    formats.push_back(custom.contains(id) ? custom[id] : get_builtin_number_format(id));
  return formats;
}

}  // namespace

Workbook read_workbook(XlsxArchive& archive) {
  const std::string entry = find_entry_by_kind(read_relationships(archive, ""), "officeDocument");
  if (entry.empty()) throw InputError("a zip file, but not an .xlsx workbook");
  if (entry.ends_with(".bin")) throw InputError("a binary .xlsb workbook; save it as .xlsx");
  const Relationships relationships = read_relationships(archive, entry);
  Workbook workbook{.strings_entry = find_entry_by_kind(relationships, "sharedStrings"),
                    .styles_entry = find_entry_by_kind(relationships, "styles")};

  XmlElementReader elements(archive, entry, {"workbookPr", "sheet"});
  while (const pugi::xml_node element = elements.next()) {
    if (element.attribute("date1904").as_bool()) workbook.date_system = DateSystem::from_1904;
    if (!has_local_name(element, "sheet")) continue;
    const auto target = relationships.find(get_xml_attribute(element, "id"));
    if (target == relationships.end() || target->second.kind != "worksheet") continue;
    const std::string_view name = get_xml_attribute(element, "name");
    if (name.empty() || !is_utf8(name)) throw make_workbook_error("a sheet has no readable name");
    workbook.sheets.push_back({std::string(name), target->second.entry});
  }
  return workbook;
}

XlsxCellFormatter::XlsxCellFormatter(XlsxArchive& archive, const Workbook& workbook,
                                     bool in_parallel)
    : date_system_(workbook.date_system) {
  // Some writers reference these entries without including them.
  if (archive.contains(workbook.styles_entry))
    formats_ = read_number_formats(archive, workbook.styles_entry);
  if (!archive.contains(workbook.strings_entry)) return;
  const auto decode_batch = [](pugi::xml_node strings, TextRows& decoded) {
    decoded = {};
    for (const pugi::xml_node string : strings) {
      const std::size_t start = decoded.text().size();
      append_rich_text(string, decoded.text());
      check_cell_size(decoded.text().size() - start);
      decoded.add_cell_range(start, decoded.text().size() - start);
    }
    decoded.end_row();
  };
  const auto store_batch = [&](const TextRows& decoded) {
    for (std::size_t i = 0; i < decoded.width(0); ++i)
      string_starts_.push_back(strings_.append(decoded.at(0, i)).size());
  };
  process_xml_batches<TextRows>({archive, workbook.strings_entry, {"si"}}, in_parallel,
                                decode_batch, store_batch);
}

std::string_view XlsxCellFormatter::get_shared_string(std::string_view index) const {
  const auto i = parse_xlsx_index(index);
  if (!i || *i >= string_starts_.size() - 1) throw make_workbook_error("a cell's text is missing");
  const std::size_t start = string_starts_[*i];
  return std::string_view(strings_).substr(start, string_starts_[*i + 1] - start);
}

std::string_view XlsxCellFormatter::format_cell(pugi::xml_node cell, std::string& text) const {
  const std::string_view type = cell.attribute("t").value();
  if (const auto string = type == "inlineStr" ? find_xml_child(cell, "is") : pugi::xml_node()) {
    append_rich_text(string, text);
    return {};
  }
  const pugi::xml_node element = find_xml_child(cell, "v");
  const std::string_view value = trim(element.child_value());
  if (value.empty()) return {};
  if (type == "s") return get_shared_string(value);
  const std::size_t style = parse_xlsx_index(cell.attribute("s").value()).value_or(0);
  const NumberFormat format = style < formats_.size() ? formats_[style] : NumberFormat();
  if (type == "b") {
    text += value == "0" || value == "false" ? "false" : "true";
  } else if ((type.empty() || type == "n") && is_utf8(value)) {
    append_xlsx_number(value, format, date_system_, text);
  } else {  // a formula's string result, an error, or an ISO date
    const std::size_t start = text.size();
    append_xml_text(element, text);
    if (type == "d" && format.kind == NumberFormat::Kind::date && text.ends_with("T00:00:00"))
      text.resize(std::max(start, text.rfind('T')));
  }
  return {};
}

bool has_cell_value(pugi::xml_node cell) {
  return !find_xml_child(cell, "v").text().empty() || !find_xml_child(cell, "is").empty();
}

}  // namespace lakelift
