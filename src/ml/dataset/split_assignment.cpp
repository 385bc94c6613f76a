#include "ml/dataset/split_assignment.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>
#include <fmt/format.h>

#include "execution/input_times.h"
#include "lakelift/error.h"
#include "ml/parameters.h"
#include "table/column_roles.h"
#include "table/key.h"

namespace lakelift {
namespace {

// `expected` is the fraction of rows that would be shifted in a random sample.
bool is_significant_shift(double shifted_count, double row_count, double expected) {
  if (shifted_count < kMinShiftedRowFraction * row_count || expected > kMaxRandomShiftFraction)
    return false;
  // Chernoff bound on the binomial tail.
  const double fraction = std::min(shifted_count / row_count, 1 - 1e-9);
  const double divergence = fraction * std::log(fraction / expected) +
                            (1 - fraction) * std::log((1 - fraction) / (1 - expected));
  return std::exp(-row_count * divergence) < kMaxShiftPValue;
}

bool is_unambiguous_time(const InputTable& table, std::size_t column) {
  const ColumnInfo info = table.compute_info(column);
  return detect_time_unit(info) && !info.order_is_ambiguous;
}

bool are_unlabeled_rows_later(const std::vector<double>& times, const RowList& labeled,
                              const RowList& unlabeled) {
  double latest = -INFINITY;
  for (const std::uint32_t row : labeled) latest = std::fmax(latest, times[row]);
  const auto later_count =
      std::ranges::count_if(unlabeled, [&](auto row) { return times[row] > latest; });
  return is_significant_shift(later_count, unlabeled.size(), 1.0 / labeled.size());
}

// Returns the number of groups of the `labeled` rows if the `unlabeled` rows are in other groups.
std::optional<std::size_t> count_groups_if_disjoint(const IdList& ids, const RowList& labeled,
                                                    const RowList& unlabeled) {
  std::vector<std::uint32_t> id_counts(std::ranges::max(ids) + 1);
  for (const std::uint32_t row : labeled) ++id_counts[ids[row]];
  const auto unseen_count =
      std::ranges::count_if(unlabeled, [&](auto row) { return id_counts[ids[row]] == 0; });
  // Good-Turing estimate: a random row is unseen about as often as a labeled row is a singleton.
  const double expected = (std::ranges::count(id_counts, 1) + 1.0) / labeled.size();
  const std::size_t count = id_counts.size() - std::ranges::count(id_counts, 0);
  if (count < kMinSplitGroups || !is_significant_shift(unseen_count, unlabeled.size(), expected))
    return {};
  return count;
}

SplitAssignment split_if_times_vary(const std::string& column, std::vector<double> times,
                                    const RowList& labeled) {
  std::size_t dated_count = 0;
  std::size_t largest_block = 0;
  for (const RowList& block : split_by_time(labeled, times, kMinSplitGroups)) {
    dated_count += block.size();
    largest_block = std::max(largest_block, block.size());
  }
  if (dated_count - largest_block < kMinOtherTimesFraction * labeled.size()) return {};
  return {.split = {Split::Kind::time, column}, .times = std::move(times)};
}

}  // namespace

IdList encode_key_ids(const InputTable& table, std::size_t column) {
  const DictionaryColumn& cells = table.cells(column);
  boost::unordered_flat_map<KeyHash, std::uint32_t> key_ids;
  IdList code_to_id(cells.raw_values.size());
  for (std::size_t i = 1; i < cells.raw_values.size(); ++i)
    code_to_id[i] =
        key_ids.emplace(make_text_key(cells.raw_values[i]), key_ids.size()).first->second;
  IdList ids = cells.row_codes;
  auto next_id = static_cast<std::uint32_t>(key_ids.size());
  for (std::uint32_t& id : ids) id = id == 0 ? next_id++ : code_to_id[id];
  return ids;
}

SplitAssignment make_group_split(const InputTable& table, std::size_t column, const RowList& rows) {
  const std::string& name = table.names()[column];
  SplitAssignment assignment{{Split::Kind::group, name}, encode_key_ids(table, column)};
  const std::size_t group_count = group_rows(rows, assignment.groups).size();
  if (group_count < kMinSplitGroups) {
    throw InputError(
        fmt::format("\"{}\" has too few groups to split by: {}", name, group_count),
        {fmt::format("try: a column with at least {}, or no --group", kMinSplitGroups)});
  }
  return assignment;
}

SplitAssignment make_time_split(const InputTable& table, std::size_t column, const RowList& rows) {
  return split_if_times_vary(table.names()[column],
                             parse_timestamps(table, {table.names()[column]}), rows);
}

SplitAssignment infer_split(const InputTable& table, std::span<const std::size_t> columns,
                            const RowList& labeled, const RowList& unlabeled) {
  SplitAssignment assignment;
  if (unlabeled.empty()) return assignment;
  std::size_t min_group_count = labeled.size();
  for (const std::size_t column : columns) {
    const std::string& name = table.names()[column];
    if (is_unambiguous_time(table, column)) {
      std::vector<double> times = parse_timestamps(table, {table.names()[column]});
      SplitAssignment by_time;
      if (are_unlabeled_rows_later(times, labeled, unlabeled))
        by_time = split_if_times_vary(name, std::move(times), labeled);
      if (!by_time.times.empty()) {
        assignment = std::move(by_time);
        break;
      }
    }
    if (!table.type(column).can_be_key) continue;
    // Prefer the coarsest grouping: for new stores in new cities, holding out cities is harder.
    IdList ids = encode_key_ids(table, column);
    const auto count = count_groups_if_disjoint(ids, labeled, unlabeled);
    if (count && *count < min_group_count) {
      min_group_count = *count;
      assignment = {{Split::Kind::group, name}, std::move(ids)};
    }
  }
  assignment.split.mirrored = assignment.split.kind != Split::Kind::rows;
  return assignment;
}

}  // namespace lakelift
