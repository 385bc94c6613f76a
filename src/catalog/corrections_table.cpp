#include "catalog/corrections_table.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/hash.h"
#include "catalog/time_detection.h"
#include "table/decoded_column.h"
#include "table/key.h"
#include "table/typed_input.h"

namespace lakelift {
namespace {

struct HashedRow {
  std::uint64_t hash;
  std::size_t row;
  auto operator<=>(const HashedRow&) const = default;
};

// Returns, sorted by hash, the rows of `table` that have no null in `columns`. `hash_value` takes a
// DecodedColumn and one of its codes.
template <typename HashValue>
std::vector<HashedRow> hash_complete_rows(const TypedTable& table,
                                          std::span<const std::string> columns,
                                          HashValue hash_value) {
  std::vector<HashedRow> rows(table.info().row_count);
  for (std::size_t row = 0; row < rows.size(); ++row) rows[row].row = row;
  for (const std::string& name : columns) {
    const DecodedColumn column(table, name);
    std::vector<std::uint64_t> hashes(column.code_count());
    for (std::uint32_t code = 1; code < hashes.size(); ++code)
      hashes[code] = hash_value(column, code);
    std::erase_if(rows, [&](const HashedRow& entry) { return column.row_codes[entry.row] == 0; });
    for (HashedRow& entry : rows)
      entry.hash = hash_combine(entry.hash, hashes[column.row_codes[entry.row]]);
  }
  std::ranges::sort(rows);
  return rows;
}

std::uint64_t hash_as_join_key(const DecodedColumn& column, std::uint32_t code) {
  return static_cast<std::uint64_t>(make_text_key(column.format_value(code)));
}

}  // namespace

CorrectedTable::CorrectedTable(const Catalog& uncorrected, std::size_t table)
    : label_(uncorrected.index().table_name(table).label()),
      uncorrected_(&uncorrected),
      lake_index_(table),
      contents_(uncorrected.index().open_table(table)) {}

CorrectedTable::CorrectedTable(const InputTable& input)
    : label_(input.label()), input_(&input), input_info_(std::make_unique<TableInfo>()) {
  input_info_->row_count = input.row_count();
  input_info_->part_count = 1;
  for (const std::string& name : input.names()) input_info_->columns.push_back({.name = name});
  contents_ = std::make_unique<TypedInput>(input, *input_info_);
}

void CorrectedTable::check_column(const std::string& name, const EntryPath& path) {
  const TableInfo& info = contents_->info();
  if (const auto column = info.find_column(name)) {
    if (input_) input_info_->columns[*column] = input_->compute_info(*column);
    return;
  }
  std::vector<std::string> names(info.columns.size());
  std::ranges::transform(info.columns, names.begin(), &ColumnInfo::name);
  throw path.make_error(fmt::format("{} has no column \"{}\"", label_, name),
                        format_nearest_names(name, names));
}

const ColumnInfo& CorrectedTable::get_column(const std::string& name) const {
  return contents_->info().columns[require_column(contents_->info(), name)];
}

bool CorrectedTable::holds_times(const std::string& name) const {
  const auto spec = make_declared_time_spec(*contents_, {&name, 1});
  return spec && !spec->is_step_counter;
}

bool CorrectedTable::has_inverted_intervals(std::span<const std::string> start,
                                            const std::string& end) const {
  const auto start_spec = make_declared_time_spec(*contents_, start);
  const auto end_spec = make_declared_time_spec(*contents_, {&end, 1});
  if (!start_spec || !end_spec) return false;
  const std::vector<double> starts = read_period_starts(*contents_, *start_spec);
  const std::vector<double> ends = read_period_ends(*contents_, *end_spec);
  std::size_t interval_count = 0;
  std::size_t inverted_count = 0;
  for (std::size_t row = 0; row < starts.size(); ++row) {
    if (std::isnan(starts[row]) || std::isnan(ends[row])) continue;
    ++interval_count;
    inverted_count += ends[row] <= starts[row];
  }
  return 2 * inverted_count > interval_count;
}

std::optional<std::string> CorrectedTable::find_duplicate(
    std::span<const std::string> columns) const {
  const std::vector<HashedRow> rows = hash_complete_rows(
      *contents_, columns, [](const DecodedColumn&, std::uint32_t code) { return code; });
  const auto duplicate = std::ranges::adjacent_find(rows, {}, &HashedRow::hash);
  if (duplicate == rows.end()) return std::nullopt;
  std::vector<std::string> values;
  for (const std::string& name : columns) {
    const DecodedColumn column(*contents_, name);
    values.push_back(column.format_value(column.row_codes[duplicate->row]));
  }
  return format_quoted_names(values);
}

bool CorrectedTable::shares_value(std::span<const std::string> columns, const CorrectedTable& other,
                                  std::span<const std::string> other_columns) const {
  const auto other_rows = hash_complete_rows(*other.contents_, other_columns, hash_as_join_key);
  return std::ranges::any_of(
      hash_complete_rows(*contents_, columns, hash_as_join_key), [&](const HashedRow& entry) {
        return std::ranges::binary_search(other_rows, entry.hash, {}, &HashedRow::hash);
      });
}

bool CorrectedTable::is_inferred_role(const std::string& name, ColumnRole role) const {
  return uncorrected_ &&
         uncorrected_->get_roles(lake_index_)[require_column(contents_->info(), name)].role == role;
}

bool CorrectedTable::is_inferred_primary_key(std::span<const std::string> columns) const {
  const auto get_name = [&](std::size_t column) { return contents_->info().columns[column].name; };
  return uncorrected_ && std::ranges::equal(uncorrected_->get_primary_key(lake_index_).columns,
                                            columns, {}, get_name);
}

bool CorrectedTable::is_inferred_foreign_key(const RelationshipCorrection& relationship) const {
  const auto is_same = [&](const Relationship& inferred) {
    return inferred.columns == relationship.columns &&
           inferred.parent_columns == relationship.parent_columns &&
           uncorrected_->index().table_name(inferred.parent).label() == relationship.parent;
  };
  return uncorrected_ && std::ranges::any_of(uncorrected_->get_relationships(lake_index_), is_same);
}

bool CorrectedTable::is_inferred_time(const std::string& name) const {
  if (!uncorrected_) return false;
  const auto has_column = [&](const std::optional<TimeColumnSpec>& spec) {
    return spec && std::ranges::count(spec->columns, name) > 0;
  };
  const TableTime& time = uncorrected_->get_own_time(lake_index_);
  return has_column(time.event_time) || has_column(time.valid_to) ||
         std::ranges::any_of(time.columns, has_column, &ColumnTime::date);
}

bool CorrectedTable::is_inferred_interval(std::span<const std::string> start,
                                          const std::string& end) const {
  if (!uncorrected_) return false;
  const TableTime& time = uncorrected_->get_own_time(lake_index_);
  return time.event_time && time.valid_to && std::ranges::equal(time.event_time->columns, start) &&
         time.valid_to->columns.front() == end;
}

}  // namespace lakelift
