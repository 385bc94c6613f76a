#include <csignal>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <thread>
#include <vector>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "base/parallel.h"
#include "io/parquet/connection.h"
#include "io/parquet/reader.h"
#include "io/parquet/writer.h"
#include "lakelift/error.h"

namespace lakelift {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using testing::ThrowsMessage;
using Cells = std::vector<std::string>;
using Type = ParquetColumn::Type;

ParquetColumn make_column(std::string name, Type type, Cells cells) {
  const auto cell = [cells = std::move(cells)](std::size_t row) {
    return std::string_view(cells.at(row));
  };
  return {std::move(name), type, cell, [cell](std::size_t row) {
            return cell(row).empty() ? NAN : std::strtod(std::string(cell(row)).c_str(), nullptr);
          }};
}

Cells make_sequence(std::size_t count) {
  Cells cells;
  for (std::size_t i = 0; i < count; ++i) cells.push_back(std::to_string(i));
  return cells;
}

std::vector<Cells> read_columns(const fs::path& file) {
  ParquetReader reader(file);
  TextRows rows;
  while (reader.read_batch(rows)) {
  }
  std::vector<Cells> columns(reader.names().size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t c = 0; c < columns.size(); ++c) columns[c].emplace_back(rows.at(row, c));
  }
  return columns;
}

std::string get_read_error(const fs::path& file) {
  try {
    read_columns(file);
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

std::size_t count_entries(const fs::path& directory) {
  return std::distance(fs::directory_iterator(directory), {});
}

class Parquet : public testing::Test {
 protected:
  void SetUp() override { fs::create_directories(directory); }
  void TearDown() override { fs::remove_all(directory); }

  fs::path create_file(const std::string& name, const std::string& bytes = "") const {
    fs::path file = directory / name;
    fs::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << bytes;
    return file;
  }

  fs::path write_table(const std::string& name, const std::vector<ParquetColumn>& columns,
                       std::size_t row_count, const std::optional<fs::path>& input = {}) const {
    fs::path file = create_file(name);
    write_parquet(file, input, columns, row_count);
    return file;
  }

  // Writes the result of `query`, for types and layouts that write_parquet() does not produce.
  fs::path write_query(const std::string& query, const std::string& options = "") const {
    fs::path file = directory / "selected.parquet";
    duck::Connection().execute(
        fmt::format("COPY (SELECT {}) TO '{}' (FORMAT parquet{})", query, file.string(), options));
    return file;
  }

  const fs::path directory =
      fs::temp_directory_path() / fmt::format("lakelift-parquet-{}", getpid());
};

TEST_F(Parquet, EachTypeRoundTripsWithNulls) {
  const Cells text{"01001", "", "São Paulo, \"SP\"\nand more than twelve bytes"};
  const Cells integers{"9007199254740993", "-9223372036854775808", ""};
  const Cells numbers{"", "0.30000000000000004", "-1e+300"};
  const Cells dates{"2012-02-29", "", "0987-12-31"};

  const fs::path file =
      write_table("t",
                  {make_column("t", Type::text, text), make_column("i", Type::integer, integers),
                   make_column("n", Type::number, numbers), make_column("d", Type::date, dates)},
                  3);

  EXPECT_THAT(ParquetReader(file).names(), ElementsAre("t", "i", "n", "d"));
  EXPECT_THAT(read_columns(file), ElementsAre(text, integers, numbers, dates));
}

TEST_F(Parquet, FormatsEveryTypeAsCanonicalText) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"NULL", ""},
      {"true", "true"},
      {"false", "false"},
      {"(-128)::TINYINT", "-128"},
      {"(-32768)::SMALLINT", "-32768"},
      {"(-2147483648)::INTEGER", "-2147483648"},
      {"255::UTINYINT", "255"},
      {"65535::USMALLINT", "65535"},
      {"4294967295::UINTEGER", "4294967295"},
      {"18446744073709551615::UBIGINT", "18446744073709551615"},
      {"0.1::FLOAT", "0.1"},
      {"100000::DOUBLE", "100000"},
      {"'NaN'::FLOAT", ""},
      {"'NaN'::DOUBLE", ""},
      {"'-inf'::DOUBLE", "-inf"},
      {"(-0.05)::DECIMAL(2, 2)", "-0.05"},
      {"12.5::DECIMAL(9, 2)", "12.50"},
      {"7::DECIMAL(18, 0)", "7"},
      {"'-12345678901234567890.123456789'::DECIMAL(38, 9)", "-12345678901234567890.123456789"},
      {"DATE '1969-12-31'", "1969-12-31"},
      {"DATE 'infinity'", "infinity"},
      {"TIMESTAMP '-infinity'", "-infinity"},
      {"TIMESTAMP '2000-01-01 00:00:00'", "2000-01-01T00:00:00"},
      {"TIMESTAMP '1969-12-31 23:59:59.25'", "1969-12-31T23:59:59.250"},
      {"TIMESTAMP_MS '2012-04-03 10:00:00.001'", "2012-04-03T10:00:00.001"},
      {"TIMESTAMP_NS '2012-04-03 10:00:00.000000001'", "2012-04-03T10:00:00.000000001"},
      {"TIMESTAMPTZ '2012-04-03 23:30:00.0001-04:00'", "2012-04-04T03:30:00.000100Z"},
      {"TIME '10:20:30.5'", "10:20:30.5"},
      {R"('a\xFF'::BLOB)", R"(a\xFF)"},
      {"[1, NULL]", "[1, NULL]"},
      {"{'a': {'b': [1]}, 'c': 2}", "{'a': {'b': [1]}, 'c': 2}"},
      {"[TIMESTAMPTZ '2012-04-03 23:30:00-04:00']", "['2012-04-04 03:30:00+00']"},
      {"'after the nested ones'", "after the nested ones"},
  };
  std::string query;
  for (const auto& [value, text] : cases) query += value + ", ";

  const std::vector<Cells> columns = read_columns(write_query(query));

  ASSERT_EQ(columns.size(), cases.size());
  for (std::size_t i = 0; i < cases.size(); ++i) {
    EXPECT_THAT(columns[i], ElementsAre(cases[i].second)) << cases[i].first;
  }
}

TEST_F(Parquet, ReadsInBatchesAndReturnsFalseAtEnd) {
  ParquetReader reader(write_query("* FROM range(5000)"));
  TextRows rows;
  std::vector<std::size_t> sizes;

  while (reader.read_batch(rows)) sizes.push_back(rows.size());

  EXPECT_THAT(sizes, ElementsAre(2048, 4096, 5000));
  EXPECT_EQ(rows.at(4999, 0), "4999");
  EXPECT_FALSE(reader.read_batch(rows));
}

TEST_F(Parquet, LongCellsReduceBatchSize) {
  ParquetReader reader(write_query("repeat('x', 600000) FROM range(5)"));
  TextRows rows;
  std::vector<std::size_t> sizes;

  while (reader.read_batch(rows)) sizes.push_back(rows.size());

  EXPECT_THAT(sizes, ElementsAre(2, 4, 5));
}

TEST_F(Parquet, TableWithNoRowsKeepsItsColumns) {
  EXPECT_THAT(read_columns(write_table("t", {make_column("a", Type::date, {})}, 0)),
              ElementsAre(Cells{}));
}

TEST_F(Parquet, SpecialCharactersInPathAreLiteral) {
  const Cells names{"a1",         "a[1]",        "a*",   "a?",      "b\\[1]",
                    "it's\"; --", "year=2012/t", "\xff", "t.csv.gz"};
  for (std::size_t i = 0; i < names.size(); ++i) {
    write_table(names[i], {make_column("i", Type::integer, {std::to_string(i)})}, 1);
  }

  for (std::size_t i = 0; i < names.size(); ++i) {
    EXPECT_THAT(read_columns(directory / names[i]), ElementsAre(Cells{std::to_string(i)}))
        << names[i];
  }
  EXPECT_EQ(count_entries(directory), names.size());
}

TEST_F(Parquet, PreservesColumnNamesVerbatim) {
  const Cells names{"id",
                    "ID",
                    "id",
                    "ID_1",
                    "",
                    "x\"'; --",
                    "$1 ? *",
                    std::string("a\0b", 3),
                    std::string(200, 'w'),
                    std::string(200, 'W')};
  std::vector<ParquetColumn> columns;
  for (const std::string& name : names) columns.push_back(make_column(name, Type::text, {name}));
  const fs::path input = write_table("input", columns, 1);

  const fs::path output = write_table("both", {make_column("Id", Type::text, {"Id"})}, 1, input);

  Cells expected = names;
  expected.emplace_back("Id");
  EXPECT_EQ(ParquetReader(output).names(), expected);
  const std::vector<Cells> cells = read_columns(output);
  for (std::size_t i = 0; i < expected.size(); ++i)
    EXPECT_THAT(cells.at(i), ElementsAre(expected[i]));
}

TEST_F(Parquet, InputColumnsComeFirstAndKeepTypesAndOrder) {
  const fs::path input = write_query(
      "range::USMALLINT AS c0, if(range % 2, '', NULL) AS s, [range] AS l FROM range(5000)",
      ", ROW_GROUP_SIZE 2048");

  const fs::path output =
      write_table("both", {make_column("n", Type::integer, make_sequence(5000))}, 5000, input);

  EXPECT_EQ(read_columns(output).at(0), make_sequence(5000));
  EXPECT_EQ(read_columns(output).at(3), make_sequence(5000));
  const fs::path summary = write_query(fmt::format(
      "typeof(first(c0)), typeof(first(l)), typeof(first(n)), count(s) FROM read_parquet('{}')",
      output.string()));
  EXPECT_THAT(read_columns(summary),
              ElementsAre(Cells{"USMALLINT"}, Cells{"BIGINT[]"}, Cells{"BIGINT"}, Cells{"2500"}));
}

TEST_F(Parquet, OutputIsIndependentOfThreadCount) {
  constexpr std::size_t kRowCount = 400'000;
  const Cells sequence = make_sequence(kRowCount);
  const std::vector columns{make_column("t", Type::text, sequence),
                            make_column("n", Type::integer, sequence)};
  const fs::path input =
      write_query(fmt::format("range AS n, -range AS rowid FROM range({})", kRowCount),
                  ", ROW_GROUP_SIZE 30000");

  for (const auto& input_file : {std::optional(input), std::optional<fs::path>()}) {
    run_with_threads(1, [&] { write_table("one", columns, kRowCount, input_file); });
    run_with_threads(4, [&] { write_table("several", columns, kRowCount, input_file); });

    const std::vector<Cells> cells = read_columns(directory / "several");
    EXPECT_TRUE(cells.front() == sequence && cells.back() == sequence);
    const auto read_bytes = [&](const char* name) {
      const File file = File::open_for_reading(directory / name);
      return file.read_at(0, file.size());
    };
    EXPECT_TRUE(read_bytes("one") == read_bytes("several"));
  }
}

TEST_F(Parquet, InputColumnMayBeNamedFileRowNumber) {
  const fs::path input = write_query("range AS n, -5 AS File_Row_Number FROM range(3)");

  EXPECT_THAT(
      read_columns(write_table("both", {make_column("t", Type::text, make_sequence(3))}, 3, input)),
      ElementsAre(make_sequence(3), Cells(3, "-5"), make_sequence(3)));
}

TEST_F(Parquet, CopiesInputWithoutAddedColumns) {
  EXPECT_THAT(read_columns(write_table("copy", {}, 3, write_query("* FROM range(3)"))),
              ElementsAre(make_sequence(3)));
}

TEST_F(Parquet, RejectsInputWithDifferentRowCount) {
  const fs::path input = write_query("* FROM range(3)");

  EXPECT_THAT(
      [&] { write_table("t", {make_column("n", Type::integer, make_sequence(2))}, 2, input); },
      ThrowsMessage<InputError>(HasSubstr("had 2 rows and now has 3")));
}

TEST_F(Parquet, CellOfTheWrongTypeFailsTheWrite) {
  EXPECT_THAT([&] { write_table("t", {make_column("n", Type::integer, {"many"})}, 1); },
              ThrowsMessage<std::runtime_error>(HasSubstr("many")));
}

TEST_F(Parquet, FileSizeLimitFailsTheWrite) {
  const std::vector columns{make_column("n", Type::integer, make_sequence(5000))};
  const fs::path file = create_file("t");
  rlimit original_limit{};
  getrlimit(RLIMIT_FSIZE, &original_limit);
  const rlimit small_limit{1000, original_limit.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  std::string message;

  setrlimit(RLIMIT_FSIZE, &small_limit);
  try {
    write_parquet(file, {}, columns, 5000);
  } catch (const std::runtime_error& error) {
    message = error.what();
  }
  setrlimit(RLIMIT_FSIZE, &original_limit);
  std::signal(SIGXFSZ, handler);

  EXPECT_EQ(message, "Could not write file: File too large");
}

TEST_F(Parquet, RejectsInvalidFileWithReason) {
  const fs::path truncated = write_query("* FROM range(100)");
  fs::resize_file(truncated, fs::file_size(truncated) - 1);

  EXPECT_EQ(get_read_error(truncated), "truncated Parquet file");
  EXPECT_EQ(get_read_error(create_file("mark", "PAR1")), "truncated Parquet file");
  EXPECT_EQ(get_read_error(create_file("empty")), "empty file");
  EXPECT_EQ(get_read_error(create_file("csv", "a,b\n1,2\n")), "not a Parquet file");
  EXPECT_EQ(get_read_error(directory / "gone"), "cannot be read: No such file or directory");
  EXPECT_EQ(get_read_error(directory), "cannot be read: Is a directory");
  EXPECT_THAT(get_read_error(create_file("footer", "PAR1 no footer here PAR1")),
              AllOf(StartsWith("damaged"), Not(HasSubstr("/")), Not(HasSubstr("\n"))));
}

TEST_F(Parquet, LateCorruptionIsNotTreatedAsEndOfFile) {
  const fs::path file =
      write_query("* FROM range(400000)", ", COMPRESSION zstd, ROW_GROUP_SIZE 20000");
  std::fstream(file, std::ios::in | std::ios::out | std::ios::binary)
          .seekp(fs::file_size(file) * 3 / 4)
      << std::string(fs::file_size(file) / 8, '\xff');
  ParquetReader reader(file);

  EXPECT_THROW(for (TextRows rows; reader.read_batch(rows);) rows = {}, InputError);
  EXPECT_THAT(read_columns(write_query("1")), ElementsAre(Cells{"1"}));
}

TEST_F(Parquet, RejectsDecimalWiderThan38Digits) {
  std::ifstream file(write_query("1 AS a, 1.25::DECIMAL(38, 2) AS b"), std::ios::binary);
  std::string bytes(std::istreambuf_iterator<char>(file), {});
  boost::replace_all(bytes, "\x15\x4c", "\x15\x4e");  // changes the precision from 38 to 39

  EXPECT_EQ(get_read_error(create_file("wide", bytes)),
            "column \"b\" holds decimals of more than 38 digits");
}

TEST_F(Parquet, RejectsOversizedCell) {
  const fs::path file = write_query(fmt::format("1, repeat('x', {})", TextRows::kMaxCellBytes + 1));

  EXPECT_EQ(get_read_error(file), "a cell in column 2 is 16 MiB or longer");
}

TEST_F(Parquet, SupportsConcurrentWritesAndReads) {
  std::vector<int> matched(6);
  {
    std::vector<std::jthread> threads;
    threads.reserve(matched.size());
    for (std::size_t i = 0; i < matched.size(); ++i) {
      threads.emplace_back([&, i] {
        const Cells cells = make_sequence(3000 + i);
        const fs::path file =
            write_table(std::to_string(i), {make_column("n", Type::integer, cells)}, cells.size());
        matched[i] = read_columns(file).at(0) == cells;
      });
    }
  }
  EXPECT_THAT(matched, Each(1));
}

TEST_F(Parquet, ReaderStartsNoThreads) {
  const std::size_t initial_thread_count = count_entries("/proc/self/task");
  ParquetReader reader(write_query("* FROM range(5000)"));
  TextRows rows;

  ASSERT_TRUE(reader.read_batch(rows));

  EXPECT_LE(count_entries("/proc/self/task"), initial_thread_count);
  EXPECT_THAT(read_columns(write_query("current_setting('threads')")), ElementsAre(Cells{"1"}));
}

}  // namespace
}  // namespace lakelift
