#include "io/typed_reader.h"

#include <string>
#include <vector>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "support/test_directory.h"

namespace lakelift {
namespace {

// The encoded contents of a table's last column, and the number of passes that the sink observed.
struct StoredColumn {
  std::vector<std::string> cells;
  std::string metadata;
  int pass_count = 0;
};

StoredColumn encode_last_column(const TableSource& source, PartSize size) {
  StoredColumn stored;
  const auto sink = [&](const std::vector<Bytes>& part, const TableInfo& partial_info) {
    if (partial_info.part_count == 1) stored = {.pass_count = stored.pass_count + 1};
    const Column column(part.back());
    const std::size_t first = stored.cells.size();
    stored.cells.resize(first + column.row_count());
    column.order().for_each([&](auto row, auto code) {
      stored.cells[first + row] = column.kind() == ColumnKind::text
                                      ? std::string(column.text(code))
                                      : "= " + format_number(column.number(code));
    });
  };
  const ColumnInfo info = encode_table(source, size, sink).columns.back();
  stored.metadata =
      fmt::format("{} {} {} {} {} {}", to_string(info.kind), info.non_null_count, info.can_be_key,
                  info.min_value, info.order_is_ambiguous, info.warning);
  return stored;
}

TEST(EncodeTable, RestartsOnlyIfLateRowChangesEncodingOfEarlierRows) {
  struct LateRow {
    const char* odd_value;
    const char* even_value;
    const char* late_value;
    int pass_count;
  };
  const TestDirectory scratch;
  for (const auto& [odd_value, even_value, late_value, pass_count] : std::vector<LateRow>{
           {"1", "2", "3", 1},
           {"1.5", "2", "n/a", 1},
           {"03/04/2012", "05/04/2012", "25/04/2012", 1},
           {"03/04/2012", "05/04/2012", "04/25/2012", 2},
           {"2012-04-03", "2012-04-04", "2012-04-04 10:30:15", 2},
           {"1", "2", "ash", 2},
           {"", "", "7", 2},
           {"1", "2", "-9999", 2},
           {"0", "0", "0.25", 2},
           {"1.352", "2.500", "1.200.000", 2},
           {"NA", "NA", "DE", 2},
       }) {
    std::string text = "name\tvalue\n";
    for (int row = 0; row < 600; ++row) {
      const char* early_value = row % 2 ? odd_value : even_value;
      text += fmt::format("r{}\t{}\n", row, row < 598 ? early_value : late_value);
    }
    const TableSource source = resolve_table_source(scratch.write_file("t.tsv", text));
    const StoredColumn single_part = encode_last_column(source, {});
    const StoredColumn multi_part = encode_last_column(source, {.bytes = 512});
    EXPECT_EQ(multi_part.cells, single_part.cells) << late_value;
    EXPECT_EQ(multi_part.metadata, single_part.metadata) << late_value;
    EXPECT_EQ(multi_part.pass_count, pass_count) << late_value;
  }
}

}  // namespace
}  // namespace lakelift
