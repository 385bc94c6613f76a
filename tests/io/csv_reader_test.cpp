#include "io/csv/csv_reader.h"

#include <cstddef>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <zlib-ng.h>

#include "io/csv/tokenizer.h"
#include "io/limits.h"
#include "io/part_collector.h"
#include "io/source.h"
#include "support/test_directory.h"

namespace lakelift {
namespace {

using Lines = std::vector<std::string>;
using namespace std::string_literals;

struct DelimitedCase {
  std::string_view description;
  std::string text;
  Lines expected{};
};

class Delimited : public testing::Test {
 protected:
  Lines read_lines(std::string_view text, PartSize size = {}, const std::string& name = "t.csv") {
    TableSource source = resolve_table_source(scratch_.write_file(name, text));
    source.encoding = encoding_;
    PartCollector collector;
    report_ = read_parts(source, size, collector.make_sink());
    return collector.to_lines();
  }

  // Reads each case in one part, one row at a time, and in parallel blocks. A case with no expected
  // lines must give `fallback`.
  void expect_cases(const std::vector<DelimitedCase>& cases, const Lines& fallback = {}) {
    for (const auto& [description, text, expected] : cases) {
      EXPECT_EQ(read_lines(text), expected.empty() ? fallback : expected) << description;
      EXPECT_EQ(read_lines(text, {1}), expected.empty() ? fallback : expected)
          << description << ", in parts";
      EXPECT_EQ(read_lines(text, {7, true}), expected.empty() ? fallback : expected)
          << description << ", in parallel";
    }
  }

  void expect_error(std::string_view text, const std::string& reason, PartSize size = {}) {
    const TableSource source = resolve_table_source(scratch_.write_file("t.csv", text));
    EXPECT_THAT([&] { read_parts(source, size, [](const TextTable&, bool) {}); },
                throws_input_error(reason));
  }

  std::string gzip_text(std::string_view text, std::size_t count = 1) {
    const auto path = scratch_.path() / "packed";
    gzFile file = zng_gzopen(path.c_str(), "wb");
    zng_gzwrite(file, text.data(), text.size());
    zng_gzclose(file);
    File compressed = File::open_for_reading(path);
    return repeat_text(compressed.read_at(0, compressed.size()), count);
  }

  TestDirectory scratch_;
  std::string encoding_;
  ReadReport report_;
};

const std::string header_line = "town,people,area\n";
const std::string data_lines = "Oslo,709,454\nLima,9750,2672\n";
const Lines expected_towns{"town|people|area", "Oslo|709|454", "Lima|9750|2672"};

std::string encode_utf16(std::string_view ascii) {
  std::string text = "\xFF\xFE";
  for (const char c : ascii) text += {c, '\0'};
  return text;
}

TEST_F(Delimited, DialectAndEncodingVariantsGiveTheSameTable) {
  expect_cases({{"clean", header_line + data_lines},
                {"UTF-8 BOM", "\ufeff" + header_line + data_lines},
                {"UTF-16", encode_utf16(header_line + data_lines)},
                {"gzip", gzip_text(header_line + data_lines)},
                {"mixed line ends", "town,people,area\r\nOslo,709,454\rLima,9750,2672"},
                {"doubled CR", "town,people,area\r\r\nOslo,709,454\r\r\nLima,9750,2672\r\r\n"},
                {"DOS end mark", header_line + data_lines + "\x1a"},
                {"tabs", "town\tpeople\tarea\nOslo\t709\t454\nLima\t9750\t2672\n"},
                {"semicolons", "town;people;area\nOslo;709;454\nLima;9750;2672\n"},
                {"pipes", "town|people|area\nOslo|709|454\nLima|9750|2672\n"},
                {"sep line", "sep=^\ntown^people^area\nOslo^709^454\nLima^9750^2672\n"},
                {"quotes", "\"town\", \"people\" ,area\n\"Oslo\",\"709\",454\nLima,9750,\"2672\""},
                {"single quotes", "'town','people','area'\n'Oslo',709,454\n'Lima','9750',2672\n"},
                {"last delimiter", "town,people,area,\nOslo,709,454,\nLima,9750,2672,\n"},
                {"last delimiter in rows", header_line + "Oslo,709,454,\nLima,9750,2672,\n"},
                {"spaces in names", " town ,people , area\n" + data_lines}},
               expected_towns);
}

TEST_F(Delimited, TitlesAndNotesAreSkipped) {
  expect_cases(
      {{"title", "Towns\n" + header_line + data_lines},
       {"padded title", "Towns,,\n,,\n" + header_line + data_lines},
       {"title with commas", "Two towns, large and small, 2020\n" + header_line + data_lines},
       {"export details", "Exported by,Ann\nRows,2\n\n" + header_line + data_lines},
       {"labeled details", "Year:,2020,\nUnit:,thousands,\n" + header_line + data_lines},
       {"group names", ",Size,\n" + header_line + data_lines},
       {"comments",
        repeat_text("# one, two\n", 500) + header_line + "# more\n" + data_lines + "#the end\n"},
       {"commented header", "# made by a script\n# " + header_line + data_lines},
       {"code fence", "```csv\n" + header_line + data_lines + "```\n"},
       {"units", header_line + ",thousands,km2\n" + data_lines},
       {"long labels", header_line + "Name of town,Residents,Land area\n" + data_lines},
       {"empty rows", "\n" + header_line + "Oslo,709,454\n,,\n  \nLima,9750,2672\n\n,,\n"},
       {"joined files", header_line + "Oslo,709,454\n\ufeff" + header_line + "Lima,9750,2672\n"},
       {"source", header_line + data_lines + "Source: a census, 2020\nFigures are rounded\n"},
       {"labeled source", header_line + data_lines + "Source:,a census,\n"},
       {"stamp", header_line + data_lines + "Generated on 2020-05-01,,\n"},
       {"dashes for units", header_line + ",-,-\n" + data_lines},
       {"sqlcmd", header_line + "----,------,----\n" + data_lines + "\n(2 rows affected)\n"},
       {"psql", "town|people|area\n----+------+----\nOslo|709|454\nLima|9750|2672\n(2 rows)"},
       {"ruled footer", header_line + data_lines + "---\nQuery Parameters:\nGroup By: Town\n---\n"},
       {"star", header_line + data_lines + "*Provisional figures\n"},
       {"close sentence", header_line + data_lines + "Figures are rounded to whole numbers\n"},
       {"sentence", header_line + data_lines + ",,\nAll figures are for 2020,,\n"}},
      expected_towns);
}

TEST_F(Delimited, SkippedRowsAreReported) {
  EXPECT_EQ(read_lines("Towns\n\n" + header_line + data_lines + "Rome,2,748,1285\nNote: rounded\n"),
            expected_towns);
  EXPECT_EQ(report_.header_row, 3);
  EXPECT_EQ(report_.notes.count, 2);
  EXPECT_EQ(report_.notes.first_row, "Towns");
  EXPECT_EQ(report_.overlong.count, 1);
  EXPECT_EQ(report_.overlong.first_row, "Rome | 2 | 748 | 1285");
}

TEST_F(Delimited, KeyOnlyRowIsKeptAtAnyPosition) {
  const std::string films = "Gone with the Wind,238,1939\nUp,96,2009\nJaws,124,1975\n";
  for (const std::string key :
       {"Notes from the Underground", "Source Code", "Alien: Covenant", "#Alive", "#1 Cheerleader",
        "End of the Road", "**NSYNC", "It's a Wonderful Life", "Generated", "12"}) {
    for (const std::string& row : {key + ",,\n", key + "\n", "\n" + key + ",,\n"}) {
      EXPECT_EQ(read_lines(fmt::format("film,minutes,year\n{}{}", row, films)).at(1), key + "||")
          << row;
      EXPECT_EQ(read_lines(fmt::format("film,minutes,year\n{}{}", films, row)).back(), key + "||")
          << row;
    }
  }
}

TEST_F(Delimited, RowsThatResembleHeadersOrNotesAreKept) {
  expect_cases({
      {"text in numeric columns",
       "k,a,b\nx1,TBD,TBD\nx2,1,2\nx3,3,4\n",
       {"k|a|b", "x1|TBD|TBD", "x2|1|2", "x3|3|4"}},
      {"text after an empty line",
       "k,a\nx1,1\n\nx2,TBD\nx3,3\nx4,4\n",
       {"k|a", "x1|1", "x2|TBD", "x3|3", "x4|4"}},
      {"no header, sparse start",
       "DE,,\nFR,1,2\nUS,5,3\n",
       {"column_1|column_2|column_3", "DE||", "FR|1|2", "US|5|3"}},
      {"a long name",
       "k,a\nPeru,1\nSaint Vincent and the Grenadines\n",
       {"k|a", "Peru|1", "Saint Vincent and the Grenadines|"}},
      {"dashes for nulls", "k,a\nx1,1\n-,-\n", {"k|a", "x1|1", "-|-"}},
      {"an apostrophe", "k,a\n'Tis,1\nx,2\n", {"k|a", "'Tis|1", "x|2"}},
      {"hash keys", "tag,n\n#a b,1\n# c,\n", {"tag|n", "#a b|1", "# c|"}},
      {"colors", "#ff0000,1\n#00ff00,5\n", {"column_1|column_2", "#ff0000|1", "#00ff00|5"}},
      {"spaces after commas",
       "k, kind\nUp, toon\n\nGone with the Wind, drama\n",
       {"k|kind", "Up| toon", "Gone with the Wind| drama"}},
      {"one column", "k\na\n\n\n# b\nNote: c\n\n\n", {"k", "a", "", "", "# b", "Note: c"}},
      {"a late cell with no name",
       "k,a,\n" + repeat_text("x,1,\n", 2) + "y,2,late\n",
       {"k|a|column_3", "x|1|", "x|1|", "y|2|late"}},
  });
}

TEST_F(Delimited, HeadersOfRAndPandasAreRead) {
  const Lines expected{"column_1|a|b", "1|p|5", "2|q|7"};
  expect_cases({
      {"write.csv", "\"\",\"a\",\"b\"\n\"1\",\"p\",5\n\"2\",\"q\",7\n", expected},
      {"write.csv2",
       "\"\";\"a\";\"b\"\n\"1\";1,5;2,5\n\"2\";3,5;NA\n",
       {"column_1|a|b", "1|1,5|2,5", "2|3,5|NA"}},
      {"write.table", "\"a\" \"b\"\n\"1\" \"p\" 5\n\"2\" \"q\" 7\n", expected},
      {"write.table with tabs", "a\tb\n1\tp\t5\n2\tq\t7\n", expected},
      {"its escapes", "\"a\",\"b\"\n\"say \\\"hi\\\"\",5\n", {"a|b", "say \"hi\"|5"}},
      {"a Series", ",a\n0,p\n1,q\n", {"column_1|a", "0|p", "1|q"}},
      {"numbered columns", "0,1,2\n5,3,8\n4,9,1\n", {"0|1|2", "5|3|8", "4|9|1"}},
      {"years", "k,1990,2000\nDE,79,82\nFR,58,61\n", {"k|1990|2000", "DE|79|82", "FR|58|61"}},
      {"two rows",
       "id,likes,,\n,tea,milk,rum\n1,yes,no,no\n2,no,no,yes\n",
       {"id|tea|milk|rum", "1|yes|no|no", "2|no|no|yes"}},
      {"no header", "Oslo,709\nLima,9750\n", {"column_1|column_2", "Oslo|709", "Lima|9750"}},
      {"repeated names", "a,a,,a_2\n1,5,3,4\n", {"a|a_3|column_3|a_2", "1|5|3|4"}},
  });
}

TEST_F(Delimited, StrayQuoteIsKeptAsText) {
  EXPECT_EQ(read_lines("k,n\n5\" nail,1\n\"Weird Al\" Y,2\n\"He said \"no\"\",3\n"),
            (Lines{"k|n", "5\" nail|1", "\"Weird Al\" Y|2", "He said \"no\"|3"}));
  EXPECT_EQ(read_lines("k\tn\n\"open\t1\nb\t2\n", {}, "t.tsv"), (Lines{"k|n", "\"open|1", "b|2"}));
}

TEST_F(Delimited, NonUtf8TextRequiresExplicitEncoding) {
  const std::string latin = "k,n\rOslo,1\r\nZ\xFCrich,2\n";
  expect_error(latin, "line 3 is not UTF-8 text; name its encoding, as in --encoding");
  encoding_ = "windows-1252";
  EXPECT_EQ(read_lines(latin).back(), "Zürich|2");
  EXPECT_EQ(read_lines("k,n\nZürich,2\n").back(), "Zürich|2");
}

TEST_F(Delimited, NonTabularInputIsRejectedWithReason) {
  expect_error(" \n\n", "empty file");
  expect_error("\x89PNG\0\0"s, "binary data");
  expect_error("k,n\na\0,1\n"s, "line 2 has a NUL byte");
  expect_error("version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer");
  expect_error("<!DOCTYPE html>\n", "a web page");
  expect_error(gzip_text(header_line + data_lines).substr(0, 30), "cut short");
}

TEST_F(Delimited, UnclosedQuoteErrorReportsLineNumber) {
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    const std::string text = fmt::format("k,n{0}{1}\"b,2{0}", end, repeat_text("a,1" + end, 300));
    expect_error(text, "on line 302 is never closed");
    expect_error(text, "on line 302 is never closed", {64});
  }
  expect_error("k,n\n\"" + std::string(3 * kMaxCellBytes, 'x'),
               "on line 2 is not closed within the limit of 16 MB");
}

TEST_F(Delimited, SingleJsonObjectIsOneRowWithJsonLinesExtension) {
  EXPECT_EQ(read_lines(R"({"a": 1})", {}, "t.NDJSON"), (Lines{"a", "1"}));
}

TEST_F(Delimited, ExceedingAnyLimitThrows) {
  expect_error(std::string(kMaxColumnCount, ',') + "\n", "limit of 50,000 columns");
  expect_error("k\n" + std::string(kMaxCellBytes + 1, 'x'), "cell is over the limit of 16 MB");
  expect_error("k\n1\n" + repeat_text(std::string(15 << 20, 'x') + ",", 5),
               "row is over the limit");
  expect_error(gzip_text(std::string(1 << 20, 'x') + "\n", 70), "200 times its stored size");
}

TEST(ExpansionLimiter, NormalPrefixDoesNotRaiseTheLimit) {
  constexpr std::uint64_t kStart = 1 << 30;
  ExpansionLimiter limiter;
  limiter.check(kStart, 3 * kStart);
  limiter.check(kStart + 1000, 3 * kStart + kExpansionExemptBytes);
  EXPECT_THAT([&] { limiter.check(kStart + 2000, 3 * kStart + kExpansionExemptBytes + 1); },
              throws_input_error("200 times"));
}

TEST_F(Delimited, PaddingIsLimitedOverAllParts) {
  const std::string wide = repeat_text("a,", 9'999) + "a\n" + repeat_text("1,", 9'999) + "1\n";
  expect_error(wide + repeat_text("2\n", 7'000), "shorter than its header", {8'000});
}

// Random delimited text with valid quoting, and the lines that it should parse to.
struct RandomFile {
  RandomFile(std::mt19937& random, char delimiter, std::size_t row_count) {
    const std::vector<std::string> tokens{"a",  "é",  " ",  "\"", ",", ";",
                                          "\t", "\n", "\r", "\\", "#"};
    const std::vector<std::string> line_ends{"\n", "\r\n", "\r"};
    for (std::size_t row = 0; row < row_count; ++row) {
      std::string& line = lines.emplace_back("k");
      text += "k";
      for (int column = 1; column < 3; ++column) {
        std::string cell;
        while (random() % 4 > 0) cell += tokens[random() % tokens.size()];
        line += "|" + cell;
        text += delimiter + quote_cell(cell, delimiter, random() % 2);
      }
      text += line_ends[random() % line_ends.size()];
    }
  }

  static std::string quote_cell(const std::string& cell, char delimiter, bool always_quote) {
    if (!always_quote && cell.find_first_of("\"\r\n"s + delimiter) == std::string::npos)
      return cell;
    std::string quoted = "\"";
    for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
    return quoted + '"';
  }

  std::string text;
  Lines lines;
};

TEST(Tokenizer, RoundTripsForAnyChunkBoundary) {
  std::mt19937 random(1);
  for (int iteration = 0; iteration < 300; ++iteration) {
    const char delimiter = ",;\t"[iteration % 3];
    const RandomFile file(random, delimiter, 20);
    Lines lines;
    for (std::size_t consumed = 0, split_offset = 0; consumed < file.text.size();) {
      split_offset = std::min<std::size_t>(split_offset + 1 + random() % 12, file.text.size());
      TextRows rows(file.text.substr(consumed, split_offset - consumed));
      consumed +=
          tokenize(rows, {delimiter}, {.text_is_complete = split_offset == file.text.size()});
      for (std::size_t row = 0; row < rows.size(); ++row) {
        std::string& line = lines.emplace_back(rows.at(row, 0));
        for (std::size_t i = 1; i < rows.width(row); ++i) line.append("|").append(rows.at(row, i));
      }
    }
    ASSERT_EQ(lines, file.lines) << file.text;
  }
}

TEST_F(Delimited, RandomCellsRoundTripAtAnyPartSize) {
  std::mt19937 random(2);
  for (int iteration = 0; iteration < 60; ++iteration) {
    const char delimiter = ",;\t"[iteration % 3];
    RandomFile file(random, delimiter, 40);
    file.lines.insert(file.lines.begin(), "x|y|z");
    const std::string names{'x', delimiter, 'y', delimiter, 'z', '\n'};
    ASSERT_EQ(read_lines(names + file.text, {1 + random() % 500}), file.lines) << file.text;
    ASSERT_EQ(read_lines(names + file.text, {1 + random() % 200, true}), file.lines) << file.text;
  }
}

// Returns one line per row that `run` produces, or the error message if it throws.
template <typename Tokenize>
Lines collect_result(Tokenize run) try {
  Lines lines;
  run([&](const TextRows& rows, bool /*last*/) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      std::string& line = lines.emplace_back();
      for (std::size_t i = 0; i < rows.width(row); ++i) line.append("|").append(rows.at(row, i));
    }
  });
  return lines;
} catch (const InputError& error) {
  return {error.what()};
}

TEST(Tokenizer, BlocksGiveTheSerialResultEvenForBadQuoting) {
  const Lines tokens{"a",    "long enough to leave a window",
                     ",",    "\t",
                     " ",    "\"",
                     "\"\"", "\\",
                     "\n",   "\n",
                     "\r\n", "\r",
                     ",\"",  "\"\n"};
  std::mt19937 random(3);
  for (int iteration = 0; iteration < 3000; ++iteration) {
    std::string text;
    for (std::size_t n = random() % 80; n > 0; --n) text += tokens[random() % tokens.size()];
    const Dialect dialect{",\t "[iteration % 3], iteration % 2 == 0};
    const Lines serial = collect_result([&](const RowSink& sink) {
      TextRows rows(text);
      tokenize(rows, dialect);
      sink(rows, true);
    });
    std::size_t offset = 0;
    const auto fill = [&](std::string& buffer, std::size_t bytes) {
      while (buffer.size() < bytes && offset < text.size()) buffer += text[offset++];
      return offset < text.size();
    };
    const Lines parallel = collect_result([&](const RowSink& sink) {
      tokenize_in_blocks("", fill, dialect, 1 + random() % 60, sink);
    });
    ASSERT_EQ(parallel, serial) << text;
  }
}

}  // namespace
}  // namespace lakelift
