#include "report/layered_layout.h"

#include <algorithm>
#include <limits>
#include <map>
#include <ranges>
#include <utility>

namespace lakelift {
namespace {

constexpr int kLayoutSweepCount = 8;

// A node of the graph, or a waypoint of an edge, which has no height.
struct LayoutVertex {
  std::size_t layer = 0;
  double height = 0;
  double center = 0;
  std::vector<std::size_t> neighbors{};  // in the adjacent layers
};

// Returns the nodes in reverse topological order, ignoring the edges that close a cycle.
std::vector<std::size_t> list_in_postorder(std::size_t node_count,
                                           std::span<const LayoutEdge> edges) {
  std::vector<std::size_t> order;
  std::vector<bool> is_visited(node_count);
  const auto visit = [&](const auto& recurse, std::size_t node) -> void {
    if (is_visited[node]) return;
    is_visited[node] = true;
    for (const LayoutEdge& edge : edges)
      if (edge.source == node) recurse(recurse, edge.target);
    order.push_back(node);
  };
  for (std::size_t node = 0; node < node_count; ++node) visit(visit, node);
  return order;
}

// Returns a layer for each node, such that the ends of an edge differ unless it is a loop.
std::vector<std::size_t> assign_layers(std::size_t node_count, std::span<const LayoutEdge> edges) {
  const std::vector<std::size_t> order = list_in_postorder(node_count, edges);
  std::vector<std::size_t> ranks(node_count);
  for (std::size_t i = 0; i < order.size(); ++i) ranks[order[i]] = i;
  std::vector<std::vector<std::size_t>> successors(node_count);
  for (auto [source, target] : edges) {
    if (ranks[source] < ranks[target]) std::swap(source, target);
    if (source != target) successors[source].push_back(target);
  }

  // Each node goes as far left as it can, and then as far right as its successors allow.
  std::vector<std::size_t> layers(node_count);
  for (const std::size_t node : order | std::views::reverse) {
    for (const std::size_t successor : successors[node])
      layers[successor] = std::max(layers[successor], layers[node] + 1);
  }
  const auto get_layer = [&](std::size_t node) { return layers[node]; };
  for (const std::size_t node : order) {
    if (!successors[node].empty())
      layers[node] = layers[std::ranges::min(successors[node], {}, get_layer)] - 1;
  }
  return layers;
}

// Sorts the vertices of `layer` by the mean position of their neighbors, and moves them as near to
// it as they can be without overlapping. This is an isotonic regression: adjacent vertices that
// would overlap are pooled into a block that moves as one.
void place_layer(std::vector<std::size_t>& layer, std::vector<LayoutVertex>& vertices,
                 double spacing) {
  for (const std::size_t index : layer) {
    LayoutVertex& vertex = vertices[index];
    double sum = 0;
    for (const std::size_t neighbor : vertex.neighbors) sum += vertices[neighbor].center;
    if (!vertex.neighbors.empty()) vertex.center = sum / vertex.neighbors.size();
  }
  std::ranges::stable_sort(layer, {}, [&](std::size_t index) { return vertices[index].center; });

  struct Block {
    double shift_sum;  // of the distances from the packed to the desired positions
    std::size_t size;
    double get_shift() const { return shift_sum / size; }
  };
  std::vector<Block> blocks;
  double packed_top = 0;
  for (const std::size_t index : layer) {
    LayoutVertex& vertex = vertices[index];
    const double packed_center = packed_top + vertex.height / 2;
    Block block{std::exchange(vertex.center, packed_center) - packed_center, 1};
    for (; !blocks.empty() && blocks.back().get_shift() > block.get_shift(); blocks.pop_back())
      block = {block.shift_sum + blocks.back().shift_sum, block.size + blocks.back().size};
    blocks.push_back(block);
    packed_top += vertex.height + spacing;
  }
  auto index = layer.begin();
  for (const Block& block : blocks)
    for (std::size_t i = 0; i < block.size; ++i) vertices[*index++].center += block.get_shift();
}

// Links the ends of each edge through one new vertex in each layer between them, and returns those
// vertices. Edges with the same right end share them, which bundles the edges.
std::vector<std::vector<std::size_t>> insert_waypoints(std::span<const LayoutEdge> edges,
                                                       std::vector<LayoutVertex>& vertices) {
  const auto link = [&](std::size_t a, std::size_t b) {
    vertices[a].neighbors.push_back(b);
    vertices[b].neighbors.push_back(a);
  };
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> bundles;  // by right end and layer
  std::vector<std::vector<std::size_t>> routes;
  for (auto [left, right] : edges) {
    std::vector<std::size_t>& route = routes.emplace_back();
    if (left == right) continue;
    if (vertices[left].layer > vertices[right].layer) std::swap(left, right);
    for (std::size_t layer = vertices[left].layer + 1; layer < vertices[right].layer; ++layer) {
      const auto [bundle, is_new] = bundles.try_emplace({right, layer}, vertices.size());
      if (is_new) vertices.push_back({.layer = layer});
      link(std::exchange(left, bundle->second), bundle->second);
      route.push_back(bundle->second);
    }
    link(left, right);
  }
  return routes;
}

}  // namespace

LayeredLayout compute_layered_layout(std::span<const double> heights,
                                     std::span<const LayoutEdge> edges, double spacing) {
  const std::vector<std::size_t> node_layers = assign_layers(heights.size(), edges);
  std::vector<LayoutVertex> vertices(heights.size());
  for (std::size_t node = 0; node < heights.size(); ++node)
    vertices[node] = {.layer = node_layers[node], .height = heights[node]};
  const std::vector<std::vector<std::size_t>> routes = insert_waypoints(edges, vertices);

  std::vector<std::vector<std::size_t>> layers(std::ranges::max(node_layers) + 1);
  for (std::size_t i = 0; i < vertices.size(); ++i) layers[vertices[i].layer].push_back(i);
  for (int sweep = 0; sweep < kLayoutSweepCount; ++sweep) {
    for (std::vector<std::size_t>& layer : layers) place_layer(layer, vertices, spacing);
    std::ranges::reverse(layers);
  }

  double top = std::numeric_limits<double>::infinity();
  double bottom = -top;
  for (const LayoutVertex& vertex : vertices) {
    top = std::min(top, vertex.center - vertex.height / 2);
    bottom = std::max(bottom, vertex.center + vertex.height / 2);
  }
  const auto get_position = [&](std::size_t index) -> LayeredLayout::Position {
    return {vertices[index].layer, vertices[index].center - vertices[index].height / 2 - top};
  };
  LayeredLayout layout{.layer_count = layers.size(), .height = bottom - top};
  for (std::size_t node = 0; node < heights.size(); ++node)
    layout.nodes.push_back(get_position(node));
  for (const std::vector<std::size_t>& route : routes)
    std::ranges::transform(route, layout.waypoints.emplace_back(route.size()).begin(),
                           get_position);
  return layout;
}

}  // namespace lakelift
