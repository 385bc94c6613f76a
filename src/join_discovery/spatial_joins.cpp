#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "catalog/column_detection.h"
#include "execution/table_join.h"
#include "join_discovery/join_finders.h"
#include "join_discovery/parameters.h"
#include "table/posting_keys.h"

namespace lakelift {
namespace {

std::vector<GeoPoint> sample_points(const std::vector<GeoPoint>& points) {
  std::vector<GeoPoint> sample;
  for (std::size_t i = 0; i < points.size(); i += 1 + points.size() / kSpatialSampleSize)
    if (points[i]) sample.push_back(points[i]);
  return sample;
}

double compute_max_distance_km(const SpatialIndex& points) {
  if (points.point_count() < 2) return kSinglePointRangeKm;
  const double distance_km = std::clamp(kNearestRangePerSpacing * points.estimate_spacing_km(),
                                        kMinNearestRangeKm, kRadiusStepsKm.back());
  return *std::ranges::lower_bound(kRadiusStepsKm, distance_km);
}

OverlapsByTable find_tables_in_bands(const ProbeSet& probes, Axis axis, JoinSearch search) {
  std::vector<WeightedKey> bands;
  for (const GeoPoint& point : sample_points(probes.locations)) {
    const auto [x, y, z] = *point;
    const double radians = axis == Axis::latitude ? std::asin(z) : std::atan2(y, x);
    for (const double offset_degrees : {-kBandMarginDegrees, 0.0, kBandMarginDegrees})
      bands.push_back({make_band_tag(axis, radians * 180 / std::numbers::pi + offset_degrees), 1});
  }
  search.min_matched_rows = 1;
  return find_overlaps(bands, search);
}

std::optional<JoinCandidate> make_spatial_join(const QueryTable& query,
                                               const std::shared_ptr<const ProbeSet>& probes,
                                               const CoordinateColumns& left, std::size_t table,
                                               const JoinSearch& search) {
  const auto lake = search.index.open_table(table);
  const std::vector<CoordinateColumns> pairs = find_coordinates(lake->info());
  if (pairs.empty()) return std::nullopt;
  JoinPlan plan{.table = search.index.table_name(table),
                .spatial = SpatialCondition{left, pairs.front()}};
  TableJoin join(query.probe_side, probes, {}, *lake);
  const SpatialIndex& points = join.get_spatial_index(plan);
  plan.spatial->max_km = compute_max_distance_km(points);

  const std::vector<GeoPoint> sample = sample_points(probes->locations);
  const JoinMatches found = points.find_nearest(sample, plan.spatial->max_km).matches;
  const auto matched_count = std::ranges::count_if(
      found.probe_ranges, [](std::uint32_t range) { return range >= JoinMatches::kFirstMatch; });
  const std::size_t located_rows =
      probes->grouping->count_rows_if([&](std::size_t probe) { return probes->locations[probe]; });
  const double match_rate = static_cast<double>(matched_count) / sample.size();
  JoinCandidate candidate = JoinCandidate::create(table, lake->info(), plan, *probes);
  candidate.overlap =
      std::min<std::size_t>(points.point_count(), match_rate * probes->grouping->group_count);
  candidate.matched_rows = static_cast<std::size_t>(match_rate * located_rows);
  if (candidate.matched_rows < search.min_matched_rows) return std::nullopt;
  return candidate;
}

}  // namespace

JoinCandidates find_spatial_joins(const JoinDiscoveryContext& context,
                                  std::span<const JoinPlan> path, const JoinSearch& search) {
  const auto probes = context.get_probes(path);
  const auto by_longitude = find_tables_in_bands(*probes, Axis::longitude, search);
  std::vector<std::size_t> tables;
  for (const auto& entry : find_tables_in_bands(*probes, Axis::latitude, search))
    if (by_longitude.contains(entry.first)) tables.push_back(entry.first);
  JoinCandidates joins;
  append_joins(joins, tables, [&](std::size_t table) {
    return make_spatial_join(context.query(), probes, path.back().spatial->left, table, search);
  });
  return select_top_joins(std::move(joins), search.max_joins);
}

std::vector<double> select_radii(const SpatialIndex& points, const std::vector<GeoPoint>& probes,
                                 std::size_t max_count) {
  const std::vector<GeoPoint> sample = sample_points(probes);
  std::vector<double> radii;
  for (const double km : kRadiusStepsKm) {
    const double row_count = points.find_within_radius(sample, km).selection->rows.size();
    const double mean_rows = row_count / sample.size();
    if (!(mean_rows <= kMaxRowsInRadius)) break;
    if (mean_rows >= kMinRowsInRadius) radii.push_back(km);
  }
  if (radii.size() <= max_count) return radii;
  std::vector<double> selected(max_count);
  for (std::size_t i = 0; i < max_count; ++i) selected[i] = radii[i * radii.size() / max_count];
  return selected;
}

}  // namespace lakelift
