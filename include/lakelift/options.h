#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lakelift/encoding.h"

// The options of each operation, with their defaults. docs/reference/cli.md lists the corresponding
// flags.

namespace lakelift {

class Cluster;

struct LakeOptions {
  std::filesystem::path index;       // a directory or an s3:// URL; empty for the user's cache
  std::vector<std::string> exclude;  // globs on lake-relative paths; `*` also matches `/`
  std::vector<EncodingRule> encodings;
  int threads = 0;                    // 0 for one per core; does not affect results
  std::optional<std::size_t> memory;  // the budget in bytes for reading the lake's files
  std::shared_ptr<Cluster> cluster;   // null to run locally; does not affect results

  // Corrections to the inferred catalog (docs/reference/catalog.md): a JSON file, which the Lake
  // reads when it is constructed, or the text of one. At most one may be set.
  std::filesystem::path catalog;
  std::string catalog_json;
};

struct JoinsOptions {
  std::vector<std::string> key;  // the columns of one join key; empty to try each column
  std::size_t top = 20;
};

// What Lake::apply() does if a lake table no longer fits the recipe.
enum class OnDrift { error, warn };

struct ApplyOptions {
  OnDrift on_drift = OnDrift::error;
};

struct CorrelateOptions {
  std::vector<std::string> key;
  std::string target;
  std::size_t top = 10;       // the number of columns to return (COCOA's k_c)
  std::size_t tables = 1000;  // the number of joinable tables to examine (COCOA's k_t)
  double min_match = 0.25;    // the minimum fraction of labeled rows that get a value
};

}  // namespace lakelift
