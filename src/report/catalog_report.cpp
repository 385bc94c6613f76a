// The catalog as an HTML page: a diagram of each group of related tables, then the evidence.

#include <algorithm>
#include <span>
#include <vector>

#include "base/text.h"
#include "lakelift/report.h"
#include "report/catalog_summary.h"
#include "report/page.h"
#include "report/parameters.h"
#include "report/schema_diagram.h"

namespace lakelift {
namespace {

template <typename T>
std::span<const T> take_first(const std::vector<T>& items, std::size_t limit) {
  return std::span(items).first(std::min(items.size(), limit));
}

// Returns a note on the `noun`s beyond the first `limit` of `count`, if there are any.
Markup render_omitted_count(std::size_t count, std::size_t limit, std::string_view noun) {
  if (count <= limit) return {};
  return format_html("<p class=\"faint\">Not shown: {}. <code>--json</code> lists all.</p>\n",
                     format_count(count - limit, fmt::format("more {}", noun)));
}

Markup render_fact(std::string_view value, std::string_view evidence) {
  return format_html("<p><bdi>{}</bdi> <span class=\"faint\">{}</span></p>", value, evidence);
}

Markup render_column_evidence(const CatalogTable& table) {
  Markup rows;
  for (const CatalogColumn& column : take_first(table.columns, kMaxColumnsListed)) {
    rows += format_html("<tr><td><bdi>{}</bdi></td><td>{}</td><td>{}</td></tr>\n", column.name,
                        render_fact(column.role, column.role_evidence),
                        render_fact(describe_availability(column), column.availability_evidence));
  }
  return format_html("<table><tr><th>Column</th><th>Role</th><th>Known</th></tr>\n{}</table>\n{}",
                     rows, render_omitted_count(table.columns.size(), kMaxColumnsListed, "column"));
}

Markup render_table_evidence(const SchemaGraph& graph, std::size_t node) {
  const auto& [table, copies] = graph.nodes[node];
  Markup foreign_keys;
  for (const SchemaGraph::Edge& edge : graph.get_foreign_keys(node))
    foreign_keys +=
        render_fact(describe_foreign_key(*edge.relationship), edge.relationship->evidence);

  const std::string key = table->primary_key.empty() ? "none" : format_key(table->primary_key);
  Markup facts = render_definition("Primary key", render_fact(key, table->primary_key_evidence));
  facts +=
      render_definition("Time", render_fact(describe_table_time(*table), table->time_evidence));
  facts += render_definition("Foreign keys", foreign_keys);
  if (!copies.empty())
    facts += render_definition("Identical copies", render_fact(format_name_list(copies), ""));
  return format_html(
      "<details class=\"facts\"><summary><bdi>{}</bdi> <span class=\"faint\">{}</span></summary>\n"
      "<dl>\n{}</dl>\n{}</details>\n",
      table->path, format_count(table->rows, "row"), facts, render_column_evidence(*table));
}

// Draws the first `groups` of related tables, and appends the drawn nodes to `drawn`.
Markup render_related_tables(const SchemaGraph& graph,
                             const std::vector<std::vector<std::size_t>>& groups,
                             std::vector<std::size_t>& drawn) {
  Markup diagrams;
  for (const std::vector<std::size_t>& group : take_first(groups, kMaxDiagrams)) {
    const std::span<const std::size_t> nodes = take_first(group, kMaxDiagramTables);
    drawn.insert(drawn.end(), nodes.begin(), nodes.end());
    diagrams += format_html("<article><h3>{} around <bdi>{}</bdi></h3>\n{}{}</article>\n",
                            format_count(group.size(), "table"), graph.nodes[group[0]].table->path,
                            draw_schema_diagram(graph, nodes),
                            render_omitted_count(group.size(), kMaxDiagramTables, "table"));
  }
  return diagrams += render_omitted_count(groups.size(), kMaxDiagrams, "group");
}

// Draws the first `nodes`, each by itself, and appends them to `drawn`.
Markup render_unrelated_tables(const SchemaGraph& graph, const std::vector<std::size_t>& nodes,
                               std::vector<std::size_t>& drawn) {
  if (nodes.empty()) return {};
  Markup boxes;
  for (const std::size_t node : take_first(nodes, kMaxDiagramTables)) {
    drawn.push_back(node);
    boxes += draw_schema_diagram(graph, {&node, 1});
  }
  return format_html("<div class=\"boxes\">\n{}</div>\n{}", boxes,
                     render_omitted_count(nodes.size(), kMaxDiagramTables, "table"));
}

ReportPage make_catalog_page(const CatalogResult& catalog) {
  const SchemaGraph graph(catalog);
  std::vector<std::vector<std::size_t>> groups;
  std::vector<std::size_t> unrelated;
  for (std::vector<std::size_t>& component : graph.list_components()) {
    if (component.size() > 1) {
      groups.push_back(std::move(component));
    } else {
      unrelated.push_back(component.front());
    }
  }

  Markup body = format_html(
      "<p>{}</p>\n<p class=\"faint\">An arrow leads from a foreign key (FK) to the key of its "
      "parent. The primary key (PK) is bold, and the columns that date a row are colored.</p>\n",
      describe_table_kinds(catalog));
  std::vector<std::size_t> drawn;
  body += render_section("Related tables", render_related_tables(graph, groups, drawn));
  body += render_section("Tables related to no other",
                         render_unrelated_tables(graph, unrelated, drawn));

  std::ranges::sort(drawn);
  Markup evidence;
  for (const std::size_t node : drawn) evidence += render_table_evidence(graph, node);
  body += render_section("The evidence", evidence);
  body += format_html(
      "<footer><span>To correct any of this</span> <code>--catalog FILE</code></footer>\n");
  return {.headline = format_catalog_headline(catalog), .body = body, .is_wide = true};
}

}  // namespace

std::string to_html(const CatalogResult& result) {
  return make_catalog_page(result).render_document();
}

std::string to_html_fragment(const CatalogResult& result) {
  return make_catalog_page(result).render_fragment();
}

}  // namespace lakelift
