#include <algorithm>
#include <array>
#include <filesystem>
#include <limits>
#include <optional>
#include <system_error>

#include <fmt/format.h>

#include "base/file.h"
#include "base/text.h"
#include "io/json/json_format.h"
#include "io/table_format.h"
#include "lakelift/error.h"
#include "plan/parameters.h"
#include "plan/profile_json.h"
#include "plan/recipe.h"
#include "plan/recipe_json.h"
#include "storage/url.h"

// Parses a recipe's JSON (docs/reference/recipe-format.md). Throws InputError if it is invalid.

namespace lakelift {
namespace fs = std::filesystem;
namespace {

using recipe_json::get_enum, recipe_json::get_field, recipe_json::get_integer,
    recipe_json::get_number, recipe_json::get_object, recipe_json::get_optional_array,
    recipe_json::get_optional_flag, recipe_json::get_optional_string, recipe_json::get_string,
    recipe_json::get_strings, recipe_json::Json, recipe_json::read_table_name,
    recipe_json::reject_unknown_fields;

std::optional<Duration> read_duration(const Json& json, const char* name) {
  if (!json.contains(name)) return std::nullopt;
  if (const auto duration = Duration::parse(get_string(json, name))) return duration;
  throw InputError(fmt::format(R"("{}" must be a duration)", name));
}

KeyPair read_key_pair(const Json& json) {
  using enum KeyMatchMode;
  const auto read_trim = [&](const char* name) {
    return json.contains(name) ? get_integer(json, name, 0, kMaxTrimCount) : 0;
  };
  const KeyPair key{get_string(json, "left"), get_string(json, "right"),
                    get_enum(json, "form", std::array{normalized, case_sensitive, fuzzy, date}),
                    read_trim("left_cut"), read_trim("right_cut")};
  reject_unknown_fields(json, {"left", "right", "form", "left_cut", "right_cut"});
  return key;
}

SpatialCondition read_spatial(const Json& json) {
  const auto read_side = [&](const char* name) {
    const Json& columns = get_object(json, name);
    reject_unknown_fields(columns, {"latitude", "longitude"});
    return CoordinateColumns{get_string(columns, "latitude"), get_string(columns, "longitude")};
  };
  reject_unknown_fields(json, {"left", "right", "km", "all_within"});
  return {read_side("left"), read_side("right"), get_number(json, "km", 0, kMaxJoinDistanceKm),
          get_field(json, "all_within", &Json::is_boolean).get<bool>()};
}

double read_path_time(const Json& json, const TimeColumnSpec& spec) {
  if (spec.columns.size() != 1 || spec.columns.front() != kPathTimeColumn)
    throw InputError(fmt::format(R"("path_time" needs the one column "{}")", kPathTimeColumn));
  if (const auto time = parse_unambiguous_time(get_string(json, "path_time"))) return time->seconds;
  throw InputError(R"("path_time" must be an ISO date)");
}

TimeColumnSpec read_time_spec(const Json& json) {
  using enum DateOrder;
  using enum TimeUnit;
  TimeColumnSpec spec{get_strings(json, "columns"),
                      get_enum(json, "unit", std::array{instant, hour, day, month, quarter, year})};
  if (spec.columns.empty() || spec.columns.size() > 4)
    throw InputError("\"columns\" must be one to four names");
  if (json.contains("order"))
    spec.order = get_enum(json, "order", std::array{day_first, month_first});
  spec.is_step_counter = get_optional_flag(json, "steps");
  if (spec.is_step_counter && (spec.unit != instant || spec.columns.size() > 1))
    throw InputError(R"("steps" needs one column and the unit "instant")");
  spec.period = read_duration(json, "period");
  if (spec.period == Duration{}) throw InputError(R"("period" must be longer than 0)");
  if (json.contains("utc_offset_seconds")) {
    spec.utc_offset_seconds =
        get_integer(json, "utc_offset_seconds", -kMaxUtcOffsetSeconds, kMaxUtcOffsetSeconds);
  }
  if (json.contains("path_time")) spec.path_time = read_path_time(json, spec);
  reject_unknown_fields(
      json, {"columns", "unit", "order", "steps", "period", "utc_offset_seconds", "path_time"});
  return spec;
}

ParentLink read_parent_link(const Json& json) {
  ParentLink link{read_table_name(json), get_strings(json, "columns"),
                  get_strings(json, "parent_columns")};
  if (link.columns.empty() || link.columns.size() != link.parent_columns.size())
    throw InputError(R"(a parent needs as many "columns" as "parent_columns", and at least one)");
  reject_unknown_fields(json, {"table", "sheet", "encoding", "columns", "parent_columns"});
  return link;
}

TemporalCondition read_temporal(const Json& json) {
  using enum TemporalJoinType;
  TemporalCondition temporal{get_enum(json, "match", std::array{order_only, same_period, as_of})};
  for (const char* name : {"lag", "window", "parents", "available_at", "valid_to"}) {
    if (temporal.type != as_of && json.contains(name))
      throw InputError(fmt::format(R"("{}" needs a match of "up_to")", name));
  }
  if (temporal.type != order_only) temporal.left = read_time_spec(get_object(json, "left"));
  if (temporal.left.path_time) throw InputError(R"("left" cannot have a "path_time")");
  for (const Json& entry : get_field(json, "right", &Json::is_array))
    temporal.right.push_back(read_time_spec(entry));
  if (temporal.right.empty()) throw InputError("a join by time names no column of the lake");
  temporal.lag = read_duration(json, "lag").value_or(Duration{});
  temporal.window = read_duration(json, "window");
  for (const Json& entry : get_optional_array(json, "parents"))
    temporal.parents.push_back(read_parent_link(entry));
  for (const Json& entry : get_optional_array(json, "available_at"))
    temporal.available_at.push_back(read_time_spec(entry));
  if (json.contains("valid_to")) temporal.valid_to = read_time_spec(get_object(json, "valid_to"));
  reject_unknown_fields(
      json, {"match", "left", "right", "lag", "window", "parents", "available_at", "valid_to"});
  return temporal;
}

JoinPlan read_join(const Json& json) {
  JoinPlan join{read_table_name(json), get_optional_string(json, "wide")};
  for (const Json& key : get_optional_array(json, "keys")) join.keys.push_back(read_key_pair(key));
  join.where = recipe_json::read_filters(json);
  if (json.contains("place")) join.spatial = read_spatial(get_object(json, "place"));
  if (json.contains("time")) join.temporal = read_temporal(get_object(json, "time"));
  reject_unknown_fields(json,
                        {"table", "sheet", "encoding", "wide", "keys", "where", "place", "time"});

  if (join.get_left_columns().empty()) throw InputError("a join has no keys, place or time");
  if (join.spatial && !join.keys.empty()) throw InputError("a join has both keys and a place");
  if (std::ranges::count(join.keys, KeyMatchMode::fuzzy, &KeyPair::mode) > 1)
    throw InputError("only one key of a join may be \"near\"");
  return join;
}

void validate_aggregate(const FeaturePlan& plan) {
  const JoinPlan& join = plan.path.last();
  const AggregateInfo info = get_aggregate_info(plan.aggregate);
  const auto require = [&](bool condition, std::string_view requirement) {
    if (!condition) throw InputError(fmt::format("\"{}\" needs {}", info.name, requirement));
  };
  if (join.temporal && join.temporal->valid_to && plan.aggregate != Aggregate::latest)
    throw InputError(R"("valid_to" needs the aggregate "latest", or a join to a lookup table)");
  if (join.is_radius_join())
    require(plan.result_kind() == ColumnKind::number, "numbers within a radius");
  switch (info.join) {
    case AggregateInfo::Join::any_join:
      break;
    case AggregateInfo::Join::temporal:
      require(join.temporal.has_value(), "a join by time");
      break;
    case AggregateInfo::Join::nearest:
      require(join.is_nearest_join(), "a join to the nearest point");
      break;
  }
  switch (info.input) {
    case AggregateInfo::Input::any_kind:
      break;
    case AggregateInfo::Input::number_or_date:
      require(plan.kind != ColumnKind::text, "numbers or dates");
      break;
    case AggregateInfo::Input::number:
    case AggregateInfo::Input::none:
      require(plan.kind == ColumnKind::number, "the type \"number\"");
      break;
  }
}

void validate_lookup_join(const JoinPlan& join) {
  if (join.is_radius_join()) throw InputError("only the last join may go within a radius");
  if (join.temporal && (!join.is_as_of() || join.has_window()))
    throw InputError(R"(only the last join may have a "window" or a match other than "up_to")");
}

DataAges read_max_ages(const Json& json) {
  const auto read_seconds = [&](const char* name) {
    const std::optional<Duration> age = read_duration(json, name);
    if (age && age->months != 0)
      throw InputError(fmt::format(R"("{}" of "max_age" cannot be in months or years)", name));
    return age ? age->seconds : std::numeric_limits<double>::infinity();
  };
  reject_unknown_fields(json, {"value", "table"});
  return {.value = read_seconds("value"), .table = read_seconds("table")};
}

RecipeColumn read_recipe_column(const Json& json) {
  std::vector<JoinPlan> joins;
  for (const Json& join : get_field(json, "joins", &Json::is_array)) {
    if (!joins.empty()) validate_lookup_join(joins.back());
    joins.push_back(read_join(join));
  }
  if (joins.empty()) throw InputError("a column has no joins");
  FeaturePlan plan{
      JoinPath(std::move(joins)), get_string(json, "column"),
      get_enum(json, "type", std::array{ColumnKind::number, ColumnKind::date, ColumnKind::text}),
      get_enum(json, "aggregate", list_aggregates()), get_optional_flag(json, "undated")};
  validate_aggregate(plan);
  if (json.contains("max_age")) {
    if (std::ranges::none_of(plan.path.joins(), &JoinPlan::is_as_of))
      throw InputError(R"("max_age" needs a match of "up_to")");
    plan.max_ages = read_max_ages(get_object(json, "max_age"));
  }
  RecipeColumn column{get_string(json, "name"), plan, get_number(json, "match_rate", 0, 1)};
  if (column.name.empty()) throw InputError("a column has no name");
  reject_unknown_fields(
      json, {"name", "joins", "column", "type", "aggregate", "undated", "max_age", "match_rate"});
  return column;
}

Json parse_recipe_json(std::string_view json) {
  const auto limit_depth = [](int depth, Json::parse_event_t, Json&) {
    if (depth > kMaxRecipeDepth) throw InputError("it is nested too deeply to be a recipe");
    return true;
  };
  try {
    return Json::parse(json, limit_depth);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw InputError(fmt::format("it is not JSON:{:.200}", message.substr(message.find(']') + 1)));
  }
}

// Returns whether `file`, which is not a recipe, looks like a table. A JSON table is an array.
bool is_table_file(const fs::path& file, std::string_view text) {
  const std::string name = file.filename().string();
  return detect_file_format(name) && (!json_format.matches(name) || trim(text).starts_with('['));
}

}  // namespace

Recipe Recipe::from_json(std::string_view json) {
  Json root = parse_recipe_json(json);
  if (!root.contains("format") || get_string(root, "format") != kRecipeFormat)
    throw InputError("it is not a lakelift recipe", {"try: a file that discover --recipe wrote"});
  if (get_field(root, "version", &Json::is_number_integer) == 1)
    recipe_json::migrate_from_version_1(root);
  const Json& version = root.at("version");
  if (version != kRecipeVersion) {
    throw InputError(fmt::format("it is of version {}, and this lakelift reads up to {}",
                                 version.dump(), kRecipeVersion),
                     {"try: a newer lakelift"});
  }
  auto data = std::make_shared<Data>();
  for (const Json& column : get_field(root, "columns", &Json::is_array))
    data->columns.push_back(read_recipe_column(column));
  for (const Json& table : get_optional_array(root, "tables"))
    data->tables.push_back(recipe_json::read_table_profile(table));
  reject_unknown_fields(root, {"format", "version", "columns", "tables"});
  return Recipe(data);
}

Recipe Recipe::load(const fs::path& file) {
  check_is_local(file, "a recipe");
  const auto make_error = [&](std::string_view reason) {
    return InputError(fmt::format("cannot read the recipe {}: {}", file.string(), reason));
  };
  std::string json;
  try {
    File input = File::open_for_reading(file);
    std::array<char, 4096> chunk{};
    while (const std::size_t size = input.read(chunk)) {
      json.append(chunk.data(), size);
      if (json.size() > kMaxRecipeBytes) throw InputError("it is too large to be a recipe");
    }
    return from_json(json);
  } catch (const std::system_error& error) {
    throw make_error(error.code().message());
  } catch (const InputError& error) {
    if (!is_table_file(file, json) || json.find(kRecipeFormat) < json.size())
      throw make_error(error.what());
    throw InputError(fmt::format("{} is a table, where a recipe should be", file.string()),
                     {"try: the recipe first, as in lakelift apply RECIPE TABLE"});
  }
}

}  // namespace lakelift
