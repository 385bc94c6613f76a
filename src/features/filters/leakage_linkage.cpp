#include "features/filters/leakage_linkage.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "features/filters/leakage_checks.h"
#include "features/filters/leakage_containment.h"
#include "features/parameters.h"
#include "table/decoded_column.h"

namespace lakelift {
namespace {

using LinkedRows = std::vector<LinkedRow>;

// Returns the code in `lake` of the value of `input` at `index`: 0 for null, nullopt if absent.
std::optional<std::uint32_t> find_lake_code(const InputColumnSample& input, std::size_t index,
                                            const DecodedColumn& lake) {
  const auto find_code = [](const auto& sorted, const auto& value) -> std::optional<std::uint32_t> {
    const auto found = std::lower_bound(sorted.begin() + 1, sorted.end(), value);
    if (found == sorted.end() || *found != value) return std::nullopt;
    return found - sorted.begin();
  };
  if (input.kind == ColumnKind::text)
    return input.texts[index].empty() ? 0 : find_code(lake.texts, input.texts[index]);
  return std::isnan(input.numbers[index]) ? 0 : find_code(lake.numbers, input.numbers[index]);
}

// Keeps the matches on which the two columns are equal. Returns nullopt if too many rows have none.
std::optional<LinkedRows> filter_equal_matches(const LinkedRows& rows,
                                               const InputColumnSample& input,
                                               const DecodedColumn& lake) {
  LinkedRows linked;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    LinkedRow row{rows[i].sample_index, {}};
    if (const auto code = find_lake_code(input, row.sample_index, lake)) {
      for (const std::uint32_t lake_row : rows[i].lake_rows)
        if (lake.row_codes[lake_row] == *code) row.lake_rows.push_back(lake_row);
    }
    if (!row.lake_rows.empty()) linked.push_back(std::move(row));
    if (linked.size() + kMissedRowSlack < kMinLinkedRowFraction * (i + 1)) return std::nullopt;
  }
  if (linked.size() < kMinLinkedRows) return std::nullopt;
  return linked;
}

double compute_mean_match_count(const LinkedRows& rows) {
  double count = 0;
  for (const LinkedRow& row : rows) count += row.lake_rows.size();
  return count / rows.size();
}

// A pair of columns that may hold the same attribute.
struct ColumnLink {
  const InputColumnSample* input;
  const DecodedColumn* lake;
  // Links are applied in ascending order of this: those with equal names, then the most selective.
  // Once few matches are left, a link that only holds by chance loses too many rows.
  std::tuple<bool, double> priority;
};

// Narrows `rows` by each pair of columns that agree. Returns whether any match was removed.
bool link_records(LinkedRows& rows, const LeakageInput& input, const TableInfo& info,
                  std::span<const DecodedColumn> lake_columns) {
  const double initial_match_count = compute_mean_match_count(rows);
  std::vector<ColumnLink> links;
  for (const InputColumnSample& sampled : input.sampled_columns) {
    for (std::size_t c = 0; c < lake_columns.size(); ++c) {
      if (sampled.kind != lake_columns[c].kind) continue;
      const auto linked = filter_equal_matches(rows, sampled, lake_columns[c]);
      if (!linked) continue;
      const double match_count = compute_mean_match_count(*linked);
      if (match_count >= initial_match_count) continue;
      links.push_back(
          {&sampled, &lake_columns[c], {sampled.name != info.columns[c].name, match_count}});
    }
  }
  std::ranges::stable_sort(links, {}, &ColumnLink::priority);
  for (const ColumnLink& link : links) {
    auto linked = filter_equal_matches(rows, *link.input, *link.lake);
    if (linked && linked->size() >= kMinLinkedRowFraction * rows.size()) rows = std::move(*linked);
  }
  return !links.empty();
}

// Returns whether most of `rows` have a single value of `column`, and that restates the target.
bool restates_linked_target(const LeakageInput& input, const LinkedRows& rows,
                            const DecodedColumn& column) {
  // A sample is too small to tell a strong predictor from the number that a label was binned from.
  if (input.target.categorical && column.code_count() > kMaxCategories + 1) return false;
  Feature feature{std::vector<double>(input.target.values.size(), NAN),
                  column.kind == ColumnKind::text};
  std::size_t row_count = 0;
  for (const LinkedRow& row : rows) {
    const std::uint32_t code = column.row_codes[row.lake_rows.front()];
    const auto has_code = [&](std::uint32_t other) { return column.row_codes[other] == code; };
    if (!std::ranges::all_of(row.lake_rows, has_code)) continue;
    feature.values[input.sample_rows[row.sample_index]] = column.numbers[code];
    ++row_count;
  }
  if (row_count < kMinContainedRowFraction * rows.size()) return false;
  // Input rows with the same matches are one observation.
  std::vector<std::uint32_t> lake_rows;
  lake_rows.reserve(rows.size());
  for (const LinkedRow& row : rows) lake_rows.push_back(row.lake_rows.front());
  std::ranges::sort(lake_rows);
  std::vector<std::uint32_t> units(feature.values.size());
  for (const LinkedRow& row : rows) {
    units[input.sample_rows[row.sample_index]] =
        std::ranges::lower_bound(lake_rows, row.lake_rows.front()) - lake_rows.begin();
  }
  return restates_target(input, feature, units);
}

bool contains_linked_target(const LeakageInput& input, const LinkedRows& rows,
                            const DecodedColumn& column) {
  if (input.target.categorical || column.kind != ColumnKind::number) return false;
  std::vector<MatchedValues> matched;
  for (const LinkedRow& row : rows) {
    MatchedValues& entry = matched.emplace_back();
    entry.target = input.target.values[input.sample_rows[row.sample_index]];
    for (const std::uint32_t lake_row : row.lake_rows)
      if (const std::uint32_t code = column.row_codes[lake_row])
        entry.values.push_back(column.numbers[code]);
  }
  return contains_target_values(std::move(matched));
}

}  // namespace

std::optional<std::size_t> find_linked_target(const LeakageInput& input, const TypedTable& lake,
                                              std::vector<LinkedRow> rows) {
  if (rows.size() < kMinLinkedRows) return std::nullopt;
  std::vector<DecodedColumn> columns;
  for (std::size_t c = 0; c < std::min(lake.info().columns.size(), kMaxLinkageColumns); ++c)
    columns.emplace_back(lake, c);
  const bool is_narrowed = link_records(rows, input, lake.info(), columns);
  for (std::size_t c = 0; c < columns.size(); ++c) {
    if ((is_narrowed && restates_linked_target(input, rows, columns[c])) ||
        contains_linked_target(input, rows, columns[c]))
      return c;
  }
  return std::nullopt;
}

}  // namespace lakelift
