#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/dictionary_encoding.h"
#include "index/segment.h"
#include "table/row_grouping.h"

namespace lakelift {

// How two key values are compared.
enum class KeyMatchMode {
  normalized,      // ignores case, spacing, accents and leading zeros
  case_sensitive,  // like `normalized`, but alphanumeric ids must match exactly
  fuzzy,           // like `normalized`, falling back to a unique fuzzy name match
  date,            // equal timestamps, parsed by each column's type
};

// A left join column with one cell per probe and hashed keys. Distinct keys have ids from 1; id 0
// is null and matches nothing. The input table and the grouping must outlive it. Thread-safe.
class KeyColumn {
 public:
  // Builds the keys of an input column. `probes` must group by `column`.
  static KeyColumn from_input(const InputTable& table, std::size_t column,
                              const RowGrouping& probes,
                              KeyMatchMode mode = KeyMatchMode::normalized);

  // Builds keys from other values. `raw_values[0]` must be empty; others may be empty or repeated.
  static KeyColumn from_values(std::string name, std::vector<std::string> raw_values,
                               std::vector<std::uint32_t> probe_codes, const RowGrouping& probes);

  // Returns a column of the parent codes of these values; see get_parent_code().
  KeyColumn trim_suffix(int trim_count) const;

  const std::string& name() const { return name_; }
  const RowGrouping& probes() const { return *probes_; }
  std::span<const std::string_view> raw_values() const { return raw_values_; }
  const std::vector<std::uint32_t>& probe_codes() const { return probe_codes_; }
  std::string_view get_cell(std::size_t probe) const { return raw_values_[probe_codes_[probe]]; }

  // The key with id n is at index n - 1.
  const std::vector<WeightedKey>& keys() const { return keys_; }
  const std::vector<std::uint32_t>& key_ids() const { return encoding_.codes; }  // by raw value

  // Returns the id of `key`, or 0 if the column does not contain it.
  std::uint32_t find(KeyHash key) const { return encoding_.find(static_cast<std::uint64_t>(key)); }

  // Returns `case_sensitive` if the column has ids that differ only in case, such as aB3 and Ab3.
  KeyMatchMode mode() const { return mode_; }

 private:
  struct OwnedValues {
    std::vector<std::string> texts;
    std::vector<std::string_view> views{texts.begin(), texts.end()};
  };

  KeyColumn() = default;
  template <typename GetKey>
  void encode_keys(GetKey get_key);

  std::string name_;
  const RowGrouping* probes_ = nullptr;
  std::shared_ptr<const OwnedValues> owned_;  // null if the input table owns the values
  std::span<const std::string_view> raw_values_;
  std::vector<std::uint32_t> probe_codes_;

  std::vector<WeightedKey> keys_;
  SearchableEncoding encoding_;  // maps raw values to key ids
  KeyMatchMode mode_ = KeyMatchMode::normalized;
};

// Returns hierarchical `code` without its last `trim_count` characters, or empty if none remain.
// For example, county 01001 trimmed by 3 is state 01.
std::string_view get_parent_code(std::string_view code, int trim_count);

}  // namespace lakelift
