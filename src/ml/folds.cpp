#include "ml/folds.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "base/random.h"
#include "ml/parameters.h"
#include "stats/quantiles.h"

namespace lakelift {
namespace {

// `row_to_stratum` has an entry per input row, valid only for the rows that were stratified.
struct Strata {
  std::vector<std::uint32_t> row_to_stratum;
  std::vector<std::size_t> sizes;
};

Strata stratify(RowList rows, const Target& target, std::size_t fold_count, Random& random) {
  const std::size_t quantile_count =
      std::clamp<std::size_t>(rows.size() / fold_count, 1, kMaxRegressionStrata);
  const bool by_class = target.class_count > 0;
  Strata strata{std::vector<std::uint32_t>(target.values.size()),
                std::vector<std::size_t>(by_class ? target.class_count : quantile_count)};
  if (!by_class) {
    random.shuffle(rows);  // breaks ties independently of row order
    std::ranges::stable_sort(rows, {}, [&](auto row) { return target.values[row]; });
  }
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::size_t stratum = by_class ? static_cast<std::size_t>(target.values[rows[i]])
                                         : i * quantile_count / rows.size();
    strata.row_to_stratum[rows[i]] = stratum;
    ++strata.sizes[stratum];
  }
  return strata;
}

}  // namespace

RowList make_row_range(std::size_t first, std::size_t count) {
  RowList rows(count);
  std::iota(rows.begin(), rows.end(), first);
  return rows;
}

std::vector<RowList> group_rows(const RowList& rows, std::span<const std::uint32_t> groups) {
  const auto get_group = [&](std::uint32_t row) { return groups.empty() ? row : groups[row]; };
  RowList sorted = rows;
  std::ranges::stable_sort(sorted, {}, get_group);
  std::vector<RowList> result;
  for (const std::uint32_t row : sorted) {
    if (result.empty() || get_group(result.back().front()) != get_group(row)) result.emplace_back();
    result.back().push_back(row);
  }
  return result;
}

std::vector<RowList> assign_folds(const RowList& rows, const Target& target,
                                  std::span<const std::uint32_t> groups, std::size_t fold_count,
                                  std::uint64_t seed) {
  Random random(seed);
  const Strata strata = stratify(rows, target, fold_count, random);

  // Large groups go first, so that small ones can even out the sizes. Single rows go stratum by
  // stratum, which assigns them round-robin.
  std::vector<RowList> row_groups = group_rows(rows, groups);
  random.shuffle(row_groups);
  std::ranges::stable_sort(row_groups, std::greater{}, [&](const RowList& group) {
    return std::pair(group.size(), group.size() == 1 ? strata.row_to_stratum[group.front()] : 0);
  });

  std::vector<RowList> folds(fold_count);
  std::vector stratum_counts(fold_count, std::vector<std::size_t>(strata.sizes.size()));
  for (const RowList& group : row_groups) {
    // A fold's load: overall, plus in the strata that `group` would add to.
    const auto compute_load = [&](std::size_t fold) {
      double load = kFoldSizeWeight * group.size() * folds[fold].size() / rows.size();
      for (const std::uint32_t row : group) {
        const std::uint32_t stratum = strata.row_to_stratum[row];
        load += static_cast<double>(stratum_counts[fold][stratum]) / strata.sizes[stratum];
      }
      return load;
    };
    std::pair min_load(compute_load(0), std::size_t{0});
    for (std::size_t fold = 1; fold < fold_count; ++fold)
      min_load = std::min(min_load, std::pair(compute_load(fold), fold));
    for (const std::uint32_t row : group) {
      folds[min_load.second].push_back(row);
      ++stratum_counts[min_load.second][strata.row_to_stratum[row]];
    }
  }
  for (RowList& fold : folds) std::ranges::sort(fold);
  return folds;
}

std::vector<RowList> split_by_time(const RowList& rows, std::span<const double> times,
                                   std::size_t max_periods) {
  RowList dated = rows;
  std::erase_if(dated, [&](std::uint32_t row) { return std::isnan(times[row]); });
  const auto get_time = [&](std::uint32_t row) { return times[row]; };
  std::ranges::stable_sort(dated, {}, get_time);

  std::vector<RowList> periods(max_periods);
  MidRankBinner binner(dated.size(), max_periods);
  for (auto first = dated.begin(); first != dated.end();) {
    const auto last = std::ranges::upper_bound(first, dated.end(), times[*first], {}, get_time);
    RowList& period = periods[binner.assign_next(last - first)];
    period.insert(period.end(), first, last);
    first = last;
  }
  std::erase_if(periods, [](const RowList& period) { return period.empty(); });
  return periods;
}

RowList concat_other_folds(std::span<const RowList> folds, std::size_t fold) {
  RowList rows;
  for (std::size_t other = 0; other < folds.size(); ++other)
    if (other != fold) rows.insert(rows.end(), folds[other].begin(), folds[other].end());
  std::ranges::sort(rows);
  return rows;
}

}  // namespace lakelift
