#include <optional>

#include "base/text.h"
#include "lakelift/report.h"
#include "report/chart.h"
#include "report/page.h"
#include "report/plots.h"
#include "report/screen.h"
#include "report/summary_text.h"

namespace lakelift {
namespace {

std::string format_headline(const DiscoverResult& result) {
  const std::size_t count = result.columns.size();
  if (count == 0 && has_added_rows(result)) return "More rows help " + result.purpose;
  if (count == 0) return "Nothing helps " + result.purpose;
  return fmt::format("{} {} {}", format_count(count, "column"), count == 1 ? "helps" : "help",
                     result.purpose);
}

Markup render_paragraphs(const Findings& findings) {
  Markup lines;
  for (const std::string& line : findings.lines) lines += format_html("<p>{}</p>\n", line);
  return lines;
}

// Renders `flag` and its shell-quoted `value` as code that one click selects.
Markup render_copyable_flag(std::string_view flag, const std::string& value) {
  return format_html("<code>{} {}</code>", flag, quote_for_shell(value));
}

Markup render_tile(std::string_view style, std::string_view label, const std::string& value,
                   const Markup& details = {}) {
  return format_html("<div class=\"tile {}\"><p>{}</p><p class=\"big\">{}</p>{}</div>\n", style,
                     label, value, details);
}

Markup render_gain_tile(const DiscoverResult& result, const Holdout& scores, const char* label) {
  const ScoreFormatter formatter(result);
  return render_tile(
      scores.gain_low > 0 ? "wide good" : "wide unsure", label,
      formatter.format_gain(result.gain_of(scores)),
      format_html("{}<p>95% interval {} to {}</p>", plot_gain_interval(result, scores),
                  formatter.format_gain(scores.gain_low), formatter.format_gain(scores.gain_high)));
}

Markup render_score_tiles(const DiscoverResult& result) {
  const ScoreFormatter formatter(result);
  const auto [before, after] = get_headline_scores(result);
  const std::string metric = get_metric_title(result.metric);
  Markup tiles = render_tile("", metric + " before", formatter.format_score(before),
                             format_html("<p>from your own columns</p>"));
  if (result.unconfirmed)
    tiles += render_gain_tile(result, *result.unconfirmed, "Gain that is not significant");
  if (!result.columns.empty() || has_added_rows(result)) {
    tiles += render_tile("", metric + " after", formatter.format_score(after),
                         format_html("<p>with the added ones</p>"));
    tiles += result.utility
                 ? render_tile("wide good", "Gain", formatter.format_gain(after - before))
                 : render_gain_tile(result, result.holdout, "Gain on held-out rows");
  }
  return format_html("<div class=\"tiles\">\n{}</div>\n", tiles);
}

Markup render_score_notes(const DiscoverResult& result) {
  Markup notes =
      format_html("<p class=\"faint\">{}{}</p>\n", describe_scoring(result),
                  result.lower_is_better ? " Lower is better, so a gain is a decrease." : "");
  if (result.time)
    notes +=
        format_html("<p class=\"faint\">Point in time: {}.</p>\n", describe_time(*result.time));
  if (const auto& scores = result.without_entities)
    notes += format_html("<p class=\"faint\">{}</p>\n", describe_target_encoding(result, *scores));
  if (!result.columns.empty() && !result.utility && result.holdout.gain_low <= 0)
    notes += format_html(
        "<p class=\"caution\">The interval includes zero, so the gain is not significant.</p>\n");
  if (!result.failure.empty())
    notes += format_html("<p class=\"caution\">The goal failed: {}</p>\n", result.failure);
  return notes += render_section("What the goal found", render_paragraphs(result.findings));
}

Markup render_chips(const std::vector<std::string>& names) {
  Markup chips;
  for (const std::string& name : names) chips += format_html("<bdi class=\"chip\">{}</bdi> ", name);
  return chips;
}

// Renders the join path as a list that alternates tables and the keys that join them.
Markup render_join_path(const ColumnSource& column) {
  Markup items = format_html("<li class=\"stop\">Your table</li>");
  for (const Join& join : column.joins) {
    const std::size_t name_start = join.table.rfind('/') + 1;
    items += format_html(R"(<li class="leg">{}<span class="kind">{}</span> {}</li>)"
                         R"(<li class="stop"><bdi><span class="faint">{}</span><wbr>{}</bdi></li>)",
                         render_chips(join.left), join.kind, render_chips(join.right),
                         join.table.substr(0, name_start), join.table.substr(name_start));
  }
  return format_html("<ol class=\"path\">{}</ol>\n", items);
}

Markup render_match_stats(const ColumnSource& column) {
  SvgChart meter;
  meter.add_rect({0, 0}, {1, 1}, "track");
  meter.add_rect({0, 0}, {column.match_rate, 1}, "step");
  const std::string percent = format_percent(column.match_rate);
  Markup items = render_definition(
      "Matched", format_html("{}{} of your rows", meter.render(8, "meter", percent), percent));
  items += render_definition("Not matched", render_chips(column.unmatched));
  Markup fuzzy;
  for (const auto& [left, right] : column.loose_matches)
    fuzzy += format_html("<span class=\"chip\"><bdi>{}</bdi> ≈ <bdi>{}</bdi></span> ", left, right);
  return items += render_definition("Fuzzy matches", fuzzy);
}

Markup render_alternatives(const DiscoveredSource& column) {
  if (column.alternatives.empty()) return {};
  Markup items;
  for (const auto& other : column.alternatives)
    items += format_html("<p>{}</p>", other.description);
  return format_html("<details><summary>{} would do as well</summary>{}</details>\n",
                     format_count(column.alternatives.size(), "other column"), items);
}

Markup render_warnings(const DiscoveredSource& column) {
  Markup warnings;
  const auto add = [&](std::string_view message) {
    warnings += format_html("<p class=\"caution\">{}</p>", message);
  };
  if (column.very_strong)
    add("It almost determines the target. Will it be known when you predict?");
  if (column.undated) add("It has no date. Check that it would be known at the time of each row.");
  return warnings;
}

Markup render_card(const DiscoveredSource& column, std::string_view gain, const Markup& plot) {
  return format_html(
      "<article>\n"
      "<header><h3><bdi>{}</bdi></h3><span class=\"gain\">{}</span></header>\n"
      "<p class=\"faint\">{}</p>\n{}{}"
      "<div class=\"halves\"><div>{}<dl>\n{}</dl></div>\n{}</div>\n{}"
      "<footer><span>To search again without it</span> {}</footer>\n"
      "</article>\n",
      column.name, gain, column.description, render_warnings(column),
      render_paragraphs(column.findings), render_join_path(column), render_match_stats(column),
      plot, render_alternatives(column), render_copyable_flag("--reject", column.reject));
}

Markup render_added_columns(const DiscoverResult& result) {
  std::optional<TrendAnalyzer> trends;
  if (!result.target.empty()) trends.emplace(result);
  const ScoreFormatter formatter(result);
  Markup cards;
  for (std::size_t i = 0; i < result.columns.size(); ++i) {
    cards += render_card(result.columns[i], formatter.format_gain(result.columns[i].gain),
                         trends ? plot_trend(result, *trends, i) : Markup{});
  }
  Markup sections = render_section(
      "What each column adds",
      plot_contributions(result) += format_html(
          "<p class=\"faint\">Each column's part of the gain, given the columns above it.</p>\n"));
  return sections += render_section("Where they come from", cards);
}

Markup render_empty_result(const DiscoverResult& result) {
  const EmptyResultReason reason = explain_empty_result(result);
  Markup explanation = format_html("<p>{}</p>\n", reason.cause);
  for (const std::string& suggestion : reason.suggestions)
    explanation += format_html("<p class=\"faint\">Try {}.</p>\n", suggestion);
  Markup misses;
  for (const Miss& miss : result.misses) {
    misses += format_html(
        "<div class=\"entry\"><h3><bdi>{}</bdi></h3><p class=\"faint\">{}</p>"
        "<p>Its z-score is {:.1f}. The critical value for so many candidates is "
        "{:.1f}.</p></div>\n",
        miss.column, miss.description, miss.strength, miss.needed);
  }
  return render_section(has_added_rows(result) ? "Why no column does" : "Why", explanation) +=
         render_section("The best candidates", misses);
}

// Returns a glob that matches only `path`.
std::string escape_glob(std::string_view path) {
  std::string glob;
  for (const char c : path)
    glob += c == '*' || c == '?' || c == '[' ? fmt::format("[{}]", c) : std::string(1, c);
  return glob;
}

Markup render_leaks(const DiscoverResult& result) {
  Markup entries;
  for (const Suspect& leak : result.suspects) {
    if (!leak.holds_target) continue;
    std::vector<std::string> others;
    for (const Suspect& other : result.suspects)
      if (other.table == leak.table && !other.holds_target) others.push_back(other.column);
    entries += format_html(
        "<div class=\"entry\"><h3><bdi>{}</bdi> <span class=\"faint\">in <bdi>{}</bdi></span></h3>"
        "<p>Why: {}.</p>{}<footer><span>To use this table anyway</span> {}</footer></div>\n",
        leak.column, leak.table, leak.reason,
        others.empty()
            ? Markup{}
            : format_html("<p class=\"faint\">Excluded with it: {}</p>", format_name_list(others)),
        render_copyable_flag("--allow", escape_glob(leak.table)));
  }
  return entries;
}

ReportPage make_discovery_page(const DiscoverResult& result) {
  Markup body = render_score_tiles(result) += render_score_notes(result);
  if (result.unions) {
    body += render_section("Rows from tables like yours",
                           format_html("<p>{}</p>\n{}", format_unions_headline(result),
                                       render_paragraphs({format_union_lines(*result.unions)})));
  }
  body += result.columns.empty() ? render_empty_result(result) : render_added_columns(result);
  body += render_section("Excluded as data leakage", render_leaks(result));
  body += render_section(
      "The search",
      format_html("<p>{}</p>\n{}", describe_search(result),
                  result.query_scores.size() > 1 ? plot_search_progress(result) : Markup{}));
  return {.headline = format_headline(result), .body = body};
}

}  // namespace

std::string to_html(const DiscoverResult& result) {
  return make_discovery_page(result).render_document();
}

std::string to_html_fragment(const DiscoverResult& result) {
  return make_discovery_page(result).render_fragment();
}

}  // namespace lakelift
