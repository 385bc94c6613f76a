#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "execution/matches.h"

// The spatial step of a join, on latitude and longitude.

namespace lakelift {

// A point on the unit sphere. Euclidean distance is monotonic in great-circle distance.
using UnitVector = std::array<double, 3>;
using GeoPoint = std::optional<UnitVector>;

// Converts degrees to points. A point is nullopt for NaN, for degrees out of range, and for (0, 0),
// which geocoders emit on failure.
std::vector<GeoPoint> make_geo_points(std::span<const double> latitudes,
                                      std::span<const double> longitudes);

struct NearestMatches {
  JoinMatches matches;
  std::vector<double> distances_km{};  // per probe, even beyond `max_km`; NaN if there is no point
};

// A k-d tree over the distinct locations of some lake rows. Results are independent of row order.
class SpatialIndex {
 public:
  SpatialIndex(std::span<const std::uint32_t> rows, std::span<const GeoPoint> row_locations);
  ~SpatialIndex();

  std::size_t point_count() const { return rows_by_point_.matched_range_count(); }

  // Matches each probe to all rows at its nearest point, if that is within `max_km`. If times are
  // given, only points with a row available by `probe_times` are considered.
  NearestMatches find_nearest(std::span<const GeoPoint> probes, double max_km,
                              std::span<const double> row_times = {},
                              std::span<const double> probe_times = {}) const;

  // Matches each probe to all rows within `max_km`.
  JoinMatches find_within_radius(std::span<const GeoPoint> probes, double max_km) const;

  // Estimates a high percentile of the nearest-neighbor distance; 0 for fewer than two points.
  double estimate_spacing_km() const;

 private:
  struct KdTree;

  JoinMatches rows_by_point_;  // one range per point
  std::unique_ptr<KdTree> tree_;
};

}  // namespace lakelift
