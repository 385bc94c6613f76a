#include "catalog/date_dependence.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/hash.h"
#include "base/parallel_ranges.h"
#include "catalog/parameters.h"
#include "table/decoded_column.h"

namespace lakelift {
namespace {

using BinCounts = std::array<double, kDependenceBinCount + 2>;

std::vector<std::uint32_t> sample_evenly(std::size_t row_count) {
  const std::size_t count = std::min(row_count, kDependenceSampleRows);
  return parallel_generate(
      count, [&](std::size_t i) { return static_cast<std::uint32_t>(i * row_count / count); });
}

// Returns whether `bins` are nearly constant along `order`, which only a function of the sort key
// is.
bool is_step_function(std::span<const std::uint8_t> bins, std::span<const std::uint32_t> order) {
  BinCounts counts{};
  double change_count = 0;
  for (std::size_t i = 0; i < order.size(); ++i) {
    ++counts.at(bins[order[i]]);
    change_count += i > 0 && bins[order[i]] != bins[order[i - 1]];
  }
  double expected_count = 0;
  double required_count = -1;  // a step function also changes once for each step
  for (const double count : counts) {
    expected_count += count * (1 - count / order.size());
    required_count += count > 0;
  }
  return expected_count >= kMinDependenceNegLogPValue + required_count &&
         change_count - required_count <= kMaxDependentErrorRatio * expected_count;
}

}  // namespace

bool is_nearly_absent(double count, double row_count, double rate) {
  return count <= kMaxDependentErrorRatio * rate * row_count &&
         -(row_count - count / rate) * std::log(1 - rate) >= kMinDependenceNegLogPValue;
}

DateDependence::DateDependence(const RowDate& event_time, const RowDate& later,
                               std::span<const RowDate> dates)
    : event_time_(event_time), later_(later) {
  const std::vector<std::uint32_t> rows = sample_evenly(later.starts.size());
  // A time of last change equals the event time until the row changes.
  const bool starts_at_event = later.has_hint(TimeNameHint::last_change);
  for (const std::uint32_t row : rows) {
    const double time = later.starts[row];
    is_pending_.push_back(std::isnan(time) || (starts_at_event && time <= event_time.starts[row]));
  }
  for (const RowDate& origin : dates) {
    if (&origin == &later) continue;
    const auto get_delay = [&](std::size_t i) {
      return later.starts[rows[i]] - origin.starts[rows[i]];
    };
    std::vector<std::uint32_t>& order = rows_by_delay_.emplace_back(
        find_indices(rows.size(), [&](std::size_t i) { return !std::isnan(get_delay(i)); }));
    // Ties are shuffled, because a file's order says nothing about the delay.
    std::ranges::sort(order, {}, [&](auto i) { return std::pair(get_delay(i), hash_integer(i)); });
  }
}

DateDependence::BinnedColumn DateDependence::bin_column(const TypedTable& table, std::size_t column,
                                                        ColumnRole role) {
  const DecodedColumn decoded(table, column);
  const std::vector<std::uint32_t> codes =
      gather(decoded.row_codes, sample_evenly(decoded.row_codes.size()));
  std::vector<std::uint32_t> sorted = codes;
  std::ranges::sort(sorted);

  // Each label keeps its own bin. A quantity keeps only a default value, such as a refund of 0.
  const bool is_label = role == ColumnRole::category || role == ColumnRole::flag;
  std::vector<std::pair<std::size_t, std::uint32_t>> frequent;
  for (auto run = std::ranges::upper_bound(sorted, 0U); run != sorted.end();) {
    const auto end = std::upper_bound(run, sorted.end(), *run);
    frequent.emplace_back(end - run, *run);
    run = end;
  }
  const std::size_t max_count = is_label ? kDependenceBinCount : role != ColumnRole::id;
  const auto kept = frequent.begin() + std::min(frequent.size(), max_count);
  std::ranges::partial_sort(frequent, kept, std::greater());
  frequent.erase(kept, frequent.end());

  BinnedColumn binned{table.info().columns[column].name, role == ColumnRole::id};
  binned.labels = parallel_map(codes, [&](std::uint32_t code) -> std::uint8_t {
    const auto found = std::ranges::find(frequent, code, [](auto entry) { return entry.second; });
    return code == 0 ? 0 : 1 + (found - frequent.begin());
  });
  const bool is_quantity = role == ColumnRole::measurement;
  binned.quantiles =
      !is_quantity ? binned.labels : parallel_map(codes, [&](std::uint32_t code) -> std::uint8_t {
        const std::size_t rank = std::ranges::lower_bound(sorted, code) - sorted.begin();
        return code == 0 ? 0 : 1 + rank * kDependenceBinCount / sorted.size();
      });
  return binned;
}

std::string_view DateDependence::find_evidence(const BinnedColumn& column) const {
  if (reveals_pending_rows(column.labels)) return "its values tell whether that date is set";
  if (column.is_id) return {};
  const auto is_function = [&](const auto& order) {
    return is_step_function(column.quantiles, order);
  };
  if (std::ranges::any_of(rows_by_delay_, is_function)) return "its values follow from that date";
  const bool is_named =
      shares_word_stem(later_.spec.columns.front(), column.name, event_time_.spec.columns.front());
  return is_named ? "it is named after that date" : "";
}

// Looks for a bin whose rows are nearly all pending, or nearly all not, beyond chance.
bool DateDependence::reveals_pending_rows(std::span<const std::uint8_t> bins) const {
  std::array<BinCounts, 2> counts{};
  for (std::size_t i = 0; i < bins.size(); ++i) ++counts.at(is_pending_[i]).at(bins[i]);
  for (const std::uint8_t state : {0, 1}) {
    const double rate = std::ranges::count(is_pending_, state) / static_cast<double>(bins.size());
    for (std::size_t bin = 0; rate > 0 && rate < 1 && bin < counts[0].size(); ++bin) {
      if (is_nearly_absent(counts.at(state)[bin], counts[0][bin] + counts[1][bin], rate))
        return true;
    }
  }
  return false;
}

}  // namespace lakelift
