#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Parsing of Hive-style paths, such as year=2012/city=New%20York/part-0.parquet. A fragment is one
// file of a partitioned table.

namespace lakelift {

struct PartitionKey {
  std::string name;
  std::string value;  // empty for null
};

// Returns one key per directory in `path`, or nullopt if any directory is not named key=value.
std::optional<std::vector<PartitionKey>> parse_partition_keys(std::string_view path);

// Returns the directory of the table that `path` may be a fragment of: the parent of its key=value
// directories. Returns an empty view for the lake root, or if `path` is not a Parquet file.
std::string_view find_partitioned_directory(std::string_view path);

// Returns whether `files`, given relative to their directory, are the fragments of one table: all
// Parquet except a README, and either under key=value directories or named as by Spark, Arrow,
// Dask, Polars or DuckDB.
bool is_partitioned_table(std::span<const std::string> files);

// Sorts `paths` in natural order (part.2 before part.10), which is the order they were written in.
void sort_fragments(std::vector<std::string>& paths);

}  // namespace lakelift
