#include "lakelift/json.h"

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "report/json_values.h"

namespace lakelift {
namespace {

Json join_to_json(const Join& join) {
  return {{"table", join.table}, {"left", join.left}, {"right", join.right}, {"kind", join.kind}};
}

Json source_to_json(const ColumnSource& column) {
  const auto fuzzy_to_json = [](const auto& match) {
    return Json{{"left", match.first}, {"right", match.second}};
  };
  return {{"name", column.name},
          {"table", column.table()},
          {"column", column.column},
          {"joins", to_json_array(column.joins, join_to_json)},
          {"aggregate", to_nullable(column.aggregate)},
          {"description", column.description},
          {"match_rate", column.match_rate},
          {"undated", column.undated},
          {"loose_matches", to_json_array(column.loose_matches, fuzzy_to_json)},
          {"unmatched", column.unmatched}};
}

Json skipped_file_to_json(const SkippedFile& file) {
  return {{"path", file.path}, {"reason", file.reason}};
}

Json inspected_column_to_json(const InspectedColumn& column) {
  return {{"name", column.name},
          {"type", column.type},
          {"can_be_key", column.can_be_key},
          {"decimal_comma", column.decimal_comma},
          {"missing_markers", column.missing_markers},
          {"caveat", column.caveat}};
}

Json inspected_table_to_json(const InspectedTable& table) {
  return {{"path", table.path},
          {"format", table.format},
          {"encoding", to_nullable(table.encoding)},
          {"delimiter", to_nullable(table.delimiter)},
          {"header_row", to_nullable(table.header_row)},
          {"rows", table.rows},
          {"note_rows", table.note_rows},
          {"overlong_rows", table.overlong_rows},
          {"columns", to_json_array(table.columns, inspected_column_to_json)}};
}

Json holdout_to_json(const Holdout& scores) {
  return {{"before", scores.before},
          {"after", scores.after},
          {"gain_low", scores.gain_low},
          {"gain_high", scores.gain_high}};
}

Json holdout_to_json(const std::optional<Holdout>& scores) {
  return scores ? holdout_to_json(*scores) : Json();
}

Json split_to_json(const DiscoverResult& result) {
  constexpr std::array kKinds{"rows", "group", "time"};
  return {{"by", kKinds[static_cast<std::size_t>(result.split.kind)]},
          {"column", to_nullable(result.split.column)},
          {"mirrored", result.split.mirrored},
          {"folds", result.folds}};
}

Json time_to_json(const std::optional<PointInTime>& time) {
  return time ? Json{{"columns", time->columns}, {"inferred", time->inferred}} : Json();
}

Json lake_column_to_json(const LakeColumn& column) {
  return {{"table", column.table}, {"column", column.column}, {"description", column.description}};
}

Json added_column_to_json(const DiscoveredSource& column) {
  const Json common =
      merge_json(source_to_json(column),
                 {{"gain", column.gain},
                  {"very_strong", column.very_strong},
                  {"alternatives", to_json_array(column.alternatives, lake_column_to_json)},
                  {"reject", column.reject},
                  {"semantic", to_nullable(column.semantic)}});
  return merge_json(common, Json::parse(column.findings.json));
}

Json miss_to_json(const Miss& miss) {
  return merge_json(lake_column_to_json(miss),
                    {{"strength", miss.strength}, {"needed", miss.needed}});
}

Json suspect_to_json(const Suspect& suspect) {
  return merge_json(lake_column_to_json(suspect), {{"reason", suspect.reason}});
}

Json utility_to_json(const Utility& scores) {
  return {{"utility", {{"before", scores.before}, {"after", scores.after}}}};
}

Json union_table_to_json(const UnionTable& table) {
  return {{"table", table.table},
          {"rows", table.added},
          {"offered", table.offered},
          {"duplicates", table.duplicates},
          {"in_own_groups", table.in_own_groups},
          {"too_late", table.too_late},
          {"lacks", table.lacks}};
}

Json unions_to_json(const Unions& unions) {
  return {{"rows", unions.rows},
          {"column", to_nullable(unions.column)},
          {"holdout", holdout_to_json(unions.holdout)},
          {"tables", to_json_array(unions.tables, union_table_to_json)}};
}

Json prediction_to_json(const DiscoverResult& result) {
  return {{"task", result.task == Task::regression ? "regression" : "classification"},
          {"holdout", holdout_to_json(result.holdout)},
          {"entities", result.entities},
          {"without_entities", holdout_to_json(result.without_entities)},
          {"split", split_to_json(result)},
          {"held_out_rows", result.held_out_rows},
          {"holdout_queries", result.holdout_queries},
          {"unconfirmed", holdout_to_json(result.unconfirmed)},
          {"unions", result.unions ? unions_to_json(*result.unions) : Json()},
          {"misses", to_json_array(result.misses, miss_to_json)}};
}

}  // namespace

std::string to_json(const IndexResult& result) {
  return dump_json({{"tables", result.tables},
                    {"files_read", result.files_read},
                    {"bytes", result.bytes},
                    {"skipped", to_json_array(result.skipped, skipped_file_to_json)}});
}

std::string to_json(const InspectResult& result) {
  return dump_json({{"tables", to_json_array(result.tables, inspected_table_to_json)},
                    {"skipped", to_json_array(result.skipped, skipped_file_to_json)}});
}

std::string to_json(const JoinsResult& result) {
  const auto match_to_json = [](const JoinMatch& match) {
    const Join& last = match.path.back();
    return Json{{"table", last.table},
                {"left", match.path.front().left},
                {"right", last.right},
                {"kind", match.path.size() > 1 ? "path" : last.kind},
                {"joins", to_json_array(match.path, join_to_json)},
                {"description", match.description},
                {"overlap", match.overlap},
                {"match_rate", match.match_rate}};
  };
  return dump_json({{"joins", to_json_array(result.joins, match_to_json)}});
}

std::string to_json(const CorrelateResult& result) {
  const auto column_to_json = [](const CorrelatedSource& source) {
    return merge_json(source_to_json(source), {{"key", source.joins.back().right},
                                               {"coefficient", source.coefficient},
                                               {"value", to_nullable(source.value)},
                                               {"rows", source.rows}});
  };
  return dump_json({{"columns", to_json_array(result.columns, column_to_json)}});
}

std::string to_json(const ApplyResult& result) {
  const auto column_to_json = [](const AppliedSource& source) {
    return merge_json(source_to_json(source),
                      {{"discovered_match_rate", source.discovered_match_rate}});
  };
  return dump_json(
      {{"rows", result.table.rows()}, {"columns", to_json_array(result.columns, column_to_json)}});
}

std::string to_json(const SqlResult& result) { return dump_json({{"sql", result.sql}}); }

std::string to_json(const DiscoverResult& result) {
  Json json{{"goal", result.goal},
            {"target", to_nullable(result.target)},
            {"metric", result.metric},
            {"lower_is_better", result.lower_is_better}};
  json.update(result.utility ? utility_to_json(*result.utility) : prediction_to_json(result));
  json.update(Json{{"time", time_to_json(result.time)},
                   {"columns", to_json_array(result.columns, added_column_to_json)},
                   {"suspects", to_json_array(result.suspects, suspect_to_json)},
                   {"searched_rows", result.searched_rows},
                   {"joins", result.joins},
                   {"candidates", result.candidates},
                   {"uncovering", result.uncovering},
                   {"queries", result.queries},
                   {"search_score", result.search_score},
                   {"query_scores", result.query_scores},
                   {"stopped", result.stopped},
                   {"failure", to_nullable(result.failure)}});
  return dump_json(merge_json(json, Json::parse(result.findings.json)));
}

}  // namespace lakelift
