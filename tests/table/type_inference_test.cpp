#include <cmath>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <gmock/gmock.h>

#include "base/random.h"
#include "table/column_type.h"
#include "table/dictionary_column.h"
#include "table/number.h"

namespace lakelift {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Cells = std::vector<std::string_view>;
constexpr DecimalMark kPoint = DecimalMark::point;
constexpr DecimalMark kComma = DecimalMark::comma;

TEST(Number, ParsesCommonFormats) {
  const std::vector<std::pair<std::string_view, double>> cases{{"1352", 1352},
                                                               {"1,352.5", 1352.5},
                                                               {"$1,352", 1352},
                                                               {"67.3%", 67.3},
                                                               {"1e+05", 1e5},
                                                               {"+5", 5},
                                                               {".5", 0.5},
                                                               {"1 352", 1352},
                                                               {"1'352", 1352},
                                                               {"1\u00a0352", 1352},
                                                               {"12,34,567", 1234567},
                                                               {"−5", -5},
                                                               {"(1,352)", -1352},
                                                               {"($5)", -5},
                                                               {"$ (5.00)", -5},
                                                               {"-$5", -5},
                                                               {"$-5", -5},
                                                               {"5-", -5},
                                                               {"5 EUR", 5},
                                                               {"－１２．５", -12.5},
                                                               {"12.5**", 12.5},
                                                               {"658466(r38264)", 658466},
                                                               {"12 (p)", 12},
                                                               {"1,352 [p]", 1352}};
  for (const auto& [cell, value] : cases) EXPECT_EQ(parse_number(cell, kPoint), value) << cell;
  EXPECT_EQ(parse_number("1.352,5", kComma), 1352.5);
  EXPECT_EQ(parse_number("-0,5 %", kComma), -0.5);
}

TEST(Number, RejectsCodesRangesAndMalformedGroups) {
  for (const char* cell : {"1,35", "0,352", "1234,567", "1.2.3", "5-7", "--5", "(-5)", "0x10",
                           "5 km", "inf", "nan", "1e999", "555 1234", "$", "1(a)", "2*3"}) {
    EXPECT_EQ(parse_number(cell, kPoint), std::nullopt) << cell;
  }
}

TEST(Number, FormatsAsShortestText) {
  EXPECT_EQ(format_number(1352), "1352");
  EXPECT_EQ(format_number(0.1), "0.1");
  EXPECT_EQ(format_number(*parse_number("-0.0", kPoint)), "0");
}

TextRows make_single_column(const Cells& cells) {
  TextRows rows;
  for (const std::string_view cell : cells) {
    rows.add_cell(cell);
    rows.end_row();
  }
  return rows;
}

// Returns the column's kind followed by each parsed value, with "_" for null.
std::string format_column(const Cells& cells, const ColumnType& type) {
  const TextRows rows = make_single_column(cells);
  const DictionaryColumn dictionary = dictionary_encode(rows, 0);
  std::string text = std::string(to_string(type.kind)) + ":";
  for (const std::uint32_t code : dictionary.row_codes) {
    const double number = type.parse_numbers(dictionary)[code];
    std::string value(type.get_texts(dictionary)[code]);
    if (type.kind != ColumnKind::text) value = std::isnan(number) ? "" : format_number(number);
    text += " " + (value.empty() ? "_" : value);
  }
  return text;
}

// Returns the first column's type, and checks that adding one row at a time gives the same result.
ColumnType infer_first_type(const std::vector<Cells>& columns, bool prefers_decimal_comma = false) {
  std::vector<TypeInferrer> single_part(columns.size());
  std::vector<TypeInferrer> by_row(columns.size());
  for (std::size_t c = 0; c < columns.size(); ++c) {
    single_part[c].add(dictionary_encode(make_single_column(columns[c]), 0));
    for (const std::string_view cell : columns[c]) {
      by_row[c].add(dictionary_encode(make_single_column({cell}), 0));
    }
  }
  const ColumnType type = resolve_column_types(single_part, prefers_decimal_comma).front();
  const ColumnType other = resolve_column_types(by_row, prefers_decimal_comma).front();
  EXPECT_EQ(format_column(columns[0], type), format_column(columns[0], other));
  EXPECT_EQ(type.can_be_key, other.can_be_key);
  EXPECT_EQ(type.format_warning(), other.format_warning());
  return type;
}

ColumnType infer_column_type(const Cells& cells) {
  return infer_first_type(std::vector<Cells>(1, cells));
}

std::string infer_and_format(const Cells& cells) {
  return format_column(cells, infer_column_type(cells));
}

TEST(ColumnType, NullMarkersKeepColumnNumeric) {
  for (const char* marker :
       {"",  "-",  "n/a", "s",   "(X)", "..", "NA",  "#DIV/0!",       "<5",  "<.05",  ">=95%",
        "m", "'-", ":",   ": c", "[x]", "—",  "Inf", "Not available", "\\N", " $-   "}) {
    EXPECT_EQ(infer_and_format({"1", marker, "2.5", marker}), "number: 1 _ 2.5 _") << marker;
  }
}

TEST(ColumnType, TextTreatsOnlyStandardMarkersAsNull) {
  EXPECT_EQ(infer_and_format({"red", "-", "none", "NULL", "NA"}), "text: red - none _ _");
  EXPECT_EQ(infer_and_format({"DE", "NA", "FR", "NA"}), "text: DE NA FR NA");
  EXPECT_EQ(infer_and_format({"1", "2", ">2"}), "text: 1 2 >2");
  EXPECT_EQ(infer_and_format({"S", "N", "1", "1", "1"}), "text: S N 1 1 1");
}

TEST(ColumnType, LastRowAffectsType) {
  Cells cells(5000, "7");
  cells.emplace_back("about 12");
  TypeInferrer inferrer;
  inferrer.add(dictionary_encode(make_single_column(cells), 0));

  const ColumnType type = inferrer.infer_type(kPoint, false);

  EXPECT_EQ(type.kind, ColumnKind::text);
  EXPECT_THAT(type.format_warning(), HasSubstr("because of \"about 12\""));
}

TEST(ColumnType, SentinelsBecomeNullWithWarning) {
  EXPECT_EQ(infer_and_format({"31000", "-666666666", "52000", "-666666666"}),
            "number: 31000 _ 52000 _");
  EXPECT_EQ(infer_and_format({"-3", "-9999", "4", "-9999.0"}), "number: -3 _ 4 _");
  EXPECT_EQ(infer_and_format({"18", "999", "90", "999"}), "number: 18 _ 90 _");
  EXPECT_EQ(infer_column_type({"0", "1", "-9999", "-9999"}).format_warning(),
            "-9999 is read as missing");
}

TEST(ColumnType, PlausibleValuesAreNotSentinels) {
  EXPECT_EQ(infer_and_format({"5", "999", "249", "999"}), "number: 5 999 249 999");
  EXPECT_EQ(infer_and_format({"1", "2", "-9999"}), "number: 1 2 -9999");
  EXPECT_EQ(infer_and_format({"-80", "-99", "40", "-99"}), "number: -80 -99 40 -99");
  const Cells grouped{"1.352", "999", "2.400", "999"};
  EXPECT_EQ(format_column(grouped, infer_first_type({grouped}, true)), "number: 1352 999 2400 999");
}

TEST(ColumnType, IdsThatWouldMergeAsNumbersAreText) {
  EXPECT_EQ(infer_and_format({"9007199254740993", "1"}), "text: 9007199254740993 1");
  EXPECT_EQ(infer_and_format({"7", "12", "007"}), "text: 7 12 007");
  EXPECT_EQ(infer_and_format({"01001", "=\"01003\"", "56045"}), "number: 1001 1003 56045");
}

TEST(ColumnType, RangesAndListsThatResembleNumbersAreText) {
  EXPECT_EQ(infer_and_format({"1935-", "1940-"}), "text: 1935- 1940-");
  EXPECT_EQ(infer_and_format({"1935-", "1940"}), "number: -1935 1940");
  EXPECT_EQ(infer_and_format({"008", "356,064", "840"}), "text: 008 356,064 840");
  EXPECT_EQ(infer_and_format({"0", "356,064", "840"}), "number: 0 356064 840");
}

TEST(ColumnType, SingleTotalLabelKeepsColumnNumeric) {
  EXPECT_EQ(infer_and_format({"2001", "2002", "Total"}), "number: 2001 2002 _");
  EXPECT_EQ(infer_and_format({"1", "Total", "2", "Total"}), "text: 1 Total 2 Total");
}

TEST(ColumnType, LargeRoundedValuesAreNumbers) {
  EXPECT_EQ(infer_and_format({"12300000000000000", "5"}), "number: 1.23e+16 5");
  EXPECT_EQ(infer_and_format({"12345678901234568", "0.5"}), "number: 1.2345678901234568e+16 0.5");
}

TEST(ColumnType, OtherColumnsOverrideDelimiterForDecimalMark) {
  const Cells ambiguous{"1.352", "7"};
  EXPECT_EQ(format_column(ambiguous, infer_first_type({ambiguous})), "number: 1.352 7");
  EXPECT_EQ(format_column(ambiguous, infer_first_type({ambiguous, {"0,5"}})), "number: 1352 7");
  EXPECT_EQ(infer_and_format({"1.352", "7", "1.200.000"}), "number: 1352 7 1200000");
  EXPECT_EQ(format_column(ambiguous, infer_first_type({ambiguous, {"0.5"}}, true)),
            "number: 1.352 7");
  EXPECT_THAT(infer_first_type({ambiguous, {"0,5"}}, true).format_warning(), IsEmpty());
  EXPECT_THAT(infer_first_type({ambiguous}, true).format_warning(), HasSubstr("two ways"));
}

TEST(ColumnType, RareCommaIsListSeparatorUnlessTableHasDecimalCommas) {
  const Cells cells{"1", "2", "3", "4", "14,15"};
  EXPECT_EQ(infer_and_format(cells), "text: 1 2 3 4 14,15");
  EXPECT_EQ(format_column(cells, infer_first_type({cells}, true)), "number: 1 2 3 4 14.15");
  EXPECT_EQ(format_column(cells, infer_first_type({cells, {"0,5"}})), "number: 1 2 3 4 14.15");
}

TEST(ColumnType, FractionalValuesCannotBeKeys) {
  EXPECT_TRUE(infer_column_type({"4.0", "5.0"}).can_be_key);
  EXPECT_FALSE(infer_column_type({"0.7312", "1"}).can_be_key);
  Cells mostly_zero(50, "0");
  mostly_zero.emplace_back("0.25");
  EXPECT_FALSE(infer_column_type(mostly_zero).can_be_key);
}

TEST(DictionaryColumn, TrimsAndCountsValues) {
  const TextRows rows =
      make_single_column({" a", "a\u00a0", "", "a long raw value", "a long raw value "});

  const DictionaryColumn cells = dictionary_encode(rows, 0);

  EXPECT_THAT(cells.raw_values, ElementsAre("", "a", "a long raw value"));
  EXPECT_THAT(cells.row_counts, ElementsAre(1, 2, 2));
  EXPECT_THAT(cells.row_codes, ElementsAre(1, 1, 0, 2, 2));
}

TEST(DictionaryColumn, MatchesStdMapAcrossRehashes) {
  Random random(3);
  for (const std::size_t letters : {2, 200}) {
    std::vector<std::string> texts(6000);
    for (std::string& text : texts) {
      for (std::size_t n = random.next_index(13) + letters / 50; n > 0; --n) {
        text += static_cast<char>('>' + random.next_index(std::min<std::size_t>(letters, 60)));
      }
    }
    const TextRows rows = make_single_column({texts.begin(), texts.end()});
    const DictionaryColumn cells = dictionary_encode(rows, 0);
    std::map<std::string, std::size_t> codes{{"", 0}};
    for (std::size_t row = 0; row < texts.size(); ++row) {
      ASSERT_EQ(cells.row_codes[row], codes.emplace(texts[row], codes.size()).first->second);
      ASSERT_EQ(cells.raw_values[cells.row_codes[row]], texts[row]);
    }
  }
}

// Small parts are processed serially, so they are the reference for the parallel path.
TEST(TypeInferrer, ParallelResultMatchesSerialResult) {
  const std::vector<Cells> edge_cases{
      {},          {"2.5"},   {"2,5"},        {"1.352", "2,5"},
      {"007"},     {"1935-"}, {"-99999999"},  {"NA", "s"},
      {"unusual"}, {"1,352"}, {"2012-04-03"}, {"90071992547409931"}};
  std::vector<std::string> numbers(100'000);
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = std::to_string(i);
  for (const Cells& edge_case : edge_cases) {
    Cells column(numbers.begin(), numbers.end());
    for (std::size_t i = 0; i < edge_case.size(); ++i) column[40'000 * (i + 1)] = edge_case[i];
    const auto infer_with_part_size = [&](std::size_t size) {
      TypeInferrer inferrer;
      for (auto part = column.begin(); part != column.end(); part += size) {
        DictionaryColumn cells{{""}, std::vector<std::uint32_t>(size + 1, 2)};
        cells.raw_values.insert(cells.raw_values.end(), part, part + size);
        inferrer.add(cells);
      }
      const ColumnType type = inferrer.infer_type(kPoint, false);
      return std::tuple(type.kind, type.mark, type.can_be_key, type.null_markers,
                        type.format_warning(), inferrer.is_mark_ambiguous());
    };
    EXPECT_EQ(infer_with_part_size(100'000), infer_with_part_size(10'000))
        << testing::PrintToString(edge_case);
  }
}

}  // namespace
}  // namespace lakelift
