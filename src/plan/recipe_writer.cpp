#include <algorithm>
#include <cmath>

#include "plan/profile_json.h"
#include "plan/recipe.h"
#include "plan/recipe_json.h"

// Writes a recipe's JSON (docs/reference/recipe-format.md), omitting a join's default fields.

namespace lakelift {
namespace {

using recipe_json::Json, recipe_json::write_table_name;

Json write_key_pair(const KeyPair& key) {
  Json json{{"left", key.left}, {"right", key.right}, {"form", to_string(key.mode)}};
  if (key.left_trim > 0) json["left_cut"] = key.left_trim;
  if (key.right_trim > 0) json["right_cut"] = key.right_trim;
  return json;
}

Json write_spatial(const SpatialCondition& spatial) {
  const auto write_side = [](const CoordinateColumns& columns) {
    return Json{{"latitude", columns.latitude}, {"longitude", columns.longitude}};
  };
  return {{"left", write_side(spatial.left)},
          {"right", write_side(spatial.right)},
          {"km", spatial.max_km},
          {"all_within", spatial.is_radius_join}};
}

Json write_time_spec(const TimeColumnSpec& spec) {
  Json json{{"columns", spec.columns}, {"unit", to_string(spec.unit)}};
  if (spec.order) json["order"] = to_string(*spec.order);
  if (spec.is_step_counter) json["steps"] = true;
  if (spec.period) json["period"] = spec.period->to_string();
  if (spec.utc_offset_seconds != 0) json["utc_offset_seconds"] = spec.utc_offset_seconds;
  if (spec.path_time) {
    const bool is_midnight = std::fmod(*spec.path_time, kDaySeconds) == 0;
    json["path_time"] =
        format_time(*spec.path_time, is_midnight ? TimeUnit::day : TimeUnit::instant);
  }
  return json;
}

Json write_parent_link(const ParentLink& link) {
  Json json = write_table_name(link.table);
  json["columns"] = link.columns;
  json["parent_columns"] = link.parent_columns;
  return json;
}

Json write_temporal(const TemporalCondition& temporal) {
  Json json{{"match", to_string(temporal.type)}};
  if (temporal.type != TemporalJoinType::order_only) json["left"] = write_time_spec(temporal.left);
  for (const TimeColumnSpec& spec : temporal.right) json["right"].push_back(write_time_spec(spec));
  if (temporal.lag != Duration{}) json["lag"] = temporal.lag.to_string();
  if (temporal.window) json["window"] = temporal.window->to_string();
  for (const ParentLink& link : temporal.parents)
    json["parents"].push_back(write_parent_link(link));
  for (const TimeColumnSpec& spec : temporal.available_at)
    json["available_at"].push_back(write_time_spec(spec));
  if (temporal.valid_to) json["valid_to"] = write_time_spec(*temporal.valid_to);
  return json;
}

Json write_join(const JoinPlan& join) {
  Json json = write_table_name(join.table);
  if (!join.unpivot_pattern.empty()) json["wide"] = join.unpivot_pattern;
  for (const KeyPair& key : join.keys) json["keys"].push_back(write_key_pair(key));
  recipe_json::write_filters(join.where, json);
  if (join.spatial) json["place"] = write_spatial(*join.spatial);
  if (join.temporal) json["time"] = write_temporal(*join.temporal);
  return json;
}

// Omits an age that is too long to be a duration, which means no limit.
Json write_max_ages(const DataAges& ages) {
  Json json = Json::object();
  const auto write_seconds = [&](const char* name, double seconds) {
    const std::string text = Duration{.seconds = std::max(seconds, 0.0)}.to_string();
    if (Duration::parse(text)) json[name] = text;
  };
  write_seconds("value", ages.value);
  write_seconds("table", ages.table);
  return json;
}

Json write_recipe_column(const RecipeColumn& column) {
  const FeaturePlan& plan = column.plan;
  Json json{{"name", column.name}};
  for (const JoinPlan& join : plan.path.joins()) json["joins"].push_back(write_join(join));
  json["column"] = plan.column;
  json["type"] = to_string(plan.kind);
  json["aggregate"] = to_string(plan.aggregate);
  if (plan.is_undated) json["undated"] = true;
  if (plan.max_ages) json["max_age"] = write_max_ages(*plan.max_ages);
  json["match_rate"] = column.match_rate;
  return json;
}

}  // namespace

std::string Recipe::to_json() const {
  Json columns = Json::array();
  for (const RecipeColumn& column : data_->columns) columns.push_back(write_recipe_column(column));
  Json root{{"format", kRecipeFormat}, {"version", kRecipeVersion}, {"columns", columns}};
  for (const TableProfile& table : data_->tables)
    root["tables"].push_back(recipe_json::write_table_profile(table));
  return root.dump(2) + '\n';
}

}  // namespace lakelift
