// The catalog as terminal text: every column of a small lake, and one line per table of a large
// one.

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"
#include "report/catalog_summary.h"
#include "report/parameters.h"
#include "report/text.h"

namespace lakelift {
namespace {

// Returns an indented line with `label`, `value` and the `evidence` for it.
std::string format_fact(std::string_view label, std::string_view value, std::string_view evidence,
                        const Screen& screen) {
  const std::string suffix =
      evidence.empty() ? "" : "  " + screen.stylize(TextStyle::dim, '(' + sanitize(evidence) + ')');
  return fmt::format("  {:<13}{}{}\n", label, sanitize(value), suffix);
}

std::string format_omitted_count(std::size_t count, std::size_t limit, std::string_view noun) {
  if (count <= limit) return {};
  return fmt::format("  and {} (--json lists all)\n",
                     format_count(count - limit, fmt::format("more {}", noun)));
}

std::string format_catalog_columns(const CatalogTable& table, const Screen& screen) {
  TerminalTable listing{
      {"column"}, {"role"}, {"known"}, {"evidence", TerminalTable::Layout::text, TextStyle::dim}};
  for (std::size_t c = 0; c < std::min(table.columns.size(), kMaxColumnsListed); ++c) {
    const CatalogColumn& column = table.columns[c];
    const bool is_restricted = column.available_at || column.availability == "overwritten";
    listing.add_row({column.name, column.role, describe_availability(column),
                     is_restricted ? column.role_evidence + "; " + column.availability_evidence
                                   : column.role_evidence});
  }
  return listing.render(screen) +
         format_omitted_count(table.columns.size(), kMaxColumnsListed, "column");
}

std::string format_catalog_table(const SchemaGraph& graph, std::size_t node, const Screen& screen) {
  const auto& [table, copies] = graph.nodes[node];
  std::string text =
      fmt::format("\n{}: {}\n", screen.stylize(TextStyle::bold, sanitize(table->path)),
                  format_count(table->rows, "row"));
  if (!copies.empty()) text += format_fact("copies", format_name_list(copies), "", screen);
  text += format_fact("primary key",
                      table->primary_key.empty() ? "none" : format_key(table->primary_key),
                      table->primary_key_evidence, screen);
  text += format_fact("time", describe_table_time(*table), table->time_evidence, screen);
  for (const SchemaGraph::Edge& edge : graph.get_foreign_keys(node)) {
    text += format_fact("foreign key", describe_foreign_key(*edge.relationship),
                        edge.relationship->evidence, screen);
  }
  return text + '\n' + format_catalog_columns(*table, screen);
}

// Lists the first tables and foreign keys, starting with the largest group of related tables.
std::string format_catalog_overview(const SchemaGraph& graph, const Screen& screen) {
  using enum TerminalTable::Layout;
  std::vector<std::size_t> nodes;
  for (const std::vector<std::size_t>& component : graph.list_components())
    nodes.insert(nodes.end(), component.begin(), component.end());

  TerminalTable tables{
      {"table", path, TextStyle::bold}, {"rows", number}, {"primary key"}, {"time"}};
  TerminalTable foreign_keys{{"child", path}, {"foreign key"}, {"parent", path}, {"its key"}};
  std::size_t listed_key_count = 0;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (const CatalogTable& table = *graph.nodes[nodes[i]].table; i < kMaxTablesListed) {
      tables.add_row({table.path, format_integer(table.rows), format_key(table.primary_key),
                      describe_table_time(table)});
    }
    for (const SchemaGraph::Edge& edge : graph.get_foreign_keys(nodes[i])) {
      if (listed_key_count++ >= kMaxTablesListed) break;
      const CatalogRelationship& key = *edge.relationship;
      foreign_keys.add_row(
          {key.child, format_key(key.columns), key.parent, format_key(key.parent_columns)});
    }
  }
  std::string overview =
      '\n' + tables.render(screen) + format_omitted_count(nodes.size(), kMaxTablesListed, "table");
  if (graph.edges.empty()) return overview;
  return overview + '\n' + foreign_keys.render(screen) +
         format_omitted_count(graph.edges.size(), kMaxTablesListed, "relationship");
}

}  // namespace

std::string to_text(const CatalogResult& result, const Screen& screen) {
  const SchemaGraph graph(result);
  std::string text =
      fmt::format("{}\n{}\n", screen.stylize(TextStyle::success, format_catalog_headline(result)),
                  describe_table_kinds(result));
  std::string hint = "--report FILE draws the schema; --catalog FILE corrects it.";
  if (graph.nodes.size() > kMaxTablesDetailed) {
    text += format_catalog_overview(graph, screen);
    hint = "--json has the columns and the evidence; " + hint;
  } else {
    for (std::size_t node = 0; node < graph.nodes.size(); ++node)
      text += format_catalog_table(graph, node, screen);
  }
  return fmt::format("{}\n{}\n", text, screen.stylize(TextStyle::dim, hint));
}

}  // namespace lakelift
