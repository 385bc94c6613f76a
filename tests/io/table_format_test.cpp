#include "io/table_format.h"

#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "io/part_collector.h"

namespace lakelift {
namespace {

TEST(FormatRegistry, IdsThatIndexFilesDependOnAreStable) {
  static_assert(sizeof(FormatId) == 4);
  int expected = 0;
  for (const char* name : {"t.csv", "t.tsv", "t.txt", "t.parquet", "t.json", "t.jsonl", "t.xlsx"})
    EXPECT_EQ(detect_file_format(name), FormatId{expected++}) << name;
}

TEST(FormatRegistry, EveryFormatIsCompleteAndHasDistinctExtensions) {
  for (const TableFormat* format : get_formats()) {
    SCOPED_TRACE(format->name);
    EXPECT_TRUE(!format->name.empty() && format->read);
    EXPECT_EQ(!format->find_table_directory, !format->is_table_directory);
    EXPECT_TRUE(!format->write || !format->extensions.empty());
    for (const std::string_view extension : format->extensions)
      EXPECT_EQ(&get_format(detect_file_format(extension).value()), format) << extension;
  }
}

TEST(FormatRegistry, DetectionIgnoresCaseAndAllowsGzipOnlyForText) {
  EXPECT_EQ(detect_file_format("a/T.CSV.GZ"), kDefaultFormat);
  for (const char* name : {"t.parquet.gz", "t.xlsx.gz", "t.gz", "t.csv/notes", "csv", ""})
    EXPECT_EQ(detect_file_format(name), std::nullopt) << name;
}

TEST(FormatRegistry, DirectoryOfFragmentsHasTheirFormat) {
  using Files = std::vector<std::string>;
  EXPECT_EQ(detect_directory_format(Files{"y=1/part-0.parquet"}), detect_file_format(".parquet"));
  EXPECT_EQ(detect_directory_format(Files{"sales.csv", "stores.csv"}), std::nullopt);
}

TEST(FormatRegistry, OutputNeedsTheFirstExtensionOfAWritableFormat) {
  EXPECT_EQ(get_output_format("out.TSV").label, "TSV");
  for (const char* name : {"out.tab", "out.csv.gz", "out.xlsx", "out"})
    EXPECT_THAT([&] { get_output_format(name); }, throws_input_error(".csv, .tsv or .parquet"));
}

TEST(FormatRegistry, DescriptionListsLabeledFormats) {
  EXPECT_EQ(describe_formats(), "CSV, TSV, Parquet, JSON or xlsx");
}

}  // namespace
}  // namespace lakelift
