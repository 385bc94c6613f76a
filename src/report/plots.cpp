#include "report/plots.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "report/chart.h"
#include "report/parameters.h"
#include "report/summary_text.h"

namespace lakelift {
namespace {

constexpr int kTrendHeightPixels = 150;
constexpr int kCategoryHeightPixels = 36;
constexpr std::size_t kMaxCategoryLength = 32;
// The number of label characters that fit below a chart on a phone screen.
constexpr std::size_t kAxisLabelCharacters = 34;

void add_whisker(SvgChart& chart, double from, double to) {
  chart.add_line({from, 0.5}, {to, 0.5}, "whisker");
  for (const double end : {from, to}) chart.add_line({end, 0.25}, {end, 0.75}, "whisker");
}

std::string format_tooltip(const TrendGroup& group) {
  return fmt::format("{}: {}", group.range, format_count(group.row_count, "row"));
}

std::string get_class_style(std::size_t index) { return fmt::format("class{}", index); }

// Draws a Trend: vertically for an ordered column, horizontally for categories.
class TrendPlot {
 public:
  TrendPlot(const TrendAnalyzer& analyzer, Trend trend)
      : analyzer_(analyzer),
        trend_(std::move(trend)),
        groups_(collect_groups()),
        axis_(collect_quartiles()) {}

  Markup render(const std::string& target, const std::string& column) {
    if (trend_.groups.empty()) return {};
    const std::string alt_text = target + " against " + column;
    const Markup svg = trend_.is_ordered ? render_vertical(alt_text) : render_horizontal(alt_text);
    return format_html(
        "<figure><p class=\"axis\"><bdi>{}</bdi>{}</p>{}<figcaption>{}</figcaption></figure>\n",
        target, render_legend(), svg, format_caption());
  }

 private:
  bool has_classes() const { return !analyzer_.classes().empty(); }

  std::vector<TrendGroup> collect_groups() const {
    std::vector<TrendGroup> groups = trend_.groups;
    if (trend_.null_group) groups.push_back(*trend_.null_group);
    return groups;
  }

  std::vector<double> collect_quartiles() const {
    std::vector<double> values;
    for (const TrendGroup& group : groups_)
      values.insert(values.end(), group.quartiles.begin(), group.quartiles.end());
    return values;
  }

  // `to_point(fraction, side)` maps a fraction of the target axis, and an offset from -1 to 1
  // across the group's slot, to a chart position.
  template <typename ToPoint>
  void add_group(const TrendGroup& group, ToPoint to_point, bool in_band) {
    if (!has_classes()) {
      const auto [low, median, high] = group.quartiles;
      if (!in_band) chart_.add_line(to_point(axis_(low), 0), to_point(axis_(high), 0), "span");
      chart_.add_circle(to_point(axis_(median), 0), "middle", format_tooltip(group));
      return;
    }
    double offset = 0;
    for (std::size_t k = 0; k < group.fractions.size(); offset += group.fractions[k++]) {
      chart_.add_rect(to_point(offset, -1), to_point(offset + group.fractions[k], 1),
                      get_class_style(k),
                      fmt::format("{}, {} {}", format_tooltip(group),
                                  format_percent(group.fractions[k]), analyzer_.classes()[k]));
    }
  }

  // The null group is drawn separately, on the right.
  double slot_width() const { return 1 / (trend_.groups.size() + (trend_.null_group ? 2.0 : 0.0)); }
  double get_center(std::size_t g) const {
    return slot_width() * (g + (g < trend_.groups.size() ? 0.5 : 1.5));
  }

  void add_band() {
    std::vector<ChartPoint> band;
    std::vector<ChartPoint> curve;
    for (std::size_t g = 0; g < trend_.groups.size(); ++g) {
      const auto [low, median, high] = groups_[g].quartiles;
      band.insert(band.begin(), {get_center(g), axis_(low)});
      band.push_back({get_center(g), axis_(high)});
      curve.push_back({get_center(g), axis_(median)});
    }
    chart_.add_polyline(band, "band");
    chart_.add_polyline(curve, "curve");
  }

  void add_x_labels() {
    std::size_t max_length = 0;
    for (const auto& group : trend_.groups) max_length = std::max(max_length, group.label.size());
    const auto stride =
        1 + static_cast<std::size_t>((max_length + 1) / (kAxisLabelCharacters * slot_width()));
    for (std::size_t g = (trend_.groups.size() - 1) % stride / 2; g < trend_.groups.size();
         g += stride)
      chart_.add_text({get_center(g), 0}, "below", groups_[g].label);
    if (trend_.null_group) chart_.add_text({get_center(trend_.groups.size()), 0}, "below", "none");
  }

  Markup render_vertical(const std::string& alt_text) {
    if (has_classes()) {
      for (const double y : {0.0, 0.5, 1.0}) chart_.add_y_gridline(y, format_percent(y));
    } else {
      for (const double tick : axis_.compute_ticks())
        chart_.add_y_gridline(axis_(tick), analyzer_.format_target(tick));
      add_band();
    }
    for (std::size_t g = 0; g < groups_.size(); ++g) {
      const auto to_point = [&](double fraction, double side) {
        return ChartPoint{get_center(g) + 0.45 * slot_width() * side, fraction};
      };
      add_group(groups_[g], to_point,
                /*in_band=*/g < trend_.groups.size() && trend_.groups.size() > 1);
    }
    add_x_labels();
    return chart_.render(kTrendHeightPixels, "framed", alt_text);
  }

  Markup render_horizontal(const std::string& alt_text) {
    if (!has_classes()) {
      for (const double tick : axis_.compute_ticks())
        chart_.add_x_gridline(axis_(tick), analyzer_.format_target(tick));
    }
    const double height = 1.0 / groups_.size();
    for (std::size_t g = 0; g < groups_.size(); ++g) {
      const double top = 1 - g * height;
      const std::string& label = groups_[g].label;
      const std::string prefix = fmt::format("{:.{}}", label, kMaxCategoryLength);
      chart_.add_text({0, top - 0.36 * height}, "category", prefix == label ? label : prefix + "…");
      const auto to_point = [&](double fraction, double side) {
        return ChartPoint{fraction, top - (0.66 + 0.16 * side) * height};
      };
      add_group(groups_[g], to_point, /*in_band=*/false);
    }
    return chart_.render(kCategoryHeightPixels * static_cast<int>(groups_.size()),
                         has_classes() ? "" : "ruled", alt_text);
  }

  Markup render_legend() const {
    Markup keys;
    for (std::size_t k = 0; k < analyzer_.classes().size(); ++k)
      keys += format_html(R"( <bdi class="key {}">{}</bdi>)", get_class_style(k),
                          analyzer_.classes()[k]);
    return keys;
  }

  std::string format_caption() const {
    std::string text = has_classes() ? "Fraction of each class" : "Median and interquartile range";
    text += trend_.is_ordered ? ", by this column's value" : " in each category";
    if (trend_.omitted_count > 0)
      text += fmt::format(", leaving out the {} rarest", format_integer(trend_.omitted_count));
    return text + '.';
  }

  const TrendAnalyzer& analyzer_;
  Trend trend_;
  std::vector<TrendGroup> groups_;  // the null group is last
  ChartAxis axis_;                  // of the target
  SvgChart chart_;
};

}  // namespace

Markup plot_gain_interval(const DiscoverResult& result, const Holdout& scores) {
  const double gain = result.gain_of(scores);
  const ChartAxis axis(std::array{0.0, gain, scores.gain_low, scores.gain_high}, /*rounded=*/false);
  SvgChart chart;
  chart.add_line({0, 0.5}, {1, 0.5}, "grid");
  chart.add_line({axis(0), 0}, {axis(0), 1}, "zero");
  chart.add_text({axis(0), 0}, "below", "0");
  chart.add_line({axis(scores.gain_low), 0.5}, {axis(scores.gain_high), 0.5}, "span");
  chart.add_circle({axis(gain), 0.5}, "middle");
  return chart.render(14, "interval", "The gain and its 95% interval, beside zero");
}

Markup plot_contributions(const DiscoverResult& result) {
  const ScoreFormatter formatter(result);
  const auto [before, after] = get_headline_scores(result);
  const double sign = result.lower_is_better ? -1 : 1;
  const double low = result.utility ? after : before + sign * result.holdout.gain_low;
  const double high = result.utility ? after : before + sign * result.holdout.gain_high;
  const ChartAxis axis(std::array{0.0, before, after, low, high}, /*rounded=*/false);

  const auto make_bar = [&](double from, double to, std::string_view style) {
    SvgChart chart;
    chart.add_rect({axis(from), 0.1}, {axis(to), 0.9}, style);
    return chart;
  };
  const auto render_row = [](const Markup& name, const SvgChart& chart, const std::string& value) {
    return format_html("<li>{}{}<span class=\"figure\">{}</span></li>\n", name,
                       chart.render(22, "", value), value);
  };
  Markup rows = render_row(format_html("<span>Your own columns</span>"), make_bar(0, before, "own"),
                           formatter.format_score(before));
  double score = before;
  for (const DiscoveredSource& column : result.columns) {
    const double next = score + sign * column.gain;
    rows += render_row(format_html("<bdi class=\"name\">{}</bdi>", column.name),
                       make_bar(score, next, "step"), formatter.format_gain(column.gain));
    score = next;
  }
  if (has_added_rows(result)) {
    rows += render_row(format_html("<span>Added rows</span>"), make_bar(score, after, "step"),
                       formatter.format_gain(result.gain_of(*result.unions->holdout)));
  }
  SvgChart bar = make_bar(0, after, "total");
  if (!result.utility) add_whisker(bar, axis(low), axis(high));
  rows += render_row(format_html("<span>All together</span>"), bar, formatter.format_score(after));
  return format_html("<ol class=\"steps\">\n{}</ol>\n", rows);
}

Markup plot_search_progress(const DiscoverResult& result) {
  const std::vector<double>& scores = result.query_scores;
  const ChartAxis y_axis(scores, /*rounded=*/false);
  const ChartAxis x_axis(std::array{1.0, static_cast<double>(scores.size())}, /*rounded=*/false);
  SvgChart chart;
  for (const double tick : y_axis.compute_ticks())
    chart.add_y_gridline(y_axis(tick), format_compact_number(tick, 5));
  chart.add_text({0, 0}, "below", "1");
  for (const double tick : x_axis.compute_ticks())
    if (tick > 1 && tick == std::round(tick))
      chart.add_text({x_axis(tick), 0}, "below", format_compact_number(tick));

  std::vector<ChartPoint> best{{0, y_axis(scores.front())}};
  for (std::size_t i = 0; i < scores.size(); ++i) {
    if (!std::isfinite(scores[i])) continue;
    const ChartPoint point{x_axis(i + 1), y_axis(scores[i])};
    const bool is_best = result.lower_is_better ? point.y < best.back().y : point.y > best.back().y;
    if (is_best) best.insert(best.end(), {{point.x, best.back().y}, point});
    if (is_best || i % (1 + scores.size() / kMaxQueryDots) == 0) chart.add_circle(point, "query");
  }
  best.push_back({1, best.back().y});
  chart.add_polyline(best, "curve");
  const std::string metric = get_metric_title(result.metric);
  return format_html(
      "<figure><p class=\"axis\">{}</p>{}<figcaption>Each dot is a query, which scores one set of "
      "columns. The line is the best so far.{}</figcaption></figure>\n",
      metric, chart.render(150, "framed", metric + " against the number of queries"),
      result.utility ? "" : " These scores steered the search, so they are optimistic.");
}

Markup plot_trend(const DiscoverResult& result, const TrendAnalyzer& analyzer, std::size_t column) {
  return TrendPlot(analyzer, analyzer.compute_trend(column))
      .render(result.target, result.columns[column].name);
}

}  // namespace lakelift
