#pragma once

#include <concepts>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "distributed/sharded_calls.h"
#include "distributed/sharded_index.h"
#include "support/in_process_cluster.h"
#include "support/test_directory.h"
#include "table/input_table.h"

namespace lakelift {

// Returns CSV text with the line `header`, then the line `make_row(i)` for each i < `row_count`.
std::string make_csv(std::string_view header, int row_count, std::invocable<int> auto make_row) {
  std::string csv = fmt::format("{}\n", header);
  for (int i = 0; i < row_count; ++i) csv += make_row(i) + '\n';
  return csv;
}

// As above, where row i is `row_format` with i in place of each {0}.
inline std::string make_csv(std::string_view header, int row_count, std::string_view row_format) {
  return make_csv(header, row_count,
                  [&](int i) { return fmt::format(fmt::runtime(row_format), i); });
}

// Returns an in-memory table. `csv` must have a header and no quoted cells.
inline std::shared_ptr<const InputTable> make_input_table(const std::string& csv) {
  TextTable text;
  std::istringstream lines(csv);
  std::string line;
  std::getline(lines, line);
  std::istringstream header(line);
  for (std::string name; std::getline(header, name, ',');) text.names.push_back(name);
  while (std::getline(lines, line)) {
    std::istringstream cells(line);
    for (std::string cell; std::getline(cells, cell, ',');) text.rows.add_cell(cell);
    text.rows.end_row();
  }
  return std::make_shared<const InputTable>("input", std::move(text));
}

inline bool allow_all_tables(const TableName& /*name*/) { return true; }

// A lake in a temporary directory. Its index has one segment for each of up to 8 tables (more are
// compacted), so that even a tiny lake can be divided among several shards.
class SyntheticLake {
 public:
  using Job = std::function<void(const ShardedIndex&)>;

  std::filesystem::path path() const { return directory_.path() / "lake"; }
  std::filesystem::path index_path() const { return directory_.path() / "index"; }
  IndexSettings make_settings() const {
    return {open_lake(path()), open_index_store(index_path())};
  }

  void add_table(const std::string& name, std::string_view csv) const {
    directory_.write_file("lake/" + name, csv);
  }

  // Refreshes the index and runs `job` on it, as a single local shard.
  void run_locally(const Job& job) const {
    // With more workers than files, each file is a batch, and each batch writes a segment.
    InProcessCluster cluster(64);
    Monitor monitor;
    Index::refresh_and_run(with_cluster_reader(cluster, make_settings()), monitor,
                           [&](const Index& index) { job(ShardedIndex(index)); });
  }

  // Refreshes the index and runs `job` on it, sharded over a cluster of `process_count` workers.
  void run_on_cluster(std::size_t process_count, const Job& job) const {
    InProcessCluster cluster(process_count);
    run_locally([&](const ShardedIndex& local) {
      job(ShardedIndex(local.index(), make_settings(), cluster));
    });
  }

  // Returns the paths of each shard's tables, on a cluster of `process_count` workers.
  std::vector<std::vector<std::string>> list_tables_by_shard(std::size_t process_count) const {
    std::vector<std::vector<std::string>> paths;
    run_on_cluster(process_count, [&](const ShardedIndex& shards) {
      std::vector<TableItem> items(shards.index().table_count());
      for (std::size_t table = 0; table < items.size(); ++table) items[table].table = table;
      paths = shards.filter_tables(allow_all_tables).call_partitioned<&list_paths>(items);
    });
    return paths;
  }

 private:
  struct TableItem {
    std::size_t table = 0;
  };

  static std::vector<std::string> list_paths(const IndexShard& shard,
                                             const std::vector<TableItem>& items) {
    std::vector<std::string> paths;
    paths.reserve(items.size());
    for (const TableItem& item : items) paths.push_back(shard.index.table_name(item.table).path);
    return paths;
  }

  TestDirectory directory_;
};

}  // namespace lakelift
