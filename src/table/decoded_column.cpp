#include "table/decoded_column.h"

#include <cmath>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "base/parallel_ranges.h"
#include "base/text.h"
#include "lakelift/error.h"
#include "table/date.h"

namespace lakelift {
namespace {

// Returns the prefix sums of `size` over `parts`, from 0 to the total.
std::vector<std::size_t> compute_part_offsets(std::span<const Column> parts,
                                              std::size_t (Column::*size)() const) {
  std::vector<std::size_t> starts{0};
  for (const Column& part : parts) starts.push_back(starts.back() + (part.*size)());
  return starts;
}

// The union of the dictionaries of a column's parts.
template <typename Value>
struct MergedDictionary {
  std::vector<Value> values;                // null, then ascending
  std::vector<std::uint32_t> merged_codes;  // for each code of each part; empty for a single part
};

template <auto GetValue, typename Value>
MergedDictionary<Value> merge_dictionaries(std::span<const Column> parts, Value null_value) {
  const auto code_offsets = compute_part_offsets(parts, &Column::distinct_count);
  const std::size_t code_count = code_offsets.back() + 1;
  auto values = allocate_vector<Value>(code_count);
  values[0] = null_value;
  parallel_for(parts.size(), [&](std::size_t p) {
    for (std::size_t code = 0; code < parts[p].distinct_count(); ++code)
      values[1 + code_offsets[p] + code] = (parts[p].*GetValue)(code);
  });
  if (parts.size() == 1) return {std::move(values)};

  const auto order = OwnedOrderIndex::build(values);
  MergedDictionary<Value> merged{std::vector(order.view().distinct_count() + 1, null_value),
                                 std::vector<std::uint32_t>(code_count - 1)};
  order.view().for_each([&](std::uint32_t index, std::uint32_t code) {
    merged.values[code + 1] = values[index];
    merged.merged_codes[index - 1] = code + 1;
  });
  return merged;
}

std::vector<std::uint32_t> decode_row_codes(std::span<const Column> parts,
                                            std::span<const std::uint32_t> merged) {
  const auto row_offsets = compute_part_offsets(parts, &Column::row_count);
  auto codes = allocate_vector<std::uint32_t>(row_offsets.back());
  if (parts.size() == 1) {
    parts[0].order().for_each([&](auto row, auto code) { codes[row] = code + 1; });
    return codes;
  }
  const auto code_offsets = compute_part_offsets(parts, &Column::distinct_count);
  parallel_for(parts.size(), [&](std::size_t p) {
    parts[p].order().for_each(
        [&](auto row, auto code) { codes[row_offsets[p] + row] = merged[code_offsets[p] + code]; });
  });
  return codes;
}

}  // namespace

std::vector<std::string_view> get_distinct_texts(std::span<const Column> parts) {
  return merge_dictionaries<&Column::text>(parts, std::string_view()).values;
}

DecodedColumn::DecodedColumn(std::span<const Column> parts)
    : kind(parts.front().kind()), unit(parts.front().unit()) {
  if (kind == ColumnKind::text) {
    auto merged = merge_dictionaries<&Column::text>(parts, std::string_view());
    texts = std::move(merged.values);
    row_codes = decode_row_codes(parts, merged.merged_codes);
    numbers.resize(texts.size(), NAN);
    std::iota(numbers.begin() + 1, numbers.end(), 1);
  } else {
    auto merged = merge_dictionaries<&Column::number>(parts, double{NAN});
    numbers = std::move(merged.values);
    row_codes = decode_row_codes(parts, merged.merged_codes);
  }
}

DecodedColumn::DecodedColumn(const TypedTable& table, const std::string& name)
    : DecodedColumn(table, require_column(table.info(), name)) {}

std::string DecodedColumn::format_value(std::uint32_t code) const {
  if (code == 0) return {};
  if (kind == ColumnKind::text) return std::string(texts[code]);
  return kind == ColumnKind::date ? format_time(numbers[code], unit) : format_number(numbers[code]);
}

std::string_view sample_text(const TypedTable& table, std::size_t column) {
  if (table.info().columns[column].non_null_count == 0) return {};
  for (const Column& part : table.column(column)) {
    if (part.distinct_count() > 0) return part.text((part.distinct_count() - 1) / 2);
  }
  return {};
}

std::size_t count_distinct(const TypedTable& table, std::size_t column) {
  const ColumnInfo& info = table.info().columns[column];
  if (table.info().part_count <= 1 || info.non_null_count == 0) return info.distinct_count;
  const std::vector<Column> parts = table.column(column);
  if (info.kind == ColumnKind::text) return get_distinct_texts(parts).size() - 1;
  return merge_dictionaries<&Column::number>(parts, double{NAN}).values.size() - 1;
}

std::size_t require_column(const TableInfo& table, const std::string& column) {
  if (const auto found = table.find_column(column)) return *found;
  std::vector<std::string> names;
  names.reserve(table.columns.size());
  for (const ColumnInfo& other : table.columns) names.push_back(other.name);
  throw InputError(fmt::format("it has no column \"{}\"", column),
                   {"its columns: " + format_name_list(names)});
}

}  // namespace lakelift
