// Implements the ParquetColumn functions of writer.h.

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <vector>

#include <fmt/format.h>

#include "base/parallel.h"
#include "base/parallel_ranges.h"
#include "base/text.h"
#include "io/parquet/writer.h"
#include "table/date.h"
#include "table/number.h"

namespace lakelift {
namespace {

using Type = ParquetColumn::Type;

// Returns whether `cell` has exactly the digits needed to round-trip `number`, in any exponent
// style. An exponent form without a sign or a point, such as 1E3, may be a code and is rejected.
bool is_shortest_representation(std::string_view cell, double number) {
  const std::size_t exponent = std::min({cell.find('e'), cell.find('E'), cell.size()});
  const bool is_fixed = exponent == cell.size();
  if (!is_digit(cell.back())) return false;
  if (!is_fixed && cell.find_first_of(".+-", 1) == std::string_view::npos) return false;
  std::array<char, 64> buffer;
  const auto [end, error] =
      std::to_chars(buffer.begin(), buffer.end(), number,
                    is_fixed ? std::chars_format::fixed : std::chars_format::scientific);
  if (error != std::errc()) return false;
  const std::string_view shortest(buffer.begin(), std::find(buffer.begin(), end, 'e'));
  std::string_view digits = cell.substr(0, exponent);
  consume_suffix(digits, ".0");
  return digits == shortest;
}

// The types that can represent all added cells without loss.
struct LosslessTypes {
  bool has_values = false;
  bool fits_integer = true;
  bool fits_number = true;
  bool fits_date = true;

  void add(std::string_view cell) {
    if (cell.empty()) return;
    has_values = true;
    const double number = fits_number ? parse_lossless_number(cell) : NAN;
    fits_number = !std::isnan(number) && is_shortest_representation(cell, number);
    fits_integer =
        fits_integer && fits_number && is_exact_integer(number) && format_number(number) == cell;
    const auto day = fits_date ? parse_unambiguous_time(cell) : std::nullopt;
    fits_date = day && format_time(day->seconds, TimeUnit::day) == cell;
  }
};

// One vectorized call of a DuckDB scalar function with the arguments (column, row).
class CellFunctionCall {
 public:
  CellFunctionCall(duckdb_function_info call, duckdb_data_chunk arguments, duckdb_vector result)
      : columns_(static_cast<const ParquetColumn*>(api_.scalar_function_get_extra_info(call))),
        arguments_(arguments),
        result_(result) {}

  void write_numbers() const {
    auto* const numbers = static_cast<double*>(api_.vector_get_data(result_));
    fill_result([&](const ParquetColumn& column, std::size_t row, std::size_t i) {
      numbers[i] = column.get_number(row);
      return !std::isnan(numbers[i]);
    });
  }

  void write_texts() const {
    fill_result([&](const ParquetColumn& column, std::size_t row, std::size_t i) {
      const std::string_view cell = column.get_text(row);
      if (cell.empty()) return false;
      api_.vector_assign_string_element_len(result_, i, cell.data(), cell.size());
      return true;
    });
  }

 private:
  const std::int64_t* get_argument(std::size_t index) const {
    return static_cast<const std::int64_t*>(
        api_.vector_get_data(api_.data_chunk_get_vector(arguments_, index)));
  }

  // `write_cell` returns false for a null.
  void fill_result(auto write_cell) const {
    const std::size_t count = api_.data_chunk_get_size(arguments_);
    const std::int64_t* columns = get_argument(0);
    const std::int64_t* rows = get_argument(1);
    api_.vector_ensure_validity_writable(result_);
    std::uint64_t* validity = api_.vector_get_validity(result_);
    for (std::size_t i = 0; i < count; ++i) {
      if (!write_cell(columns_[columns[i]], rows[i], i)) api_.validity_set_row_invalid(validity, i);
    }
  }

  const duck::Api& api_ = duck::api();
  const ParquetColumn* columns_;
  duckdb_data_chunk arguments_;
  duckdb_vector result_;
};

void register_cell_function(const duck::Connection& connection, const char* name,
                            duckdb_type return_type, const ParquetColumn* columns,
                            duck::ScalarBody* body) {
  const duck::Api& api = duck::api();
  const duck::ScalarFunction function(api.create_scalar_function());
  const duck::LogicalType index_type(api.create_logical_type(DUCKDB_TYPE_BIGINT));
  const duck::LogicalType cell_type(api.create_logical_type(return_type));
  api.scalar_function_set_name(function.get(), name);
  api.scalar_function_add_parameter(function.get(), index_type.get());
  api.scalar_function_add_parameter(function.get(), index_type.get());
  api.scalar_function_set_return_type(function.get(), cell_type.get());
  api.scalar_function_set_extra_info(function.get(), columns, nullptr);
  api.scalar_function_set_function(function.get(), body);
  if (api.register_scalar_function(connection.get(), function.get()) == DuckDBError)
    throw std::runtime_error(fmt::format("cannot register the DuckDB function {}", name));
}

std::string make_cell_expression(Type type, std::size_t column) {
  const auto cast_text = [&](std::string_view sql_type) {
    return fmt::format("text_at({}, rowid)::{}", column, sql_type);
  };
  switch (type) {
    case Type::number:
      return fmt::format("number_at({}, rowid)", column);
    case Type::integer:
      return cast_text("BIGINT");
    case Type::date:
      return cast_text("DATE");
    case Type::timestamp:
      return cast_text("TIMESTAMP");
    case Type::text:
      break;
  }
  return cast_text("VARCHAR");
}

}  // namespace

ParquetColumn::Type infer_lossless_type(const ChunkedRows& rows, std::size_t column) {
  std::vector<LosslessTypes> chunk_types(rows.chunk_count());
  parallel_for(chunk_types.size(), [&](std::size_t i) {
    const TextRows& chunk = rows.chunk(i);
    LosslessTypes types;
    for (std::size_t row = 0; row < chunk.size() && (types.fits_number || types.fits_date); ++row)
      types.add(chunk.at(row, column));
    chunk_types[i] = types;
  });
  const auto all_chunks = [&](auto member) { return std::ranges::all_of(chunk_types, member); };
  if (std::ranges::none_of(chunk_types, &LosslessTypes::has_values)) return Type::text;
  if (all_chunks(&LosslessTypes::fits_date)) return Type::date;
  if (all_chunks(&LosslessTypes::fits_integer)) return Type::integer;
  return all_chunks(&LosslessTypes::fits_number) ? Type::number : Type::text;
}

double parse_lossless_number(std::string_view cell) {
  const double number = parse_number_or_nan(cell, DecimalMark::point);
  return number == 0 && cell.starts_with('-') ? -0.0 : number;
}

ParquetColumn to_parquet_column(const InputTable& input, std::size_t column) {
  const ChunkedRows& rows = input.text();
  const auto get_cell = [&rows, column](std::size_t row) { return rows.at(row, column); };
  return {input.get_raw_name(column), infer_lossless_type(rows, column), get_cell,
          [get_cell](std::size_t row) { return parse_lossless_number(get_cell(row)); }};
}

ParquetColumn to_parquet_column(const AddedColumn& column) {
  const GroupValues& groups = column.groups;
  const std::vector<std::uint32_t>& row_groups = *column.row_groups;
  if (groups.kind == ColumnKind::number) {
    const auto get_number = [&](std::size_t row) { return groups.values[row_groups[row]]; };
    return {.name = column.name, .type = Type::number, .get_number = get_number};
  }
  const Type time_type = groups.unit < TimeUnit::day ? Type::timestamp : Type::date;
  const auto format_group = [&](std::size_t group) { return groups.format_value(group); };
  return {column.name, groups.kind == ColumnKind::text ? Type::text : time_type,
          [&row_groups, cells = parallel_generate(groups.values.size(), format_group)](
              std::size_t row) { return std::string_view(cells[row_groups[row]]); }};
}

// DuckDB evaluates a scalar function on all its threads and preserves row order. An appender or a
// positional join would be single-threaded.
std::vector<std::string> register_columns(const duck::Connection& connection,
                                          std::span<const ParquetColumn> columns) {
  register_cell_function(connection, "number_at", DUCKDB_TYPE_DOUBLE, columns.data(),
                         [](auto... call) { CellFunctionCall(call...).write_numbers(); });
  register_cell_function(connection, "text_at", DUCKDB_TYPE_VARCHAR, columns.data(),
                         [](auto... call) { CellFunctionCall(call...).write_texts(); });
  std::vector<std::string> expressions;
  for (const ParquetColumn& column : columns)
    expressions.push_back(make_cell_expression(column.type, expressions.size()));
  return expressions;
}

}  // namespace lakelift
