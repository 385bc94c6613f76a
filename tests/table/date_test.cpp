#include "table/date.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include "table/column.h"
#include "table/key.h"

namespace lakelift {
namespace {

using DateCells = std::vector<std::string_view>;

double parse_seconds(std::string_view cell) { return parse_unambiguous_time(cell).value().seconds; }

// Returns the parsed time in ISO format and its unit, or an empty string if `cell` is not a date.
std::string parse_and_describe(std::string_view cell, DateOrder order = DateOrder::day_first) {
  const auto timestamp = parse_time(cell, order);
  if (!timestamp) return {};
  return format_time(timestamp->seconds, timestamp->unit) + " " +
         std::string(to_string(timestamp->unit));
}

TEST(Date, ParsesCommonFormatsToTheSameKey) {
  const std::vector<std::pair<std::string_view, DateCells>> cases{
      {"2012-04-25 day",
       {"2012-04-25", "2012/4/25", "2012.04.25", "25/4/2012", "25.04.12", "25-04-2012",
        "25 Apr 2012", "April 25, 2012", "25-Apr-12", "25APR2012", "25th of April, 2012",
        "Wed, 25 Apr 2012", "Wednesday, Apr. 25th 2012", "2012-Apr-25"}},
      {"2012-04-25T22:00:00 instant",
       {"2012-04-25T22:00:00", "2012-04-25 22:00", "2012-04-25T22:00:00.000Z", "20120425T220000Z",
        "2012-04-25T18:00:00-04:00", "2012-04-26 03:30:00 +0530", "2012-04-25 22:00:00+00",
        "25/4/12 10:00 PM", "25/4/2012, 10:00:00\u202fp.m.", "Wed, 25 Apr 2012 22:00:00 GMT",
        "Wed Apr 25 22:00:00 +0000 2012", "25APR2012:22:00:00", "2012-04-25 22:00:00 +0000 UTC",
        "April 26, 2012 at 12:00 AM GMT+2"}},
      {"2012-04-25T12:00:00 hour", {"2012-04-25T12", "25 Apr 2012 12pm"}},
      {"2012-04-26T00:00:00 instant", {"2012-04-25T24:00", "2012-04-25 23:59:60"}},
      {"1969-12-31T23:59:59.250 instant", {"1969-12-31T23:59:59.25", "31/12/69 23:59:59,250"}},
      {"2012-04-25T10:00:00.000001 instant", {"2012-04-25T10:00:00.0000019999"}},
      {"2012-09-01 month",
       {"2012-09", "2012/09", "9/2012", "Sept 2012", "2012M09", "2012 SEP", "Sep-12"}},
      {"2012-10-01 quarter", {"2012Q4", "2012-Q4", "2012 q4", "Q4 2012"}},
      {"1947-06-17 day", {"17/6/47"}},
      {"0987-12-31 day", {"0987-12-31"}}};
  for (const auto& [expected, cells] : cases) {
    for (const std::string_view cell : cells) {
      ASSERT_EQ(parse_and_describe(cell), expected) << cell;
      EXPECT_EQ(make_text_key(cell), make_date_key(parse_seconds(cells[0]))) << cell;
    }
  }
  EXPECT_EQ(parse_seconds("2012-04-03T23:30:00-04:00"), 1333510200);
  EXPECT_EQ(format_time(parse_seconds("9999-12-31 23:59:59.999999"), TimeUnit::day), "9999-12-31");
}

TEST(Date, RejectsNumbersCodesVersionsScoresAndRanges) {
  for (const char* cell : {"",
                           "2012",
                           "20120403",
                           "2012.04",
                           "2012-13",
                           "2012-4",
                           "2012-2013",
                           "1234-05",
                           "1.2.10",
                           "6.1.7601",
                           "9-4-12",
                           "10.1.10.1",
                           "2012-02-30",
                           "29/02/2013",
                           "2012-04/03",
                           "2012Q5",
                           "2012M13",
                           "Q1 12",
                           "Apr 12",
                           "3 April",
                           "Apr 3 10:00:00",
                           "3 Apr 10:00:00",
                           "10:00:00",
                           "12 Market 2012",
                           "3-5 Apr 2012",
                           "2012-04-03 10",
                           "2012-04-03T25:00",
                           "2012-04-03-01",
                           "2012-04-03 13:00 PM",
                           "2012-04-03 10:00 CST",
                           "2012-04-03 10:00 - 11:00",
                           "2012-04 10:00"}) {
    EXPECT_EQ(parse_and_describe(cell) + parse_and_describe(cell, DateOrder::month_first), "")
        << cell;
  }
}

TEST(Date, RequiresOrderOnlyIfDayAndMonthAreAmbiguous) {
  EXPECT_EQ(parse_and_describe("03/04/2012"), "2012-04-03 day");
  EXPECT_EQ(parse_and_describe("03/04/2012", DateOrder::month_first), "2012-03-04 day");
  EXPECT_EQ(parse_and_describe("25/04/2012", DateOrder::month_first), "");
  EXPECT_FALSE(parse_unambiguous_time("03/04/2012"));
  EXPECT_EQ(parse_seconds("04/25/2012"), parse_seconds("2012-04-25"));
  EXPECT_EQ(parse_seconds("03.04.2012"), parse_seconds("2012-04-03"));
  EXPECT_EQ(swap_day_and_month(parse_seconds("2012-04-03 10:00")),
            parse_seconds("2012-03-04 10:00"));
  EXPECT_EQ(swap_day_and_month(parse_seconds("2012-04-25")), parse_seconds("2012-04-25"));
}

TEST(Date, RoundTripsAndFallsWithinPeriodBounds) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 2000; ++i) {
    const double time = static_cast<double>(random() % 8'000'000'000) - 4e9 + random() % 1000 / 1e3;
    ASSERT_EQ(parse_seconds(format_time(time, TimeUnit::instant)), time);
    const auto unit = static_cast<TimeUnit>(1 + i % 5);
    const double start = get_period_start(time, unit);
    const double end = get_period_end(time, unit);
    ASSERT_TRUE(start <= time && time < end) << time;
    ASSERT_TRUE(get_period_start(end, unit) == end && get_period_start(end - 1, unit) == start)
        << time;
  }
  EXPECT_EQ(get_period_end(parse_seconds("2012-11-15"), TimeUnit::quarter), make_time(2013));
  EXPECT_EQ(get_period_end(0.5, TimeUnit::instant), 0.5);
  EXPECT_TRUE(std::isnan(get_period_end(NAN, TimeUnit::year)));
  EXPECT_EQ(get_year(-0.5), 1969);
  EXPECT_FALSE(make_time(2013, 2, 29) || make_time(2012.5) || make_time(NAN) ||
               make_time(2012, 1, 1, 24));
}

TEST(Duration, ParsesFormatsAndSubtractsByCalendar) {
  const std::vector<std::pair<std::string_view, std::string_view>> cases{
      {"30d", "30d"}, {"30 Days", "30d"}, {"2w", "14d"},  {"12h", "12h"},   {"90min", "90min"},
      {"3mo", "3mo"}, {"1.5y", "18mo"},   {"12mo", "1y"}, {"0.5s", "0.5s"}, {"1y2d", "1y 2d"},
      {"0", "0"},     {"3m", ""},         {"3ms", ""},    {"30", ""},       {"-1d", ""},
      {"1.5mo", ""},  {"1e9y", ""},       {"d", ""},      {"", ""}};
  for (const auto& [text, expected] : cases) {
    const auto duration = Duration::parse(text);
    EXPECT_EQ(duration ? duration->to_string() : "", expected) << text;
    EXPECT_TRUE(Duration::parse(expected) == duration) << text;
  }
  EXPECT_EQ(Duration{1}.subtract_from(parse_seconds("2012-03-31 10:00")),
            parse_seconds("2012-02-29 10:00"));
  EXPECT_EQ(Duration::parse("1y 1d")->subtract_from(parse_seconds("2012-02-29")),
            parse_seconds("2011-02-27"));
}

TextRows make_date_rows(std::span<const std::string_view> cells) {
  TextRows rows;
  for (const std::string_view cell : cells) {
    rows.add_cell(cell);
    rows.end_row();
  }
  return rows;
}

ColumnType infer_type_in_parts(std::span<const std::string_view> cells,
                               std::size_t first_part_size) {
  TypeInferrer inferrer;
  inferrer.add(dictionary_encode(make_date_rows(cells.first(first_part_size)), 0));
  inferrer.add(dictionary_encode(make_date_rows(cells.subspan(first_part_size)), 0));
  return inferrer.infer_type(DecimalMark::point, false);
}

// Returns the unit and order of a date type, or else the kind, followed by "!" if it has a warning.
std::string summarize_type(const ColumnType& type) {
  std::string text(type.kind == ColumnKind::date ? to_string(type.unit) : to_string(type.kind));
  if (type.order == DateOrder::month_first) text += " month_first";
  if (type.order_is_ambiguous) text += " ambiguous";
  return type.format_warning().empty() ? text : text + "!";
}

TEST(DateColumn, TypeUsesAllRowsRegardlessOfPartBoundaries) {
  std::vector<std::pair<std::string_view, DateCells>> cases{
      {"day", {"03/04/2012", "25/04/2012", "n/a", "0000-00-00"}},
      {"day month_first", {"03/04/2012", "04/25/2012"}},
      {"day ambiguous!", {"03/04/2012", "05/04/2012"}},
      {"day ambiguous!", {"1/1/2012", "2/1/2012", "12/1/2012", "1/1/2013"}},
      {"day", {"03.04.2012", "05.04.2012"}},
      {"day!", {"25/04/50", "26/04/51"}},
      {"text!", {"25/04/2012", "04/25/2012"}},
      {"text!", {"03/04/2012", "2012-04-03"}},
      {"text!", {"2012-01", "2012Q1"}},
      {"text!", {"12-04-03", "12-04-30", "13-05-17"}},
      {"instant", {"2012-04-03", "2012-04-03 10:00:01"}},
      {"hour", {"2012-04-03", "2012-04-03 10:00:00"}},
      {"day", {"2012-04-03 00:00", "2012-04-04T00:00:00Z"}},
      {"day", {"2012-04-01", "2012-05-01", "1 May 2012"}},
      {"month", {"2012-04-01", "2012-05-01", "2012-06-01"}},
      {"month", {"2011-11", "2011-12", "2012-01"}},
      {"month", {"Apr 2012"}},
      {"month", {"Jan-12", "Feb-12", "Mar-12"}},
      {"month", {"Oct-75", "Jul-05"}},
      {"text!", {"Jan-01", "Jul-04", "Dec-25"}},
      {"text!", {"14-01-01", "14-02-01", "15-03-01"}},
      {"quarter", {"2012-04-01", "2012-07-01", "2013-01-01"}},
      {"year", {"1/1/2012", "1/1/2013"}},
      {"day", {"2012-01-01"}},
      {"text", {"2010-11", "2011-12"}},
      {"text", {"2011-12", "2012-13"}},
      {"text", {"2001-05", "2006-10"}},
      {"text", {"2012-04-03 09:00-10:00", "2012-04-03 10:00-11:30"}},
      {"number", {"20120403", "20120404"}}};
  for (auto& [summary, cells] : cases) {
    for (int pass = 0; pass < 2; ++pass, std::ranges::reverse(cells)) {
      for (std::size_t split = 1; split <= cells.size(); ++split) {
        EXPECT_EQ(summarize_type(infer_type_in_parts(cells, split)), summary) << cells[0];
      }
    }
  }
}

TEST(DateColumn, EncodesSortedTimesWithSameKeysAsText) {
  for (const DateCells& cells : {DateCells{"0001-01-01", "2012-04-03", "9999-12-31"},
                                 {"1850-04-03T10", "2012-04-03T10"},
                                 {"2012-04-03 10:00:01", "2037-04-03 10:00:01"},
                                 {"2012-04-03 10:00:00.250", "2012-04-03 10:00:00.750"}}) {
    const Bytes bytes =
        Column::encode(dictionary_encode(make_date_rows(cells), 0), infer_type_in_parts(cells, 1));
    const Column column(bytes);
    ASSERT_EQ(column.distinct_count(), cells.size());
    EXPECT_EQ(column.is_integral(), !cells[0].ends_with(".250"));
    for (std::size_t code = 0; code < cells.size(); ++code) {
      EXPECT_EQ(column.number(code), parse_seconds(cells[code]));
      EXPECT_EQ(column.get_key(code), make_text_key(cells[code]));
    }
    EXPECT_NE(column.get_key(0), column.get_key(1));
  }
}

}  // namespace
}  // namespace lakelift
