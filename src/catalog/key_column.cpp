#include "catalog/key_column.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/hash.h"
#include "base/parallel_ranges.h"
#include "base/text.h"

namespace lakelift {
namespace {

constexpr KeyHash kNullKey{0x6761707070707070};  // arbitrary; collides no more than any hash

bool is_mixed_case_id(std::string_view cell) {
  return looks_like_id(cell) && std::ranges::any_of(cell, is_upper) &&
         std::ranges::any_of(cell, is_lower);
}

// `a` and `b` must normalize to the same key.
bool differ_in_case(std::string_view a, std::string_view b) {
  return a != b && is_mixed_case_id(a) && is_mixed_case_id(b);
}

}  // namespace

template <typename GetKey>
void KeyColumn::encode_keys(GetKey get_key) {
  auto row_counts = allocate_vector<std::uint32_t>(raw_values_.size());
  for (std::size_t probe = 0; probe < probes_->group_count; ++probe)
    row_counts[probe_codes_[probe]] += probes_->group_sizes[probe];
  const auto key_hashes = parallel_generate(raw_values_.size(), [&](std::size_t id) {
    const bool is_used = !raw_values_[id].empty() && row_counts[id] > 0;
    return static_cast<std::uint64_t>(is_used ? get_key(id) : kNullKey);
  });
  encoding_ = SearchableEncoding::encode(key_hashes);
  const std::vector<std::uint32_t>& first_indices = encoding_.first_indices;
  const std::vector<std::uint32_t> totals = encoding_.sum_by_code(row_counts);
  keys_ = parallel_generate(first_indices.size() - 1, [&](std::size_t i) {
    return WeightedKey{KeyHash{key_hashes[first_indices[i + 1]]}, totals[i + 1]};
  });

  const auto is_case_variant = [&](std::size_t id) {
    const std::uint32_t key_id = encoding_.codes[id];
    return key_id != 0 && first_indices[key_id] != id &&
           differ_in_case(raw_values_[id], raw_values_[first_indices[key_id]]);
  };
  if (mode_ == KeyMatchMode::normalized && parallel_sum(raw_values_.size(), is_case_variant) > 0)
    mode_ = KeyMatchMode::case_sensitive;
}

KeyColumn KeyColumn::from_input(const InputTable& table, std::size_t column,
                                const RowGrouping& probes, KeyMatchMode mode) {
  const DictionaryColumn& cells = table.cells(column);
  KeyColumn key;
  key.name_ = table.names()[column];
  key.probes_ = &probes;
  key.raw_values_ = cells.raw_values;
  key.probe_codes_ = gather(cells.row_codes, probes.first_rows);
  if (mode == KeyMatchMode::date) {
    key.mode_ = mode;
    // Parses the cells directly: the table's cached values would be sort ranks for a text column.
    const std::vector<double> times = table.type(column).parse_numbers(cells);
    key.encode_keys(
        [&](auto id) { return std::isnan(times[id]) ? kNullKey : make_date_key(times[id]); });
  } else {
    const auto mark = table.prefers_decimal_comma() ? DecimalMark::comma : DecimalMark::point;
    key.encode_keys([&](std::size_t id) { return make_text_key(cells.raw_values[id], mark); });
  }
  return key;
}

KeyColumn KeyColumn::from_values(std::string name, std::vector<std::string> raw_values,
                                 std::vector<std::uint32_t> codes, const RowGrouping& probes) {
  KeyColumn key;
  key.name_ = std::move(name);
  key.probes_ = &probes;
  key.owned_ = std::make_shared<const OwnedValues>(OwnedValues{std::move(raw_values)});
  key.raw_values_ = key.owned_->views;
  key.probe_codes_ = std::move(codes);
  key.encode_keys([&](std::size_t id) { return make_text_key(key.raw_values_[id]); });
  return key;
}

KeyColumn KeyColumn::trim_suffix(int trim_count) const {
  const auto get_parent = [&](auto id) { return get_parent_code(raw_values_[id], trim_count); };
  const DictionaryEncoding parents = DictionaryEncoding::encode(parallel_generate(
      raw_values_.size(), [&](std::size_t id) { return hash_string(get_parent(id)); }));
  const auto copy_parent = [&](std::size_t id) { return std::string(get_parent(id)); };
  return from_values(name_, parallel_map(parents.first_indices, copy_parent),
                     gather(parents.codes, probe_codes_), *probes_);
}

std::string_view get_parent_code(std::string_view code, int trim_count) {
  consume_suffix(code, ".0");
  if (std::cmp_greater(code.size(), trim_count)) return code.substr(0, code.size() - trim_count);
  // A number has implicit leading zeros.
  return is_all_digits(code) ? "0" : "";
}

}  // namespace lakelift
