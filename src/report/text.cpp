#include "report/text.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "io/table_format.h"
#include "report/parameters.h"
#include "report/summary_text.h"

namespace lakelift {
namespace {

using Layout = TerminalTable::Layout;

// Returns a sanitized and indented line about the item above it.
std::string format_note(std::string_view note, TextStyle style, const Screen& screen) {
  return fmt::format("    {}\n", screen.stylize(style, sanitize(note)));
}

// Moves a line number from `file.reason` to `file.path`, so that similar failures group together.
SkippedFile move_line_to_path(SkippedFile file) {
  constexpr std::string_view kLine = "line ";
  const std::size_t start = file.reason.find(kLine);
  if (start == std::string::npos) return file;
  const std::size_t end = std::min(
      file.reason.find_first_not_of("0123456789", start + kLine.size()), file.reason.size());
  if (end == start + kLine.size()) return file;
  file.path += ", " + file.reason.substr(start, end - start);
  file.reason.replace(start, end - start, "a line");
  return file;
}

// Groups `skipped` by reason and lists at most `limit` files for each.
std::string format_skipped_files(const std::vector<SkippedFile>& skipped, std::size_t limit,
                                 const Screen& screen) {
  if (skipped.empty()) return {};
  std::map<std::string, std::vector<std::string>> by_reason;
  for (const SkippedFile& file : skipped) {
    const SkippedFile normalized = move_line_to_path(file);
    by_reason[normalized.reason].push_back(normalized.path);
  }

  const std::string heading = "Skipped " + format_count(skipped.size(), "file");
  std::string text = fmt::format("\n{}\n", screen.stylize(TextStyle::warning, heading));
  for (const auto& [reason, paths] : by_reason) {
    text += fmt::format("  {}\n", sanitize(reason));
    for (std::size_t i = 0; i < std::min(paths.size(), limit); ++i)
      text += format_note(paths[i], TextStyle::dim, screen);
    if (paths.size() > limit)
      text +=
          fmt::format("    and {} more (--json lists all)\n", format_integer(paths.size() - limit));
  }
  return text;
}

std::string describe_read_settings(const InspectedTable& table) {
  const std::map<std::string_view, std::string_view> names{
      {",", "commas"}, {"\t", "tabs"}, {";", "semicolons"}, {"|", "pipes"}, {" ", "spaces"}};
  std::vector<std::string> settings{table.format};
  if (!table.delimiter.empty())
    settings[0] = names.contains(table.delimiter) ? names.at(table.delimiter) : table.delimiter;
  if (!table.encoding.empty()) settings.push_back(table.encoding);
  const auto detects_header = [&](auto* format) {
    return format->name == table.format && format->detects_header;
  };
  if (table.header_row) {
    settings.push_back(fmt::format("header on row {}", *table.header_row));
  } else if (std::ranges::any_of(get_formats(), detects_header)) {
    settings.emplace_back("no header");
  }
  if (table.note_rows > 0) settings.push_back(format_count(table.note_rows, "row") + " of notes");
  if (table.overlong_rows > 0)
    settings.push_back(format_count(table.overlong_rows, "overlong row") + " left out");
  return fmt::to_string(fmt::join(settings, ", "));
}

std::string format_table_details(const InspectedTable& table, const Screen& screen) {
  TerminalTable columns{
      {"column", Layout::text, TextStyle::bold}, {"type"}, {"key"}, {"missing as"}};
  std::string caveats;
  for (const InspectedColumn& column : table.columns) {
    if (!column.caveat.empty())
      caveats += fmt::format("\"{}\": {}\n", sanitize(column.name), sanitize(column.caveat));
    columns.add_row({column.name, column.type + (column.decimal_comma ? ", decimal comma" : ""),
                     column.can_be_key ? "yes" : "",
                     fmt::to_string(fmt::join(column.missing_markers, "  "))});
  }
  return fmt::format("{}: {}, {}\n  {}\n\n{}{}",
                     screen.stylize(TextStyle::bold, sanitize(table.path)),
                     format_count(table.rows, "row"), format_count(table.columns.size(), "column"),
                     sanitize(describe_read_settings(table)), columns.render(screen),
                     caveats.empty() ? "" : "\n" + caveats);
}

std::string format_table_list(const std::vector<InspectedTable>& tables, const Screen& screen) {
  TerminalTable listing{{"table", Layout::path},
                        {"rows", Layout::number},
                        {"columns", Layout::number},
                        {"keys", Layout::number},
                        {"read as", Layout::text, TextStyle::dim}};
  for (const InspectedTable& table : tables) {
    listing.add_row(
        {table.path, format_integer(table.rows), format_integer(table.columns.size()),
         format_integer(std::ranges::count_if(table.columns, &InspectedColumn::can_be_key)),
         describe_read_settings(table)});
  }
  return fmt::format("{}\n\n{}",
                     screen.stylize(TextStyle::bold, format_count(tables.size(), "table")),
                     listing.render(screen));
}

// Formats an added column as indented lines: its name, `statistic` and match rate, its description,
// and examples of fuzzy-matched and unmatched keys.
std::string format_column_source(const ColumnSource& column, std::string_view statistic,
                                 const Screen& screen) {
  std::string text = fmt::format("  {}  {}, {} matched\n    {}\n",
                                 screen.stylize(TextStyle::bold, sanitize(column.name)), statistic,
                                 format_percent(column.match_rate), sanitize(column.description));
  const auto add_note = [&](std::string_view label, const std::vector<std::string>& items) {
    if (items.empty()) return;
    const std::string line = fmt::format("{}: {}", label, fmt::join(items, "; "));
    text += format_note(line, TextStyle::dim, screen);
  };
  std::vector<std::string> fuzzy;
  fuzzy.reserve(column.loose_matches.size());
  for (const auto& [left, right] : column.loose_matches)
    fuzzy.push_back(fmt::format("{} ≈ {}", left, right));
  add_note("fuzzy matches", fuzzy);
  add_note("not matched", column.unmatched);
  if (column.undated) add_note("undated", {"check that it would be known at the time of each row"});
  return text;
}

std::string format_findings(const Findings& findings, std::string_view indent = "") {
  std::string text;
  for (const auto& line : findings.lines) text += fmt::format("{}{}\n", indent, sanitize(line));
  return text;
}

std::string format_added_column(const DiscoveredSource& column, const ScoreFormatter& formatter,
                                const Screen& screen) {
  std::string text =
      format_column_source(column, "gain " + formatter.format_gain(column.gain), screen) +
      format_findings(column.findings, "    ");
  if (column.very_strong)
    text +=
        format_note("very strong: will it be known when you predict?", TextStyle::warning, screen);
  if (!column.alternatives.empty()) {
    const std::size_t extra_count = column.alternatives.size() - 1;
    std::string line = "or " + column.alternatives.front().description;
    if (extra_count > 0) line += fmt::format(", and {} more (see --json)", extra_count);
    text += format_note(line, TextStyle::dim, screen);
  }
  const std::string reject_hint = "to go without it: --reject " + quote_for_shell(column.reject);
  return text + format_note(reject_hint, TextStyle::dim, screen);
}

std::string format_unions(const DiscoverResult& result, const Screen& screen) {
  if (!result.unions) return {};
  const TextStyle style = has_added_rows(result) ? TextStyle::success : TextStyle::plain;
  return fmt::format("\n{}\n{}", screen.stylize(style, sanitize(format_unions_headline(result))),
                     format_findings({format_union_lines(*result.unions)}, "  "));
}

std::string format_added_count(std::size_t column_count, const Screen& screen) {
  return screen.stylize(TextStyle::success, "Added " + format_count(column_count, "column"));
}

std::string format_additions(const DiscoverResult& result, const Screen& screen) {
  const ScoreFormatter formatter(result);
  std::string text = fmt::format("{} {}\n", format_added_count(result.columns.size(), screen),
                                 sanitize(result.purpose));
  if (!result.columns.empty()) text += '\n';
  for (const DiscoveredSource& column : result.columns)
    text += format_added_column(column, formatter, screen);
  text += format_unions(result, screen);
  const auto [before, after] = get_headline_scores(result);
  text += fmt::format("\n{} {} → {}  ({})\n", get_metric_title(result.metric),
                      formatter.format_score(before),
                      screen.stylize(TextStyle::success, formatter.format_score(after)),
                      result.utility ? formatter.format_gain(after - before)
                                     : format_gain_interval(result, result.holdout));
  if (const auto& unencoded = result.without_entities)
    text += sanitize(describe_target_encoding(result, *unencoded)) + '\n';
  return text;
}

std::string format_empty_result(const DiscoverResult& result, const Screen& screen) {
  const EmptyResultReason reason = explain_empty_result(result);
  std::string text = fmt::format("{} {}. {}\n", screen.stylize(TextStyle::warning, "Nothing helps"),
                                 sanitize(result.purpose), reason.cause);
  for (const std::string& hint : reason.suggestions) text += fmt::format("  try: {}\n", hint);
  text += '\n';
  if (!result.misses.empty()) {
    TerminalTable table{
        {"z-score", Layout::number}, {"critical value", Layout::number}, {"best candidates"}};
    for (const Miss& miss : result.misses) {
      table.add_row({fmt::format("{:.1f}", miss.strength), fmt::format("{:.1f}", miss.needed),
                     miss.description});
    }
    text += table.render(screen) + '\n';
  }
  return text +
         fmt::format("{} {} from your own columns\n", get_metric_title(result.metric),
                     ScoreFormatter(result).format_score(get_headline_scores(result).before));
}

std::string format_suspects(const DiscoverResult& result, const Screen& screen) {
  if (result.suspects.empty()) return {};
  TerminalTable table{{"table", Layout::path}, {"column"}, {"why"}};
  for (const Suspect& suspect : result.suspects)
    if (suspect.holds_target) table.add_row({suspect.table, suspect.column, suspect.reason});
  return fmt::format("\n{}, with the rest of their tables (--allow GLOB lets one back in)\n\n{}",
                     screen.stylize(TextStyle::warning, "Excluded as data leakage"),
                     table.render(screen));
}

}  // namespace

std::string to_text(const IndexResult& result, const Screen& screen) {
  return fmt::format(
      "{} ({} read, {:.1f} MB of index)\n{}",
      screen.stylize(TextStyle::success, "Indexed " + format_count(result.tables, "table")),
      format_count(result.files_read, "file"), result.bytes / 1e6,
      format_skipped_files(result.skipped, kMaxSkippedPathsShown, screen));
}

std::string to_text(const InspectResult& result, const Screen& screen) {
  return (result.tables.size() == 1 ? format_table_details(result.tables[0], screen)
                                    : format_table_list(result.tables, screen)) +
         format_skipped_files(result.skipped, result.skipped.size(), screen);
}

std::string to_text(const DiscoverResult& result, const Screen& screen) {
  const std::string summary =
      result.columns.empty() && !has_added_rows(result)
          ? format_empty_result(result, screen) + format_unions(result, screen)
          : format_additions(result, screen);
  const std::string method = sanitize(describe_scoring(result)) + '\n' + describe_search(result);
  const std::string time =
      result.time ? fmt::format("Point in time: {}.\n", sanitize(describe_time(*result.time))) : "";
  return summary + format_findings(result.findings) + time +
         screen.stylize(TextStyle::dim, method) + '\n' + format_suspects(result, screen);
}

std::string to_text(const JoinsResult& result, const Screen& screen) {
  if (result.joins.empty()) return "No table of the lake joins yours.\n";
  TerminalTable table{{"keys", Layout::number},
                      {"matched", Layout::number},
                      {"table", Layout::path, TextStyle::bold},
                      {"how"}};
  for (const JoinMatch& match : result.joins) {
    table.add_row({format_integer(match.overlap), format_percent(match.match_rate),
                   match.path.back().table, match.description});
  }
  return table.render(screen);
}

std::string to_text(const CorrelateResult& result, const Screen& screen) {
  if (result.columns.empty()) {
    return "No column of the lake joins enough of your rows.\n"
           "  try: lakelift joins, or a lower --min-match\n";
  }
  TerminalTable table{{"rho", Layout::number},
                      {"rows", Layout::number},
                      {"column", Layout::text, TextStyle::bold},
                      {"from", Layout::path},
                      {"on"}};
  for (const CorrelatedSource& column : result.columns) {
    table.add_row({fmt::format("{:+.3f}", column.coefficient), format_integer(column.rows),
                   column.value ? column.name + " = " + *column.value : column.name, column.table(),
                   fmt::to_string(fmt::join(column.joins.back().right, ", "))});
  }
  return table.render(screen);
}

std::string to_text(const ApplyResult& result, const Screen& screen) {
  std::string text = fmt::format("{} to {}\n", format_added_count(result.columns.size(), screen),
                                 format_count(result.table.rows(), "row"));
  if (!result.columns.empty()) text += '\n';
  for (const AppliedSource& column : result.columns) {
    text += format_column_source(
        column, format_percent(column.discovered_match_rate) + " in discovery", screen);
  }
  return text;
}

std::string to_text(const SqlResult& result, const Screen& /*screen*/) {
  return result.file.empty() ? result.sql : fmt::format("Wrote {}\n", sanitize(result.file));
}

}  // namespace lakelift
