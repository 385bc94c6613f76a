#include "objectives/prediction/unions/lake_rows.h"

#include <algorithm>
#include <cmath>

#include "base/hash.h"
#include "base/parallel_ranges.h"
#include "io/csv/csv_writer.h"
#include "table/order_index.h"

namespace lakelift {
namespace {

constexpr std::uint64_t kNullValueKey = 0;  // not the sort key of any number, and an unlikely hash

std::uint64_t get_exact_key(double number) {
  return std::isnan(number) ? kNullValueKey : make_sort_key(number);
}

std::uint64_t get_exact_key(std::string_view text) { return hash_string(text); }

std::uint64_t get_normalized_key(std::string_view text) {
  return static_cast<std::uint64_t>(make_text_key(text));
}

}  // namespace

ColumnConverter::ColumnConverter(const InputTable& table, std::size_t column)
    : type_(table.type(column)), raw_values_(table.cells(column).raw_values) {
  if (type_.kind != ColumnKind::text) {
    exact_ = SearchableEncoding::encode(
        parallel_map(table.values(column), [](double number) { return get_exact_key(number); }));
    return;
  }
  const auto encode_by = [&](std::uint64_t (*get_key)(std::string_view)) {
    return SearchableEncoding::encode(parallel_map(raw_values_, [&](std::string_view text) {
      return type_.is_null_text(text) ? kNullValueKey : get_key(text);
    }));
  };
  exact_ = encode_by(get_exact_key);
  normalized_ = encode_by(get_normalized_key);
}

ConvertedColumn ColumnConverter::convert(const DecodedColumn& lake, const RowList& rows) const {
  ConvertedColumn converted;
  if (type_.kind != ColumnKind::text) converted.numbers = {NAN};
  std::vector<std::uint32_t> new_codes(lake.code_count());
  for (const std::uint32_t row : rows) {
    const std::uint32_t code = lake.row_codes[row];
    if (code > 0 && new_codes[code] == 0) {
      new_codes[code] = converted.raw_values.size();
      add_value(lake, code, converted);
    }
    converted.row_codes.push_back(new_codes[code]);
  }
  return converted;
}

void ColumnConverter::add_value(const DecodedColumn& lake, std::uint32_t code,
                                ConvertedColumn& column) const {
  std::string cell = lake.format_value(code);
  const std::string_view input_value = find_input_value(cell, lake.numbers[code]);
  if (type_.kind == ColumnKind::number && type_.mark == DecimalMark::comma)
    std::ranges::replace(cell, '.', ',');
  // Escapes formulas here, because the writer does not escape cells in input columns.
  if (is_spreadsheet_formula(cell)) cell.insert(0, 1, '\'');
  column.raw_values.emplace_back(input_value.empty() ? cell : input_value);
  column.in_input.push_back(!input_value.empty());
  if (type_.kind != ColumnKind::text) column.numbers.push_back(lake.numbers[code]);
}

std::string_view ColumnConverter::find_input_value(std::string_view cell, double number) const {
  const auto look_up = [&](const SearchableEncoding& encoding, std::uint64_t key) {
    return raw_values_[encoding.first_indices[encoding.find(key)]];
  };
  if (type_.kind != ColumnKind::text) return look_up(exact_, get_exact_key(number));
  const std::string_view exact_match = look_up(exact_, get_exact_key(cell));
  return exact_match.empty() ? look_up(normalized_, get_normalized_key(cell)) : exact_match;
}

void LakeRows::keep_rows(const RowList& rows) {
  target_times = gather(target_times, rows);
  for (ConvertedColumn& column : columns) column.row_codes = gather(column.row_codes, rows);
}

LakeRows LakeRowReader::read_rows(const TypedTable& lake, const ColumnAlignment& alignment,
                                  const RowList& rows) const {
  LakeRows result{alignment, std::vector<ConvertedColumn>(alignment.size())};
  parallel_for(alignment.size(), [&](std::size_t c) {
    if (alignment[c]) {
      const auto& converter = converters_.get(c, [&] { return ColumnConverter(input_, c); });
      result.columns[c] = converter.convert({lake, *alignment[c]}, rows);
      result.columns[c].is_row_number = lake.info().columns[*alignment[c]].is_row_number;
    } else {
      result.columns[c].row_codes.resize(rows.size());
    }
  });
  return result;
}

}  // namespace lakelift
