#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <functional>

#include "base/dictionary_encoding.h"
#include "base/hash.h"
#include "base/parallel_ranges.h"
#include "objectives/parameters.h"
#include "objectives/prediction/unions/lake_rows.h"
#include "table/column_roles.h"

namespace lakelift {
namespace {

using HashList = std::vector<std::uint64_t>;

// One hash per row of each table, for one column or summed over several. Null hashes to 0.
struct RowHashes {
  HashList input;
  HashList lake;

  template <typename Operation>
  RowHashes combine(const RowHashes& other, Operation op) const {
    return {
        parallel_generate(input.size(),
                          [&](std::size_t i) { return op(input[i], other.input[i]); }),
        parallel_generate(lake.size(), [&](std::size_t i) { return op(lake[i], other.lake[i]); })};
  }
};

// Returns the smallest power of ten that makes `numbers` integers, up to kDuplicateRowDigits.
double find_decimal_scale(std::span<const double> numbers) {
  double max_abs = 0;
  for (const double x : numbers) max_abs = std::max(max_abs, std::abs(x));
  const auto is_integral = [&](double scale) {
    return std::ranges::none_of(numbers, [&](double x) {
      return std::abs(x * scale - std::round(x * scale)) > 1e-6 * std::abs(x * scale);
    });
  };
  double scale = 1;
  while (max_abs * scale < std::pow(10, kDuplicateRowDigits - 1) && !is_integral(scale))
    scale *= 10;
  return scale;
}

HashList hash_numbers(std::span<const double> numbers, double scale, std::size_t column) {
  return parallel_map(numbers, [&](double number) {
    const double rounded = std::nearbyint(number * scale) + 0.0;  // adding 0.0 turns -0.0 into 0.0
    return std::isnan(number) ? 0 : hash_combine(column + 1, std::bit_cast<std::uint64_t>(rounded));
  });
}

template <typename Texts>
HashList hash_texts(const Texts& texts, std::size_t column) {
  return parallel_map(texts, [&](std::string_view text) {
    return text.empty() ? 0 : hash_combine(column, static_cast<std::uint64_t>(make_text_key(text)));
  });
}

// Compares numbers at the coarser of the two precisions, because a copy may have been rounded.
RowHashes hash_column(const InputTable& input, std::size_t column, const ConvertedColumn& lake) {
  const DictionaryColumn& cells = input.cells(column);
  const ColumnType& type = input.type(column);
  RowHashes hashes;
  if (type.kind == ColumnKind::text) {
    hashes = {hash_texts(type.get_texts(cells), column), hash_texts(lake.raw_values, column)};
  } else {
    const std::vector<double>& numbers = input.values(column);
    const double scale = std::min(find_decimal_scale(numbers), find_decimal_scale(lake.numbers));
    hashes = {hash_numbers(numbers, scale, column), hash_numbers(lake.numbers, scale, column)};
  }
  return {gather(hashes.input, cells.row_codes), gather(hashes.lake, lake.row_codes)};
}

bool is_row_identifier(const HashList& hashes) {
  const std::size_t null_count = parallel_count_if(hashes, std::logical_not());
  const std::size_t key_count =
      DictionaryEncoding::encode(hashes).first_indices.size() - (null_count > 0);
  return key_count > 0 && key_count >= kMinRowIdDistinctFraction * (hashes.size() - null_count);
}

// Returns the lake rows whose hash occurs in the input. Builds on the lake side, which is smaller.
RowList find_matching_rows(const RowHashes& hashes) {
  HashList lake_hashes{0};
  lake_hashes.insert(lake_hashes.end(), hashes.lake.begin(), hashes.lake.end());
  const auto lake = SearchableEncoding::encode(lake_hashes);
  std::vector<std::atomic<bool>> in_input(lake.first_indices.size());
  parallel_for_ranges(hashes.input.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      if (const std::uint32_t code = lake.find(hashes.input[row]))
        in_input[code].store(true, std::memory_order_relaxed);
    }
  });
  return find_indices(hashes.lake.size(),
                      [&](std::size_t row) -> bool { return in_input[lake.codes[row + 1]]; });
}

void mark_rows(const RowList& rows, std::vector<bool>& is_duplicate) {
  for (const std::uint32_t row : rows) is_duplicate[row] = true;
}

void mark_if_identifying(const RowHashes& hashes, std::vector<bool>& is_duplicate) {
  const RowList rows = find_matching_rows(hashes);
  if (!rows.empty() && is_row_identifier(hashes.input)) mark_rows(rows, is_duplicate);
}

bool is_potential_id_column(const InputTable& table, std::size_t column) {
  const ColumnType& type = table.type(column);
  const ColumnInfo info{.name = table.names()[column], .kind = type.kind};
  return type.kind == ColumnKind::text || has_id_name(info);
}

}  // namespace

std::vector<bool> find_duplicates(const InputTable& input, std::size_t target,
                                  const LakeRows& lake) {
  std::vector<bool> is_duplicate(lake.size());
  // The row hash excludes the target: unlabeled rows have none, and a copy may have revised it.
  RowHashes row_hashes{allocate_vector<std::uint64_t>(input.row_count()), HashList(lake.size())};
  std::vector<RowHashes> column_hashes;
  std::vector<RowHashes> row_number_hashes;
  std::vector<RowHashes> columns(lake.columns.size());
  parallel_for(columns.size(), [&](std::size_t c) {
    if (lake.alignment[c]) columns[c] = hash_column(input, c, lake.columns[c]);
  });
  for (std::size_t c = 0; c < columns.size(); ++c) {
    if (!lake.alignment[c]) continue;
    RowHashes column = std::move(columns[c]);
    if (lake.columns[c].is_row_number) {
      row_number_hashes.push_back(std::move(column));
      continue;
    }
    if (c == target || is_potential_id_column(input, c)) mark_if_identifying(column, is_duplicate);
    if (c == target) continue;
    row_hashes = row_hashes.combine(column, std::plus());
    column_hashes.push_back(std::move(column));
  }
  mark_rows(find_matching_rows(row_hashes), is_duplicate);
  // Unrelated files have equal row numbers, so they are used only if nothing else identifies rows.
  if (!row_number_hashes.empty() && !is_row_identifier(row_hashes.input))
    for (const RowHashes& hashes : row_number_hashes) mark_if_identifying(hashes, is_duplicate);
  for (const RowHashes& excluded : column_hashes)
    mark_if_identifying(row_hashes.combine(excluded, std::minus()), is_duplicate);
  return is_duplicate;
}

}  // namespace lakelift
