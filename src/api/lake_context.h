#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "catalog/corrections_file.h"
#include "distributed/sharded_index.h"
#include "io/table_data.h"
#include "lakelift/lake.h"
#include "table/input_table.h"

namespace lakelift {

// State shared by all operations on a lake.
struct Lake::Context {
  IndexSettings settings;
  std::vector<std::string> exclude;
  int threads = 0;
  Monitor& monitor;
  std::shared_ptr<Cluster> cluster{};
  std::optional<CatalogFile> catalog_file{};
  std::filesystem::path catalog_path{};  // empty unless `catalog_file` was read from a file

  // Refreshes the index and runs `job` on it. Restarts `job` if the index has to be repaired.
  // Throws InputError if the catalog's corrections do not fit the lake.
  void with_index(const std::function<void(const Index&)>& job) const;

  // As with_index(), but passes `job` a ShardedIndex and returns its result, and leaves checking
  // the corrections to make_catalog_settings(). Throws InputError if the lake has no readable
  // table, and reports skipped files to `monitor`.
  template <typename Job>
  auto run_query(Job job) const {
    std::optional<std::invoke_result_t<Job, const ShardedIndex&>> result;
    with_sharded_index([&](const ShardedIndex& shards) { result.emplace(job(shards)); });
    return std::move(*result);
  }

  // Returns the catalog's settings for a query on `index`. `input` is null if there is no input
  // table. Throws InputError if the corrections do not fit the tables.
  CatalogSettings make_catalog_settings(const Index& index, const InputTable* input) const;

  // Returns a filter that rejects the tables matching `exclude`, and the file of `table` itself.
  TableFilter make_table_filter(const Table& table) const;

 private:
  void refresh_and_run(const std::function<void(const Index&)>& job) const;
  void with_sharded_index(const std::function<void(const ShardedIndex&)>& job) const;
  void check_usable(const Index& index) const;
};

// Throws InputError if a setting in `options` is invalid. Returns the catalog's corrections, if
// any, since checking their syntax means parsing them.
std::optional<CatalogFile> check_options(const LakeOptions& options);

// Returns `*monitor`, or a shared no-op monitor if it is null.
Monitor& get_monitor_or_default(Monitor* monitor);

}  // namespace lakelift
