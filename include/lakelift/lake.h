#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "lakelift/catalog.h"
#include "lakelift/discovery.h"
#include "lakelift/monitor.h"
#include "lakelift/options.h"
#include "lakelift/results.h"

namespace lakelift {

// A directory of tables. Each query first refreshes the directory's index, so results never come
// from stale files. Nothing is ever written into the directory.
//
// Every method throws InputError for an invalid argument or unusable input, and may be called from
// several threads or processes concurrently.
class Lake {
 public:
  // `directory` may be s3://bucket/prefix (docs/guide/s3.md). `monitor`, if set, must outlive the
  // lake.
  explicit Lake(const std::filesystem::path& directory, const LakeOptions& options = {},
                Monitor* monitor = nullptr);

  // Builds or refreshes the index.
  IndexResult index() const;

  // Returns each table's column roles, primary key and time, and the foreign keys between tables:
  // what queries infer, after the corrections of LakeOptions::catalog.
  CatalogResult catalog() const;

  // Calls Table::read() with this lake's encodings, threads and monitor.
  Table read(const std::filesystem::path& file) const;

  // Returns the lake tables that can be joined to `table`.
  JoinsResult joins(const Table& table, const JoinsOptions& options = {}) const;

  // Returns the joinable columns with the strongest rank correlation with the target (COCOA).
  CorrelateResult correlate(const Table& table, const CorrelateOptions& options) const;

  // Selects the few columns that most improve prediction of the target, or another goal (METAM),
  // and estimates their gain. If the goal fails, returns the best result so far with `failure` set.
  DiscoverResult discover(const Table& table, const DiscoverOptions& options) const;

  // Adds the columns of `recipe` to `table`, reading the lake's files directly, without the index.
  // By default, throws InputError if a lake table no longer fits the recipe.
  ApplyResult apply(const Recipe& recipe, const Table& table,
                    const ApplyOptions& options = {}) const;

  // Returns a DuckDB script that applies `recipe` to the table or view named `table`
  // (docs/reference/sql.md). Throws InputError, naming the column, for a join that SQL cannot
  // express.
  std::string to_sql(const Recipe& recipe, std::string_view table = "input") const;

  // Write `file` atomically. A table's format is determined by the file extension.
  void write(const Table& table, const std::filesystem::path& file) const;
  void write(const Recipe& recipe, const std::filesystem::path& file) const;
  void write_text(std::string_view text, const std::filesystem::path& file) const;

  // Throws, before any expensive work, the errors that writing these files would throw later, and
  // also if one would overwrite another, the catalog file or any of `inputs`. Empty paths are not
  // checked.
  void check_outputs(const std::filesystem::path& table_file,
                     const std::filesystem::path& recipe_file,
                     std::span<const std::filesystem::path> inputs,
                     const std::filesystem::path& report_file = {}) const;

  struct Context;

 private:
  std::shared_ptr<const Context> context_;
};

// Reports how the file at `path`, or each file of that directory, is parsed. Needs no index.
InspectResult inspect(const std::filesystem::path& path, const LakeOptions& options = {},
                      Monitor* monitor = nullptr);

}  // namespace lakelift
