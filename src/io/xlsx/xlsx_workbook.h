#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <pugixml.hpp>

#include "io/xlsx/xlsx_archive.h"
#include "io/xlsx/xlsx_number.h"

// Workbook-level data that all worksheets use. All functions throw InputError.

namespace lakelift {

struct Worksheet {
  std::string name;
  std::string entry;  // path in the archive
};

struct Workbook {
  std::vector<Worksheet> sheets;  // in order; excludes chart sheets and other kinds
  std::string strings_entry;      // this and styles_entry are empty if absent
  std::string styles_entry;
  DateSystem date_system = DateSystem::from_1900;
};

Workbook read_workbook(XlsxArchive& archive);

// Formats worksheet cells as text. Holds all of the workbook's shared strings in memory.
class XlsxCellFormatter {
 public:
  XlsxCellFormatter(XlsxArchive& archive, const Workbook& workbook, bool in_parallel);

  // Returns the text of the <c> element `cell` if it is a shared string. Otherwise appends its text
  // to `text` and returns an empty view. Thread-safe.
  std::string_view format_cell(pugi::xml_node cell, std::string& text) const;

 private:
  std::string_view get_shared_string(std::string_view index) const;

  DateSystem date_system_;
  std::vector<NumberFormat> formats_;  // indexed by style
  std::string strings_;
  std::vector<std::size_t> string_starts_{0};  // offsets into strings_, plus the end offset
};

// Returns whether the <c> element `cell` has a value, not just a style or an unevaluated formula.
bool has_cell_value(pugi::xml_node cell);

}  // namespace lakelift
