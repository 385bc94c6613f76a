#include "execution/hashed_view.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>
#include <utility>

#include <fmt/ranges.h>

#include "base/hash.h"
#include "base/parallel_ranges.h"
#include "base/text.h"
#include "execution/temporal_join.h"
#include "execution/unpivot.h"
#include "plan/parameters.h"
#include "table/decoded_column.h"

namespace lakelift {
namespace {

constexpr SampleHash kEmptyTupleHash = 1;

// Returns the hash of the tuple `prefix` followed by `value`. It is never 0.
SampleHash extend_hash(SampleHash prefix, std::uint64_t value) {
  return std::max<SampleHash>(hash_combine(prefix, value) >> (64 - kSampleHashBits), 1);
}

std::uint64_t get_double_bits(double number) { return std::bit_cast<std::uint64_t>(number + 0.0); }

std::uint64_t hash_normalized_value(const Column& part, std::uint32_t code) {
  const std::optional<KeyHash> key = part.get_key(code);
  return key ? static_cast<std::uint64_t>(*key) : get_double_bits(part.number(code));
}

std::uint64_t hash_exact_value(const Column& part, std::uint32_t code) {
  if (part.kind() != ColumnKind::text) return hash_normalized_value(part, code);
  return hash_string(part.text(code));
}

// An id without letters is normalized, since an export with only such ids has a number column.
std::uint64_t hash_case_sensitive_value(const Column& part, std::uint32_t code) {
  const std::string_view text = part.kind() == ColumnKind::text ? part.text(code) : "";
  const bool has_case = std::ranges::any_of(text, is_letter) && looks_like_id(text);
  return has_case ? hash_string(text) : hash_normalized_value(part, code);
}

std::uint64_t hash_coordinate(const Column& part, std::uint32_t code) {
  if (part.kind() == ColumnKind::text) return hash_normalized_value(part, code);
  return get_double_bits(std::round(part.number(code) * kCoordinateStepsPerDegree));
}

// Calls `visit(row, convert(part, code))` for each non-null row of `column`, in parallel. Converts
// each distinct value of a part once, and does not merge the parts' dictionaries.
void visit_values(const TypedTable& table, const std::string& column, auto convert, auto visit) {
  const std::vector<Column> parts = table.column(require_column(table.info(), column));
  std::vector<std::size_t> offsets{0};
  for (const Column& part : parts) offsets.push_back(offsets.back() + part.row_count());
  parallel_for(parts.size(), [&](std::size_t p) {
    std::uint32_t next_code = 0;
    decltype(convert(parts[p], next_code)) value{};
    parts[p].order().for_each([&](std::uint32_t row, std::uint32_t code) {
      if (code == next_code) value = convert(parts[p], next_code++);
      visit(offsets[p] + row, value);
    });
  });
}

// Returns `prefixes` extended by the values of `column`; 0 where either is null.
RowHashes extend_hashes(const RowHashes& prefixes, const TypedTable& table,
                        const std::string& column, auto hash_value) {
  auto hashes = allocate_vector<SampleHash>(prefixes.size());
  visit_values(table, column, hash_value, [&](std::size_t row, std::uint64_t value) {
    if (prefixes[row] != 0) hashes[row] = extend_hash(prefixes[row], value);
  });
  return hashes;
}

std::optional<TimeQuantiles> compute_time_quantiles(std::vector<double> times) {
  std::erase_if(times, [](double time) { return !std::isfinite(time); });
  if (times.empty()) return std::nullopt;
  // Each call partitions only the times after the previous quantile, so `fraction` must ascend.
  auto begin = times.begin();
  const auto select_quantile = [&](double fraction) {
    const auto nth = times.begin() + std::lround(fraction * static_cast<double>(times.size() - 1));
    std::nth_element(std::exchange(begin, nth), nth, times.end());
    return *nth;
  };
  const auto [min, max] = std::ranges::minmax(times);
  return TimeQuantiles{min, select_quantile(kTimeTailFraction), select_quantile(0.5),
                       select_quantile(1 - kTimeTailFraction), max};
}

std::string describe_characters(std::span<const Column> parts) {
  bool has_letters = false;
  bool has_digits = false;
  bool has_symbols = false;
  for (const Column& part : parts) {
    if (part.kind() != ColumnKind::text) return "digits";
    for (std::size_t code = 0; code < part.distinct_count(); ++code) {
      for (const char c : part.text(code)) {
        const bool is_alphabetic = is_letter(c) || !is_ascii(c);
        has_letters |= is_alphabetic;
        has_digits |= is_digit(c);
        has_symbols |= !is_alphabetic && !is_digit(c) && !is_space(c);
      }
    }
  }
  std::vector<std::string_view> names;
  if (has_letters) names.emplace_back("letters");
  if (has_digits) names.emplace_back("digits");
  if (has_symbols) names.emplace_back("symbols");
  return fmt::to_string(fmt::join(names, "+"));
}

}  // namespace

HashedView::HashedView(std::shared_ptr<const TypedTable> table, const CellDefinition& definition,
                       const TableView& view)
    : table_(std::move(table)), key_columns_(definition.key_columns) {
  if (!definition.unpivot_pattern.empty()) table_ = unpivot(table_, definition.unpivot_pattern);
  auto hash_key = definition.is_case_sensitive ? hash_case_sensitive_value : hash_normalized_value;
  if (view.has_coordinate_keys) hash_key = hash_coordinate;
  keys_.assign(table_->info().row_count, kEmptyTupleHash);
  for (const std::string& column : key_columns_)
    keys_ = extend_hashes(keys_, *table_, column, hash_key);

  cells_ = keys_;
  for (const std::string& column : definition.period_columns)
    cells_ = extend_hashes(cells_, *table_, column, hash_normalized_value);
  if (!view.time) return;
  std::vector<double> times = read_times(*view.time);
  parallel_for_ranges(times.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      const bool is_null = cells_[row] == 0 || std::isnan(times[row]);
      cells_[row] = is_null ? 0 : extend_hash(cells_[row], get_double_bits(times[row]));
    }
  });
  times_ = compute_time_quantiles(std::move(times));
}

RowHashes HashedView::filter_cells(std::span<const Filter> where) const {
  RowHashes cells = cells_;
  for (const Filter& filter : where) {
    const DecodedColumn column(*table_, filter.column);
    std::vector<std::uint8_t> is_match(column.code_count());
    for (std::uint32_t code = 1; code < is_match.size(); ++code)
      is_match[code] = column.format_value(code) == filter.value;
    for (std::size_t row = 0; row < cells.size(); ++row)
      cells[row] *= is_match[column.row_codes[row]];
  }
  return cells;
}

RowHashes HashedView::read_labels(const std::string& column, SampleType type) const {
  auto labels = allocate_vector<SampleHash>(row_count());
  visit_values(*table_, column,
               type == SampleType::categories ? hash_exact_value : hash_normalized_value,
               [&](std::size_t row, std::uint64_t value) {
                 labels[row] = extend_hash(kEmptyTupleHash, value);
               });
  return labels;
}

std::vector<double> HashedView::read_numbers(const std::string& column) const {
  std::vector<double> numbers(row_count(), NAN);
  const auto get_number = [](const Column& part, std::uint32_t code) {
    return part.kind() == ColumnKind::text ? double{NAN} : part.number(code);
  };
  visit_values(*table_, column, get_number,
               [&](std::size_t row, double number) { numbers[row] = number; });
  return numbers;
}

std::vector<double> HashedView::read_times(const TimeColumnSpec& spec) const {
  return read_period_starts(*table_, spec);
}

bool HashedView::is_all_null(const std::string& column) const {
  return table_->info().columns[require_column(table_->info(), column)].non_null_count == 0;
}

std::string HashedView::describe_key_format() const {
  std::vector<std::string> formats;
  formats.reserve(key_columns_.size());
  for (const std::string& column : key_columns_)
    formats.push_back(describe_characters(table_->column(require_column(table_->info(), column))));
  return fmt::to_string(fmt::join(formats, ", "));
}

std::vector<SampleHash> find_smallest_hashes(std::span<const SampleHash> hashes,
                                             std::size_t count) {
  std::set<SampleHash> smallest;
  SampleHash limit = ~SampleHash{0};
  for (const SampleHash hash : hashes) {
    if (hash == 0 || hash >= limit) continue;
    smallest.insert(hash);
    if (smallest.size() > count) limit = smallest.extract(std::prev(smallest.end())).value();
  }
  return {smallest.begin(), smallest.end()};
}

std::vector<std::vector<std::uint32_t>> find_rows_by_hash(std::span<const SampleHash> hashes,
                                                          std::span<const SampleHash> requested) {
  // A chained hash table, sparse enough that most rows find an empty bucket.
  constexpr std::size_t kBucketCount = 1 << 12;
  std::vector<std::vector<std::uint32_t>> buckets(kBucketCount);
  for (std::uint32_t i = 0; i < requested.size(); ++i)
    buckets[requested[i] % kBucketCount].push_back(i);
  std::vector<std::vector<std::uint32_t>> rows(requested.size());
  for (std::uint32_t row = 0; row < hashes.size(); ++row) {
    for (const std::uint32_t i : buckets[hashes[row] % kBucketCount])
      if (requested[i] == hashes[row]) rows[i].push_back(row);
  }
  return rows;
}

double compute_cell_mean(std::span<const double> numbers, std::span<const std::uint32_t> rows) {
  double sum = 0;
  double count = 0;
  for (const std::uint32_t row : rows) {
    if (std::isnan(numbers[row])) continue;
    sum += numbers[row];
    ++count;
  }
  const double mean = sum / std::max(count, 1.0);
  return std::isfinite(mean) ? mean : 0;
}

}  // namespace lakelift
