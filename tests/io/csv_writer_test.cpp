#include "io/csv/csv_writer.h"

#include <cstdint>
#include <limits>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "support/test_directory.h"

namespace lakelift {
namespace {

using Cells = std::vector<std::string>;

TextTable make_input_table(const std::string& name, const Cells& cells) {
  TextTable table{.names = {name}};
  for (const std::string& cell : cells) {
    table.rows.add_cell(cell);
    table.rows.end_row();
  }
  return table;
}

// Row i has the value of group i + 1.
AddedColumn make_added_column(const std::string& name, GroupValues groups) {
  auto row_groups = std::make_shared<std::vector<std::uint32_t>>(groups.values.size());
  std::iota(row_groups->begin(), row_groups->end(), 1);
  groups.values.insert(groups.values.begin(), std::numeric_limits<double>::quiet_NaN());
  return {name, row_groups, groups};
}

struct WriteResult {
  WriteResult(const TextTable& input, const std::vector<AddedColumn>& columns,
              char delimiter = ',') {
    const TestDirectory scratch;
    AtomicFileWriter writer(scratch.path() / "out");
    escaped_count = write_delimited(writer, delimiter, InputTable("input", input), columns);
    writer.commit();
    File file = File::open_for_reading(scratch.path() / "out");
    text = file.read_at(0, file.size());
  }

  std::string text;
  std::size_t escaped_count;
};

WriteResult write_lake_cell(const std::string& cell, char delimiter = ',') {
  return {make_input_table("k", {"a"}),
          {make_added_column("v", {ColumnKind::text, {0}, {cell}})},
          delimiter};
}

TEST(WriteDelimited, EscapesFormulasInAddedText) {
  for (const std::string cell : {"=1+1", "+A1", "-2+3", "@SUM(A1)", "-cmd|' /C calc'!A0"}) {
    const WriteResult result = write_lake_cell(cell);
    EXPECT_EQ(result.text, "k,v\na,'" + cell + "\n");
    EXPECT_EQ(result.escaped_count, 1);
  }
  EXPECT_EQ(write_lake_cell("=A1", '\t').text, "k\tv\na\t'=A1\n");
}

TEST(WriteDelimited, NumbersAndHarmlessTextAreNotEscaped) {
  for (const std::string cell : {"-5", "+1.5e3", "-12%", "-", "a=b", "'; --"}) {
    EXPECT_EQ(write_lake_cell(cell).escaped_count, 0) << cell;
  }
  EXPECT_EQ(
      WriteResult(make_input_table("k", {"a"}), {make_added_column("v", {.values = {-0.5}})}).text,
      "k,v\na,-0.5\n");
}

TEST(WriteDelimited, QuotesSeparatorsThatPrecedeAFormula) {
  EXPECT_EQ(write_lake_cell("x;=1").text, "k,v\na,\"x;=1\"\n");
  EXPECT_EQ(write_lake_cell("x\r=1").text, "k,v\na,\"x\r=1\"\n");
  EXPECT_EQ(write_lake_cell("x\",=1").text, "k,v\na,\"x\"\",=1\"\n");
}

TEST(WriteDelimited, EscapesAddedColumnNamesButNotInput) {
  const WriteResult result(make_input_table("=input", {"=1+1"}),
                           {make_added_column("=lake", {.values = {2}})});
  EXPECT_EQ(result.text, "=input,'=lake\n=1+1,2\n");
  EXPECT_EQ(result.escaped_count, 1);
}

TEST(WriteDelimited, PreservesWhitespaceInInputCellsAndNames) {
  TextTable input = make_input_table("k", {" 01001 ", ""});
  input.raw_names = {" k "};
  EXPECT_EQ(WriteResult(input, {}).text, " k \n 01001 \n\"\"\n");
}

}  // namespace
}  // namespace lakelift
