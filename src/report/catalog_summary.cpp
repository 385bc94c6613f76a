#include "report/catalog_summary.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <string_view>
#include <unordered_map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"

namespace lakelift {
namespace {

// Returns where the time of the rows of `table` comes from, or an empty string if they have none.
std::string describe_time_source(const CatalogTable& table) {
  if (const auto& time = table.inherited_time) {
    return fmt::format("{} ({})", time->table,
                       time->event_time.empty() ? "its path" : format_key(time->event_time));
  }
  if (table.path_time) return fmt::format("its path ({})", *table.path_time);
  return format_key(table.event_time);
}

}  // namespace

SchemaGraph::SchemaGraph(const CatalogResult& catalog) {
  std::unordered_map<std::string_view, std::size_t> node_indices;
  for (const CatalogTable& table : catalog.tables) {
    const std::size_t node = table.copy_of ? node_indices.at(*table.copy_of) : nodes.size();
    node_indices.emplace(table.path, node);
    if (table.copy_of) {
      nodes[node].copies.push_back(table.path);
    } else {
      nodes.push_back({&table});
    }
  }
  for (const CatalogRelationship& relationship : catalog.relationships) {
    const std::size_t child = node_indices.at(relationship.child);
    if (nodes[child].table->path == relationship.child)
      edges.push_back({child, node_indices.at(relationship.parent), &relationship});
  }
}

std::span<const SchemaGraph::Edge> SchemaGraph::get_foreign_keys(std::size_t child) const {
  return std::ranges::equal_range(edges, child, {}, &Edge::child);
}

std::vector<std::vector<std::size_t>> SchemaGraph::list_components() const {
  std::vector<std::vector<std::size_t>> neighbors(nodes.size());
  for (const Edge& edge : edges) {
    neighbors[edge.child].push_back(edge.parent);
    neighbors[edge.parent].push_back(edge.child);
  }
  std::vector<std::size_t> roots(nodes.size());
  std::iota(roots.begin(), roots.end(), 0);
  std::ranges::stable_sort(roots, std::greater{},
                           [&](std::size_t node) { return neighbors[node].size(); });

  std::vector<std::vector<std::size_t>> components;
  std::vector<bool> is_visited(nodes.size());
  for (const std::size_t root : roots) {
    if (is_visited[root]) continue;
    is_visited[root] = true;
    std::vector<std::size_t>& component = components.emplace_back(1, root);
    for (std::size_t i = 0; i < component.size(); ++i) {
      for (const std::size_t neighbor : neighbors[component[i]]) {
        if (!is_visited[neighbor]) component.push_back(neighbor);
        is_visited[neighbor] = true;
      }
    }
  }
  std::ranges::stable_sort(components, std::greater{}, std::ranges::size);
  return components;
}

std::string format_catalog_headline(const CatalogResult& catalog) {
  return fmt::format("{} and {}", format_count(catalog.tables.size(), "table"),
                     format_count(catalog.relationships.size(), "relationship"));
}

std::string describe_table_kinds(const CatalogResult& catalog) {
  std::map<std::string_view, std::size_t> kind_counts;
  std::size_t copy_count = 0;
  for (const CatalogTable& table : catalog.tables) {
    ++kind_counts[table.kind];
    if (table.copy_of) ++copy_count;
  }
  std::vector<std::string> counts;
  counts.reserve(kind_counts.size());
  for (const auto& [kind, count] : kind_counts)
    counts.push_back(fmt::format("{} {}", kind, format_integer(count)));
  std::string text = fmt::format("By kind: {}.", counts.empty() ? "none" : format_key(counts));
  if (copy_count > 0) text += fmt::format(" Identical copies: {}.", format_integer(copy_count));
  return text;
}

std::string describe_table_time(const CatalogTable& table) {
  std::string text = table.kind;
  if (table.period) text += " of " + *table.period;
  const std::string source = describe_time_source(table);
  if (source.empty()) return text;
  if (table.valid_to) return fmt::format("{}, from {} to {}", text, source, *table.valid_to);
  return fmt::format("{}, dated by {}", text, source);
}

std::string describe_availability(const CatalogColumn& column) {
  if (column.available_at) return "at " + *column.available_at;
  return column.availability == "with_row" ? "with the row" : column.availability;
}

std::string format_key(std::span<const std::string> columns) {
  return fmt::to_string(fmt::join(columns, ", "));
}

std::string describe_foreign_key(const CatalogRelationship& relationship) {
  return fmt::format("{} → {} ({})", format_key(relationship.columns), relationship.parent,
                     format_key(relationship.parent_columns));
}

}  // namespace lakelift
