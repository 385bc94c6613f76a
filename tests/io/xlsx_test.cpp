#include <fstream>
#include <iterator>
#include <map>

#include <fmt/format.h>
#include <zip.h>

#include "io/part_collector.h"
#include "io/xlsx/xlsx_format.h"
#include "io/xlsx/xlsx_number.h"
#include "support/test_directory.h"

namespace lakelift {
namespace {

using testing::ElementsAre;

std::string format_value(std::string_view stored, NumberFormat format = {},
                         DateSystem date_system = DateSystem::from_1900) {
  std::string text;
  append_xlsx_number(stored, format, date_system, text);
  return text;
}

TEST(XlsxNumber, IsTheShortestTextOfItsValue) {
  EXPECT_EQ(format_value("0.10000000000000001"), "0.1");
  EXPECT_EQ(format_value("7.0000000000000007E-2"), "0.07");
  EXPECT_EQ(format_value("-4.0"), "-4");
  EXPECT_EQ(format_value("9007199254740993"), "9007199254740993");
}

TEST(XlsxNumber, OnlyAFormatOfZerosChangesAPlainNumber) {
  EXPECT_EQ(format_value("501", parse_number_format("00000")), "00501");
  EXPECT_EQ(format_value("1.5", parse_number_format("00000")), "1.5");
  for (const char* code : {"0.0%", "General", "#,##0;[Red]-#,##0", R"(0.0 "days")", R"(0\ \m)",
                           "[$USD] 0.00", "0.00E+00", "_(* #,##0_)", "@", "[Magenta]0"}) {
    EXPECT_EQ(format_value("0.675", parse_number_format(code)), "0.675") << code;
  }
}

TEST(XlsxNumber, DatesAndTimesAreIso) {
  EXPECT_EQ(format_value("41002", get_builtin_number_format(14)), "2012-04-03");
  EXPECT_EQ(format_value("41002", parse_number_format("[$-409]mmm\\-yy;@")), "2012-04-03");
  EXPECT_EQ(format_value("41002", get_builtin_number_format(22)), "2012-04-03T00:00:00");
  EXPECT_EQ(format_value("41002.5", get_builtin_number_format(14)), "2012-04-03T12:00:00");
  EXPECT_EQ(format_value("41002.416669560185", parse_number_format("YYYY-MM-DD HH:MM:SS.000")),
            "2012-04-03T10:00:00.250");
  EXPECT_EQ(format_value("41002.9999999999", get_builtin_number_format(22)), "2012-04-04T00:00:00");
  EXPECT_EQ(format_value("0.75", parse_number_format("h:mm AM/PM")), "18:00:00");
  EXPECT_EQ(format_value("1.5", parse_number_format("[h]:mm")), "36:00:00");
  EXPECT_EQ(format_value("20120403", get_builtin_number_format(14)), "20120403");
}

TEST(XlsxNumber, DaysCountFromEitherEpoch) {
  const NumberFormat date = get_builtin_number_format(14);
  EXPECT_EQ(format_value("1", date), "1900-01-01");
  EXPECT_EQ(format_value("59", date), "1900-02-28");
  EXPECT_EQ(format_value("61", date), "1900-03-01");
  EXPECT_EQ(format_value("0", date, DateSystem::from_1904), "1904-01-01");
}

std::string make_relationship(std::string_view id, std::string_view kind, std::string_view target) {
  return fmt::format(R"(<Relationship Id="{}" Type="http://example.org/{}" Target="{}"/>)", id,
                     kind, target);
}

std::string make_relationships(const std::string& list) {
  return "<Relationships>" + list + "</Relationships>";
}

std::string make_sheet(const std::string& rows) {
  return "<?xml version=\"1.0\"?>\n<worksheet><sheetData>" + rows + "</sheetData></worksheet>";
}

std::string make_text(std::string_view text, std::string_view reference = "") {
  return fmt::format(R"(<c r="{}" t="inlineStr"><is><t>{}</t></is></c>)", reference, text);
}

std::string make_number(int value, std::string_view reference = "") {
  return fmt::format(R"(<c r="{}"><v>{}</v></c>)", reference, value);
}

std::string make_row(const std::string& cells, int number = 0) {
  return number == 0 ? "<row>" + cells + "</row>"
                     : fmt::format(R"(<row r="{}">{}</row>)", number, cells);
}

class Xlsx : public testing::Test {
 protected:
  const std::filesystem::path& save_workbook() const {
    zip_t* archive = zip_open(file.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
    for (const auto& [name, xml] : entries) {
      zip_source_t* source = zip_source_buffer(archive, xml.data(), xml.size(), 0);
      zip_set_file_compression(archive, zip_file_add(archive, name.c_str(), source, 0),
                               ZIP_CM_DEFLATE, 4);
    }
    EXPECT_EQ(zip_close(archive), 0);
    return file;
  }

  PartCollector read_table(const std::string& name = "", PartSize size = {}) {
    PartCollector table;
    report = xlsx_format.read({.path = file, .sheet = name}, size, table.make_sink());
    return table;
  }

  std::vector<std::string> read_lines(const std::string& rows) {
    entries["xl/sheets/one.xml"] = make_sheet(rows);
    save_workbook();
    return read_table().to_lines();
  }

  // Returns the text that `cell` yields when it is placed in a table's last row.
  std::string read_cell(const std::string& cell) {
    const std::string leading_rows =
        make_row(make_text("id") + make_text("x")) + make_row(make_number(1) + make_number(1));
    return read_lines(leading_rows + make_row(make_number(2) + cell)).back().substr(2);
  }

  std::string save_to_bytes() const {
    std::ifstream stream(save_workbook(), std::ios::binary);
    return {std::istreambuf_iterator<char>(stream), {}};
  }

  auto make_read_call(std::string_view bytes) {
    scratch.write_file("book.xlsx", bytes);
    return [this] { read_table(); };
  }

  TestDirectory scratch;
  std::filesystem::path file = scratch.path() / "book.xlsx";
  ReadReport report;
  std::map<std::string, std::string> entries{
      {"_rels/.rels",
       make_relationships(make_relationship("a", "officeDocument", "xl/workbook.xml"))},
      {"xl/_rels/workbook.xml.rels",
       make_relationships(make_relationship("1", "worksheet", "sheets/one.xml") +
                          make_relationship("2", "worksheet", "/xl/sheets/two.xml") +
                          make_relationship("3", "chartsheet", "chart.xml") +
                          make_relationship("4", "sharedStrings", "../xl/strings.xml") +
                          make_relationship("5", "styles", "styles.xml"))},
      {"xl/workbook.xml", R"(<workbook><sheets><sheet name="Chart" r:id="3"/>
         <sheet name="One" r:id="1"/><sheet name="R&amp;D>" r:id="2"/></sheets></workbook>)"},
      {"xl/sheets/one.xml", make_sheet(make_row(make_text("a")) + make_row(make_number(1)))},
      {"xl/sheets/two.xml", make_sheet(make_row(make_text("b")) + make_row(make_number(2)))}};
};

TEST_F(Xlsx, EachWorksheetWithACellIsATable) {
  EXPECT_THAT(xlsx_format.list_tables(save_workbook()), ElementsAre("One", "R&D>"));
  EXPECT_THAT(read_table().to_lines(), ElementsAre("a", "1"));
  EXPECT_THAT(read_table("R&D>").to_lines(), ElementsAre("b", "2"));
  EXPECT_THAT([&] { read_table("Three"); }, throws_input_error("\"Three\"; its sheets: One, R&D>"));

  EXPECT_THAT(read_lines(R"(<row r="1"><c r="A1" s="1"/></row><row/>)"), ElementsAre("b", "2"));
  EXPECT_THAT(xlsx_format.list_tables(file), ElementsAre("R&D>"));
  EXPECT_THAT([&] { read_table("One"); }, throws_input_error("empty sheet"));
}

TEST_F(Xlsx, StringsMayBeSharedInlineOrRich) {
  entries["xl/strings.xml"] = R"(<sst><si><t/></si><si><t>a &amp; b</t></si>
    <si><r><rPr><b/></rPr><t>東</t></r><r><t> </t></r><r><t>京</t></r><rPh><t>トウ</t></rPh></si></sst>)";
  EXPECT_EQ(read_cell(R"(<c t="s"><v>0</v></c>)"), "");
  EXPECT_EQ(read_cell(R"(<c t="s"><v>1</v></c>)"), "a & b");
  EXPECT_EQ(read_cell(R"(<c t="s"><v>2</v></c>)"), "東 京");
  EXPECT_THAT([&] { read_cell(R"(<c t="s"><v>3</v></c>)"); },
              throws_input_error("text is missing"));
  EXPECT_EQ(read_cell(make_text("a_x000D_b _x005F_x0041_ _xD83D__xDE00_ max_x")),
            "a\rb _x0041_ 😀 max_x");
  EXPECT_EQ(read_cell(make_text("a<![CDATA[</row>]]><!-- </row> -->b")), "a</row>b");
}

TEST_F(Xlsx, BooleansErrorsAndFormulasGiveTheirValues) {
  EXPECT_EQ(read_cell(R"(<c t="b"><v>1</v></c>)"), "true");
  EXPECT_EQ(read_cell(R"(<c t="b"><v>0</v></c>)"), "false");
  EXPECT_EQ(read_cell(R"(<c t="e"><f>NA()</f><v>#N/A</v></c>)"), "#N/A");
  EXPECT_EQ(read_cell(R"(<c><f>1+1</f><v>2</v></c>)"), "2");
  EXPECT_EQ(read_cell(R"(<c t="str"><f>A1</f><v>007</v></c>)"), "007");
  EXPECT_EQ(read_cell(R"(<c><f>1+1</f><v/></c>)"), "");
}

TEST_F(Xlsx, CellStyleSelectsNumberFormat) {
  entries["xl/styles.xml"] = R"(<styleSheet>
    <numFmts><numFmt numFmtId="164" formatCode="00000"/></numFmts>
    <cellStyleXfs><xf numFmtId="22"/></cellStyleXfs>
    <cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="164"/></cellXfs>
    <dxfs><dxf><numFmt numFmtId="164" formatCode="yyyy"/></dxf></dxfs></styleSheet>)";
  EXPECT_EQ(read_cell(R"(<c><v>61</v></c>)"), "61");
  EXPECT_EQ(read_cell(R"(<c s="1"><v>61</v></c>)"), "1900-03-01");
  EXPECT_EQ(read_cell(R"(<c s="2"><v>61</v></c>)"), "00061");
  EXPECT_EQ(read_cell(R"(<c s="9"><v>61</v></c>)"), "61");
  EXPECT_EQ(read_cell(R"(<c s="1" t="d"><v>2012-04-03T00:00:00</v></c>)"), "2012-04-03");
  entries["xl/workbook.xml"].insert(10, R"(<workbookPr date1904="true"/>)");
  EXPECT_EQ(read_cell(R"(<c s="1"><v>61</v></c>)"), "1904-03-02");
}

TEST_F(Xlsx, NamespacePrefixesAndUnnumberedCellsAreRead) {
  entries["xl/sheets/one.xml"] = R"(<x:worksheet xmlns:x="main"><x:sheetData>
    <x:row><x:c t="str"><x:v>a</x:v></x:c><x:c t="inlineStr"><x:is><x:t>b</x:t></x:is></x:c></x:row>
    <x:row ><x:c/><x:c><x:v>2</x:v></x:c></x:row ></x:sheetData><x:rowBreaks/></x:worksheet>)";
  save_workbook();
  EXPECT_THAT(read_table().to_lines(), ElementsAre("a|b", "|2"));
}

TEST_F(Xlsx, TitlesEmptyRowsAndFootnotesAreSkipped) {
  EXPECT_THAT(
      read_lines(make_row(make_text("Sales by town", "B1"), 1) +
                 make_row(make_text("town", "B3") + make_text("low") + make_text("high"), 3) +
                 make_row(make_text("Oslo", "B4") + make_number(2, "D4"), 4) +
                 make_row(make_text("Bern", "B6") + make_number(3) + make_number(4), 6) +
                 make_row(make_text("Source: the towns", "B8"), 8)),
      ElementsAre("town|low|high", "Oslo||2", "Bern|3|4"));
  EXPECT_EQ(report.header_row, 3);
  EXPECT_EQ(report.notes.count, 2);
}

TEST_F(Xlsx, DistantCellAddsOneColumnAndLosesNoRow) {
  EXPECT_THAT(
      read_lines(
          make_row(make_text("a") + make_text("b")) + make_row(make_number(1) + make_number(2)) +
          make_row(make_number(3) + make_number(4) + make_number(5, "XFD1048576"), 1'048'576)),
      ElementsAre("a|b|column_3", "1|2|", "3|4|5"));
  EXPECT_THAT([&] { read_lines(make_row(make_number(1, "ZZZZZZZZZZZZZZZZ1"))); },
              throws_input_error("past column XFD"));
}

TEST_F(Xlsx, LongSheetIsReadInParts) {
  std::string rows = make_row(make_text("id") + make_text("name"));
  std::vector<std::string> expected{"id|name"};
  std::string strings;
  for (int i = 0; i < 5000; ++i) {
    const std::string name(i % 37, 'n');
    strings += "<si><t>" + name + "</t></si>";
    rows += make_row(make_number(i) +
                     (i % 2 == 0 ? make_text(name) : fmt::format(R"(<c t="s"><v>{}</v></c>)", i)));
    expected.push_back(fmt::format("{}|{}", i, name));
  }
  entries["xl/strings.xml"] = "<sst>" + strings + "</sst>";
  EXPECT_EQ(read_lines(rows), expected);
  for (const bool in_parallel : {false, true}) {
    const PartCollector table = read_table("", {4096, in_parallel});
    EXPECT_GT(table.part_count(), 10);
    EXPECT_EQ(table.to_lines(), expected);
  }
}

TEST_F(Xlsx, NonWorkbookFilesAreRejectedWithReason) {
  EXPECT_THAT(make_read_call(""), throws_input_error("empty file"));
  EXPECT_THAT(make_read_call("a,b\n1,2\n"), throws_input_error("not an .xlsx workbook"));
  EXPECT_THAT(make_read_call("\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"),
              throws_input_error("encrypted workbook or an old .xls"));
  entries.erase("_rels/.rels");
  EXPECT_THAT(make_read_call(save_to_bytes()), throws_input_error("a zip file, but not"));
}

TEST_F(Xlsx, CorruptWorkbookIsRejected) {
  EXPECT_THAT(make_read_call(save_to_bytes().substr(0, 300)), throws_input_error("zip directory"));
  EXPECT_THAT([&] { read_lines("<row><c><v>1</c></row>"); }, throws_input_error("not well formed"));
  EXPECT_THAT([&] { read_cell(make_text("caf\xE9")); }, throws_input_error("not UTF-8"));
  for (const char* suffix : {"", "<row><c>", "<row r=\"", "<!--"}) {
    entries["xl/sheets/one.xml"] = "<worksheet><sheetData>" + make_row(make_text("a")) + suffix;
    EXPECT_THAT(make_read_call(save_to_bytes()), throws_input_error("cut short")) << suffix;
  }
}

TEST_F(Xlsx, ExpansionIsLimitedRegardlessOfDeclaredSize) {
  entries["xl/sheets/one.xml"] = make_sheet(repeat_text("<a/>" + std::string(1 << 20, ' '), 65));
  std::string bytes = save_to_bytes();
  EXPECT_THAT(make_read_call(bytes), throws_input_error("expands past"));
  // A zip directory entry stores the uncompressed size 22 bytes before the name.
  bytes.replace(bytes.rfind("xl/sheets/one.xml") - 22, 4, std::string("\x10\0\0\0", 4));
  EXPECT_THAT(make_read_call(bytes),
              testing::AnyOf(throws_input_error("expands past"), throws_input_error("damaged")));
}

TEST_F(Xlsx, ASharedStringCountsEachTimeItIsUsed) {
  entries["xl/strings.xml"] = "<sst><si><t>" + std::string(1 << 20, 'x') + "</t></si></sst>";
  EXPECT_THAT([&] { read_lines(repeat_text(make_row(R"(<c t="s"><v>0</v></c>)"), 100)); },
              throws_input_error("expands past"));
}

}  // namespace
}  // namespace lakelift
