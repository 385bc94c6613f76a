// Feeds libFuzzer inputs to the parsers. An input's first line selects the parser: a file
// extension, "sheet", "time", "recipe" or "catalog". Any outcome other than a result or an
// InputError is a failure, as is a result that depends on the part size.

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>
#include <zip.h>

#include "base/parallel.h"
#include "base/text.h"
#include "catalog/corrections_file.h"
#include "io/typed_reader.h"
#include "lakelift/error.h"
#include "lakelift/recipe.h"
#include "support/test_directory.h"
#include "table/date.h"

namespace lakelift {
namespace {

const TestDirectory scratch;

void require(bool condition, const char* message) {
  if (!condition) throw std::logic_error(message);
}

std::string_view consume_until(std::string_view& text, char delimiter) {
  const std::string_view token = text.substr(0, text.find(delimiter));
  text.remove_prefix(std::min(token.size() + 1, text.size()));
  return token;
}

void append_values(const Column& column, std::vector<std::string>& values) {
  const std::size_t first = values.size();
  values.resize(first + column.row_count());
  column.order().for_each([&](std::size_t row, std::size_t code) {
    std::string& value = values.at(first + row);
    value = column.kind() == ColumnKind::text ? std::string(column.text(code))
                                              : format_number(column.number(code));
    if (const auto key = column.get_key(code)) value += fmt::format(" {}", fmt::underlying(*key));
  });
}

// Returns each column's name followed by its typed values and keys; empty if the table is rejected.
std::vector<std::vector<std::string>> read_typed(const TableSource& source, PartSize size) try {
  std::vector<std::vector<std::string>> columns;
  encode_table(source, size, [&](const std::vector<Bytes>& part, const TableInfo& info) {
    if (info.part_count == 1) columns.clear();
    for (std::size_t c = 0; c < part.size(); ++c) {
      if (c == columns.size()) columns.push_back({info.columns[c].name});
      append_values(Column(part[c]), columns[c]);
    }
  });
  return columns;
} catch (const InputError&) {
  return {};
}

void fuzz_text(FormatId format, std::string_view text) {
  const TableSource source{scratch.write_file("table", text), format, "windows-1252"};
  const auto read = [&](PartSize size) {
    auto columns = read_typed(source, size);
    // Generated JSON column names may differ, since a later key cannot take a flushed name.
    if (get_format(format).name == "json")
      for (auto& column : columns) column.front().clear();
    return columns;
  };
  const auto expected = read({});
  require(expected == read({64}), "the size of the parts changed the table");
  require(expected == read({.bytes = 64, .in_parallel = true}),
          "reading in blocks changed the table");
}

// Zips and reads `xml`: a sheet, shared strings and styles, separated by form feeds.
void fuzz_sheet(std::string_view xml) {
  const auto entries = std::to_array<std::pair<const char*, std::string_view>>({
      {"sheet.xml", consume_until(xml, '\f')},
      {"strings.xml", consume_until(xml, '\f')},
      {"styles.xml", consume_until(xml, '\f')},
      {"book.xml", R"(<workbook><sheets><sheet name="a" r:id="1"/></sheets></workbook>)"},
      {"_rels/.rels", R"(<Relationships><Relationship Type="/officeDocument" Target="book.xml"/>
                         </Relationships>)"},
      {"_rels/book.xml.rels", R"(<Relationships>
          <Relationship Id="1" Type="/worksheet" Target="sheet.xml"/>
          <Relationship Id="2" Type="/sharedStrings" Target="strings.xml"/>
          <Relationship Id="3" Type="/styles" Target="styles.xml"/></Relationships>)"},
  });
  const std::filesystem::path path = scratch.path() / "workbook";
  zip_t* archive = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  for (const auto& [name, text] : entries) {
    const auto index =
        zip_file_add(archive, name, zip_source_buffer(archive, text.data(), text.size(), 0), 0);
    zip_set_file_compression(archive, index, ZIP_CM_STORE, 0);
  }
  require(zip_close(archive) == 0, "the workbook could not be written");
  read_typed({path, *detect_file_format(".xlsx")}, {});
}

// Checks that each line of `text` that parses as a timestamp round-trips through format_time().
void fuzz_times(std::string_view text) {
  while (!text.empty()) {
    const std::string_view cell = trim(consume_until(text, '\n'));
    for (const DateOrder order : {DateOrder::day_first, DateOrder::month_first}) {
      const auto time = parse_time(cell, order);
      if (!time) continue;
      const auto reparsed = parse_unambiguous_time(format_time(time->seconds, time->unit));
      // Far from 1970, a double has a precision of a few dozen microseconds.
      require(reparsed && std::abs(reparsed->seconds - time->seconds) < 1e-4,
              "a time changed when it was written and read again");
    }
  }
}

void fuzz_recipe(std::string_view json) {
  std::string saved;
  try {
    saved = Recipe::from_json(json).to_json();
  } catch (const InputError&) {
    return;
  }
  require(Recipe::from_json(saved).to_json() == saved, "a recipe changed when it was saved again");
}

// Checks the invariants that the catalog relies on.
void fuzz_catalog(std::string_view json) {
  CatalogCorrections corrections;
  try {
    corrections = CatalogFile::from_json(json, "the catalog").statements;
  } catch (const InputError&) {
    return;
  }
  for (const TableCorrection& table : corrections.tables) {
    require(&corrections.get_table(table.table) == &table, "the tables are not sorted by name");
    require(table.valid_to.has_value() == (table.kind == TableKind::intervals),
            "valid_to and the kind disagree");
    for (const ColumnCorrection& column : table.columns) {
      require(column.available_at.has_value() == (column.availability == Availability::at_date),
              "available_at and the availability disagree");
    }
  }
  for (const RelationshipCorrection& key : corrections.relationships) {
    require(!key.columns.empty() &&
                key.parent_columns.size() == (key.parent.empty() ? 0 : key.columns.size()),
            "the columns of a foreign key do not pair up");
  }
}

void fuzz_input(std::string_view input) {
  const std::string_view parser = consume_until(input, '\n');
  if (parser == "recipe") {
    fuzz_recipe(input);
  } else if (parser == "catalog") {
    fuzz_catalog(input);
  } else if (parser == "time") {
    fuzz_times(input);
  } else if (parser == "sheet") {
    fuzz_sheet(input);
  } else if (const auto format = detect_file_format(parser);
             format && get_format(*format).name != "parquet") {
    fuzz_text(*format, input);
  }
}

}  // namespace
}  // namespace lakelift

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's entry point
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  lakelift::run_with_threads(
      1, [&] { lakelift::fuzz_input({reinterpret_cast<const char*>(data), size}); });
  return 0;
}
