#include "io/xlsx/xlsx_format.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>

#include <fmt/format.h>

#include "base/text.h"
#include "io/xlsx/xlsx_sheet.h"
#include "io/xlsx/xlsx_workbook.h"
#include "io/xlsx/xlsx_xml.h"

namespace lakelift {
namespace {

bool has_any_cell(XlsxArchive& archive, const Worksheet& sheet) {
  XmlElementReader rows(archive, sheet.entry, {"row"});
  while (const pugi::xml_node row = rows.next()) {
    if (row.find_child(has_cell_value)) return true;
  }
  return false;
}

// Returns the worksheet called `name`, or the first non-empty one if `name` is empty.
const Worksheet& find_sheet(XlsxArchive& archive, const Workbook& book, const std::string& name) {
  std::vector<std::string> names;
  for (const Worksheet& sheet : book.sheets) {
    if (name.empty() ? has_any_cell(archive, sheet) : sheet.name == name) return sheet;
    names.push_back(sheet.name);
  }
  if (name.empty() || names.empty()) throw InputError("no sheet has any cells");
  throw InputError(
      fmt::format("no sheet is named \"{}\"; its sheets: {}", name, format_name_list(names)));
}

// Returns the 0-based column of a `reference` such as AB12, or `next_column` if it is empty.
std::size_t parse_column_reference(std::string_view reference, std::size_t next_column) {
  std::size_t number = 0;
  for (const char c : reference) {
    if (!is_letter(c) || number > kMaxSheetColumns) break;
    number = number * 26 + (to_lower(c) - 'a' + 1);
  }
  const std::size_t column = number == 0 ? next_column : number - 1;
  if (column >= kMaxSheetColumns) throw make_workbook_error("a cell lies past column XFD");
  return column;
}

// A batch of worksheet rows formatted as text. Shared strings are referenced, not copied, since
// their expansion has not been checked yet.
class SheetRowBatch {
 public:
  void format_rows(pugi::xml_node rows, const XlsxCellFormatter& formatter) {
    rows_.clear();
    cells_.clear();
    text_.clear();
    for (const pugi::xml_node row : rows) {
      std::size_t next_column = 0;
      for (const pugi::xml_node cell : row) {
        if (!has_local_name(cell, "c")) continue;
        const std::size_t column = parse_column_reference(cell.attribute("r").value(), next_column);
        next_column = column + 1;
        const std::string_view shared_text = formatter.format_cell(cell, text_);
        cells_.push_back({column, shared_text, text_.size()});
      }
      rows_.push_back({row.attribute("r").as_uint(), cells_.size()});
    }
  }

  // `row_number` is the 1-based number of the last appended row, and is updated.
  void append_to_builder(SheetTableBuilder& builder, std::size_t& row_number) const {
    std::size_t next_cell = 0;
    std::size_t text_start = 0;
    for (const Row& row : rows_) {
      // Unnumbered and out-of-order rows are placed in document order.
      row_number = std::max(row.number, row_number + 1);
      for (; next_cell < row.cells_end; ++next_cell) {
        const auto& [column, shared_text, text_end] = cells_[next_cell];
        const std::string_view inline_text(text_.data() + text_start, text_end - text_start);
        builder.add_cell(row_number - 1, column, inline_text.empty() ? shared_text : inline_text);
        text_start = text_end;
      }
    }
  }

 private:
  struct Row {
    std::size_t number;
    std::size_t cells_end;
  };
  struct Cell {
    std::size_t column;
    std::string_view shared_text;
    std::size_t text_end;
  };

  std::vector<Row> rows_;
  std::vector<Cell> cells_;
  std::string text_;
};

// Returns the names of the non-empty worksheets, in workbook order.
std::vector<std::string> list_sheets(const std::filesystem::path& workbook) {
  XlsxArchive archive(workbook);
  std::vector<std::string> names;
  for (const Worksheet& sheet : read_workbook(archive).sheets) {
    if (has_any_cell(archive, sheet)) names.push_back(sheet.name);
  }
  return names;
}

ReadReport read_sheet(const TableSource& source, PartSize size, const PartSink& sink) {
  XlsxArchive archive(source.path);
  const Workbook workbook = read_workbook(archive);
  const std::string& entry = find_sheet(archive, workbook, source.sheet).entry;
  const XlsxCellFormatter formatter(archive, workbook, size.in_parallel);
  SheetTableBuilder builder(archive.stored_bytes(), size, sink);
  std::size_t row_number = 0;
  process_xml_batches<SheetRowBatch>(
      {archive, entry, {"row"}}, size.in_parallel,
      [&](pugi::xml_node rows, SheetRowBatch& batch) { batch.format_rows(rows, formatter); },
      [&](const SheetRowBatch& batch) { batch.append_to_builder(builder, row_number); });
  return builder.finish();
}

constexpr auto kXlsxExtensions = std::to_array<std::string_view>({".xlsx", ".xlsm"});

}  // namespace

constinit const TableFormat xlsx_format{
    .name = "xlsx",
    .label = "xlsx",
    .extensions = kXlsxExtensions,
    .detects_header = true,
    .list_tables = list_sheets,
    .read = read_sheet,
};

}  // namespace lakelift
