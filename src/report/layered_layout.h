#pragma once

#include <cstddef>
#include <span>
#include <vector>

// Lays out a directed graph in vertical layers, so that edges run from left to right between the
// nodes and seldom cross (Sugiyama's method). Lengths are in pixels.

namespace lakelift {

struct LayoutEdge {
  std::size_t source;
  std::size_t target;
};

struct LayeredLayout {
  struct Position {
    std::size_t layer = 0;  // counted from the left
    double top = 0;
  };

  std::vector<Position> nodes;
  // For each edge, where it crosses the layers between its ends, from left to right. The source is
  // left of the target, unless the edge is a loop or closes a cycle.
  std::vector<std::vector<Position>> waypoints;
  std::size_t layer_count = 0;
  double height = 0;
};

// `heights` has one entry for each node, and must not be empty. `spacing` separates the nodes of a
// layer. Takes time quadratic in the number of edges.
LayeredLayout compute_layered_layout(std::span<const double> heights,
                                     std::span<const LayoutEdge> edges, double spacing);

}  // namespace lakelift
