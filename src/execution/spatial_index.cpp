#include "execution/spatial_index.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include <nanoflann.hpp>

#include "base/parallel_ranges.h"
#include "execution/parameters.h"

namespace lakelift {
namespace {

constexpr double kEarthRadiusKm = 6371.0088;

GeoPoint make_geo_point(double latitude, double longitude) {
  const bool in_range = std::abs(latitude) <= 90 && longitude >= -180 && longitude <= 360;
  if (!in_range || (latitude == 0 && longitude == 0)) return std::nullopt;
  const double phi = latitude * std::numbers::pi / 180;
  const double lambda = longitude * std::numbers::pi / 180;
  return UnitVector{std::cos(phi) * std::cos(lambda), std::cos(phi) * std::sin(lambda),
                    std::sin(phi)};
}

double squared_chord_to_km(double squared_chord) {
  return 2 * kEarthRadiusKm * std::asin(std::min(std::sqrt(squared_chord) / 2, 1.0));
}

double km_to_squared_chord(double km) {
  return std::pow(2 * std::sin(std::min(km / kEarthRadiusKm, std::numbers::pi) / 2), 2);
}

}  // namespace

struct SpatialIndex::KdTree {
  // nanoflann requires the method names of these two structs.
  // NOLINTBEGIN(readability-identifier-naming, readability-convert-member-functions-to-static)
  struct PointCloud {
    std::vector<UnitVector> points;

    std::size_t kdtree_get_point_count() const { return points.size(); }
    double kdtree_get_pt(std::size_t point, std::size_t axis) const { return points[point][axis]; }
    bool kdtree_get_bbox(auto& /*box*/) const { return false; }
  };

  // Calls `visit(point, squared_chord)` for points within `squared_radius`, which it may reduce.
  template <typename Visit>
  struct Collector {
    const double& squared_radius;
    Visit visit;

    bool addPoint(double squared_chord, std::uint32_t point) {
      visit(point, squared_chord);
      return true;
    }
    double worstDist() const { return squared_radius; }
    bool full() const { return true; }
    void sort() {}
  };
  // NOLINTEND(readability-identifier-naming, readability-convert-member-functions-to-static)

  struct Neighbor {
    std::uint32_t point = 0;
    double squared_chord = INFINITY;
  };

  explicit KdTree(std::vector<UnitVector> points) : cloud{std::move(points)}, index(3, cloud) {}

  template <typename Visit>
  void search(const UnitVector& center, const double& squared_radius, Visit visit) const {
    Collector<Visit> collector{squared_radius, visit};
    if (!cloud.points.empty()) index.findNeighbors(collector, center.data());
  }

  // Breaks ties by the lowest point index, so that the result is independent of the tree layout.
  template <typename Predicate>
  Neighbor find_nearest(const UnitVector& center, Predicate is_eligible) const {
    Neighbor best;
    double squared_radius = INFINITY;
    search(center, squared_radius, [&](std::uint32_t point, double squared_chord) {
      if (std::pair(squared_chord, point) >= std::pair(best.squared_chord, best.point)) return;
      if (!is_eligible(point)) return;
      best = {point, squared_chord};
      squared_radius = squared_chord * (1 + 1e-9);
    });
    return best;
  }

  PointCloud cloud;
  using Metric = nanoflann::L2_Simple_Adaptor<double, PointCloud>;
  nanoflann::KDTreeSingleIndexAdaptor<Metric, PointCloud, 3> index;
};

std::vector<GeoPoint> make_geo_points(std::span<const double> latitudes,
                                      std::span<const double> longitudes) {
  return parallel_generate(
      latitudes.size(), [&](std::size_t i) { return make_geo_point(latitudes[i], longitudes[i]); });
}

SpatialIndex::SpatialIndex(std::span<const std::uint32_t> rows,
                           std::span<const GeoPoint> row_locations) {
  SelectionVector selection;
  std::ranges::copy_if(rows, std::back_inserter(selection.rows),
                       [&](std::uint32_t row) { return row_locations[row].has_value(); });
  const auto get_point = [&](std::uint32_t row) -> const auto& { return *row_locations[row]; };
  std::ranges::sort(selection.rows, {}, get_point);

  std::vector<UnitVector> points;
  for (std::uint32_t begin = 0, end = 0; begin < selection.rows.size(); begin = end) {
    points.push_back(get_point(selection.rows[begin]));
    while (end < selection.rows.size() && get_point(selection.rows[end]) == points.back()) ++end;
    rows_by_point_.add_range({begin, end});
  }
  rows_by_point_.selection = std::make_shared<const SelectionVector>(std::move(selection));
  tree_ = std::make_unique<KdTree>(std::move(points));
}

SpatialIndex::~SpatialIndex() = default;

NearestMatches SpatialIndex::find_nearest(std::span<const GeoPoint> probes, double max_km,
                                          std::span<const double> row_times,
                                          std::span<const double> probe_times) const {
  const bool is_temporal = !probe_times.empty();
  std::vector<double> first_available(is_temporal ? point_count() : 0, INFINITY);
  double earliest = INFINITY;
  for (std::size_t point = 0; point < first_available.size(); ++point) {
    for (const std::uint32_t row : rows_by_point_.get_rows(JoinMatches::kFirstMatch + point))
      first_available[point] = std::fmin(first_available[point], row_times[row]);
    earliest = std::min(earliest, first_available[point]);
  }

  NearestMatches result{{rows_by_point_.selection}, std::vector<double>(probes.size(), NAN)};
  const auto nearest_ranges = parallel_generate(probes.size(), [&](std::size_t probe) {
    if (!probes[probe]) return JoinMatches::kNullProbe;
    if (point_count() == 0 || (is_temporal && !(earliest <= probe_times[probe])))
      return JoinMatches::kNoMatch;
    const auto found = tree_->find_nearest(*probes[probe], [&](std::uint32_t point) {
      return !is_temporal || first_available[point] <= probe_times[probe];
    });
    const double km = result.distances_km[probe] = squared_chord_to_km(found.squared_chord);
    return km > max_km ? JoinMatches::kNoMatch : JoinMatches::kFirstMatch + found.point;
  });
  std::vector<std::uint32_t> new_range_ids(rows_by_point_.ranges.size(), JoinMatches::kNullProbe);
  for (const std::uint32_t range : nearest_ranges) {
    if (range >= JoinMatches::kFirstMatch) new_range_ids[range] = JoinMatches::kNoMatch;
  }
  // Keeps only the ranges of points that some probe matched.
  new_range_ids[JoinMatches::kNoMatch] = JoinMatches::kNoMatch;
  for (std::size_t range = JoinMatches::kFirstMatch; range < new_range_ids.size(); ++range) {
    if (new_range_ids[range] != JoinMatches::kNullProbe)
      new_range_ids[range] = result.matches.add_range(rows_by_point_.ranges[range]);
  }
  result.matches.probe_ranges = gather(new_range_ids, nearest_ranges);
  return result;
}

JoinMatches SpatialIndex::find_within_radius(std::span<const GeoPoint> probes, double km) const {
  const double squared_radius = km_to_squared_chord(km);
  JoinMatches matches;
  SelectionVector selection;
  for (const GeoPoint& location : probes) {
    if (!location) {
      matches.probe_ranges.push_back(JoinMatches::kNullProbe);
      continue;
    }
    const auto begin = static_cast<std::uint32_t>(selection.rows.size());
    tree_->search(*location, squared_radius, [&](std::uint32_t point, double /*squared_chord*/) {
      for (const auto row : rows_by_point_.get_rows(JoinMatches::kFirstMatch + point))
        selection.rows.push_back(row);
    });
    const std::uint32_t end = selection.rows.size();
    matches.probe_ranges.push_back(matches.add_range({begin, end}));
  }
  matches.selection = std::make_shared<const SelectionVector>(std::move(selection));
  return matches;
}

double SpatialIndex::estimate_spacing_km() const {
  if (point_count() < 2) return 0;
  std::vector<double> samples;  // squared chords
  const std::size_t stride = 1 + point_count() / kSpacingSampleSize;
  for (std::size_t point = 0; point < point_count(); point += stride) {
    const auto is_other = [&](std::uint32_t other) { return other != point; };
    samples.push_back(tree_->find_nearest(tree_->cloud.points[point], is_other).squared_chord);
  }
  const auto percentile = samples.begin() + samples.size() * kSpacingPercentile / 100;
  std::ranges::nth_element(samples, percentile);
  return squared_chord_to_km(*percentile);
}

}  // namespace lakelift
