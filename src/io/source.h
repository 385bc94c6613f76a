#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/table_format.h"
#include "lakelift/encoding.h"

// Locates and reads tables of any format in the registry.

namespace lakelift {

// Resolves a user-supplied `path`: a file, a partitioned directory, or book.xlsx#sheet. A file with
// an unknown extension, such as a pipe, is treated as CSV.
TableSource resolve_table_source(const std::filesystem::path& path);

// Returns the encoding of the last of `rules` that matches `path`, or an empty string.
std::string select_encoding(std::string_view path, std::span<const EncodingRule> rules);

// Returns each table's `sheet`: one empty name, unless the file holds several tables.
std::vector<std::string> list_table_names(const TableSource& source);

// Reads `source` into `sink`. Throws InputError without the path; exceptions from `sink` propagate.
ReadReport read_parts(const TableSource& source, PartSize size, const PartSink& sink);

}  // namespace lakelift
