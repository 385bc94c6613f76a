#include <cmath>
#include <initializer_list>

#include <gtest/gtest.h>

#include "io/parquet/writer.h"

namespace lakelift {
namespace {

using Type = ParquetColumn::Type;

Type infer_type(std::initializer_list<std::string_view> cells) {
  std::vector<TextRows> chunks;
  for (const std::string_view cell : cells) {
    chunks.emplace_back().add_cell(cell);
    chunks.back().end_row();
  }
  return infer_lossless_type(ChunkedRows(std::move(chunks)), 0);
}

TEST(LosslessType, ShortestDoublesInAnyNotationAreNumbers) {
  for (const char* cell :
       {"2.5", "3.0", "-0.0", "0.00001234", "1.234e-05", "1e-7", "1.0E-5", "1e+05", "1.5e300"})
    EXPECT_EQ(infer_type({"1", "", cell}), Type::number) << cell;
  EXPECT_TRUE(std::signbit(parse_lossless_number("-0.0")));
}

TEST(LosslessType, FormatsThatDoNotRoundTripAreText) {
  for (const char* cell : {"01001", "1.50", "1,352", "+5", "$5", ".5", "1E3", "-1e3", "12e+3",
                           "9007199254740993", "1e-5%", "1e+05*"})
    EXPECT_EQ(infer_type({"1", "", cell}), Type::text) << cell;
}

TEST(LosslessType, IntegerAndDateRequireEveryCellToMatch) {
  EXPECT_EQ(infer_type({"-12", "", "0"}), Type::integer);
  EXPECT_EQ(infer_type({"2012-04-03", ""}), Type::date);
  EXPECT_EQ(infer_type({"2012-04-03", "2012-4-3"}), Type::text);
  EXPECT_EQ(infer_type({""}), Type::text);
}

}  // namespace
}  // namespace lakelift
