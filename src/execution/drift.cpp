#include "execution/drift.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "execution/appended_rows.h"
#include "execution/hashed_view.h"
#include "execution/value_drift.h"
#include "plan/parameters.h"

namespace lakelift {
namespace {

// The times of a view's rows at discovery and now.
struct TimeShift {
  TimeQuantiles before;
  TimeQuantiles after;

  // Returns whether about half of the rows of one version lie in the time range of the other.
  bool has_overlap() const {
    const auto contains = [](const TimeQuantiles& range, double time) {
      return range.low <= time && time <= range.high;
    };
    return contains(before, after.median) || contains(after, before.median);
  }
};

std::string quote_names(std::span<const std::string> names) {
  return fmt::format("\"{}\"", fmt::join(names, "\", \""));
}

std::size_t count_present(std::span<const SampleHash> hashes, std::span<const SampleHash> sampled) {
  return std::ranges::count_if(find_rows_by_hash(hashes, sampled),
                               [](const auto& rows) { return !rows.empty(); });
}

double compute_fraction(std::size_t count, std::size_t total) {
  return static_cast<double>(count) / static_cast<double>(std::max<std::size_t>(total, 1));
}

// Compares one view of a table with its profile. The arguments must outlive it.
class ViewComparison {
 public:
  ViewComparison(const HashedView& table, const TableView& view, const ViewProfile& profile,
                 TableKind kind, std::optional<TimeShift> times)
      : table_(table), view_(view), profile_(profile), kind_(kind), times_(times) {
    if (view.time && times && times->after.max > times->before.max)
      appended_.emplace(table.keys(), table.read_times(*view.time), times->before.max);
  }

  std::vector<std::string> list_changes() const {
    if (auto change = find_empty_join_column()) return {std::move(*change)};
    if (auto change = find_key_change()) return {std::move(*change)};
    if (auto change = find_appended_key_change()) return {std::move(*change)};
    std::vector<std::string> changes;
    for (const SubsetProfile& subset : profile_.subsets) add_subset_changes(subset, changes);
    return changes;
  }

 private:
  // Returns whether the table may be an earlier export, which lacks what was recorded later.
  // `explained_row_count` rows may be missing without suggesting that.
  bool may_be_earlier(std::uint64_t explained_row_count = 0) const {
    if (times_ && times_->after.max != times_->before.max)
      return times_->after.max < times_->before.max;
    if (table_.row_count() + explained_row_count < profile_.row_count) return true;
    return table_.row_count() <= profile_.row_count &&
           std::ranges::any_of(view_.late_columns, [&](auto& c) { return table_.is_all_null(c); });
  }

  // Returns whether values may be null or at their defaults because they were not recorded yet.
  bool may_lack_late_values() const {
    return may_be_earlier() ||
           (!view_.late_columns.empty() && table_.row_count() <= profile_.row_count);
  }

  // Returns whether the value of a cell should never change.
  bool is_dated() const { return profile_.definition.has_time() && !view_.has_undated_values; }

  // Returns whether a rolling window may have dropped the rows that `samples` came from.
  bool may_have_expired(std::span<const CellSample> samples) const {
    const bool has_rolled =
        times_ ? times_->after.min > times_->before.min : kind_ == TableKind::events;
    return has_rolled && count_present(table_.cells(), list_sample_cells(samples)) == 0;
  }

  std::optional<std::string> find_empty_join_column() const {
    const CellDefinition& definition = profile_.definition;
    for (const auto* columns :
         {&definition.key_columns, &definition.time_columns, &definition.period_columns}) {
      for (const std::string& column : *columns) {
        if (table_.is_all_null(column) && !may_be_earlier())
          return fmt::format("\"{}\" is now empty", column);
      }
    }
    return std::nullopt;
  }

  std::optional<std::string> find_key_change() const {
    const std::vector<SampleHash>& old_keys = profile_.keys;
    const std::size_t shared_count = count_present(table_.keys(), old_keys);
    if (old_keys.empty() ||
        compute_fraction(shared_count, old_keys.size()) >= kMinSharedKeyFraction)
      return std::nullopt;

    // If one key set contained the other, the smaller one's keys in the sampled range of hashes
    // would all be shared.
    std::vector<SampleHash> new_keys = find_smallest_hashes(table_.keys(), kKeySampleSize);
    const bool has_all_keys = old_keys.size() < kKeySampleSize;
    if (!has_all_keys) std::erase_if(new_keys, [&](auto key) { return key > old_keys.back(); });
    const std::size_t expected_count = std::min(old_keys.size(), new_keys.size());
    if (expected_count < (has_all_keys ? 1 : kMinDriftSamples) ||
        compute_fraction(shared_count, expected_count) >= kMinSharedKeyFraction)
      return std::nullopt;

    const std::string columns = quote_names(profile_.definition.key_columns);
    const std::string format = table_.describe_key_format();
    if (shared_count == 0 && format != profile_.key_format) {
      return fmt::format("the keys in {} have changed format, from {} to {}", columns,
                         profile_.key_format, format);
    }
    // Events of another time may have other keys.
    if (times_ ? !times_->has_overlap() : kind_ == TableKind::events && shared_count > 0)
      return std::nullopt;
    return fmt::format("the keys in {} have been replaced: {} of {} sampled keys remain", columns,
                       shared_count, old_keys.size());
  }

  std::optional<std::string> find_appended_key_change() const {
    if (!appended_) return std::nullopt;
    const std::string format = table_.describe_key_format();
    if (format == profile_.key_format || !appended_->has_replaced_keys()) return std::nullopt;
    return fmt::format(
        "the keys in {} have changed format in the rows added since discovery, from {} to {}",
        quote_names(profile_.definition.key_columns), profile_.key_format, format);
  }

  std::optional<std::string> find_row_count_change(const SubsetProfile& subset,
                                                   const RowHashes& cells) const {
    const auto rows = find_rows_by_hash(cells, list_sample_cells(subset.cells));
    std::size_t compared_count = 0;
    std::size_t grown_count = 0;
    std::map<std::size_t, std::size_t> cell_counts_by_multiple;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::size_t old_count = subset.cells[i].row_count;
      compared_count += !rows[i].empty();
      if (rows[i].size() <= old_count) continue;
      ++grown_count;
      if (rows[i].size() % old_count == 0) ++cell_counts_by_multiple[rows[i].size() / old_count];
    }

    const CellDefinition& definition = profile_.definition;
    std::vector<std::string> names = definition.key_columns;
    for (const auto* columns : {&definition.period_columns, &definition.time_columns})
      names.insert(names.end(), columns->begin(), columns->end());
    // Sparse events repeat by chance, and more often as they accumulate.
    const double max_repeated = kind_ == TableKind::events ? 0 : kMaxUniqueRepeatedFraction;
    if (subset.repeated_fraction <= max_repeated && grown_count > 1 &&
        compute_fraction(grown_count, compared_count) > kMinDriftRepeatedFraction) {
      return fmt::format("it had one row per {}, but {} of {} sampled now have several",
                         quote_names(names), grown_count, compared_count);
    }
    if (!definition.has_time() || compared_count < kMinDriftSamples) return std::nullopt;
    for (const auto& [multiple, cell_count] : cell_counts_by_multiple) {
      if (compute_fraction(cell_count, compared_count) >= kMinAgreeingFraction)
        return fmt::format("it has {} times as many rows per {}", multiple, quote_names(names));
    }
    return std::nullopt;
  }

  std::optional<std::string> find_missing_values(const ColumnProfile& column,
                                                 const RowHashes& cells,
                                                 const LabelGetter& get_label) const {
    if (column.samples.empty() || may_be_earlier()) return std::nullopt;
    for (std::size_t row = 0; row < cells.size(); ++row) {
      if (cells[row] == 0 || !get_label(row)) continue;
      if (may_lack_late_values()) return std::nullopt;
      return find_lost_values(column.samples, cells, get_label, is_dated());
    }
    if (may_have_expired(column.samples)) return std::nullopt;
    return "is now empty";
  }

  std::optional<std::string> find_number_change(const ColumnProfile& column,
                                                const RowHashes& cells) const {
    const std::vector<double> numbers = table_.read_numbers(column.name);
    const auto get_label = [&](std::size_t row) -> std::optional<SampleHash> {
      if (std::isnan(numbers[row])) return std::nullopt;
      return 0;
    };
    if (auto change = find_missing_values(column, cells, get_label)) return change;
    if (!may_lack_late_values()) {
      if (auto change = find_constant_value(column.samples, cells, numbers)) return change;
    }
    if (auto change = find_scale_change(column.samples, cells, numbers, is_dated())) return change;
    const auto factor = appended_ ? appended_->find_step_factor(cells, numbers) : std::nullopt;
    if (!factor) return std::nullopt;
    return describe_factor(*factor) + " in the rows added since discovery";
  }

  std::optional<std::string> find_column_change(const ColumnProfile& column,
                                                const RowHashes& cells) const {
    if (column.type == SampleType::numbers) return find_number_change(column, cells);
    const RowHashes labels = table_.read_labels(column.name, column.type);
    const auto get_label = [&](std::size_t row) -> std::optional<SampleHash> {
      if (labels[row] == 0) return std::nullopt;
      return column.type == SampleType::presence ? 0 : labels[row];
    };
    if (auto change = find_missing_values(column, cells, get_label)) return change;
    if (column.type == SampleType::presence) return std::nullopt;
    return find_renamed_labels(column.samples, cells, labels, may_be_earlier());
  }

  void add_subset_changes(const SubsetProfile& subset, std::vector<std::string>& changes) const {
    const auto read_columns = view_.subsets.find(subset.where);
    if (read_columns == view_.subsets.end() || subset.cells.empty()) return;
    std::string condition;
    for (const auto& [column, value] : subset.where)
      condition +=
          fmt::format(R"( {} "{}" is "{}")", condition.empty() ? "where" : "and", column, value);

    const RowHashes cells = table_.filter_cells(subset.where);
    if (std::ranges::all_of(cells, [](SampleHash cell) { return cell == 0; })) {
      if (!condition.empty() && !may_be_earlier(subset.row_count) &&
          !may_have_expired(subset.cells))
        changes.push_back("it has no rows" + condition);
      return;
    }
    if (view_.depends_on_row_count) {
      if (const auto change = find_row_count_change(subset, cells))
        changes.push_back(*change + condition);
    }
    for (const ColumnProfile& column : subset.columns) {
      if (!read_columns->second.contains(column.name)) continue;
      if (const auto change = find_column_change(column, cells))
        changes.push_back(fmt::format("\"{}\"{} {}", column.name, condition, *change));
    }
  }

  const HashedView& table_;
  const TableView& view_;
  const ViewProfile& profile_;
  TableKind kind_;
  std::optional<TimeShift> times_;
  std::optional<AppendedRows> appended_;  // set if the view has own times, and later ones now
};

}  // namespace

std::vector<std::string> find_drift(std::span<const FeaturePlan> plans,
                                    std::span<const TableProfile> profiles,
                                    const TableGetter& get_table) {
  std::map<ViewId, std::pair<TableKind, const ViewProfile*>> recorded;
  for (const TableProfile& table : profiles) {
    for (const ViewProfile& view : table.views)
      recorded[{table.table, view.definition}] = {table.kind, &view};
  }

  const std::map<ViewId, TableView> views = list_table_views(plans);
  std::map<ViewId, std::optional<TimeShift>> time_shifts;
  std::vector<std::string> changes;
  // One view is in memory at a time. Time parents come first, since their children need the times.
  for (const bool has_parent : {false, true}) {
    for (const auto& [id, view] : views) {
      if (view.time_parent.has_value() != has_parent || !recorded.contains(id)) continue;
      const auto [kind, profile] = recorded.at(id);
      const HashedView table(get_table(id.table), id.definition, view);
      if (profile->times && table.times()) time_shifts[id] = {*profile->times, *table.times()};
      const ViewComparison comparison(table, view, *profile, kind,
                                      time_shifts[view.time_parent.value_or(id)]);
      for (const std::string& change : comparison.list_changes()) {
        std::string sentence =
            fmt::format("{} no longer fits the recipe: {}", id.table.label(), change);
        if (std::ranges::count(changes, sentence) == 0) changes.push_back(std::move(sentence));
      }
    }
  }
  return changes;
}

}  // namespace lakelift
