#include "catalog/spurious_join_detector.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "base/dictionary_encoding.h"
#include "base/parallel_ranges.h"
#include "catalog/catalog.h"
#include "catalog/parameters.h"
#include "catalog/value_histogram.h"
#include "table/order_index.h"
#include "table/words.h"

namespace lakelift {
namespace {

// Round numbers match other round numbers, so a neighbor must be as round as `number`.
std::int64_t compute_neighbor_step(std::int64_t number) {
  std::int64_t step = 1;
  while (number != 0 && number % (step * 10) == 0) step *= 10;
  return number % (step * 5) == 0 ? step * 10 : step;
}

// Returns how many of `numbers` (ascending) occur in any of `parts`.
std::size_t count_contained(std::span<const Column> parts, std::span<const double> numbers) {
  std::vector<bool> is_contained(numbers.size());
  for (const Column& part : parts) {
    if (part.kind() == ColumnKind::text) {
      for (std::size_t code = 0; code < part.distinct_count(); ++code) {
        const double number = parse_number_or_nan(part.text(code), DecimalMark::point);
        const auto found = std::ranges::lower_bound(numbers, number);
        if (found != numbers.end() && *found == number)
          is_contained[found - numbers.begin()] = true;
      }
      continue;
    }
    for (std::size_t code = 0, next = 0; code < part.distinct_count() && next < numbers.size();) {
      const double lake_value = part.number(code);
      const double input_value = numbers[next];
      if (lake_value == input_value) is_contained[next] = true;
      code += lake_value <= input_value;
      next += input_value <= lake_value;
    }
  }
  return std::ranges::count(is_contained, true);
}

// Returns whether the count `a` is too far above `b` for both to have the same expected value.
bool is_significantly_greater(double a, double b) {
  return a > kMinKeysPerNeighbor * b && a - b > kMinKeyExcessZScore * std::sqrt(a + b);
}

// Prose is no primary key, but it matches only itself, as a long title does.
bool is_joinable_role(ColumnRole role) { return is_key_role(role) || role == ColumnRole::text; }

// Returns the sorted integers of `key`, or none if too many of its raw values are not integers.
std::vector<double> extract_integer_keys(const KeyColumn& key) {
  const std::size_t count = key.raw_values().size();
  const auto are_too_many = [count](std::size_t non_integers) {
    return (kMinIntegersPerNonInteger + 1) * non_integers >= count;
  };
  auto numbers = allocate_vector<double>(count);
  std::atomic<std::size_t> non_integer_count = 0;
  parallel_for_ranges(count, [&](std::size_t begin, std::size_t end) {
    const std::size_t prior_count = non_integer_count;
    std::size_t local_count = 0;
    for (std::size_t id = begin; id < end && !are_too_many(prior_count + local_count); ++id) {
      const std::string_view cell = key.raw_values()[id];
      const bool is_used = key.key_ids()[id] != 0;
      const double number = is_used ? parse_number_or_nan(cell, DecimalMark::point) : NAN;
      numbers[id] = is_exact_integer(number) ? number : NAN;
      local_count += is_used && !is_exact_integer(number) && !is_numeric_null_marker(cell);
    }
    non_integer_count += local_count;
  });
  if (are_too_many(non_integer_count)) return {};
  numbers = sort_non_null(std::move(numbers));
  if (numbers.size() <= kMinIntegersPerNonInteger * non_integer_count) return {};
  return numbers;
}

}  // namespace

SpuriousJoinDetector::SpuriousJoinDetector(const KeyColumn& key, std::optional<ColumnRole> role,
                                           const Catalog& catalog)
    : key_(key), role_(role), catalog_(catalog), name_(key.name()) {
  const std::vector<double> numbers = extract_integer_keys(key);
  is_integer_key_ = !numbers.empty();
  if (!is_integer_key_) return;
  min_key_ = numbers.front();
  max_key_ = numbers.back();
  const auto get_neighbor = [&](std::size_t i) -> double {
    return numbers[i] + compute_neighbor_step(static_cast<std::int64_t>(numbers[i]));
  };
  const std::vector<std::uint32_t> edges = find_indices(numbers.size(), [&](std::size_t i) {
    if (numbers[i] == numbers.back()) return false;
    const double next = get_neighbor(i);
    return numbers[i + 1] > next ||
           (numbers[i + 1] < next && !std::binary_search(numbers.begin() + i, numbers.end(), next));
  });
  // Of the keys that have the same neighbor, only the first is counted.
  const DictionaryEncoding encoding = DictionaryEncoding::encode(
      parallel_map(edges, [&](auto i) { return make_sort_key(get_neighbor(i)); }));
  const std::vector<std::uint32_t> unique_edges = gather(edges, encoding.first_indices);
  edge_keys_ = gather(numbers, unique_edges);
  neighbors_ = parallel_map(unique_edges, get_neighbor);
  sort_numbers(neighbors_);
}

NameMatch SpuriousJoinDetector::match_names(const KeyOverlap& overlap,
                                            const TypedTable& lake) const {
  const ColumnInfo& column = lake.info().columns[overlap.column];
  const std::string& path = catalog_.index().table_name(overlap.table).path;
  if (!name_.may_match(column.name) && !name_.may_match(get_file_stem(path)))
    return NameMatch::none;
  const NameMatch names = name_.match(KeyName(column.name), path);
  const bool is_key_of_named_table =
      names == NameMatch::none && column.distinct_count == lake.info().row_count &&
      name_.names_table(path) &&
      catalog_.get_primary_key(overlap.table).columns == std::vector<std::size_t>{overlap.column};
  return is_key_of_named_table ? NameMatch::same_entity : names;
}

JoinEvidence SpuriousJoinDetector::assess(const KeyOverlap& overlap, const TypedTable& lake) const {
  const ColumnInfo& column = lake.info().columns[overlap.column];
  if (role_) {
    const auto* declared = catalog_.get_correction(overlap.table).find_column(column.name);
    if (declared && declared->role && !is_joinable_role(*declared->role)) return JoinEvidence::none;
  }
  if (!is_integer_key_ && column.kind != ColumnKind::number) {
    const bool are_flags = role_ == ColumnRole::flag &&
                           catalog_.get_roles(overlap.table)[overlap.column].role == role_;
    return are_flags ? JoinEvidence::none : JoinEvidence::strong;
  }
  if (column.is_row_number && is_row_number_column(column)) return JoinEvidence::none;

  const NameMatch names = match_names(overlap, lake);
  if (!role_ && names != NameMatch::none) return JoinEvidence::strong;
  const JoinEvidence values = assess_integers(overlap, lake);
  if (!role_ || (names == NameMatch::none && values == JoinEvidence::none)) return values;
  return assess_roles(overlap, lake, names, values);
}

// A role is inferred from one table, so one side that is clearly a key outweighs the other.
JoinEvidence SpuriousJoinDetector::assess_roles(const KeyOverlap& overlap, const TypedTable& lake,
                                                NameMatch names, JoinEvidence values) const {
  const bool is_left_key = role_ && is_joinable_role(*role_);
  const ColumnRole lake_role = catalog_.get_roles(overlap.table)[overlap.column].role;
  const bool is_right_key = is_joinable_role(lake_role);
  if (is_left_key || is_right_key) {
    const auto min_names =
        is_left_key && is_right_key ? NameMatch::partial : NameMatch::same_entity;
    if (names >= min_names) return JoinEvidence::strong;
    return names == NameMatch::generic ? std::max(values, JoinEvidence::tentative) : values;
  }
  // Two apparent measurements may still be ids that nothing marks as such, like `Kunde`.
  if (role_ != ColumnRole::measurement || lake_role != ColumnRole::measurement ||
      is_rank_name(key_.name()))
    return JoinEvidence::none;
  const ColumnInfo& column = lake.info().columns[overlap.column];
  const bool is_unique_match =
      values == JoinEvidence::weak && column.distinct_count == column.non_null_count;
  const bool may_be_id = values == JoinEvidence::strong ||
                         (names == NameMatch::same_entity &&
                          (is_unique_match || may_hold_serial_numbers(lake, overlap.column)));
  return may_be_id ? JoinEvidence::tentative : JoinEvidence::none;
}

// Rates the values alone. Two ranges of consecutive integers are never strong evidence.
JoinEvidence SpuriousJoinDetector::assess_integers(const KeyOverlap& overlap,
                                                   const TypedTable& lake) const {
  const ColumnInfo& column = lake.info().columns[overlap.column];
  if (!is_integer_key_)  // only the few integers among its labels overlap
    return column.min_value > kMaxSmallInteger ? JoinEvidence::strong : JoinEvidence::weak;
  const std::size_t key_count = key_.keys().size();
  const bool same_set =
      overlap.key_count == column.distinct_count && overlap.key_count == key_count;
  const double skipped_count = max_key_ - min_key_ + 1 - key_count;
  if (same_set && (skipped_count < kMinSkippedRanges || column.is_row_number))
    return JoinEvidence::weak;
  if (column.is_row_number) return JoinEvidence::none;
  if (same_set && key_count >= kMinSparseEqualSetSize && edge_keys_.size() >= kMinSkippedRanges)
    return JoinEvidence::strong;
  const auto max_key_hits = std::min<std::size_t>(overlap.key_count, edge_keys_.size());
  if (max_key_hits > kMinKeyExcessZScore * kMinKeyExcessZScore &&
      has_more_keys_than_neighbors(lake.column(overlap.column)))
    return JoinEvidence::strong;

  const auto smaller_count = std::min<std::size_t>(key_count, column.distinct_count);
  const bool has_high_overlap = overlap.key_count >= kMinIntegerKeyOverlap * smaller_count;
  if (is_row_number_name(column.name) || !has_high_overlap) return JoinEvidence::none;
  const bool is_unique = column.distinct_count == column.non_null_count;
  if (min_key_ <= kMaxSmallInteger)
    return is_unique || same_set ? JoinEvidence::weak : JoinEvidence::none;
  const bool has_same_codes =
      overlap.key_count >= kMinCodeInclusion * key_count &&
      max_key_ - min_key_ >= kMinCodeSpan * (column.max_value - column.min_value);
  return is_unique || has_same_codes ? JoinEvidence::strong : JoinEvidence::weak;
}

// A column of counts or row numbers is as likely to contain a key's neighbor as the key. A dense
// code, such as a postal code, has most neighbors too, so there the misses are compared.
bool SpuriousJoinDetector::has_more_keys_than_neighbors(std::span<const Column> parts) const {
  const double key_hits = count_contained(parts, edge_keys_);
  const double neighbor_hits = count_contained(parts, neighbors_);
  const double trial_count = edge_keys_.size();
  return is_significantly_greater(key_hits, neighbor_hits) ||
         is_significantly_greater(trial_count - neighbor_hits, trial_count - key_hits);
}

}  // namespace lakelift
