#include "io/parquet/parquet_format.h"

#include <utility>

#include "io/parquet/parquet_partitions.h"
#include "io/parquet/writer.h"
#include "io/part_collector.h"
#include "support/test_directory.h"

namespace lakelift {
namespace {

using testing::ElementsAre;

bool is_one_table(const std::vector<std::string>& files) { return is_partitioned_table(files); }

TEST(PartitionedTable, RecognizesDatasetWriterLayouts) {
  const std::string id = "0f3c5a7e9b1d4f6a8c0e2b4d6f8a1c3e";
  EXPECT_TRUE(is_one_table({"part-0.parquet", "part-1.parquet", "README.txt"}));
  EXPECT_TRUE(is_one_table({"part.0.parquet", "part.10.parquet"}));
  EXPECT_TRUE(is_one_table({"part-00000-" + id + "-c000.snappy.parquet"}));
  EXPECT_TRUE(is_one_table({id + "-0.parquet"}));
  EXPECT_TRUE(is_one_table({"data_0.parquet", "data_1.parquet"}));
  EXPECT_TRUE(is_one_table({"00000000.parquet", "0000000a.parquet"}));
  EXPECT_TRUE(is_one_table({"y=1/m=2/sales.parquet", "y=2/m=2/sales.parquet"}));
  EXPECT_TRUE(is_one_table({"y=1/chunk1.parquet", "y=1/chunk2.parquet"}));
  EXPECT_TRUE(is_one_table({"y=1/" + id + ".parquet", "y=1/ab" + id.substr(2) + ".parquet"}));
}

TEST(PartitionedTable, RejectsDirectoryOfUnrelatedTables) {
  EXPECT_FALSE(is_one_table({}));
  EXPECT_FALSE(is_one_table({"sales.parquet", "stores.parquet"}));
  EXPECT_FALSE(is_one_table({"t0.parquet", "t1.parquet"}));
  EXPECT_FALSE(is_one_table({"table_001.parquet"}));
  EXPECT_FALSE(is_one_table({"part-numbers.parquet"}));
  EXPECT_FALSE(is_one_table({"data_2019.parquet", "data_2020.parquet"}));
  EXPECT_FALSE(is_one_table({"20190101.parquet", "20190102.parquet"}));
  EXPECT_FALSE(is_one_table({"part-0.parquet", "stores.csv"}));
  EXPECT_FALSE(is_one_table({"part-0.parquet", "old/part-0.parquet"}));
  EXPECT_FALSE(is_one_table({"y=1/sales.parquet", "y=1/stores.parquet"}));
  EXPECT_FALSE(is_one_table({"y=1/part-0.parquet", "stores.parquet"}));
}

class ParquetTable : public testing::Test {
 protected:
  // `cells` lists each column's name and the value that all of its rows hold.
  void write_file(const std::string& name,
                  const std::vector<std::pair<std::string, std::string>>& cells,
                  std::size_t row_count = 1) const {
    std::vector<ParquetColumn> columns;
    columns.reserve(cells.size());
    for (const auto& cell : cells) {
      columns.push_back({.name = cell.first,
                         .get_text = [&](std::size_t) { return std::string_view(cell.second); }});
    }
    write_parquet(scratch.write_file(name, ""), std::nullopt, columns, row_count);
  }

  PartCollector read_table(const std::string& name, PartSize size = {}) const {
    PartCollector table;
    parquet_format.read({scratch.path() / name}, size, table.make_sink());
    return table;
  }

  TestDirectory scratch;
};

TEST_F(ParquetTable, FileIsReadInPartsWithTrimmedNames) {
  write_file("t.parquet", {{" a", "1"}, {"b", "x"}}, 5000);
  const PartCollector table = read_table("t.parquet", {.bytes = 1000});
  std::vector<std::string> expected(5001, "1|x");
  expected[0] = "a|b";
  EXPECT_GE(table.part_count(), 3);
  EXPECT_EQ(table.to_lines(), expected);
}

TEST_F(ParquetTable, AFileWithNoRowsStillHasItsNames) {
  write_file("t.parquet", {{"a", ""}}, 0);
  EXPECT_THAT(read_table("t.parquet").to_lines(), ElementsAre("a"));
}

TEST_F(ParquetTable, FragmentsAreAlignedByNameInNaturalOrder) {
  write_file("t/part.1.parquet", {{"a", "1"}, {"b", "2"}});
  write_file("t/part.2.parquet", {{"b", "4"}, {"a", "3"}});
  write_file("t/part.10.parquet", {{"c", "6"}, {"a", "5"}});
  scratch.write_file("t/README.md", "words");
  scratch.write_file("t/_SUCCESS", "");
  for (const PartSize size : {PartSize{}, PartSize{.bytes = 1}}) {
    EXPECT_THAT(read_table("t", size).to_lines(), ElementsAre("a|b|c", "1|2|", "3|4|", "5||6"));
  }
}

TEST_F(ParquetTable, PartitionKeysAddColumnsMissingFromFragment) {
  write_file("t/n=1/city=S%C3%A3o%20Paulo/part-0.parquet", {{"v", "a"}});
  write_file("t/n=2/city=__HIVE_DEFAULT_PARTITION__/part-0.parquet", {{"v", "b"}});
  write_file("t/n=3/city=ignored/part-0.parquet", {{"v", "c"}, {"city", "Oslo"}});
  write_file("t/n=4/city=5%default=9%/part-0.parquet", {{"v", "d"}});
  scratch.write_file("t/n=4_$folder$", "");  // Hadoop's directory marker in object storage
  EXPECT_THAT(read_table("t").to_lines(),
              ElementsAre("v|n|city", "a|1|São Paulo", "b|2|", "c|3|Oslo", "d|4|5%default=9%"));
}

TEST_F(ParquetTable, InvalidFragmentIsReportedNotSkipped) {
  write_file("t/part-0.parquet", {{"a", "1"}});
  const auto invalid_path = scratch.write_file("t/part-1.parquet", "not Parquet at all");
  EXPECT_THAT([&] { read_table("t"); }, throws_input_error("in its file part-1.parquet"));
  std::filesystem::remove(invalid_path);
  std::filesystem::create_symlink("nowhere", invalid_path);
  EXPECT_THAT([&] { read_table("t"); }, throws_input_error("part-1.parquet: a link to nothing"));
}

TEST_F(ParquetTable, UnrelatedFilesAreNotConcatenated) {
  write_file("t/sales.parquet", {{"a", "1"}});
  write_file("t/stores.parquet", {{"b", "1"}});
  EXPECT_THAT([&] { read_table("t"); },
              throws_input_error("do not form one partitioned Parquet table"));
}

TEST_F(ParquetTable, ConstantColumnMayExceedGzipExpansionLimit) {
  write_file("t.parquet", {{"a", std::string(1000, 'x')}}, 80'000);
  ASSERT_LT(std::filesystem::file_size(scratch.path() / "t.parquet"), 80'000'000 / 200);
  std::size_t row_count = 0;
  parquet_format.read({scratch.path() / "t.parquet"}, {.bytes = 1 << 20},
                      [&](const TextTable& part, bool) { row_count += part.rows.size(); });
  EXPECT_EQ(row_count, 80'000);
}

}  // namespace
}  // namespace lakelift
