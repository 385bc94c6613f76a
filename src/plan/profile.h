#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/table_time.h"
#include "plan/plan.h"

// What a recipe records about the lake tables that it reads, so that apply can detect drift
// (docs/reference/recipe-format.md). A cell is the rows with the same key and time. Each sample has
// the keys or cells with the smallest hashes, so it does not depend on the order of the rows.

namespace lakelift {

// A hash of kSampleHashBits bits, or 0 for null. Recipes store it, so it must not change.
using SampleHash = std::uint64_t;
inline constexpr int kSampleHashBits = 48;

struct CellSample {
  SampleHash cell = 0;
  std::uint32_t row_count = 1;
  double mean = 0;       // for SampleType::numbers
  SampleHash label = 0;  // for SampleType::categories and SampleType::keys
  bool operator==(const CellSample&) const = default;
};

// What is recorded of a column's values. If plans differ in what they need, the last one applies.
enum class SampleType : std::uint8_t {
  presence,    // only which cells have a value
  numbers,     // the mean of each cell
  categories,  // hashes of the exact values
  keys,        // hashes of the normalized values
};

// Returns the name used in recipes.
constexpr std::string_view to_string(SampleType type) {
  constexpr std::array kNames{"presence", "numbers", "categories", "keys"};
  return kNames.at(static_cast<std::size_t>(type));
}

struct ColumnProfile {
  std::string name;
  SampleType type = SampleType::presence;
  std::vector<CellSample> samples{};
  bool operator==(const ColumnProfile&) const = default;
};

// The rows that pass the filters of a join.
struct SubsetProfile {
  std::vector<Filter> where;
  std::uint64_t row_count = 0;
  double repeated_fraction = 0;  // of the cells: those with several rows
  std::vector<CellSample> cells{};
  std::vector<ColumnProfile> columns{};
  bool operator==(const SubsetProfile&) const = default;
};

// The columns that divide the rows of a table into keys and cells.
struct CellDefinition {
  std::string unpivot_pattern{};
  std::vector<std::string> key_columns{};  // empty for a time series with no key
  bool is_case_sensitive = false;
  std::vector<std::string> time_columns{};
  // Other columns that determine a row's time: date keys, and the foreign key to a time parent.
  std::vector<std::string> period_columns{};
  auto operator<=>(const CellDefinition&) const = default;

  bool has_time() const { return !time_columns.empty() || !period_columns.empty(); }
};

// Quantiles of the rows' times, in seconds since the epoch.
struct TimeQuantiles {
  double min = 0;
  double low = 0;
  double median = 0;
  double high = 0;
  double max = 0;
  bool operator==(const TimeQuantiles&) const = default;
};

// A table as seen through one cell definition.
struct ViewProfile {
  CellDefinition definition;
  std::uint64_t row_count = 0;
  std::optional<TimeQuantiles> times{};
  std::string key_format{};  // such as "letters+digits"
  std::vector<SampleHash> keys{};
  std::vector<SubsetProfile> subsets{};
  bool operator==(const ViewProfile&) const = default;
};

struct TableProfile {
  TableName table;
  // The catalog's facts at discovery.
  TableKind kind = TableKind::snapshot;
  std::vector<std::string> primary_key{};
  std::vector<std::string> event_time{};
  std::string event_time_table{};  // the parent that has those columns, or empty

  std::vector<ViewProfile> views{};
  bool operator==(const TableProfile&) const = default;
};

}  // namespace lakelift
