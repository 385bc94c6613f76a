#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "report/markup.h"

namespace lakelift {

// Formats `number` like 0.25, 1350, 12.5k or 3M, with at most `digits` significant digits.
// Four-digit numbers, such as years, keep all four.
std::string format_compact_number(double number, int digits = 3);

// A linear scale that maps values to fractions of the axis length, from 0 to 1.
class ChartAxis {
 public:
  // Spans all finite `values`. If `rounded`, the axis starts and ends at a tick.
  explicit ChartAxis(std::span<const double> values, bool rounded = true);

  double operator()(double value) const;
  std::vector<double> compute_ticks() const;

 private:
  double low_ = 0;
  double high_ = 0;
  double step_ = 1;
};

// A position as fractions of the chart's width from the left and its height from the bottom.
struct ChartPoint {
  double x;
  double y;
};

// An inline SVG that scales to any width while text, dots and strokes keep their size. Labels are
// drawn in the margins. Each `style` is a CSS class in page.css.
class SvgChart {
 public:
  void add_line(ChartPoint from, ChartPoint to, std::string_view style);
  // `tooltip` is shown on hover.
  void add_rect(ChartPoint from, ChartPoint to, std::string_view style,
                std::string_view tooltip = {});
  void add_circle(ChartPoint position, std::string_view style, std::string_view tooltip = {});
  void add_polyline(std::span<const ChartPoint> points, std::string_view style);
  void add_text(ChartPoint position, std::string_view style, std::string_view label);

  // Adds a labeled grid line across the chart.
  void add_y_gridline(double y, std::string_view label);
  void add_x_gridline(double x, std::string_view label);

  // `height` is in pixels. `alt_text` is the label for screen readers.
  Markup render(int height, std::string_view style, std::string_view alt_text) const;

 private:
  Markup shapes_;
};

}  // namespace lakelift
