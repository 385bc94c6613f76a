#include "execution/profiler.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include "base/parallel_ranges.h"
#include "execution/hashed_view.h"
#include "plan/parameters.h"

namespace lakelift {
namespace {

double round_sample_mean(double mean) {
  const std::string text = fmt::format("{:.{}g}", mean, kSampleMeanDigits);
  std::from_chars(text.data(), text.data() + text.size(), mean);
  return mean;
}

// Returns the `count` smallest cells among the rows that satisfy `is_eligible(row)`.
std::vector<SampleHash> sample_eligible_cells(RowHashes cells, std::size_t count,
                                              auto is_eligible) {
  for (std::size_t row = 0; row < cells.size(); ++row)
    if (!is_eligible(row)) cells[row] = 0;
  return find_smallest_hashes(cells, count);
}

// Skips zeros, which are the same in every unit.
std::vector<CellSample> sample_numbers(const RowHashes& cells, std::span<const double> numbers) {
  const std::vector<SampleHash> sampled = sample_eligible_cells(
      cells, kValueSampleSize, [&](std::size_t row) { return std::abs(numbers[row]) > 0; });
  const auto rows = find_rows_by_hash(cells, sampled);
  std::vector<CellSample> samples(sampled.size());
  for (std::size_t i = 0; i < samples.size(); ++i) {
    samples[i] = {sampled[i], static_cast<std::uint32_t>(rows[i].size()),
                  round_sample_mean(compute_cell_mean(numbers, rows[i]))};
  }
  return samples;
}

// Stratifies by label, so that a rare category is checked as well as a frequent one.
std::vector<CellSample> sample_labels(const RowHashes& cells, RowHashes labels) {
  for (std::size_t row = 0; row < cells.size(); ++row)
    if (cells[row] == 0) labels[row] = 0;
  const std::vector<SampleHash> sampled = find_smallest_hashes(labels, kValueSampleSize);
  const auto rows = find_rows_by_hash(labels, sampled);
  std::vector<CellSample> samples;
  for (std::size_t i = 0; i < sampled.size(); ++i) {
    for (const SampleHash cell : find_smallest_hashes(gather(cells, rows[i]), kCellsPerLabel))
      samples.push_back({.cell = cell, .label = sampled[i]});
  }
  return samples;
}

std::vector<CellSample> sample_column(const HashedView& table, const RowHashes& cells,
                                      const std::string& column, SampleType type) {
  if (type == SampleType::numbers) return sample_numbers(cells, table.read_numbers(column));
  RowHashes labels = table.read_labels(column, type);
  if (type != SampleType::presence) return sample_labels(cells, std::move(labels));
  std::vector<CellSample> samples;
  const auto has_value = [&](std::size_t row) { return labels[row] != 0; };
  for (const SampleHash cell : sample_eligible_cells(cells, kMinDriftSamples, has_value))
    samples.push_back({cell});
  return samples;
}

SubsetProfile profile_subset(const HashedView& table, const std::vector<Filter>& where,
                             const std::map<std::string, SampleType>& columns) {
  const RowHashes cells = table.filter_cells(where);
  SubsetProfile subset{where, cells.size() - std::ranges::count(cells, SampleHash{0})};
  const std::vector<SampleHash> sampled = find_smallest_hashes(cells, kRepeatSampleSize);
  const auto rows = find_rows_by_hash(cells, sampled);
  const auto repeated_count = std::ranges::count_if(rows, [](auto& r) { return r.size() > 1; });
  if (repeated_count > 0) {
    subset.repeated_fraction =
        round_sample_mean(static_cast<double>(repeated_count) / static_cast<double>(rows.size()));
  }
  for (std::size_t i = 0; i < std::min(sampled.size(), kCellSampleSize); ++i)
    subset.cells.push_back({sampled[i], static_cast<std::uint32_t>(rows[i].size())});
  for (const auto& [name, type] : columns)
    subset.columns.push_back({name, type, sample_column(table, cells, name, type)});
  return subset;
}

ViewProfile profile_view(const ViewId& id, const TableView& view, const Catalog& catalog) {
  const std::size_t index = catalog.index().find_table(id.table);
  const std::shared_ptr<const TypedTable> source = catalog.index().open_table(index);
  const HashedView table(source, id.definition, view);
  ViewProfile profile{id.definition, table.row_count(), table.times()};
  if (!id.definition.key_columns.empty()) {
    profile.key_format = table.describe_key_format();
    profile.keys = find_smallest_hashes(table.keys(), kKeySampleSize);
  }
  for (auto [where, columns] : view.subsets) {
    // A numeric id has no unit, and its values must not be copied into the recipe.
    for (auto& [name, type] : columns) {
      const std::optional<std::size_t> column = source->info().find_column(name);
      if (type == SampleType::numbers && column &&
          catalog.get_roles(index)[*column].role == ColumnRole::id)
        type = SampleType::keys;
    }
    profile.subsets.push_back(profile_subset(table, where, columns));
  }
  return profile;
}

TableProfile read_catalog_facts(const TableName& name, const Catalog& catalog) {
  const std::size_t index = catalog.index().find_table(name);
  const TableTime& time = catalog.get_time(index);
  TableProfile profile{name, time.kind};
  const auto table = catalog.index().open_table(index);
  for (const std::size_t column : catalog.get_primary_key(index).columns)
    profile.primary_key.push_back(table->info().columns[column].name);
  if (time.event_time) profile.event_time = time.event_time->columns;
  if (!time.parents.empty()) profile.event_time_table = time.parents.back().table.label();
  return profile;
}

}  // namespace

std::vector<TableProfile> profile_tables(std::span<const FeaturePlan> plans,
                                         const Catalog& catalog) {
  std::vector<TableProfile> profiles;
  for (const auto& [id, view] : list_table_views(plans)) {
    if (profiles.empty() || profiles.back().table != id.table)
      profiles.push_back(read_catalog_facts(id.table, catalog));
    profiles.back().views.push_back(profile_view(id, view, catalog));
  }
  return profiles;
}

}  // namespace lakelift
