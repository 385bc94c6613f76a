#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "lakelift/discovery.h"
#include "lakelift/options.h"

namespace lakelift {

enum class Command { index, inspect, catalog, joins, correlate, discover, apply, sql };

// The parsed command line.
struct CommandLineOptions {
  Command command = Command::index;
  std::filesystem::path lake;  // for inspect, a file or directory
  std::filesystem::path table;
  std::filesystem::path recipe;  // read by apply and sql, written by discover
  std::filesystem::path output;
  std::filesystem::path entities;
  std::filesystem::path report;
  std::string sql_table = "input";
  std::string key;        // comma-separated column names
  std::string scheduler;  // address of a Dask scheduler
  bool json = false;

  LakeOptions lake_options;
  JoinsOptions joins;
  CorrelateOptions correlate;
  DiscoverOptions discover;
  ApplyOptions apply;
};

// Parses the command line. Returns nullopt after printing the help or version. Throws InputError.
std::optional<CommandLineOptions> parse_flags(int argc, const char* const* argv);

}  // namespace lakelift
