#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "lakelift/catalog.h"

// What the terminal text and the HTML report of a catalog share. Names are not escaped.

namespace lakelift {

// The tables of a catalog as a directed graph, in which identical copies are one node.
// A view: the catalog must outlive it.
struct SchemaGraph {
  struct Node {
    const CatalogTable* table;
    std::vector<std::string> copies{};  // the paths of the tables that are identical to it
  };
  // A foreign key. `child` and `parent` are indices in `nodes`.
  struct Edge {
    std::size_t child;
    std::size_t parent;
    const CatalogRelationship* relationship;
  };

  explicit SchemaGraph(const CatalogResult& catalog);

  // Returns the foreign keys of the node `child`.
  std::span<const Edge> get_foreign_keys(std::size_t child) const;
  // Returns the nodes of each connected component, largest component first. Its nodes are in
  // breadth-first order from the one with the most edges, so every prefix is connected.
  std::vector<std::vector<std::size_t>> list_components() const;

  std::vector<Node> nodes;  // in order of path
  std::vector<Edge> edges;  // in order of child
};

// Returns text such as "9 tables and 8 relationships".
std::string format_catalog_headline(const CatalogResult& catalog);

// Counts the tables of each kind, as in "events 3, snapshot 1", and the identical copies.
std::string describe_table_kinds(const CatalogResult& catalog);

// Returns the kind of `table` and the source of its time, such as "events, dated by ordered_at".
std::string describe_table_time(const CatalogTable& table);

// Returns when the cells of `column` became known, such as "at delivered_at".
std::string describe_availability(const CatalogColumn& column);

// Returns the column names of a key, separated by commas.
std::string format_key(std::span<const std::string> columns);

// Returns text such as "order_id → orders.csv (id)".
std::string describe_foreign_key(const CatalogRelationship& relationship);

}  // namespace lakelift
