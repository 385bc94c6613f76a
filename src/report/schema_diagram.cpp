#include "report/schema_diagram.h"

#include <algorithm>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "base/text.h"
#include "report/layered_layout.h"
#include "report/parameters.h"

namespace lakelift {
namespace {

// Lengths in pixels.
constexpr double kBoxWidth = 250;
constexpr double kBoxHeaderHeight = 46;
constexpr double kBoxRowHeight = 18;
constexpr double kBoxPadding = 10;
constexpr double kBoxSpacing = 20;
constexpr double kLayerSpacing = 90;
constexpr double kArrowLength = 8;
constexpr double kLoopWidth = 36;
// A diagram shrinks to this fraction of its size to fit the page, and then scrolls.
constexpr double kMinDiagramScale = 0.7;

// The characters that fit into a box, in the font of its title and of its other text.
constexpr std::size_t kBoxTitleLength = 29;
constexpr std::size_t kBoxLineLength = 36;

// A table, reduced to the columns that fit into its box.
class TableBox {
 public:
  TableBox(const SchemaGraph& graph, std::size_t node) : node_(&graph.nodes[node]) {
    for (const SchemaGraph::Edge& edge : graph.get_foreign_keys(node))
      foreign_keys_.insert(edge.relationship->columns.begin(), edge.relationship->columns.end());
    for (const CatalogColumn& column : table().columns) rows_.push_back(&column);
    std::ranges::stable_sort(rows_, {}, [&](const CatalogColumn* column) {
      return std::tuple(!is_primary_key(*column), !foreign_keys_.contains(column->name),
                        !is_row_time(*column));
    });
    // The line that counts the omitted columns takes a row, so it never replaces just one.
    if (rows_.size() > kMaxBoxRows) rows_.resize(kMaxBoxRows - 1);
  }

  double get_height() const {
    const std::size_t line_count = std::min(table().columns.size(), kMaxBoxRows);
    return kBoxHeaderHeight + line_count * kBoxRowHeight + kBoxPadding;
  }

  // Returns the distance from the top to the row of the column `name`, or to the last line.
  double get_row_center(std::string_view name) const {
    return get_line_center(std::ranges::find(rows_, name, &CatalogColumn::name) - rows_.begin());
  }

  // The nested SVG clips text that is wider than estimated.
  Markup draw(double left, double top) const {
    const std::string time = describe_table_time(table());
    Markup text = format_html(
        R"(<text class="title" x="{0}" y="20"><title>{1}: {2}</title>{3}</text>)"
        R"(<text x="{0}" y="37"><title>{4}</title>{5}</text>)",
        kBoxPadding, table().path, format_count(table().rows, "row"),
        truncate_start(table().path, kBoxTitleLength), time, truncate_end(time, kBoxLineLength));
    for (std::size_t i = 0; i < rows_.size(); ++i) text += draw_row(*rows_[i], get_line_center(i));
    if (const std::size_t omitted_count = table().columns.size() - rows_.size()) {
      text +=
          format_html(R"(<text class="line" x="{}" y="{}">and {}</text>)", kBoxPadding,
                      get_line_center(rows_.size()), format_count(omitted_count, "more column"));
    }
    return format_html(
        R"svg(<g transform="translate({0:.0f} {1:.0f})"><rect class="box" width="{2}" height="{3}"/>)svg"
        R"(<path class="rule" d="M0 {4}h{2}"/><svg width="{2}" height="{3}">{5}</svg></g>)"
        "\n",
        left, top, kBoxWidth, get_height(), kBoxHeaderHeight, text);
  }

 private:
  static double get_line_center(std::size_t line) {
    return kBoxHeaderHeight + kBoxPadding / 2 + (line + 0.5) * kBoxRowHeight;
  }

  const CatalogTable& table() const { return *node_->table; }

  bool is_primary_key(const CatalogColumn& column) const {
    return std::ranges::count(table().primary_key, column.name) > 0;
  }

  bool is_row_time(const CatalogColumn& column) const {
    return std::ranges::count(table().event_time, column.name) > 0 ||
           table().valid_to == column.name;
  }

  Markup draw_row(const CatalogColumn& column, double center) const {
    const std::string keys = fmt::format("{}{}", is_primary_key(column) ? "PK " : "",
                                         foreign_keys_.contains(column.name) ? "FK " : "");
    const std::size_t name_length = kBoxLineLength - keys.size() - column.role.size() - 2;
    return format_html(R"(<g class="line{0}{1}"><title>{2}: {3}, known: {4}</title>)"
                       R"(<text class="name" x="{5}" y="{7}">{8}</text>)"
                       R"(<text class="role" x="{6}" y="{7}"><tspan>{9}</tspan>{3}</text></g>)",
                       is_primary_key(column) ? " primary" : "", is_row_time(column) ? " time" : "",
                       column.name, column.role, describe_availability(column), kBoxPadding,
                       kBoxWidth - kBoxPadding, center, truncate_end(column.name, name_length),
                       keys);
  }

  const SchemaGraph::Node* node_;
  std::set<std::string_view> foreign_keys_;  // column names
  std::vector<const CatalogColumn*> rows_;   // keys and times first
};

double get_layer_left(std::size_t layer) { return layer * (kBoxWidth + kLayerSpacing); }

// Returns the path commands from the right side of `layer` at height `from`, where the path is, to
// the next layer at height `to`.
std::string format_layer_crossing(std::size_t layer, double from, double to) {
  const double right = get_layer_left(layer + 1);
  return fmt::format("C{0:.0f} {1:.0f} {0:.0f} {2:.0f} {3:.0f} {2:.0f}H{4:.0f}",
                     right - kLayerSpacing / 2, from, to, right - kArrowLength, right);
}

// Draws a foreign key between two rows of boxes, whose heights are the `top` of their positions.
Markup draw_foreign_key(const CatalogRelationship& key, LayeredLayout::Position child,
                        LayeredLayout::Position parent,
                        std::span<const LayeredLayout::Position> waypoints) {
  const bool points_right = child.layer < parent.layer;
  const auto [left, right] = points_right ? std::pair(child, parent) : std::pair(parent, child);
  const double start = get_layer_left(left.layer) + kBoxWidth;
  std::string path = fmt::format("M{:.0f} {:.0f}", start, left.top);
  if (left.layer == right.layer) {
    path += fmt::format("C{0:.0f} {1:.0f} {0:.0f} {2:.0f} {3:.0f} {2:.0f}", start + kLoopWidth,
                        left.top, right.top, start);
  } else {
    LayeredLayout::Position previous = left;
    for (const LayeredLayout::Position& waypoint : waypoints) {
      path += format_layer_crossing(previous.layer, previous.top, waypoint.top);
      path += fmt::format("h{}", kBoxWidth);
      previous = waypoint;
    }
    path += format_layer_crossing(previous.layer, previous.top, right.top);
  }
  return format_html(R"(<g class="edge"><title>{}: {}</title><path d="{}"/>)"
                     R"(<path class="arrow" d="M{:.0f} {:.0f}l{} -4v8z"/></g>)"
                     "\n",
                     key.child, describe_foreign_key(key), path,
                     points_right ? get_layer_left(parent.layer) : start, parent.top,
                     points_right ? -kArrowLength : kArrowLength);
}

}  // namespace

Markup draw_schema_diagram(const SchemaGraph& graph, std::span<const std::size_t> nodes) {
  std::vector<TableBox> boxes;
  std::vector<double> heights;
  std::vector<LayoutEdge> edges;
  std::vector<const CatalogRelationship*> keys;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    heights.push_back(boxes.emplace_back(graph, nodes[i]).get_height());
    for (const SchemaGraph::Edge& edge : graph.get_foreign_keys(nodes[i])) {
      const std::size_t parent = std::ranges::find(nodes, edge.parent) - nodes.begin();
      if (parent == nodes.size()) continue;
      edges.push_back({i, parent});
      keys.push_back(edge.relationship);
    }
  }
  const LayeredLayout layout = compute_layered_layout(heights, edges, kBoxSpacing);

  const auto locate_row = [&](std::size_t box, std::string_view column) {
    const auto [layer, top] = layout.nodes[box];
    return LayeredLayout::Position{layer, top + boxes[box].get_row_center(column)};
  };
  Markup shapes;
  double width = get_layer_left(layout.layer_count) - kLayerSpacing;
  for (std::size_t i = 0; i < edges.size(); ++i) {
    const auto child = locate_row(edges[i].source, keys[i]->columns.front());
    const auto parent = locate_row(edges[i].target, keys[i]->parent_columns.front());
    shapes += draw_foreign_key(*keys[i], child, parent, layout.waypoints[i]);
    width = std::max(width, get_layer_left(child.layer) + kBoxWidth +
                                (child.layer == parent.layer ? kLoopWidth : 0));
  }
  for (std::size_t i = 0; i < boxes.size(); ++i)
    shapes += boxes[i].draw(get_layer_left(layout.nodes[i].layer), layout.nodes[i].top);

  // The margin of one pixel keeps the outlines of the boxes whole.
  return format_html(
      R"(<figure class="schema"><svg role="img" aria-label="Schema diagram of {0}" )"
      R"(viewBox="-1 -1 {1:.0f} {2:.0f}" width="{1:.0f}" style="min-width: {3:.0f}px">)"
      "\n{4}</svg></figure>\n",
      format_count(nodes.size(), "table"), width + 2, layout.height + 2, width * kMinDiagramScale,
      shapes);
}

}  // namespace lakelift
