#include "report/summary_text.h"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/ranges.h>

#include "base/text.h"

namespace lakelift {
namespace {

std::string describe_split(const Split& split) {
  if (split.kind == Split::Kind::rows) return "split at random";
  const bool by_time = split.kind == Split::Kind::time;
  const char* reason =
      by_time ? ", as the rows to predict are later" : ", as the rows to predict have new ones";
  return fmt::format("split by {}{}{}", by_time ? "time in " : "", split.column,
                     split.mirrored ? reason : "");
}

std::string format_union_line(const UnionTable& table) {
  std::string line = "no row to add";
  if (table.offered > 0) line = "no significant gain from " + format_count(table.offered, "row");
  if (table.added > 0) line = format_count(table.added, "row") + " added";
  const auto append_excluded = [&](std::size_t row_count, std::string_view reason) {
    if (row_count > 0) line += fmt::format("; left out {} {}", format_integer(row_count), reason);
  };
  append_excluded(table.duplicates, "that may be yours");
  append_excluded(table.in_own_groups, "that may be of your groups");
  append_excluded(table.too_late, "as too late");
  if (!table.lacks.empty()) line += "; it has nothing for " + format_name_list(table.lacks);
  return fmt::format("{}: {}", table.table, line);
}

}  // namespace

std::string get_metric_title(std::string_view metric) {
  const std::map<std::string_view, std::string_view> titles{
      {"r2", "R²"}, {"f1_macro", "Macro F1"}, {"mae", "MAE"}, {"rmse", "RMSE"}, {"auc", "AUC"}};
  if (titles.contains(metric)) return std::string(titles.at(metric));
  std::string title(metric);
  std::ranges::replace(title, '_', ' ');
  if (!title.empty() && is_lower(title[0])) title[0] += 'A' - 'a';
  return title;
}

Utility get_headline_scores(const DiscoverResult& result) {
  return result.utility.value_or(Utility{result.holdout.before, result.holdout.after});
}

ScoreFormatter::ScoreFormatter(const DiscoverResult& result) {
  const auto [before, after] = get_headline_scores(result);
  const double magnitude = std::max(std::abs(before), std::abs(after));
  const bool is_unbounded = result.utility || result.lower_is_better;
  if (!is_unbounded || magnitude == 0 || (magnitude >= 0.1 && magnitude < 10)) return;
  decimals_ = std::clamp(3 - static_cast<int>(std::floor(std::log10(magnitude))), 0, 17);
}

std::string format_percent(double fraction) {
  const double rounded = std::round(100 * fraction);
  if (fraction > 0 && rounded == 0) return "<1%";
  return fraction < 1 && rounded == 100 ? ">99%" : fmt::format("{}%", rounded);
}

std::string format_gain_interval(const DiscoverResult& result, const Holdout& scores) {
  const ScoreFormatter formatter(result);
  return fmt::format("{}, 95% interval {} to {}", formatter.format_gain(result.gain_of(scores)),
                     formatter.format_gain(scores.gain_low),
                     formatter.format_gain(scores.gain_high));
}

std::string describe_target_encoding(const DiscoverResult& result, const Holdout& unencoded) {
  const ScoreFormatter formatter(result);
  return fmt::format(
      "That is with target encoding of {}. Without it, the score goes from {} to {}.",
      format_name_list(result.entities), formatter.format_score(unencoded.before),
      formatter.format_score(unencoded.after));
}

std::string describe_scoring(const DiscoverResult& result) {
  if (result.utility) return "No rows were held out: these are the scores that the search saw.";
  return fmt::format("Scored on {} held out in {}, {}.", format_count(result.held_out_rows, "row"),
                     format_count(result.folds, "fold"), describe_split(result.split));
}

std::string describe_time(const PointInTime& time) {
  return fmt::format(
      "no lake row later than \"{}\" is used{}", fmt::join(time.columns, "\", \""),
      time.inferred ? "; --time names another column, --no-time turns this off" : "");
}

std::string describe_search(const DiscoverResult& result) {
  const std::map<std::string_view, std::string_view> stop_reasons{
      {"reached_score", "until --until was reached"}, {"no_gain", "until nothing more helped"},
      {"column_budget", "up to --max-columns"},       {"query_budget", "up to --max-queries"},
      {"time_budget", "up to --max-seconds"},         {"interrupted", "until interrupted"},
      {"goal_failed", "until the goal failed"}};
  return fmt::format("Searched {} from {} in {} {}, {}.", format_count(result.candidates, "column"),
                     format_count(result.joins, "join"), format_integer(result.queries),
                     result.queries == 1 ? "query" : "queries", stop_reasons.at(result.stopped));
}

EmptyResultReason explain_empty_result(const DiscoverResult& result) {
  if (!result.failure.empty()) return {"The goal failed before any column gained."};
  if (result.stopped == "interrupted" || result.stopped == "time_budget" ||
      result.stopped == "query_budget") {
    return {"The search was cut short before it found a significant gain.",
            {"letting it run longer"}};
  }
  if (result.joins == 0 && result.time) {
    return {"No table of the lake joins enough of your rows by their time.",
            {"lakelift joins, or --key", "lakelift catalog, which shows how each table is dated"}};
  }
  if (result.joins == 0)
    return {"No table of the lake joins enough of yours.", {"lakelift joins, or --key"}};
  if (result.candidates == 0 && result.uncovering > 0)
    return {"The columns that join are empty on the rows to predict.", {"a lake that covers them"}};
  if (result.candidates == 0)
    return {"The tables that join have no usable column.", {"lakelift joins"}};
  if (result.stopped == "reached_score") return {"Your own columns already reach --until."};
  if (result.utility) return {"No column gained enough."};

  EmptyResultReason reason{"No column gained more than noise would.",
                           {"more rows, or fewer candidates (--key, --joins exact, --exclude)"}};
  if (result.unconfirmed) {
    reason.cause = fmt::format("The best columns' gain is not significant ({}).",
                               format_gain_interval(result, *result.unconfirmed));
  } else if (!result.misses.empty() && result.misses[0].strength >= result.misses[0].needed) {
    reason.cause = "Some columns are correlated with the target, but none raised the score.";
  }
  if (result.split.kind != Split::Kind::group)
    reason.suggestions.emplace_back(
        "--group COL, if the model is for values of COL that it has not seen");
  return reason;
}

bool has_added_rows(const DiscoverResult& result) {
  return result.unions && result.unions->rows > 0;
}

std::string format_unions_headline(const DiscoverResult& result) {
  const Unions& unions = *result.unions;
  if (unions.tables.empty())
    return "No rows added: found no table with your target and most of your other columns.";
  if (!unions.holdout) return "No rows added.";
  const std::string gain = format_gain_interval(result, *unions.holdout);
  if (unions.rows == 0)
    return fmt::format("No rows added: their gain is not significant ({}).", gain);
  return fmt::format("Added {} to learn from, marked in {} (gain {})",
                     format_count(unions.rows, "row"), unions.column, gain);
}

std::vector<std::string> format_union_lines(const Unions& unions) {
  std::vector<std::string> lines;
  for (const bool added : {true, false}) {
    for (const UnionTable& table : unions.tables)
      if ((table.added > 0) == added) lines.push_back(format_union_line(table));
  }
  return lines;
}

}  // namespace lakelift
