#include "sql/scan.h"

#include <vector>

#include <fmt/format.h>

#include "io/table_format.h"
#include "lakelift/error.h"
#include "sql/script.h"

namespace lakelift::sql {

std::string get_column_alias(std::size_t index) { return fmt::format("c{}", index + 1); }

std::string build_scan_query(const LakeSource& table, const InferredSchema& schema,
                             std::span<const std::size_t> columns,
                             std::span<const std::string> header_names) {
  const TableFormat& format = get_format(table.source.format);
  if (!format.build_sql_scan) {
    throw InputError(
        fmt::format("it is {}, and only delimited text and Parquet are exported", format.name));
  }
  const std::string path = fmt::format("lakelift_file({}, {})", to_literal(table.lake.string()),
                                       to_literal(table.name.path));
  std::vector<std::string> aliases(schema.names.size() + 1);
  for (std::size_t i = 0; i < aliases.size(); ++i) aliases[i] = get_column_alias(i);
  const auto scan = format.build_sql_scan({table.source, schema.report, path, aliases, to_literal});

  std::string query = "SELECT row_number() OVER () AS line";
  for (const std::size_t c : columns) {
    const std::string cell = scan.uses_aliases ? aliases[c] : quote_identifier(header_names[c]);
    query += fmt::format(",\n    lakelift_cell({}) AS {}", cell, aliases[c]);
  }
  query += "\n  FROM " + scan.table_function;
  // The extra column detects the rows that have too many cells.
  if (scan.uses_aliases) query += "\n  WHERE lakelift_cell(" + aliases.back() + ") IS NULL";
  return query;
}

}  // namespace lakelift::sql
