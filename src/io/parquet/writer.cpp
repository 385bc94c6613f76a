#include "io/parquet/writer.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <set>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/hash.h"
#include "base/parallel.h"
#include "base/text.h"
#include "io/parquet/footer.h"
#include "io/parquet/source.h"
#include "lakelift/error.h"

namespace lakelift {
namespace {

// Rows per row group, in DuckDB tables and in the Parquet files that it writes.
constexpr std::size_t kGroupRows = 122'880;
// A virtual column that DuckDB adds to a Parquet scan, unless the file has one with that name.
constexpr std::string_view kFileRowNumberColumn = "file_row_number";

// Creates the SQL view `input_rows`, which has one `rowid` per output row, in order. Each thread
// loads whole row groups into a separate table. DuckDB's own parallel load would create uneven row
// groups, and the output bytes would then depend on the thread count.
void create_sharded_view(const duck::Database& database, std::size_t row_count,
                         std::size_t max_shards, const auto& make_query) {
  const auto group_count = std::max<std::size_t>((row_count + kGroupRows - 1) / kGroupRows, 1);
  std::vector<std::string> shards(std::min(group_count, max_shards));
  const auto first_row = [&](std::size_t k) {
    return std::min(k * group_count / shards.size() * kGroupRows, row_count);
  };
  parallel_for(shards.size(), [&](std::size_t k) {
    duck::Connection(database).execute(
        fmt::format("CREATE TABLE shard_{} AS {}", k, make_query(first_row(k), first_row(k + 1))));
    shards[k] = fmt::format("SELECT *, rowid + {} AS rowid FROM shard_{}", first_row(k), k);
  });
  duck::Connection(database).execute(
      fmt::format("CREATE VIEW input_rows AS {}", fmt::join(shards, " UNION ALL ")));
}

void check_row_count(const duck::Connection& connection, const ParquetSource& file,
                     std::size_t expected) {
  duck::Result count = connection.execute("SELECT count(*) FROM " + file.get_scan_sql());
  const duck::Chunk chunk = duck::fetch_chunk(count);
  const auto actual = duck::VectorView(chunk, 0).at<std::uint64_t>(0);
  if (actual != expected)
    throw InputError(
        fmt::format("the table changed: it had {} rows and now has {}", expected, actual));
}

// Creates the view with `row_count` rows and no input columns.
void create_row_id_view(const duck::Database& database, std::size_t row_count) {
  const auto make_query = [](std::size_t begin, std::size_t end) {
    return fmt::format("SELECT true FROM range({})", end - begin);
  };
  create_sharded_view(database, row_count, get_thread_count(), make_query);
}

struct InputViewColumns {
  std::vector<std::string> names;        // as stored in the file
  std::vector<std::string> expressions;  // the corresponding column names in the view
};

// Creates the view over `file`. Throws InputError unless it is valid and has `row_count` rows.
InputViewColumns create_input_view(const duck::Database& database, const ParquetSource& file,
                                   std::size_t row_count) try {
  const duck::Connection connection(database);
  check_row_count(connection, file, row_count);
  InputViewColumns columns{file.read_names(connection)};
  std::vector<std::string> renamed;  // so that no column shadows `rowid`
  for (std::size_t position = 1; position <= columns.names.size(); ++position) {
    columns.expressions.push_back(fmt::format("c{}", position));
    renamed.push_back(fmt::format("#{0} AS c{0}", position));
  }
  const bool can_shard = std::ranges::none_of(columns.names, [](const std::string& name) {
    return to_lower(name) == kFileRowNumberColumn;
  });
  const auto make_query = [&](std::size_t begin, std::size_t end) {
    auto query = fmt::format("SELECT {} FROM {}", fmt::join(renamed, ", "), file.get_scan_sql());
    if (can_shard)
      query += fmt::format(" WHERE {0} >= {1} AND {0} < {2}", kFileRowNumberColumn, begin, end);
    return query;
  };
  create_sharded_view(database, row_count, can_shard ? get_thread_count() : 1, make_query);
  return columns;
} catch (const duck::Error& error) {
  throw make_parquet_error(error);
}

// DuckDB would write `a` and `A` as `a` and `A_1`, and its SQL cannot express an empty name or a
// NUL byte. Such columns are written under placeholder names and renamed in the finished file.
struct SelectList {
  std::vector<std::string> expressions;
  std::vector<ColumnRename> renames;
};

SelectList build_select_list(const std::vector<std::string>& expressions,
                             const std::vector<std::string>& names) {
  SelectList list;
  std::set<std::string> used_names{""};
  for (std::string name : names) {
    const std::size_t position = list.expressions.size();
    const bool is_new = used_names.insert(to_lower(name)).second;
    if (!is_new || name.find('\0') != std::string::npos) {
      const std::string placeholder = fmt::format("stand_in_{:016x}", hash_string(name, position));
      list.renames.push_back({placeholder, name});
      name = placeholder;
    }
    boost::replace_all(name, "\"", "\"\"");
    list.expressions.push_back(fmt::format("{} AS \"{}\"", expressions[position], name));
  }
  return list;
}

}  // namespace

void write_parquet(const std::filesystem::path& file,
                   const std::optional<std::filesystem::path>& input_file,
                   std::span<const ParquetColumn> columns, std::size_t row_count) {
  File output = File::open_for_updating(file);
  const duck::Database database;
  if (!input_file) create_row_id_view(database, row_count);
  auto [names, expressions] =
      input_file ? create_input_view(database, ParquetSource(*input_file), row_count)
                 : InputViewColumns();
  const duck::Connection connection(database);
  std::ranges::move(register_columns(connection, columns), std::back_inserter(expressions));
  for (const ParquetColumn& column : columns) names.push_back(column.name);

  connection.execute(fmt::format("SET threads = {}", get_thread_count()));
  const SelectList select_list = build_select_list(expressions, names);
  connection.execute(
      fmt::format("COPY (SELECT {} FROM input_rows) TO {} (FORMAT parquet, USE_TMP_FILE false)",
                  fmt::join(select_list.expressions, ", "), duck::get_descriptor_literal(output)));
  rename_columns(output, select_list.renames);
}

}  // namespace lakelift
