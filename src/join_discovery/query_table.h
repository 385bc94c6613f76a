#pragma once

#include <bitset>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "execution/input_times.h"

namespace lakelift {

// The kinds of join that --joins enables. An equi-join on one key, averaged, is always allowed.
enum class JoinKind {
  exact,
  composite,
  multi_hop,
  aggregate,
  long_table,
  wide_table,
  date,
  as_of,
  nearest,
  fuzzy,
  nested,
};

// The set of allowed join kinds.
class JoinKindSet {
 public:
  // Empty `names` allows all kinds. Throws InputError for an unknown name.
  explicit JoinKindSet(std::span<const std::string> names = {});

  bool has(JoinKind kind) const { return allowed_[static_cast<std::size_t>(kind)]; }

 private:
  std::bitset<static_cast<std::size_t>(JoinKind::nested) + 1> allowed_;
};

// Specifies which joins of the input table to search for.
struct JoinDiscoveryOptions {
  std::vector<std::string> key;  // the columns of the only key to use; empty to discover keys
  std::vector<std::size_t> excluded_columns;  // never used as keys
  std::optional<std::size_t> group;           // hidden from the model, so any join on it may help
  std::vector<std::string> kinds;             // allowed join kinds; empty for all
  std::optional<std::string> time;  // the input's time column, which makes the query a forecast
  std::optional<std::string> lag;   // a duration such as 30d; requires a time column
  bool infer_time = false;        // if `time` is unset, a date column of the input takes its place
  bool allow_small_keys = false;  // also join on low-cardinality keys, which add no information
  CatalogSettings catalog{};
  // The tables that hold the target at the input row's own time, by ascending index. Only their
  // earlier periods are used.
  std::vector<std::size_t> target_history_tables{};
};

// The columns of the input table that joins can use.
struct QueryTableMetadata {
  JoinKindSet kinds;
  TableInfo info;  // an excluded column has only its name

  std::vector<std::size_t> keys{};     // indices of the key columns
  bool has_explicit_key = false;       // `keys` form one composite key, and no other key is tried
  bool key_includes_time = false;      // the first time column is part of the explicit key
  bool allow_small_keys = false;       // as in JoinDiscoveryOptions
  std::optional<std::size_t> group{};  // as in JoinDiscoveryOptions
  std::vector<TimeColumnParses> time_columns{};
  std::vector<CoordinateColumns> coordinates{};
  // Set only in a point-in-time query, which has exactly one time column. Lake cells that become
  // available after that time minus `lag` are not used.
  std::optional<Duration> lag{};
  bool is_time_inferred = false;
  std::vector<std::size_t> target_history_tables{};  // as in JoinDiscoveryOptions
  CatalogSettings catalog{};
  std::vector<ColumnRole> roles{};  // of each column
};

// The input table together with its join metadata. Thread-safe.
struct QueryTable : QueryTableMetadata {
  // Throws InputError if `options` are invalid for `input`.
  QueryTable(std::shared_ptr<const InputTable> input, const JoinDiscoveryOptions& options);
  QueryTable(std::shared_ptr<const InputTable> input, QueryTableMetadata metadata);

  std::shared_ptr<const InputTable> table;
  ProbeSideCache probe_side;

  // Returns the key, time and coordinate columns, which are all that a join reads.
  std::vector<std::size_t> list_join_columns() const;
  // Returns the number of distinct combinations of values in `columns`.
  std::size_t count_keys(const std::vector<std::size_t>& columns) const {
    return probe_side.get_grouping(columns).group_count;
  }
  std::size_t row_count() const { return probe_side.table().row_count(); }
  bool is_point_in_time() const { return lag.has_value(); }
  // Returns the time column of a point-in-time query.
  const TimeColumnSpec& time_spec() const { return time_columns.front().front().spec; }

 private:
  TableInfo compute_info(const std::function<bool(std::size_t)>& is_included) const;
  void init_time_columns(const JoinDiscoveryOptions& options);
  void infer_time_column(const JoinDiscoveryOptions& options);
  void apply_explicit_key(std::span<const std::string> names);
  void find_key_columns();
};

// Parses --lag for the input time `spec`. Throws InputError if it is no length of such a time.
Duration parse_lag(const std::string& text, const TimeColumnSpec& spec);

// Returns the indices of the columns `names`. Throws InputError if one is missing or repeated.
std::vector<std::size_t> resolve_key_columns(const InputTable& table,
                                             std::span<const std::string> names);

// Throws InputError if `column` cannot be the key of an equi-join.
void check_key_column(const InputTable& table, std::size_t column);

// Returns the probes of an equi-join on `columns`, less `trim` trailing characters per key.
std::shared_ptr<const ProbeSet> get_key_probes(const ProbeSideCache& probe_side,
                                               std::span<const std::size_t> columns, int trim = 0);

}  // namespace lakelift
