#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <optional>
#include <set>

#include <boost/unordered/unordered_flat_map.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/hash.h"
#include "base/text.h"
#include "lakelift/error.h"
#include "sql/parameters.h"
#include "sql/steps.h"

namespace lakelift::sql {
namespace {

// The expression is NULL for a missing value and for a format that the macros cannot parse.
std::string build_parse_expression(const std::string& cell, const ColumnType& type) {
  if (type.kind == ColumnKind::text)
    return fmt::format("lakelift_text({}, {})", cell, type.na_is_code);
  if (type.kind == ColumnKind::date)
    return fmt::format("lakelift_parse_time({}).{}", cell, to_string(type.order));
  return fmt::format("lakelift_number({}, '{}')", cell,
                     type.mark == DecimalMark::comma ? ',' : '.');
}

// Returns a hash of each distinct cell's parsed value, or 0 for null.
std::vector<std::uint64_t> hash_values(const DictionaryColumn& cells, const ColumnType& type) {
  std::vector<std::uint64_t> hashes(cells.raw_values.size());
  if (type.kind == ColumnKind::text) {
    std::ranges::transform(type.get_texts(cells), hashes.begin(),
                           [](auto text) { return text.empty() ? 0 : hash_string(text); });
  } else {
    std::ranges::transform(type.parse_numbers(cells), hashes.begin(), [](double number) {
      return std::isnan(number) ? 0 : hash_combine(0, std::bit_cast<std::uint64_t>(number));
    });
  }
  return hashes;
}

// Reconciles DuckDB's parse of a file with lakelift's.
class TableExporter {
 public:
  TableExporter(Script& script, const LakeSource& table, const ColumnFilter& projection)
      : script_(script),
        directory_(table.directory),
        schema_(infer_schema(table.source, table.part)) {
    for (std::size_t index = 0; index < schema_.names.size(); ++index)
      if (projection(schema_.names[index])) columns_.push_back(index);
    if (columns_.empty()) throw InputError("the recipe reads none of its columns");
    std::vector<std::string> header_names;
    read_parts(table.source, table.part, [&](const TextTable& part, bool /*last*/) {
      for (std::size_t c = header_names.size(); c < part.names.size(); ++c)
        header_names.push_back(part.get_raw_name(c));
      for (const std::uint64_t row : hash_rows(part.rows, columns_)) ++unmatched_counts_[row];
    });
    cells_step_ = script.add_step("cells", "The cells of " + table.name.label(),
                                  build_scan_query(table, schema_, columns_, header_names));
    read_with_duckdb();
  }

  TableStep add_values_step(const TableName& name) {
    const std::string where_clause = build_where_clause(name);
    std::string values;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      values += fmt::format("    {} AS {}{}  {}", build_value_expression(i),
                            get_column_alias(columns_[i]), i + 1 < columns_.size() ? "," : "",
                            format_comment(schema_.names[columns_[i]]));
    }
    const std::string step =
        script_.add_step("values", "The parsed values of " + name.label(),
                         fmt::format("SELECT\n{}  FROM {}{}", values, cells_step_, where_clause));
    return {
        step, schema_.types, directory_,
        fmt::format("(SELECT if(count(*) > 0, true, error({})) FROM {})",
                    to_literal("the recipe needs " + name.label() + ", which has no rows"), step)};
  }

 private:
  const ColumnType& get_type(std::size_t i) const { return schema_.types[columns_[i]]; }

  // Hashes each row's values at `indices`, which correspond to `columns_`. An all-null row, which
  // never matches a join, hashes to 0.
  std::vector<std::uint64_t> hash_rows(const TextRows& rows,
                                       std::span<const std::size_t> indices) const {
    std::vector<std::uint64_t> hashes(rows.size());
    for (std::size_t i = 0; i < indices.size(); ++i) {
      const DictionaryColumn cells = dictionary_encode(rows, indices[i]);
      const std::vector<std::uint64_t> values = hash_values(cells, get_type(i));
      for (std::size_t row = 0; row < rows.size(); ++row) {
        if (const auto value = values[cells.row_codes[row]]) hashes[row] += hash_combine(i, value);
      }
    }
    return hashes;
  }

  // Fills `duckdb_rows_`, where column 2i is the raw cell i and column 2i + 1 its parsed value.
  void read_with_duckdb() {
    std::vector<std::string> pairs;
    pairs.reserve(columns_.size());
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const std::string cell = get_column_alias(columns_[i]);
      pairs.push_back(
          fmt::format("{}, ({})::VARCHAR", cell, build_parse_expression(cell, get_type(i))));
    }
    duckdb_rows_ = script_.run(
        fmt::format("SELECT {} FROM {} ORDER BY line", fmt::join(pairs, ", "), cells_step_),
        directory_);
  }

  std::string build_row_predicate(std::size_t row) const {
    std::vector<std::string> conditions;
    conditions.reserve(columns_.size());
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const std::string_view cell = duckdb_rows_.at(row, 2 * i);
      conditions.push_back(
          get_column_alias(columns_[i]) +
          (cell.empty() ? " IS NULL" : " IS NOT DISTINCT FROM " + to_literal(cell)));
    }
    return fmt::format("({})", fmt::join(conditions, " AND "));
  }

  // Returns the row that matches the most column names, if the file has a header. The row number
  // may differ from lakelift's, because DuckDB skips empty lines.
  std::optional<std::size_t> find_header() const {
    std::optional<std::size_t> header;
    std::size_t max_name_count = 0;
    const std::size_t end = std::min(schema_.report.header_row.value_or(0), duckdb_rows_.size());
    for (std::size_t row = 0; row < end; ++row) {
      std::size_t name_count = 0;
      for (std::size_t i = 0; i < columns_.size(); ++i)
        name_count += duckdb_rows_.at(row, 2 * i) == schema_.names[columns_[i]];
      if (name_count > max_name_count) header = row;
      max_name_count = std::max(name_count, max_name_count);
    }
    return header;
  }

  // Excludes non-data rows by content, so that rows may be added to the file. Columns are read by
  // position, so the clause raises an error if the header changes.
  std::string build_where_clause(const TableName& name) {
    std::vector<std::size_t> indices(columns_.size());
    std::ranges::generate(indices, [i = std::size_t{0}]() mutable { return 2 * i++; });
    const std::vector<std::uint64_t> hashes = hash_rows(duckdb_rows_, indices);
    const std::optional<std::size_t> header = find_header();
    std::set<std::string> non_data_rows;
    for (std::size_t row = header ? *header + 1 : 0; row < duckdb_rows_.size(); ++row) {
      const auto found = unmatched_counts_.find(hashes[row]);
      if (hashes[row] == 0 || (found != unmatched_counts_.end() && found->second-- > 0)) {
        data_rows_.push_back(row);
      } else if (non_data_rows.insert(build_row_predicate(row));
                 found != unmatched_counts_.end() || non_data_rows.size() > kMaxNonDataRows) {
        throw InputError("DuckDB finds rows in it that lakelift does not");
      }
    }
    unmatched_counts_.erase(0);
    if (std::ranges::any_of(unmatched_counts_, [](const auto& entry) { return entry.second > 0; }))
      throw InputError("DuckDB splits it into other cells than lakelift does");

    std::string cases;
    if (header) {
      cases = fmt::format(
          "\n    WHEN line = {0} AND NOT {1}\n      THEN error({2})\n    WHEN line <= {0} THEN "
          "false",
          *header + 1, build_row_predicate(*header),
          to_literal("the header of " + name.label() + " has changed; run lakelift sql again"));
    }
    for (const std::string& predicate : non_data_rows)
      cases += fmt::format("\n    WHEN {} THEN false", predicate);
    return cases.empty() ? cases : fmt::format("\n  WHERE CASE{}\n    ELSE true END", cases);
  }

  // Returns the correct value of each cell that the macros misparse or reject, mostly null markers.
  std::map<std::string_view, double> find_value_overrides(std::size_t i) const {
    DictionaryColumn cells;
    cells.raw_values.reserve(data_rows_.size());
    for (const auto row : data_rows_) cells.raw_values.push_back(duckdb_rows_.at(row, 2 * i));
    const std::vector<double> values = get_type(i).parse_numbers(cells);
    std::map<std::string_view, double> overrides;
    for (std::size_t k = 0; k < values.size(); ++k) {
      const auto parsed =
          parse_number(duckdb_rows_.at(data_rows_[k], 2 * i + 1), DecimalMark::point);
      if (!cells.raw_values[k].empty() && parsed != values[k])
        overrides[cells.raw_values[k]] = values[k];
    }
    if (overrides.size() <= kMaxValueOverrides) return overrides;
    throw InputError(fmt::format(R"("{}" has {} in forms that SQL does not read, such as "{}")",
                                 schema_.names[columns_[i]], format_count(overrides.size(), "cell"),
                                 overrides.rbegin()->first));
  }

  std::string build_value_expression(std::size_t i) const {
    const std::string cell = get_column_alias(columns_[i]);
    if (get_type(i).kind == ColumnKind::text) return build_parse_expression(cell, get_type(i));
    std::string cases = fmt::format("CASE WHEN {} IS NULL THEN NULL", cell);
    for (const auto& [text, value] : find_value_overrides(i))
      cases +=
          fmt::format("\n      WHEN {} = {} THEN {}", cell, to_literal(text), to_literal(value));
    return fmt::format("{}\n      ELSE coalesce({}, lakelift_raise({}, 'a {}')) END", cases,
                       build_parse_expression(cell, get_type(i)), cell,
                       to_string(get_type(i).kind));
  }

  Script& script_;
  std::filesystem::path directory_;
  InferredSchema schema_;
  std::vector<std::size_t> columns_;
  // By row hash, the number of lakelift's rows not yet found in `duckdb_rows_`.
  boost::unordered_flat_map<std::uint64_t, std::int64_t> unmatched_counts_;
  std::string cells_step_;
  TextRows duckdb_rows_;
  std::vector<std::size_t> data_rows_;  // indices into `duckdb_rows_`
};

}  // namespace

TableStep add_table_steps(Script& script, const LakeSource& table, const ColumnFilter& projection) {
  return TableExporter(script, table, projection).add_values_step(table.name);
}

}  // namespace lakelift::sql
