#include "report/chart.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace lakelift {
namespace {

constexpr double kMaxTickIntervals = 4;

double to_svg_x(ChartPoint point) { return 100 * point.x; }
double to_svg_y(ChartPoint point) { return 100 * (1 - point.y); }

Markup render_tooltip(std::string_view tooltip) {
  return tooltip.empty() ? Markup{} : format_html("<title>{}</title>", tooltip);
}

}  // namespace

std::string format_compact_number(double number, int digits) {
  constexpr std::array kSuffixes{"k", "M", "B", "T"};
  const double magnitude = std::abs(number);
  if (!(magnitude >= 1000 && magnitude < 1e15))
    return fmt::format("{:.{}g}", number + 0.0, digits + (magnitude > 999));
  if (magnitude < 10'000) return fmt::format("{:.{}g}", number, std::max(digits, 4));
  const auto thousands =
      std::min(static_cast<std::size_t>(std::log10(magnitude * 1.0005) / 3), kSuffixes.size());
  return fmt::format("{:.{}g}{}", number / std::pow(1000, thousands), digits,
                     kSuffixes[thousands - 1]);
}

ChartAxis::ChartAxis(std::span<const double> values, bool rounded)
    : low_(INFINITY), high_(-INFINITY) {
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    low_ = std::min(low_, value);
    high_ = std::max(high_, value);
  }
  if (low_ > high_) low_ = high_ = 0;
  if (const double magnitude = std::max(std::abs(low_), 1e-290); high_ - low_ < 1e-9 * magnitude)
    high_ = low_ + (low_ == 0 ? 1 : magnitude / 10);
  const double min_step = high_ / kMaxTickIntervals - low_ / kMaxTickIntervals;
  const double power = std::pow(10, std::floor(std::log10(min_step)));
  for (const double multiple : {10, 5, 2, 1})
    if (multiple * power >= min_step) step_ = multiple * power;
  if (!rounded) return;
  low_ = std::floor(low_ / step_) * step_;
  high_ = std::ceil(high_ / step_) * step_;
}

double ChartAxis::operator()(double value) const {
  const double fraction = (value - low_) / (high_ - low_);
  return std::isnan(fraction) ? 0 : std::clamp(fraction, 0.0, 1.0);
}

std::vector<double> ChartAxis::compute_ticks() const {
  std::vector<double> ticks;
  const double first = std::ceil(low_ / step_ - 1e-6);
  for (int i = 0; i <= kMaxTickIntervals + 2 && first + i <= high_ / step_ + 1e-6; ++i)
    ticks.push_back((first + i) * step_);
  return ticks;
}

void SvgChart::add_line(ChartPoint from, ChartPoint to, std::string_view style) {
  shapes_ +=
      format_html(R"(<line class="{}" x1="{:.2f}%" y1="{:.2f}%" x2="{:.2f}%" y2="{:.2f}%"/>)",
                  style, to_svg_x(from), to_svg_y(from), to_svg_x(to), to_svg_y(to));
}

void SvgChart::add_rect(ChartPoint from, ChartPoint to, std::string_view style,
                        std::string_view tooltip) {
  shapes_ += format_html(
      R"(<rect class="{}" x="{:.2f}%" y="{:.2f}%" width="{:.2f}%" height="{:.2f}%">{}</rect>)",
      style, std::min(to_svg_x(from), to_svg_x(to)), std::min(to_svg_y(from), to_svg_y(to)),
      std::abs(to_svg_x(to) - to_svg_x(from)), std::abs(to_svg_y(to) - to_svg_y(from)),
      render_tooltip(tooltip));
}

void SvgChart::add_circle(ChartPoint position, std::string_view style, std::string_view tooltip) {
  shapes_ += format_html(R"(<circle class="{}" cx="{:.2f}%" cy="{:.2f}%" r="3.5">{}</circle>)",
                         style, to_svg_x(position), to_svg_y(position), render_tooltip(tooltip));
}

// Polyline points cannot be percentages, so they go in a nested, scaled <svg>.
void SvgChart::add_polyline(std::span<const ChartPoint> points, std::string_view style) {
  std::string coordinates;
  for (const ChartPoint point : points)
    coordinates += fmt::format("{:.2f},{:.2f} ", to_svg_x(point), to_svg_y(point));
  shapes_ += format_html(R"(<svg viewBox="0 0 100 100" preserveAspectRatio="none">)"
                         R"(<polyline class="{}" points="{}"/></svg>)",
                         style, coordinates);
}

void SvgChart::add_text(ChartPoint position, std::string_view style, std::string_view label) {
  shapes_ += format_html(R"(<text class="{}" x="{:.2f}%" y="{:.2f}%">{}</text>)", style,
                         to_svg_x(position), to_svg_y(position), label);
}

void SvgChart::add_y_gridline(double y, std::string_view label) {
  add_line({0, y}, {1, y}, "grid");
  add_text({0, y}, "beside", label);
}

void SvgChart::add_x_gridline(double x, std::string_view label) {
  add_line({x, 0}, {x, 1}, "grid");
  add_text({x, 0}, "below", label);
}

Markup SvgChart::render(int height, std::string_view style, std::string_view alt_text) const {
  return format_html(
      R"(<div class="chart {}"><svg width="100%" height="{}" role="img" aria-label="{}">)"
      "{}</svg></div>\n",
      style, height, alt_text, shapes_);
}

}  // namespace lakelift
