#include "table/input_table.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "base/parallel_ranges.h"
#include "base/text.h"
#include "lakelift/error.h"
#include "table/key.h"
#include "table/order_index.h"
#include "table/parameters.h"

namespace lakelift {
namespace {

constexpr std::size_t kFetchChunkRows = 1 << 17;
constexpr std::size_t kCopyChunkRows = 1 << 12;

// Returns the fraction of the character bigrams of `a` and `b` that occur in the other string.
double compute_bigram_similarity(const std::string& a, const std::string& b) {
  if (a.size() < 2 || b.size() < 2) return a == b;
  const auto count_common = [](const std::string& from, const std::string& in) {
    double count = 0;
    for (std::size_t i = 0; i + 1 < from.size(); ++i) count += in.find(&from[i], 0, 2) < in.size();
    return count;
  };
  return (count_common(a, b) + count_common(b, a)) / (a.size() + b.size() - 2);
}

std::vector<double> compute_sorted_codes(const ColumnType& type, const DictionaryColumn& cells) {
  std::vector<double> codes(cells.raw_values.size(), NAN);
  const auto order = OwnedOrderIndex::build(type.get_texts(cells));
  order.view().for_each([&](auto raw_code, auto code) { codes[raw_code] = code; });
  return codes;
}

struct NumberRange {
  double min_value = NAN;
  double max_value = NAN;
  bool is_integral = true;

  void merge(const NumberRange& other) {
    if (std::isnan(other.min_value)) return;
    if (!(other.min_value >= min_value)) min_value = other.min_value;
    if (!(other.max_value <= max_value)) max_value = other.max_value;
    is_integral = is_integral && other.is_integral;
  }
};

NumberRange compute_number_range(const std::vector<double>& numbers) {
  std::vector<NumberRange> chunk_ranges(count_ranges(numbers.size()));
  parallel_for_ranges(numbers.size(), [&](std::size_t begin, std::size_t end) {
    NumberRange range;
    for (std::size_t i = begin; i < end; ++i)
      range.merge({numbers[i], numbers[i], is_exact_integer(numbers[i])});
    chunk_ranges[begin / kRangeSize] = range;
  });
  NumberRange total;
  for (const NumberRange& range : chunk_ranges) total.merge(range);
  return total;
}

ChunkedRows take_rows(TextTable& table) {
  std::vector<TextRows> chunks;
  chunks.push_back(std::exchange(table.rows, {}));
  return ChunkedRows(std::move(chunks));
}

}  // namespace

InputTable::InputTable(std::string label, TextTable text)
    : label_(std::move(label)),
      header_(std::move(text)),
      row_count_(header_.rows.size()),
      text_(take_rows(header_)),
      columns_(header_.names.size()) {}

InputTable::InputTable(std::string label, TextTable header, ChunkedRows rows)
    : label_(std::move(label)),
      header_(std::move(header)),
      row_count_(rows.row_count()),
      text_(std::move(rows)),
      columns_(header_.names.size()) {}

InputTable::InputTable(std::string label, std::vector<std::string> names, std::size_t row_count,
                       ColumnFetcher fetch)
    : label_(std::move(label)),
      header_{std::move(names)},
      row_count_(row_count),
      fetch_(std::move(fetch)),
      columns_(header_.names.size()) {}

InputTable::InputTable(std::string label, std::vector<std::string> names, std::size_t row_count,
                       bool prefers_decimal_comma, std::vector<ColumnSnapshot> columns)
    : InputTable(std::move(label), std::move(names), row_count, [](auto, auto) -> FetchedColumn {
        throw std::logic_error("the requested input column is not in the snapshot");
      }) {
  header_.prefers_decimal_comma = prefers_decimal_comma;
  for (ColumnSnapshot& column : columns) {
    LazyColumn& lazy = columns_.at(column.column_index);
    lazy.type_once.run([&] { lazy.type = std::move(column.type); });
    lazy.encode_once.run([&] {
      lazy.owned_raw_values = std::move(column.raw_values);
      DictionaryColumn& cells = lazy.cells;
      cells.raw_values.assign(lazy.owned_raw_values.begin(), lazy.owned_raw_values.end());
      cells.row_codes = std::move(column.row_codes);
      cells.row_counts.resize(cells.raw_values.size());
      for (const std::uint32_t raw_code : cells.row_codes) ++cells.row_counts.at(raw_code);
    });
  }
}

ColumnSnapshot InputTable::make_snapshot(std::size_t column) const {
  const auto& raw_values = cells(column).raw_values;
  return {column, {raw_values.begin(), raw_values.end()}, cells(column).row_codes, type(column)};
}

const InputTable::LazyColumn& InputTable::fetch_column(std::size_t column) const {
  LazyColumn& lazy = columns_[column];
  lazy.fetch_once.run([&] {
    lazy.is_numeric = fetch_(column, {}).is_numeric;
    std::vector<TextRows> chunks((row_count_ + kFetchChunkRows - 1) / kFetchChunkRows);
    parallel_for(chunks.size(), [&](std::size_t k) {
      std::vector<std::uint32_t> rows(std::min(kFetchChunkRows, row_count_ - k * kFetchChunkRows));
      std::iota(rows.begin(), rows.end(), k * kFetchChunkRows);
      chunks[k] = fetch_(column, rows).cells;
    });
    lazy.fetched_rows = ChunkedRows(std::move(chunks));
  });
  return lazy;
}

const ChunkedRows& InputTable::text() const {
  if (!fetch_) return text_;
  text_once_.run([&] {
    std::vector<const ChunkedRows*> columns(columns_.size());
    for (std::size_t c = 0; c < columns.size(); ++c) columns[c] = &fetch_column(c).fetched_rows;
    std::vector<TextRows> chunks(columns.front()->chunk_count());
    parallel_for(chunks.size(), [&](std::size_t k) {
      TextRows rows;
      for (std::size_t row = 0; row < columns.front()->chunk(k).size(); ++row) {
        for (const ChunkedRows* column : columns) rows.add_cell(column->chunk(k).at(row, 0));
        rows.end_row();
      }
      chunks[k] = std::move(rows);
    });
    text_ = ChunkedRows(std::move(chunks));
  });
  return text_;
}

std::shared_ptr<const InputTable> InputTable::select_rows(std::vector<std::uint32_t> rows) const {
  if (const std::size_t count = rows.size(); fetch_) {
    auto fetch = [source = fetch_, kept = std::move(rows)](std::size_t column, auto indices) {
      std::vector<std::uint32_t> source_rows(indices.size());
      for (std::size_t i = 0; i < indices.size(); ++i) source_rows[i] = kept[indices[i]];
      return source(column, source_rows);
    };
    return std::make_shared<const InputTable>(label_, names(), count, std::move(fetch));
  }
  std::vector<TextRows> chunks((rows.size() + kCopyChunkRows - 1) / kCopyChunkRows);
  parallel_for(chunks.size(), [&](std::size_t k) {
    TextRows chunk;
    const std::size_t end = std::min(rows.size(), (k + 1) * kCopyChunkRows);
    for (std::size_t i = k * kCopyChunkRows; i < end; ++i) {
      for (std::size_t c = 0; c < columns_.size(); ++c) chunk.add_cell(text_.at(rows[i], c));
      chunk.end_row();
    }
    chunks[k] = std::move(chunk);
  });
  return std::make_shared<const InputTable>(label_, TextTable{names(), {}, prefers_decimal_comma()},
                                            ChunkedRows(std::move(chunks)));
}

std::shared_ptr<const InputTable> InputTable::append_rows(TextRows rows) const {
  std::vector<TextRows> chunks(text().chunk_count());
  parallel_for(chunks.size(), [&](std::size_t k) { chunks[k] = text_.chunk(k); });
  chunks.push_back(std::move(rows));
  return std::make_shared<const InputTable>(label_, header_, ChunkedRows(std::move(chunks)));
}

std::size_t InputTable::require_column(std::string_view name, std::string_view purpose) const {
  const auto found = std::ranges::find(names(), trim(name));
  if (found != names().end()) return found - names().begin();

  const auto get_similarity = [requested = fold_text(name)](const std::string& other) {
    return compute_bigram_similarity(requested, fold_text(other));
  };
  const std::string& closest = *std::ranges::max_element(names(), {}, get_similarity);
  const bool is_similar = get_similarity(closest) >= kMinSuggestedColumnSimilarity;
  throw InputError(fmt::format("cannot {} \"{}\": {} has no such column", purpose, name, label_),
                   {"its columns: " + format_name_list(names()),
                    is_similar ? fmt::format("try: \"{}\"", closest) : "try: one of those"});
}

const DictionaryColumn& InputTable::cells(std::size_t column) const {
  LazyColumn& lazy = columns_[column];
  lazy.encode_once.run([&] {
    lazy.cells = fetch_ ? dictionary_encode(fetch_column(column).fetched_rows, 0)
                        : dictionary_encode(text_, column);
  });
  return lazy.cells;
}

const TypeInferrer& InputTable::get_inferrer(std::size_t column) const {
  LazyColumn& lazy = columns_[column];
  lazy.infer_once.run([&] { lazy.inferrer.add(cells(column)); });
  return lazy.inferrer;
}

const ColumnType& InputTable::type(std::size_t column) const {
  LazyColumn& lazy = columns_[column];
  lazy.type_once.run([&] {
    if (fetch_ && fetch_column(column).is_numeric) {
      lazy.type = get_inferrer(column).infer_type(DecimalMark::point, true);
      return;
    }
    std::vector<TypeInferrer> inferrers{get_inferrer(column)};
    // The other columns are needed only to resolve an ambiguous decimal mark.
    for (std::size_t c = 0; c < columns_.size() && inferrers[0].is_mark_ambiguous(); ++c) {
      if (get_inferrer(c).infer_decimal_mark()) inferrers.push_back(get_inferrer(c));
    }
    lazy.type = resolve_column_types(inferrers, header_.prefers_decimal_comma).front();
  });
  return lazy.type;
}

const std::vector<double>& InputTable::values(std::size_t column) const {
  LazyColumn& lazy = columns_[column];
  lazy.parse_once.run([&] {
    const bool is_text = type(column).kind == ColumnKind::text;
    lazy.values = is_text ? compute_sorted_codes(type(column), cells(column))
                          : type(column).parse_numbers(cells(column));
  });
  return lazy.values;
}

ColumnInfo InputTable::compute_info(std::size_t column) const {
  const DictionaryColumn& dictionary = cells(column);
  const ColumnType& column_type = type(column);
  ColumnInfo info{.name = names()[column],
                  .non_null_count = row_count_ - dictionary.row_counts[0],
                  .distinct_count = dictionary.raw_values.size() - 1,
                  .kind = column_type.kind,
                  .can_be_key = column_type.can_be_key,
                  .unit = column_type.unit,
                  .order = column_type.order,
                  .order_is_ambiguous = column_type.order_is_ambiguous,
                  .clock = column_type.clock};
  if (column_type.kind == ColumnKind::text) return info;
  const NumberRange range = compute_number_range(values(column));
  info.min_value = range.min_value;
  info.max_value = range.max_value;
  info.is_integral = range.is_integral;
  return info;
}

Feature InputTable::make_feature(std::size_t column) const {
  return {gather(values(column), cells(column).row_codes), type(column).kind == ColumnKind::text};
}

}  // namespace lakelift
