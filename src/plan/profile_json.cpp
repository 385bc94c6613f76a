#include "plan/profile_json.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include <fmt/ranges.h>

#include "base/text.h"
#include "plan/parameters.h"

namespace lakelift::recipe_json {
namespace {

// A sample is one string of space-separated entries: CELL[*ROW_COUNT][=MEAN][:LABEL].
std::string format_samples(std::span<const CellSample> samples) {
  std::string text;
  for (const auto& [cell, row_count, mean, label] : samples) {
    text += fmt::format("{}{:x}", text.empty() ? "" : " ", cell);
    if (row_count != 1) text += fmt::format("*{}", row_count);
    if (mean != 0) text += fmt::format("={}", mean);
    if (label != 0) text += fmt::format(":{:x}", label);
  }
  return text;
}

std::vector<CellSample> read_samples(const Json& json, const char* name) {
  const std::string field = get_string(json, name);
  std::string_view text = field;
  const auto parse_value = [&](auto& value, auto... base) {
    const auto [end, error] =
        std::from_chars(text.data(), text.data() + text.size(), value, base...);
    text.remove_prefix(end - text.data());
    return error == std::errc();
  };
  std::vector<CellSample> samples;
  while (!text.empty()) {
    CellSample& sample = samples.emplace_back();
    const bool is_parsed = parse_value(sample.cell, 16) &&
                           (!consume_prefix(text, "*") || parse_value(sample.row_count)) &&
                           (!consume_prefix(text, "=") || parse_value(sample.mean)) &&
                           (!consume_prefix(text, ":") || parse_value(sample.label, 16)) &&
                           (text.empty() || consume_prefix(text, " "));
    if (!is_parsed || sample.cell == 0 || sample.row_count == 0 || !std::isfinite(sample.mean) ||
        samples.size() > kMaxSampleSize) {
      throw InputError(fmt::format(R"(entry {} of "{}" is not valid)", samples.size(), name));
    }
  }
  return samples;
}

std::vector<std::string> read_optional_names(const Json& json, const char* name) {
  return json.contains(name) ? get_strings(json, name) : std::vector<std::string>{};
}

void write_if_not_empty(Json& json, const char* name, const auto& value) {
  if (!value.empty()) json[name] = value;
}

std::uint64_t read_row_count(const Json& json) {
  return get_field(json, "rows", &Json::is_number_unsigned).get<std::uint64_t>();
}

ColumnProfile read_column_profile(const Json& json) {
  using enum SampleType;
  reject_unknown_fields(json, {"column", "type", "sample"});
  return {get_string(json, "column"),
          get_enum(json, "type", std::array{presence, numbers, categories, keys}),
          read_samples(json, "sample")};
}

SubsetProfile read_subset_profile(const Json& json) {
  SubsetProfile subset{read_filters(json), read_row_count(json), get_number(json, "repeated", 0, 1),
                       read_samples(json, "cells")};
  for (const Json& column : get_optional_array(json, "columns"))
    subset.columns.push_back(read_column_profile(column));
  reject_unknown_fields(json, {"where", "rows", "repeated", "cells", "columns"});
  return subset;
}

Json write_subset_profile(const SubsetProfile& subset) {
  Json json;
  write_filters(subset.where, json);
  json["rows"] = subset.row_count;
  json["repeated"] = subset.repeated_fraction;
  json["cells"] = format_samples(subset.cells);
  for (const auto& [name, type, samples] : subset.columns) {
    json["columns"].push_back(
        {{"column", name}, {"type", to_string(type)}, {"sample", format_samples(samples)}});
  }
  return json;
}

TimeQuantiles read_time_quantiles(const Json& json) {
  const auto read_seconds = [&](const char* name) {
    return get_field(json, name, &Json::is_number).get<double>();
  };
  reject_unknown_fields(json, {"min", "low", "median", "high", "max"});
  return {read_seconds("min"), read_seconds("low"), read_seconds("median"), read_seconds("high"),
          read_seconds("max")};
}

ViewProfile read_view_profile(const Json& json) {
  ViewProfile view{{get_optional_string(json, "wide"), read_optional_names(json, "keys"),
                    get_optional_flag(json, "case_sensitive"), read_optional_names(json, "time"),
                    read_optional_names(json, "period_keys")},
                   read_row_count(json)};
  if (json.contains("times")) view.times = read_time_quantiles(get_object(json, "times"));
  if (!view.definition.key_columns.empty()) {
    view.key_format = get_string(json, "key_format");
    for (const CellSample& key : read_samples(json, "key_sample")) view.keys.push_back(key.cell);
  }
  for (const Json& subset : get_optional_array(json, "subsets"))
    view.subsets.push_back(read_subset_profile(subset));
  reject_unknown_fields(json, {"wide", "keys", "case_sensitive", "time", "period_keys", "rows",
                               "times", "key_format", "key_sample", "subsets"});
  return view;
}

Json write_view_profile(const ViewProfile& view) {
  const CellDefinition& definition = view.definition;
  Json json;
  write_if_not_empty(json, "wide", definition.unpivot_pattern);
  write_if_not_empty(json, "keys", definition.key_columns);
  if (definition.is_case_sensitive) json["case_sensitive"] = true;
  write_if_not_empty(json, "time", definition.time_columns);
  write_if_not_empty(json, "period_keys", definition.period_columns);
  json["rows"] = view.row_count;
  if (view.times) {
    const auto& [min, low, median, high, max] = *view.times;
    json["times"] = {{"min", min}, {"low", low}, {"median", median}, {"high", high}, {"max", max}};
  }
  if (!definition.key_columns.empty()) {
    json["key_format"] = view.key_format;
    json["key_sample"] = fmt::format("{:x}", fmt::join(view.keys, " "));
  }
  for (const SubsetProfile& subset : view.subsets)
    json["subsets"].push_back(write_subset_profile(subset));
  return json;
}

}  // namespace

TableProfile read_table_profile(const Json& json) {
  using enum TableKind;
  TableProfile profile{read_table_name(json),
                       get_enum(json, "kind", std::array{events, periods, intervals, snapshot}),
                       read_optional_names(json, "primary_key"),
                       read_optional_names(json, "event_time"),
                       get_optional_string(json, "event_time_table")};
  for (const Json& view : get_optional_array(json, "views"))
    profile.views.push_back(read_view_profile(view));
  reject_unknown_fields(json, {"table", "sheet", "encoding", "kind", "primary_key", "event_time",
                               "event_time_table", "views"});
  return profile;
}

Json write_table_profile(const TableProfile& profile) {
  Json json = write_table_name(profile.table);
  json["kind"] = to_string(profile.kind);
  write_if_not_empty(json, "primary_key", profile.primary_key);
  write_if_not_empty(json, "event_time", profile.event_time);
  write_if_not_empty(json, "event_time_table", profile.event_time_table);
  for (const ViewProfile& view : profile.views) json["views"].push_back(write_view_profile(view));
  return json;
}

}  // namespace lakelift::recipe_json
