#include <array>

#include <fmt/format.h>

#include "base/random.h"
#include "io/json/json_format.h"
#include "io/limits.h"
#include "io/part_collector.h"
#include "support/test_directory.h"

namespace lakelift {
namespace {

using testing::ElementsAre;

PartCollector read_table(std::string_view text, PartSize size = {},
                         const TableFormat& format = json_format) {
  const TestDirectory scratch;
  PartCollector table;
  format.read({scratch.write_file("table", text)}, size, table.make_sink());
  return table;
}

std::vector<std::string> read_lines(std::string_view text) { return read_table(text).to_lines(); }

auto make_read_call(std::string text) {
  return [text = std::make_shared<std::string>(std::move(text))] { read_table(*text); };
}

TEST(Json, LinesAnArrayAndAWrappedArrayAreTheSameTable) {
  for (const char* text : {"{\"a\":1,\"b\":\"x\"}\r\n\r\n{\"b\":\"y\",\"a\":2}\r\n",
                           "\ufeff[\n {\"a\": 1,\n  \"b\": \"x\"},\n {\"a\": 2, \"b\": \"y\"}\n]",
                           R"({"n":2,"data":[{"a":1,"b":"x"},{"a":2,"b":"y"}],"tags":[]})"}) {
    EXPECT_THAT(read_lines(text), ElementsAre("a|b", "1|x", "2|y")) << text;
  }
}

TEST(Json, CommentsFencesAndTrailingCommasAreIgnored) {
  for (const char* text : {"// made by hand\n[{\"a\":1,}, /* two */ {\"a\":2},\n]\n// end",
                           "```json\n{\"a\":1} // one\n{\"a\":2} // two\n```\n"}) {
    EXPECT_THAT(read_lines(text), ElementsAre("a", "1", "2")) << text;
  }
}

TEST(Json, NumbersKeepTheirRawText) {
  EXPECT_THAT(read_lines(R"([{"a":9007199254740993,"b":123456789012345678901234567890},
                           {"a":1.50,"b":-0},{"a":1E+999,"b":true}])"),
              ElementsAre("a|b", "9007199254740993|123456789012345678901234567890", "1.50|-0",
                          "1E+999|true"));
}

TEST(Json, NullAndPythonsNonFiniteNumbersAreMissing) {
  EXPECT_THAT(read_lines(R"([{"a":null,"b":NaN,"c":Infinity,"d":-Infinity,"e":"NaN"},{}])"),
              ElementsAre("a|b|c|d|e", "||||NaN", "||||"));
}

TEST(Json, ObjectsFlattenAndArraysStayJson) {
  EXPECT_THAT(
      read_lines(R"([{"p":{"q":{"r":1},"s":2},"t":[1.0, "a\"\n\u0001", {"k":[null]}, []]}])"),
      ElementsAre("p.q.r|p.s|t", R"(1|2|[1.0,"a\"\n\u0001",{"k":[null]},[]])"));
}

TEST(Json, EscapesBecomeUtf8) {
  EXPECT_THAT(read_lines(R"([{"caf\u00e9":"\ud83d\ude00"},{"café":"\ud83d!"}])"),
              ElementsAre("café", "😀", "\ufffd!"));
}

TEST(Json, NamesAreDistinctAndARepeatedKeyKeepsItsLastValue) {
  EXPECT_THAT(read_lines(R"([{"":1,"a":2," a":3,"a":4}])"), ElementsAre("column_1|a|a_2", "1|4|3"));
}

TEST(Json, NewKeyInLaterPartDoesNotRenameEarlierColumns) {
  const PartCollector table = read_table(R"({"":1} {"":2} {"column_1":3})", {.bytes = 1});
  EXPECT_EQ(table.part_count(), 3);
  EXPECT_THAT(table.to_lines(), ElementsAre("column_1|column_1_2", "1|", "2|", "|3"));
}

TEST(Json, TokensMaySpanChunkBoundaries) {
  const std::string text =
      R"({"key":"a\u00e9\ud83d\ude00","n":-12.50e+3,"i":18446744073709551616,"j":-7,"z":0,)"
      R"("x":NaN,"y":-Infinity,"t":false} {"n":[1,null]})";
  const std::vector<std::string> expected = read_lines(text);
  for (std::size_t split_offset = 1; split_offset < text.size(); ++split_offset) {
    EXPECT_EQ(read_lines(std::string((64 << 10) - split_offset, '\n') + text), expected)
        << split_offset;
  }
}

TEST(Json, SingleObjectIsOneRowOnlyInJsonLines) {
  const std::string text = "{\"id\":7}\n";
  EXPECT_THAT(read_table(text, {}, json_lines_format).to_lines(), ElementsAre("id", "7"));
  EXPECT_THAT(make_read_call(text),
              throws_input_error("not a list of records, but a single object"));
}

TEST(Json, OtherShapesAreNotListsOfRecords) {
  for (const char* text :
       {"[1,2]", "[[1],[2]]", "7", R"("text")", R"([{"a":1},null])", R"({"a":[{"b":1},2]})",
        R"({"a":[{"b":1}],"c":[{"d":1}]})", R"({"name":"a package of ours","by":[{"n":"x"}]})"}) {
    EXPECT_THAT(make_read_call(text), throws_input_error("not a list of records")) << text;
  }
  EXPECT_THAT(make_read_call(" \n"), throws_input_error("empty file"));
  EXPECT_THAT(make_read_call("[]"), throws_input_error("no records"));
  EXPECT_THAT(make_read_call("[{},{}]"), throws_input_error("records are empty"));
}

TEST(Json, SyntaxErrorsNameTheLine) {
  EXPECT_THAT(make_read_call("{\"a\":1}\n\n{\"a\":,}\n"),
              throws_input_error("line 3 is not valid JSON"));
  EXPECT_THAT(make_read_call("[{\"a\":1},\r\n{'a':2}]"),
              throws_input_error("line 2 is not valid JSON"));
  EXPECT_THAT(make_read_call("{\"a\":1}\n{\"a\":2"),
              throws_input_error("starts on line 2 is cut short"));
}

// Returns a record with keys in any order, and strings and arrays that resemble record boundaries.
std::string make_random_record(Random& random) {
  constexpr auto kValues =
      std::to_array<const char*>({"1", "null", "2.50", R"("x},{")", R"({"a":7})",
                                  R"([{"a":1},{"a":2}])", "/* },{\"a\": */ 3", "\n4"});
  std::string record = "{";
  for (std::size_t key_count = random.next_index(5), key = random.next_index(4) / 3; key_count > 0;
       --key_count) {
    record += fmt::format("\"{:c}\":{},", 'a' + key, kValues[random.next_index(kValues.size())]);
    key = random.next_index(40) == 0 ? random.next_index(26) : (key + 1) % 26;
  }
  return record + "}";
}

std::string make_random_json(Random& random) {
  const bool is_array = random.next_index(2) == 0;
  const auto separators = is_array
                              ? std::array{",", ",\n", " , ", "]\n[", ", /* {} ,{\"a\":0} */"}
                              : std::array{"\n", "\r\n", "", "\n[{}]\n", "\n``` {} {\"a\":0}\n"};
  std::string text = is_array ? "[{\"a\":0}" : "{\"a\":0}";
  for (int i = 0; i < 150; ++i)
    text += separators[random.next_index(random.next_index(8) == 0 ? 5 : 3)] +
            make_random_record(random);
  text += is_array ? "]" : "";
  if (random.next_index(3) == 0)
    text.at(text.size() - 1 - random.next_index(text.size() / 2)) = ',';
  return text;
}

TEST(Json, ParallelParseMatchesSerialRowsAndErrors) {
  const auto collect_result = [](const std::string& text,
                                 PartSize size) -> std::vector<std::string> {
    try {
      return read_table(text, size).to_lines();
    } catch (const InputError& error) {
      return {error.what()};
    }
  };
  Random random(1);
  for (int iteration = 0; iteration < 200; ++iteration) {
    const std::string text = make_random_json(random);
    const PartSize blocks{.bytes = 20 + random.next_index(500), .in_parallel = true};
    ASSERT_EQ(collect_result(text, blocks), collect_result(text, {})) << blocks.bytes << '\n'
                                                                      << text;
  }
}

TEST(Json, CommentMaySpanChunkBoundaries) {
  const std::string comment = "// " + std::string(200'000, 'x');
  EXPECT_THAT(read_lines(comment + "\n{\"a\":1}\n{\"a\":2}"), ElementsAre("a", "1", "2"));
}

TEST(Json, DepthIsLimited) {
  const auto make_nested = [](std::size_t depth) {
    return "{}" + repeat_text("{\"a\":", depth) + "1" + repeat_text("}", depth);
  };
  EXPECT_EQ(read_lines(make_nested(kMaxJsonDepth)).back(), "1");
  EXPECT_THAT(make_read_call(make_nested(kMaxJsonDepth + 1)),
              throws_input_error("limit of 64 levels"));
}

TEST(Json, CellsColumnsAndNullPaddingAreLimited) {
  const std::string half(kMaxCellBytes / 2 + 1, 'x');
  EXPECT_THAT(make_read_call(fmt::format(R"([{{"a":"{0}{0}"}}])", half)),
              throws_input_error("a cell is over"));
  EXPECT_THAT(make_read_call(fmt::format(R"([{{"a":["{0}","{0}"]}}])", half)),
              throws_input_error("a cell is over"));

  std::string wide = "[{";
  for (std::size_t i = 1; i < kMaxColumnCount; ++i) wide += fmt::format("\"{}\":1,", i);
  EXPECT_THAT(make_read_call(wide + R"("a":1,"b":1}])"), throws_input_error("columns"));
  EXPECT_THAT(make_read_call(wide + "\"a\":1}" + repeat_text(",{}", 5000) + "]"),
              throws_input_error("expands"));
}

}  // namespace
}  // namespace lakelift
