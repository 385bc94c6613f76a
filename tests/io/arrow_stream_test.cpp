// tests/python checks import and export against pyarrow and Polars. These tests add sanitizers.

#include <cerrno>
#include <cmath>

#include <gmock/gmock.h>

#include "io/arrow/batches.h"
#include "lakelift/error.h"

namespace lakelift {
namespace {

using testing::ElementsAre;

// Returns four columns of three rows, in group 2, group 0 (no match) and group 1.
ArrowArrayStream make_test_stream() {
  const auto groups =
      std::make_shared<const std::vector<std::uint32_t>>(std::vector<std::uint32_t>{2, 0, 1});
  return export_arrow_stream(
      {{"number", groups, {ColumnKind::number, {NAN, 0.1, -3e300}}},
       {"text", groups, {ColumnKind::text, {NAN, 0, 1}, {"Lima", "São Paulo"}}},
       {"day", groups, {ColumnKind::date, {NAN, -86400, 86400}}},
       {"time", groups, {ColumnKind::date, {NAN, -0.25, 4e9 + 0.001}, {}, TimeUnit::instant}}},
      3);
}

std::vector<std::string> fetch_cells(const ArrowBatches& batches, std::size_t column) {
  const TextRows cells = batches.fetch_column(column, std::vector<std::uint32_t>{0, 1, 2}).cells;
  return {std::string(cells.at(0, 0)), std::string(cells.at(1, 0)), std::string(cells.at(2, 0))};
}

TEST(ArrowStream, AddedColumnsRoundTripWithNulls) {
  const ArrowBatches batches(make_test_stream());

  EXPECT_THAT(batches.get_column_names(), ElementsAre("number", "text", "day", "time"));
  EXPECT_THAT(fetch_cells(batches, 0), ElementsAre("-3e+300", "", "0.1"));
  EXPECT_THAT(fetch_cells(batches, 1), ElementsAre("São Paulo", "", "Lima"));
  EXPECT_THAT(fetch_cells(batches, 2), ElementsAre("1970-01-02", "", "1969-12-31"));
  EXPECT_THAT(fetch_cells(batches, 3),
              ElementsAre("2096-10-02T07:06:40.001", "", "1969-12-31T23:59:59.750"));
}

TEST(ArrowStream, ColumnOutlivesItsBatchAndStream) {
  ArrowOwned<ArrowArray> column;
  {
    ArrowOwned stream(make_test_stream());
    ArrowOwned<ArrowArray> batch;
    ASSERT_EQ(stream->get_next(stream.get(), batch.get()), 0);
    column = ArrowOwned(std::exchange(*batch->children[0], {}));
  }
  EXPECT_EQ(static_cast<const double*>(column->buffers[1])[2], 0.1);
}

TEST(ArrowStream, StreamErrorThrowsWithItsMessage) {
  ArrowArrayStream stream = make_test_stream();
  stream.get_next = [](ArrowArrayStream*, ArrowArray*) { return EIO; };
  stream.get_last_error = [](ArrowArrayStream*) { return "the disk is gone"; };

  EXPECT_THAT([&] { const ArrowBatches batches(stream); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("the disk is gone")));
}

}  // namespace
}  // namespace lakelift
